//! Combines two candidates that improved different sections. No model is called.

use std::collections::BTreeSet;

use munshi_agent::Soul;

use super::pool::Candidate;

/// `first` with the sections that only `second` changed since their nearest common ancestor.
/// `None` when that gives nothing new.
pub(super) fn merged(pool: &[Candidate], first: usize, second: usize) -> Option<Soul> {
    let ancestor = *ancestry(pool, first).intersection(&ancestry(pool, second)).max()?;
    let [base, ours, theirs] = [ancestor, first, second].map(|candidate| &*pool[candidate].variant.soul);
    let mut soul = ours.clone();
    for (index, ((base, ours), theirs)) in
        base.sections().iter().zip(ours.sections()).zip(theirs.sections()).enumerate()
    {
        if ours == base && theirs != base {
            soul = soul.with_body(index, theirs.body());
        }
    }
    (soul != *ours && soul != *theirs).then_some(soul)
}

/// A candidate and all that it descends from.
pub(super) fn ancestry(pool: &[Candidate], candidate: usize) -> BTreeSet<usize> {
    let mut found = BTreeSet::from([candidate]);
    // A parent always stands before its child in the pool.
    for index in (0..=candidate).rev() {
        if found.contains(&index) {
            found.extend(&pool[index].parents);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::variant::Variant;

    #[test]
    fn takes_each_sides_own_change() {
        let candidate = |a: &str, b: &str, parents: Vec<usize>| {
            Candidate::new(Variant::new("", &format!("## A\n{a}\n## B\n{b}\n")), parents, Vec::new())
        };
        let pool = [
            candidate("a", "b", vec![]),
            candidate("a2", "b", vec![0]),
            candidate("a", "b2", vec![0]),
            candidate("a3", "b", vec![0]),
        ];
        assert_eq!(merged(&pool, 1, 2).unwrap().text(), "## A\na2\n## B\nb2\n");
        assert_eq!([merged(&pool, 1, 3), merged(&pool, 0, 1)], [None, None]);
    }
}
