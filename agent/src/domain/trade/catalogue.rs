//! The built-in handicraft catalogue, and the rules that settle a description against it.

use std::sync::LazyLock;

use super::description::Description;
use crate::support::words::{Words, among};

const MAX_CANDIDATES: usize = 6;
/// Electricity moves most articles to another chapter of the tariff.
const POWERED: &str = "electric|electrical|electronic|led|battery|usb|solar";
const GENERIC_WORDS: &str = "with hand handmade handcrafted made other similar kind stated";

pub(crate) struct Catalogue {
    pub(super) entries: Vec<Entry>,
    pub(super) materials: Vec<Material>,
}

/// One article in some materials. Several entries may share a code.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) code: &'static str,
    pub(crate) goods: &'static str,
    pub(super) articles: Vec<Words>,
    /// Empty when the material does not decide the code.
    materials: Vec<&'static str>,
    /// Words of which one must be present, if there are any.
    pub(super) needs: Vec<Words>,
}

#[derive(Debug)]
pub(super) struct Material {
    pub(super) id: &'static str,
    pub(super) family: &'static str,
    pub(super) names: Vec<Words>,
}

#[derive(Debug)]
pub(crate) enum Lookup<'a> {
    Settled(&'a Entry),
    /// The article is known, and its code turns on a material that was not given.
    NeedsMaterial,
    /// The rules cannot tell; the likeliest come first.
    Candidates(Vec<&'a Entry>),
    Unknown,
}

pub(crate) fn catalogue() -> &'static Catalogue {
    static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| {
        let list = |cell: &'static str| cell.split('|').filter(|item| !matches!(*item, "" | "any"));
        let phrases = |cell| list(cell).map(Words::of).collect();
        Catalogue {
            entries: rows(include_str!("../../../data/handicrafts.tsv"))
                .map(|[code, goods, articles, materials, needs]| Entry {
                    code,
                    goods,
                    articles: phrases(articles),
                    materials: list(materials).collect(),
                    needs: phrases(needs),
                })
                .collect(),
            materials: rows(include_str!("../../../data/materials.tsv"))
                .map(|[id, family, names]| Material { id, family, names: phrases(names) })
                .collect(),
        }
    });
    &BUILT_IN
}

pub(super) fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    table.lines().skip(1).map(|line| {
        let mut cells = line.split('\t');
        std::array::from_fn(|_| cells.next().unwrap_or(""))
    })
}

impl Entry {
    fn is_powered(&self) -> bool {
        let goods = Words::of(self.goods);
        goods.has(POWERED) && !goods.has("non electric")
    }

    /// Scores how well this entry fits a description in `material`, or returns `None` if it does not fit. Having one of
    /// its required words counts most, then an exact material, then a material of the same family.
    fn fit(&self, description: &Description, material: Option<&Material>) -> Option<(bool, u8)> {
        let needs_met = self.needs.iter().any(|need| description.words.find(need).next().is_some());
        let closeness = match material {
            _ if self.materials.is_empty() => 0,
            Some(material) if self.materials.contains(&material.id) => 2,
            Some(material) if self.materials.contains(&material.family) => 1,
            _ => return None,
        };
        (needs_met || self.needs.is_empty()).then_some((needs_met, closeness))
    }
}

