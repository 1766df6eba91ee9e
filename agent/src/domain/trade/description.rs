//! Picks the article and its main material out of a product description.

use std::ops::Range;

use super::catalogue::{Catalogue, Entry, Material};
use crate::support::words::Words;

/// What follows one of these is a trim, a use or the packing, and not the goods themselves.
const ASIDE_OPENERS: &str = "with for on having including featuring";
/// "Marble look" is not marble, and "bell shaped" is not a bell.
const LIKENESS_AFTER: &str = "look looking finish finished effect tone toned colour color coloured colored shaped shape style styled themed motif print pattern polished coated leaf foil";
const LIKENESS_BEFORE: &str = "faux fake imitation vegan pu artificial synthetic";
/// Words that may follow an article without turning it into something else, as "polish" does.
const HARMLESS_AFTER: &str = "with for on in of from made by and set sets pair pack piece pieces pcs ka ki ke hai hand handmade handcrafted \
    small medium large big size hsn hs code gift decor decorative";

pub(super) struct Description<'a> {
    pub(super) words: Words,
    /// For each article named, the entries that it could be.
    pub(super) articles: Vec<Vec<&'a Entry>>,
    pub(super) materials: Vec<&'a Material>,
    /// Whether the last article named is surely the thing sold.
    pub(super) is_plain: bool,
}

#[derive(Clone, Copy)]
enum Term<'a> {
    Article(&'a Entry),
    Material(&'a Material),
    /// A phrase that a catalogue entry requires. Matching it uses up its words, so that "silver plated" is not read as
    /// silver.
    Need,
}

impl<'a> Description<'a> {
    pub(super) fn read(text: &str, catalogue: &'a Catalogue) -> Self {
        let words = Words::of(text);
        let entries = catalogue.entries.iter();
        let articles =
            entries.clone().flat_map(|entry| entry.articles.iter().map(move |name| (name, Term::Article(entry))));
        let needs = entries.flat_map(|entry| entry.needs.iter().map(|need| (need, Term::Need)));
        let materials = catalogue
            .materials
            .iter()
            .flat_map(|material| material.names.iter().map(move |name| (name, Term::Material(material))));
        let all = words.longest(articles.chain(needs).chain(materials));

        let is_likeness = |span: &Range<usize>| {
            !words.pauses_after(span.end - 1) && words.is_among(span.end, LIKENESS_AFTER)
                || span.start > 0 && words.is_among(span.start - 1, LIKENESS_BEFORE)
        };
        let real: Vec<_> = all.iter().filter(|(span, _)| !is_likeness(span)).collect();
        let first_article =
            real.iter().find(|(_, term)| matches!(term, Term::Article(_))).map_or(usize::MAX, |(span, _)| span.end);
        let aside = (first_article..words.as_slice().len())
            .find(|index| words.is_among(*index, ASIDE_OPENERS))
            .unwrap_or(usize::MAX);
        let main = || real.iter().filter(|(span, _)| span.start < aside);

        let mut articles: Vec<(&Range<usize>, Vec<&Entry>)> = Vec::new();
        let mut materials: Vec<&Material> = Vec::new();
        for (span, term) in main() {
            match (term, articles.last_mut()) {
                (Term::Article(entry), Some((last, entries))) if *last == span => entries.push(entry),
                (Term::Article(entry), _) => articles.push((span, vec![entry])),
                (Term::Material(material), _) => materials.push(material),
                (Term::Need, _) => {}
            }
        }
        // "Sheesham wood" is one material, named twice.
        let families: Vec<&str> = materials.iter().map(|material| material.family).collect();
        materials.retain(|material| !families.contains(&material.id));

        // In "teak oil, 1 litre bottle" the material belongs to another noun than the article.
        let first_material =
            main().find(|(_, term)| matches!(term, Term::Material(_))).map_or(usize::MAX, |(span, _)| span.start);
        let is_apart = (first_material..first_article.min(words.as_slice().len()).saturating_sub(1))
            .any(|index| words.pauses_after(index));
        let is_plain = !is_apart
            && articles.last().is_some_and(|(span, _)| {
                let is_figure =
                    words.as_slice().get(span.end).is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()));
                words.pauses_after(span.end - 1)
                    || is_figure
                    || words.is_among(span.end, HARMLESS_AFTER)
                    || all.iter().any(|(next, _)| next.start == span.end)
            });
        Self { articles: articles.into_iter().rev().map(|(_, entries)| entries).collect(), materials, is_plain, words }
    }
}
