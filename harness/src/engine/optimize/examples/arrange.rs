//! The edits that choose, swap, order and drop examples. None calls a model.

use munshi_agent::internal::examples::{Example, Examples};

use super::Room;
use crate::engine::optimize::odds::Prospect;

/// Each of these is read afresh for every input, which takes a local model about a second.
const NEAREST_BESIDE_FIXED: usize = 4;
const NEAREST_ALONE: usize = 8;
/// Fewer examples than this know too few of the ways to word a request.
const FEWEST_FOR_HINTS: usize = 100;

/// What an arrangement is made from.
pub(in crate::engine::optimize) struct Materials<'a> {
    pub(in crate::engine::optimize) current: &'a Examples,
    /// The examples that could be added, the most useful first.
    pub(in crate::engine::optimize) stock: &'a [Example],
    /// Every example that could be a hint. It is empty where the target takes none.
    pub(in crate::engine::optimize) for_hints: &'a [Example],
    pub(in crate::engine::optimize) plain_count: usize,
    /// The ids of the training cases that the parent is known to fail.
    pub(in crate::engine::optimize) failed: &'a [&'a str],
}

pub(in crate::engine::optimize) struct Arrangement {
    pub(in crate::engine::optimize) prospect: Prospect,
    /// True if it chooses by the parent's failures on train, which must then be found first.
    pub(in crate::engine::optimize) needs_failures: bool,
    /// What it would try, the likeliest first.
    tries: fn(&Materials) -> Vec<Examples>,
}

const fn arrangement(name: &'static str, prior: f64, tries: fn(&Materials) -> Vec<Examples>) -> Arrangement {
    Arrangement { prospect: Prospect { name, family: "examples", prior }, needs_failures: false, tries }
}

/// The plain baseline, with which a search opens.
pub(in crate::engine::optimize) const PLAIN: &str = "fixed_examples";

pub(in crate::engine::optimize) static ARRANGEMENTS: [Arrangement; 7] = [
    arrangement(PLAIN, 1.0, plain),
    // It changes no request, so nearly every reply that it needs is in the cache.
    arrangement("hints", 0.9, hints),
    arrangement("more_examples", 0.8, more),
    // This waits for the first edit of the instructions, since every trial after it is slow.
    arrangement("nearest_examples", 0.58, nearest),
    Arrangement { needs_failures: true, ..arrangement("swap_examples", 0.3, swap) },
    arrangement("reorder_examples", 0.15, reorder),
    arrangement("drop_examples", 0.12, fewer),
];

impl Arrangement {
    pub(in crate::engine::optimize) fn tries(&self, materials: &Materials, room: &Room) -> Vec<Examples> {
        let fit = |wanted: Examples| if shows_the_same(&wanted, materials.current) { wanted } else { room.fit(wanted) };
        let fitted = (self.tries)(materials).into_iter().map(fit);
        fitted.filter(|examples| examples != materials.current && (examples.fixed > 0 || examples.uses_all())).collect()
    }
}

fn shows_the_same(one: &Examples, other: &Examples) -> bool {
    one.nearest + other.nearest == 0 && one.shown_for("") == other.shown_for("")
}

impl Materials<'_> {
    /// The current examples, and after them the rest of the stock.
    fn showing(&self, fixed: usize, nearest: usize) -> Examples {
        let Examples { list, hints, .. } = self.current;
        // Hints stand a tool at a time, so those next in line would show the model only one tool.
        let (first, last) = list.split_at(if *hints { self.current.fixed } else { list.len() });
        Examples { list: joined(&joined(first, self.stock), last), fixed, nearest, hints: *hints }
    }
}

/// `first`, and then those of `more` that ask something else.
fn joined(first: &[Example], more: &[Example]) -> Vec<Example> {
    let has = |new: &Example| first.iter().any(|old| (&old.input, &old.vars) == (&new.input, &new.vars));
    first.iter().chain(more.iter().filter(|new| !has(new))).cloned().collect()
}

fn hints(materials: &Materials) -> Vec<Examples> {
    let with_all =
        Examples { list: joined(&materials.current.list, materials.for_hints), hints: true, ..*materials.current };
    Vec::from_iter((materials.for_hints.len() >= FEWEST_FOR_HINTS).then_some(with_all))
}

fn plain(materials: &Materials) -> Vec<Examples> {
    Vec::from_iter(materials.current.list.is_empty().then(|| materials.showing(materials.plain_count, 0)))
}

