//! Search by words: BM25 over each subheading, and again over its whole heading, since a line that
//! reads "Other" is found only through its neighbours.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Connection;

use super::merge::Merged;
use super::{Line, Tariff};
use crate::domain::trade::synonyms_in;
use crate::support::file_error::FileError;
use crate::support::words::{Words, among};

/// Words that say nothing about what a product is.
const STOP_WORDS: &str = "a an and or of the for with in on to by from other than not nes no none whether including like similar thereof such as at is are its their heading item new material made";
/// The weight of a match on the material, in a heading that matches none of the query's other words.
const MATERIAL_ONLY_WEIGHT: f64 = 0.6;
/// A longer text does not describe one product, and each word costs time, so the rest is ignored.
const MAX_WORDS: usize = 120;

/// A description, ready to be searched for.
pub(crate) struct Query {
    /// Each word with its weight, and whether it is only a material.
    words: BTreeMap<String, (f64, bool)>,
    /// The description, followed by the tariff's words for it.
    pub(super) expanded: String,
    pub(crate) names_material: bool,
}

fn search_words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| word.len() > 1 && !among(word, STOP_WORDS))
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 2 && !rest.ends_with(['s', 'u', 'i'])).unwrap_or(word)
}

impl Query {
    pub(crate) fn new(description: &str) -> Self {
        let description = description.split_whitespace().take(MAX_WORDS).collect::<Vec<_>>().join(" ");
        let mut counts: BTreeMap<(Vec<String>, bool), f64> = BTreeMap::new();
        for word in
            search_words(&description).filter(|word| !word.contains(|c: char| c.is_ascii_digit())).take(MAX_WORDS)
        {
            let is_material = synonyms_in(&Words::of(&word)).iter().any(|synonym| synonym.is_material);
            *counts.entry((vec![singular(&word).into()], is_material)).or_default() += 1.0;
        }
        let (synonyms, mut added) = (synonyms_in(&Words::of(&description)), Vec::new());
        let mut said: BTreeMap<(Vec<String>, bool), f64> = BTreeMap::new();
        for synonym in &synonyms {
            let words: Vec<String> = search_words(synonym.tariff).collect();
            added.extend(words.iter().filter(|word| !added.contains(*word)).cloned().collect::<Vec<_>>());
            *said.entry((words, synonym.is_material)).or_default() += 1.0;
        }
        // A square root damps the weights. A word that is said twice counts for less than double, and a synonym of many
        // words counts for little more than one word.
        let mut words: BTreeMap<String, (f64, bool)> = BTreeMap::new();
        for ((phrase, is_material), count) in counts.into_iter().chain(said) {
            for word in &phrase {
                let (weight, only_material) = words.entry(word.clone()).or_insert((0.0, true));
                (*weight, *only_material) =
                    (*weight + (count / phrase.len() as f64).sqrt(), *only_material && is_material);
            }
        }
        let names_material = synonyms.iter().any(|synonym| synonym.is_material);
        Self { words, expanded: format!("{description}. {}", added.join(" ")), names_material }
    }

    fn says(&self, word: &str) -> bool {
        self.words.keys().any(|own| singular(own) == singular(word))
    }
}

pub(super) fn index(connection: &Connection, merged: &Merged) -> rusqlite::Result<()> {
    connection.execute_batch(
        "DELETE FROM entries; DELETE FROM units;
         INSERT INTO unit_words (unit_words) VALUES ('delete-all'); INSERT INTO heading_words (heading_words) VALUES ('delete-all')",
    )?;
    let mut insert = connection.prepare("INSERT INTO entries VALUES (?, ?, ?, ?)")?;
    merged
        .lines
        .values()
        .try_for_each(|line| insert.execute((&line.code, &line.own, &line.text, line.retired)).map(drop))?;

    let below = |code: &str| {
        merged.lines.range(format!("{code}0")..format!("{code}:")).map(|(_, line)| line).filter(|line| !line.retired)
    };
    let words = |text: &str| search_words(text).collect::<Vec<_>>().join(" ");
    // Each word is indexed once, or a subheading with forty tariff items would outscore all the others.
    let words_below = |code: &str| {
        Vec::from_iter(below(code).flat_map(|line| search_words(&line.own)).collect::<BTreeSet<_>>()).join(" ")
    };
    let terms = |code: &str| {
        let terms = merged.terms.range(code.to_owned()..format!("{code}:")).flat_map(|(_, terms)| terms);
        terms.map(|term| words(term)).collect::<Vec<_>>().join(" ")
    };
    let is_unit = |line: &&Line| {
        !line.retired && (line.code.len() == 6 || line.code.len() == 4 && below(&line.code).next().is_none())
    };
    let mut last_heading = "";
    for (line, id) in merged.lines.values().filter(is_unit).zip(0..) {
        let heading = &line.code[..4];
        let heading_words = merged.lines.get(heading).map(|line| words(&line.own)).unwrap_or_default();
        connection.prepare_cached("INSERT INTO units VALUES (?, ?)")?.execute((id, &line.code))?;
        connection
            .prepare_cached("INSERT INTO unit_words (rowid, own, heading, items, terms) VALUES (?, ?, ?, ?, ?)")?
            .execute((id, words(&line.own), &heading_words, words_below(&line.code), terms(&line.code)))?;
        if std::mem::replace(&mut last_heading, heading) != heading {
            connection
                .prepare_cached("INSERT INTO heading_words (rowid, own, lines, terms) VALUES (?, ?, ?, ?)")?
                .execute((id, &heading_words, words_below(heading), terms(heading)))?;
        }
    }
    connection.execute_batch("INSERT INTO unit_words (unit_words) VALUES ('optimize'); INSERT INTO heading_words (heading_words) VALUES ('optimize')")
}