impl Catalogue {
    pub(crate) fn look_up(&self, text: &str) -> Lookup<'_> {
        let description = Description::read(text, self);
        if description.articles.is_empty() {
            return listed(self.by_shared_words(&description));
        }
        let mut fitting = Vec::new();
        for article in &description.articles {
            match description.materials.as_slice() {
                [] => fitting.extend(best(article, &description, None)),
                materials => {
                    fitting.extend(materials.iter().flat_map(|material| best(article, &description, Some(material))))
                }
            }
        }
        // A combination that has no entry still prevents settling: a "glass bangle box" is not a bangle.
        let head_fits = description
            .materials
            .iter()
            .all(|material| !best(&description.articles[0], &description, Some(material)).is_empty());
        let is_sure = |entry: &Entry| {
            description.is_plain && head_fits && (!description.words.has(POWERED) || entry.is_powered())
        };
        match fitting.as_slice() {
            [first, rest @ ..] if is_sure(first) && rest.iter().all(|entry| entry.code == first.code) => {
                Lookup::Settled(first)
            }
            // Naming only a family, such as "fabric", says no more about the material than naming nothing.
            [] if description.materials.iter().all(|material| self.is_family(material)) && description.is_plain => {
                Lookup::NeedsMaterial
            }
            [] if description.materials.is_empty() => Lookup::NeedsMaterial,
            _ => listed(fitting),
        }
    }

    fn is_family(&self, material: &Material) -> bool {
        self.materials.iter().any(|member| member.family == material.id)
    }

    /// For an article that the catalogue has no word for: entries in the right material whose
    /// wording shares most with the description.
    fn by_shared_words(&self, description: &Description) -> Vec<&Entry> {
        // Comparing the first five letters is enough for "painted" to match "painting".
        let stems = |words: &Words| -> Vec<String> {
            let distinctive = words.as_slice().iter().filter(|word| word.len() > 3 && !among(word, GENERIC_WORDS));
            distinctive.map(|word| word.chars().take(5).collect()).collect()
        };
        let wanted = stems(&description.words);
        let mut ranked: Vec<(usize, &Entry)> = Vec::new();
        for entry in &self.entries {
            let shared = stems(&Words::of(entry.goods)).iter().filter(|stem| wanted.contains(stem)).count();
            let in_material = |material: &&Material| {
                entry.fit(description, Some(material)).is_some_and(|(_, closeness)| closeness > 0)
            };
            if description.materials.iter().any(in_material) || shared > 0 && entry.fit(description, None).is_some() {
                ranked.push((shared, entry));
            }
        }
        ranked.sort_by_key(|(shared, _)| std::cmp::Reverse(*shared));
        ranked.into_iter().map(|(_, entry)| entry).collect()
    }
}

fn best<'a>(entries: &[&'a Entry], description: &Description, material: Option<&Material>) -> Vec<&'a Entry> {
    let top = entries.iter().filter_map(|entry| entry.fit(description, material)).max();
    entries.iter().copied().filter(|entry| top.is_some() && entry.fit(description, material) == top).collect()
}

fn listed(entries: Vec<&Entry>) -> Lookup<'_> {
    let mut distinct: Vec<&Entry> = Vec::new();
    for entry in entries {
        if distinct.len() < MAX_CANDIDATES
            && distinct.iter().all(|kept| kept.code != entry.code && kept.goods != entry.goods)
        {
            distinct.push(entry);
        }
    }
    if distinct.is_empty() { Lookup::Unknown } else { Lookup::Candidates(distinct) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        let found = match catalogue().look_up(text) {
            Lookup::Settled(entry) => entry.code,
            Lookup::NeedsMaterial => "material?",
            Lookup::Candidates(_) => "candidates",
            Lookup::Unknown => "unknown",
        };
        assert!(found.starts_with(expected), "{text}: {found}");
    }

    #[test]
    fn settles_clear_descriptions() {
        check("brass handicraft figurine", "83062910");
        check("Wooden photo frames, set of 2", "4414");
        check("artisan textile wall hanging", "6304");
        check("silver plated brass idol", "83062110");
        check("teak tray with brass handles", "4419");
        check("marble-look resin statue", "3926");
        check("bell shaped candle", "3406");
    }

    #[test]
    fn does_not_settle_what_it_cannot_know() {
        check("decorative wall panel with mixed materials", "material?");
        check("statue on a marble base", "material?");
        check("brass and marble statue", "candidates");
        check("brass statue polish", "candidates");
        check("copper cleaner, 1 litre bottle", "candidates");
        check("electric brass bell", "candidates");
        check("glass bangle box", "candidates");
        check("vegan leather wallet", "material?");
        check("gold statue", "unknown");
        check("diesel", "unknown");
    }

    #[test]
    fn every_row_is_well_formed() {
        let Catalogue { entries, materials } = catalogue();
        for entry in entries {
            assert!(
                matches!(entry.code.len(), 4 | 6 | 8) && entry.code.bytes().all(|byte| byte.is_ascii_digit()),
                "{entry:?}"
            );
            assert!(entry.materials.iter().all(|id| materials.iter().any(|material| material.id == *id)), "{entry:?}");
            assert!(!entry.articles.is_empty() && !entry.goods.is_empty(), "{entry:?}");
        }
    }
}