fn more(materials: &Materials) -> Vec<Examples> {
    let (current, all) = (materials.current, materials.showing(usize::MAX, materials.current.nearest));
    // A few more would change too little to be told from luck.
    Vec::from_iter((current.fixed > 0 && 4 * all.list.len() >= 5 * current.fixed).then_some(all))
}

/// A small model leans on the last examples that it read, so the nearest help even when they are among the fixed too.
fn nearest(materials: &Materials) -> Vec<Examples> {
    let Examples { fixed, nearest, .. } = *materials.current;
    let beside = (fixed > 0 && nearest == 0).then(|| materials.showing(fixed, NEAREST_BESIDE_FIXED));
    let alone = materials.showing(0, NEAREST_ALONE.min(materials.stock.len() / 2));
    beside.into_iter().chain([alone]).filter(|it| it.list.len() > 2 * it.nearest || it.fixed == 0).collect()
}

/// Puts the cases that failed last among the fixed, in place of as many that were there.
fn swap(materials: &Materials) -> Vec<Examples> {
    let Examples { mut list, fixed, nearest, hints } =
        materials.showing(materials.current.fixed, materials.current.nearest);
    let failed = |example: &Example| example.case.as_deref().is_some_and(|id| materials.failed.contains(&id));
    let incoming: Vec<usize> = (fixed..list.len()).filter(|at| failed(&list[*at])).take(fixed / 2).collect();
    // An example with no case is one that a person wrote, and is never swapped out.
    let outgoing: Vec<usize> = (0..fixed).rev().filter(|at| list[*at].case.is_some() && !failed(&list[*at])).collect();
    incoming.into_iter().zip(outgoing).for_each(|(incoming, outgoing)| list.swap(incoming, outgoing));
    let swapped = Examples { list, fixed, nearest, hints };
    Vec::from_iter((swapped.list[..fixed] != materials.current.list[..fixed]).then_some(swapped))
}

/// Puts the other end, and then the middle, nearest to the question.
fn reorder(materials: &Materials) -> Vec<Examples> {
    let (mut reversed, mut rotated) = (materials.current.clone(), materials.current.clone());
    let fixed = materials.current.fixed;
    reversed.list[..fixed].reverse();
    rotated.list[..fixed].rotate_left(fixed / 2);
    vec![reversed, rotated]
}

fn fewer(materials: &Materials) -> Vec<Examples> {
    let Examples { fixed, nearest, .. } = materials.current;
    let shown = [(fixed / 2, *nearest), (*fixed, nearest / 2)];
    shown.map(|(fixed, nearest)| Examples { fixed, nearest, ..materials.current.clone() }).to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_arrangement_does_what_its_name_says() {
        let example = |id: char| Example { input: id.to_string().into(), case: Some(id.into()), ..Example::default() };
        let stock: Vec<Example> = ('a'..='j').map(example).collect();
        let first = |tries: fn(&Materials) -> Vec<Examples>, fixed: usize| {
            let current = Examples::fixed(stock[..fixed].to_vec());
            let tries = tries(&Materials {
                current: &current,
                stock: &stock,
                for_hints: &[],
                plain_count: 3,
                failed: &["d", "h"],
            });
            let shown = |it: &Examples| it.list.iter().take(it.fixed).map(Example::question).collect::<String>();
            tries.first().map(|it| format!("{}+{}", shown(it), it.nearest)).unwrap_or_default()
        };
        assert_eq!(
            [first(plain, 0), first(plain, 4), first(nearest, 0), first(nearest, 4)],
            ["abc+0", "", "+5", "abcd+4"]
        );
        assert_eq!(
            [first(more, 4), first(more, 9), first(swap, 4), first(swap, 0)],
            ["abcdefghij+0", "", "abhd+0", ""]
        );
        let hinted = Examples { list: "ajihb".chars().map(example).collect(), fixed: 1, nearest: 0, hints: true };
        let materials =
            Materials { current: &hinted, stock: &stock[..3], for_hints: &stock, plain_count: 3, failed: &[] };
        assert_eq!(more(&materials)[0].list.iter().map(Example::question).collect::<String>(), "abcjih");
        assert_eq!(hints(&materials), []);
        assert_eq!([first(reorder, 4), first(fewer, 4)], ["dcba+0", "ab+0"]);
    }
}