impl Tariff {
    /// Scores each unit by keywords. A match on the material alone counts for less, since a steel bottle is not a steel
    /// ingot. It counts for nothing if none of the query's other words is in the tariff at all.
    pub(crate) fn by_words(&self, query: &Query) -> Result<Vec<f64>, FileError> {
        let search = |connection: &Connection, select: &str| {
            let (mut select, mut scores) = (connection.prepare_cached(select)?, vec![[0.0; 2]; self.units.len()]);
            // A word at a time, since FTS5 cannot weigh the words of one query.
            for (word, (weight, is_material)) in &query.words {
                for hit in select.query_map([format!("\"{word}\"")], |row| <(u32, f64)>::try_from(row))? {
                    let (unit, score) = hit?;
                    scores
                        .get_mut(unit as usize)
                        .into_iter()
                        .for_each(|sums| sums[usize::from(*is_material)] += weight * score);
                }
            }
            Ok::<_, rusqlite::Error>(scores)
        };
        let (units, headings) = self.read(|connection| {
            let moment = connection.unchecked_transaction()?;
            Ok((
                search(
                    &moment,
                    "SELECT rowid, -bm25(unit_words, 1, 0.5, 1, 1) FROM unit_words WHERE unit_words MATCH ?",
                )?,
                search(
                    &moment,
                    "SELECT rowid, -bm25(heading_words, 2, 1, 1) FROM heading_words WHERE heading_words MATCH ?",
                )?,
            ))
        })?;
        let bare_material = if headings.iter().any(|[goods, _]| *goods > 0.0) { MATERIAL_ONLY_WEIGHT } else { 0.0 };
        let score = |own: [f64; 2], heading: [f64; 2]| {
            let [goods, material] = [own[0] + heading[0], own[1] + heading[1]];
            goods + material * if goods > 0.0 { 1.0 } else { bare_material }
        };
        Ok(self
            .headings()
            .flat_map(|heading| heading.clone().map(move |unit| (unit, heading.start)))
            .map(|(unit, first)| score(units[unit], headings[first]))
            .collect())
    }

    /// The units of each heading.
    pub(super) fn headings(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.units
            .chunk_by(|a, b| a[..4] == b[..4])
            .scan(0, |start, units| Some(std::mem::replace(start, *start + units.len())..*start))
    }

    /// The units that score highest, and above zero, each with its score.
    pub(crate) fn best(&self, scores: &[f64], count: usize) -> Result<Vec<(Line, f64)>, FileError> {
        let mut ranked: Vec<(&String, f64)> =
            self.units.iter().zip(scores.iter().copied()).filter(|(_, score)| *score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let line =
            |(code, score): (&String, f64)| self.line(code).map(|line| line.map(|line| (line, score))).transpose();
        ranked.into_iter().take(count).filter_map(line).collect()
    }

    /// Narrows a line to the 8-digit item that the description identifies. If it identifies none, returns the line
    /// itself and the items to choose among.
    pub(crate) fn narrow(&self, line: Line, query: &Query) -> Result<(Line, Vec<Line>), FileError> {
        let mut items = self.under(&line.code)?;
        items.retain(|item| item.code.len() == 8 && line.code.len() < 8 && !item.retired);
        let is_said = |item: &&Line| {
            let is_its_own = |word: &String| {
                items.iter().all(|other| other == *item || search_words(&other.own).all(|it| it != *word))
            };
            let is_inherited = |word: &String| search_words(&line.text).any(|it| singular(&it) == singular(word));
            search_words(&item.own).any(|word| is_its_own(&word) && !is_inherited(&word) && query.says(&word))
        };
        Ok(match (items.as_slice(), items.iter().filter(is_said).collect::<Vec<_>>().as_slice()) {
            ([only], _) if only.code.ends_with("00") => (only.clone(), Vec::new()),
            (_, [said]) => ((*said).clone(), Vec::new()),
            _ => (line, items),
        })
    }
}
