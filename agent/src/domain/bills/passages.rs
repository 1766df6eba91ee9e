//! Finds the passages of her documents that answer a question.

use std::collections::BTreeSet;

use super::{Bill, Clause, DocumentKind, Field, Page, Term, Topic, clauses_in};
use crate::support::words::Words;

const MOST_SHOWN: usize = 3;
/// A passage answers only if it and its document hold this much of what was asked for, rarer words counting more.
const LEAST_SHARE: f64 = 0.6;
/// Words that share this many first letters are taken as one, so that "payment" finds "payments".
const STEM: usize = 5;
const OPENING_LINES: usize = 8;

pub(crate) struct Searched<'a> {
    pub(crate) file: &'a str,
    pub(crate) bill: &'a Bill,
    pub(crate) pages: &'a [Page],
    pub(crate) terms: &'a [Term],
}

pub(crate) struct Question<'a> {
    /// Whose document it is, or which. It may be empty.
    pub(crate) party: &'a str,
    pub(crate) topic: Topic,
    pub(crate) words: &'a str,
}

fn stems(text: &str) -> BTreeSet<String> {
    let stem = |word: &String| word.trim_end_matches('s').chars().take(STEM).collect();
    Words::of(text).as_slice().iter().filter(|word| word.chars().count() > 2).map(stem).collect()
}

impl Searched<'_> {
    /// The words by which she may name it.
    fn names(&self) -> BTreeSet<String> {
        let opening = self.pages.iter().take(1).flat_map(|page| page.lines(" ")).take(OPENING_LINES);
        let own =
            [Field::SupplierName, Field::Number].map(|field| self.bill.text(field).unwrap_or_default().to_owned());
        let kind = if self.bill.kind == DocumentKind::Agreement { "agreement contract" } else { "bill invoice" };
        stems(&opening.chain(own).chain([self.file.into(), kind.into()]).collect::<Vec<_>>().join(" "))
    }

    fn passages(&self) -> Vec<Clause> {
        if self.bill.kind == DocumentKind::Agreement {
            return clauses_in(self.pages);
        }
        // A value may stand under its label, so a line with no figure takes the next line with it.
        let of_page = |page: &Page| {
            let lines = page.lines(" ");
            let quote =
                |at: usize| match lines.get(at + 1).filter(|_| !lines[at].contains(|c: char| c.is_ascii_digit())) {
                    Some(next) => format!("{} {next}", lines[at]),
                    None => lines[at].clone(),
                };
            (0..lines.len()).map(|at| Clause { quote: quote(at), page: page.number }).collect::<Vec<_>>()
        };
        self.pages.iter().flat_map(of_page).collect()
    }
}

/// The best passages with their files, and how many more there are as good. Documents come newest first.
pub(crate) fn search<'a>(documents: &[Searched<'a>], question: &Question) -> (Vec<(&'a str, Clause)>, usize) {
    let (party, asked) = (stems(question.party), stems(question.words));
    let named = documents.iter().map(|it| (it, it.names()));
    let named: Vec<_> = named.filter(|(_, names)| party.intersection(names).count() * 3 >= party.len() * 2).collect();
    let on_topic = named.iter().flat_map(|(it, _)| {
        let terms = it.terms.iter().filter(|term| term.topic == question.topic);
        terms.flat_map(|term| &term.clauses).map(|clause| (it.file, clause.clone()))
    });
    let mut found: Vec<_> = on_topic.collect();
    if found.is_empty() {
        let passages = named
            .iter()
            .flat_map(|(it, names)| it.passages().into_iter().map(move |own| (it.file, names, stems(&own.quote), own)));
        let passages: Vec<_> = passages.collect();
        let rarity = |word: &String| {
            let count = passages.iter().filter(|(_, _, own, _)| own.contains(word)).count();
            (1.0 + passages.len() as f64 / (count + 1) as f64).ln()
        };
        let weights: Vec<(&String, f64)> = asked.difference(&party).map(|word| (word, rarity(word))).collect();
        let weight_of =
            |has: &dyn Fn(&String) -> bool| weights.iter().filter(|(word, _)| has(word)).map(|(_, it)| it).sum::<f64>();
        let score = |names: &BTreeSet<String>, own: &BTreeSet<String>| {
            let is_enough =
                weight_of(&|it| own.contains(it) || names.contains(it)) >= LEAST_SHARE * weight_of(&|_| true);
            if is_enough { weight_of(&|it| own.contains(it)) } else { 0.0 }
        };
        let best = passages.iter().map(|(_, names, own, _)| score(names, own)).fold(0.0, f64::max);
        let as_good = passages.iter().filter(|(_, names, own, _)| best > 0.0 && score(names, own) >= 0.9 * best);
        found = as_good.map(|(file, _, _, clause)| (*file, clause.clone())).collect();
    }
    let more = found.len().saturating_sub(MOST_SHOWN);
    found.truncate(MOST_SHOWN);
    (found, more)
}
