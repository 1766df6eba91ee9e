//! Makes one tariff of several tables: the best words for each code, and which codes are retired.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Connection;

use super::Line;
use crate::data::import::year_in;
use crate::support::words::Words;

/// A line that starts with one of these words only narrows its parent line, and makes no sense without it.
const NARROWING_OPENERS: &str =
    "other others of with without containing for in not having weighing made parts exceeding";

#[derive(Default)]
pub(super) struct Merged {
    pub(super) lines: BTreeMap<String, Line>,
    pub(super) terms: BTreeMap<String, BTreeSet<String>>,
}

struct SourceLine {
    code: String,
    text: String,
    is_valid: bool,
    /// The year of its table, if that is a current list. A current list with no year counts as the newest.
    year: Option<i32>,
    source: i64,
}

impl Merged {
    pub(super) fn read(connection: &Connection) -> rusqlite::Result<Self> {
        let mut select = connection.prepare(
            "SELECT code, text, is_valid, is_current, vintage, id FROM lines JOIN sources ON id = source ORDER BY id",
        )?;
        let stated = select.query_map([], |row| {
            let (code, text, is_valid, is_current, vintage, source): (_, _, _, bool, Option<String>, _) =
                row.try_into()?;
            Ok(SourceLine {
                code,
                text,
                is_valid,
                year: is_current.then(|| vintage.as_deref().and_then(year_in).unwrap_or(i32::MAX)),
                source,
            })
        })?;
        let mut merged = Self::default();
        for term in connection
            .prepare("SELECT code, term FROM terms")?
            .query_map([], |row| <(String, String)>::try_from(row))?
        {
            let (code, term) = term?;
            merged.terms.entry(code).or_default().insert(term);
        }
        merged.settle(&stated.collect::<Result<Vec<_>, _>>()?);
        Ok(merged)
    }

    fn settle(&mut self, stated: &[SourceLine]) {
        let mut best: BTreeMap<&str, &SourceLine> = BTreeMap::new();
        // Prefer the newest table, then mixed case, then the longer text. Lines in capitals come from the portal and
        // are the most often garbled, and a longer line is more likely to make sense alone.
        let merit =
            |line: &SourceLine| (line.year, line.text.contains(char::is_lowercase), line.text.len(), line.source);
        for line in stated {
            best.entry(&line.code)
                .and_modify(|kept| *kept = std::cmp::max_by_key(*kept, line, |it| merit(it)))
                .or_insert(line);
        }
        let mut own: BTreeMap<String, String> =
            best.iter().map(|(code, line)| ((*code).to_owned(), sentence_case(&line.text))).collect();
        // A subheading with one tariff item is often listed as that item alone, and a term may be all that is known of a code.
        for (code, line) in best.iter().filter(|(code, _)| code.len() == 8) {
            let is_whole = code.ends_with("00") || !best.contains_key(&code[..4]);
            own.entry(code[..6].into())
                .or_insert_with(|| if is_whole { sentence_case(&line.text) } else { "Other".into() });
        }
        for (code, terms) in &self.terms {
            own.entry(code.clone()).or_insert_with(|| terms.iter().take(3).cloned().collect::<Vec<_>>().join("; "));
        }
        let is_retired = retirement(stated);
        for (code, own) in own {
            let parent = (2..code.len()).step_by(2).rev().find_map(|length| self.lines.get(&code[..length]));
            let words = Words::of(&own);
            let stands_alone = code.len() <= 4 && !words.is_among(0, "other")
                || code.len() == 6 && words.as_slice().len() > 4 && !words.is_among(0, NARROWING_OPENERS);
            let text = match parent.filter(|_| !stands_alone) {
                Some(parent) if code.ends_with("00") && (code.len() == 8 || parent.own.eq_ignore_ascii_case(&own)) => {
                    parent.text.clone()
                }
                Some(parent) => format!("{} › {own}", parent.text),
                None => own.clone(),
            };
            self.lines.insert(code.clone(), Line { retired: is_retired(&code), code, own, text });
        }
    }
}

/// Returns a test for whether a code is retired. A list is evidence only down to its own number of digits, so a 6-digit
/// table does not retire an 8-digit item under a live subheading.
fn retirement(stated: &[SourceLine]) -> impl Fn(&str) -> bool {
    let listed = [6, 8].map(|depth| {
        let deep = || stated.iter().filter(|line| line.code.len() >= depth && line.year.is_some());
        let newest = deep().map(|line| line.year).max();
        let live = deep().filter(|line| Some(line.year) == newest && line.is_valid);
        let codes: BTreeSet<&str> =
            live.flat_map(|line| (2..=depth).step_by(2).map(|length| &line.code[..length])).collect();
        (depth, codes)
    });
    let marked: BTreeSet<&str> = stated.iter().filter(|line| !line.is_valid).map(|line| line.code.as_str()).collect();
    move |code| {
        let lacks = |(depth, codes): &(usize, BTreeSet<&str>)| {
            !codes.is_empty() && (*depth == 6 || code.len() == 8) && !codes.contains(&code[..code.len().min(*depth)])
        };
        listed.iter().any(lacks) || marked.contains(code) && listed.iter().all(|(_, codes)| !codes.contains(code))
    }
}

fn sentence_case(text: &str) -> String {
    let first = text.chars().next().map_or(0, char::len_utf8);
    if text.contains(char::is_lowercase) {
        text.into()
    } else {
        format!("{}{}", &text[..first], text[first..].to_lowercase())
    }
}
