//! Reads a table of tariff lines, or a list of everyday terms with their codes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::table::sheets;
use super::text::{decode, read_bytes};
use super::zip::Zip;
use super::{Limit, Row};
use crate::support::file_error::FileError;
use crate::support::fingerprint::fingerprint;
use crate::support::words::{among, heading_key};

/// How many of the 96 chapters a table must have to count as a whole tariff. A table with fewer is an extract, and a
/// code that is missing from it may still exist.
const WHOLE_TARIFF: usize = 90;
const CODE: &str = "hsncd hsncode hscode hsn hs code itchs itchscode itccode tariffitem tariffcode commoditycode htsnumber hs6 hsnsac hsnsaccode subheading id";
const TEXT: &str = "hsndescription description itemdescription descriptionofgoods productdescription commoditydescription hsdescription desc text goods commodity name";
const TERM: &str = "term terms title keyword searchterm reference synonym product";
const VALID: &str = "underhs2022 ingstmaster valid isvalid current active";

#[derive(Debug, Default)]
pub struct TariffTable {
    pub name: String,
    pub(crate) sha256: String,
    pub vintage: Option<String>,
    pub is_current: bool,
    /// A code, its words, and whether its own row calls it valid.
    pub(crate) lines: Vec<(String, String, bool)>,
    pub(crate) terms: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// The digits of a code as people and spreadsheets write it: `0901.21`, `2307 00`, `90121`, `8306.1`.
pub(crate) fn code_in(text: &str) -> Option<String> {
    let text = text.trim_matches(['\'', '=', '"', ' ']);
    let groups: Vec<&str> = text
        .strip_suffix(".0")
        .unwrap_or(text)
        .split(['.', ' ', '-', '\u{a0}'])
        .filter(|group| !group.is_empty())
        .collect();
    let (first, rest) =
        groups.split_first().filter(|_| groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit())))?;
    // A spreadsheet that treats a code as a number drops its leading zero, and any trailing zero after a point. Both
    // are put back.
    let mut code = format!("{}{first}", "0".repeat(first.len() % 2));
    rest.iter().for_each(|group| code += &format!("{group}{}", "0".repeat(group.len() % 2)));
    Some(code).filter(|code| code.len() <= 12 && !code.starts_with("00"))
}

fn tidy(text: &str) -> String {
    // The portal's newer rows spell out their whole path, with `~` between the levels.
    let own = text.rsplit('~').next().unwrap_or(text).replace("_x000D_", " ");
    let words: Vec<&str> =
        own.split_whitespace().map(|word| word.trim_start_matches('-')).filter(|word| !word.is_empty()).collect();
    words.join(" ").replace(" :", ":").trim_matches([':', '.', '-', ' ', '*']).into()
}

pub fn read_tariff(path: &Path) -> Result<TariffTable, FileError> {
    let bytes = read_bytes(path, Limit::TARIFF)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let vintage = saved_on(path, &bytes).or_else(|| year_in(&name).map(|year| year.to_string()));
    let mut table = TariffTable { name, sha256: fingerprint(&bytes), vintage, ..TariffTable::default() };
    let mut is_portals = false;
    if let Some(pairs) = decode(path, bytes.clone()).ok().and_then(|text| pairs(&text)) {
        Limit::TARIFF.check_rows(pairs.len()).map_err(FileError::of(path))?;
        pairs.iter().try_for_each(|(key, value)| table.add_pair(key, value)).map_err(FileError::of(path))?;
    } else {
        for sheet in sheets(path, bytes, Limit::TARIFF)? {
            let rows = sheet.rows(path)?;
            is_portals |= rows.iter().take(50).any(|row| row.column("HSN_CD").is_some());
            table.add_sheet(path, &rows)?;
        }
    }
    if table.lines.is_empty() && table.terms.is_empty() {
        return Err(FileError::new(
            path,
            "holds no goods; it needs a column headed code, and one headed description or term",
        ));
    }
    let chapters: BTreeSet<&str> =
        table.lines.iter().filter(|(code, ..)| code.len() >= 6).map(|(code, ..)| &code[..2]).collect();
    table.is_current = chapters.len() >= WHOLE_TARIFF && !is_portals;
    Ok(table)
}

/// A JSON object of plain values, each as its own text.
fn pairs(text: &str) -> Option<Vec<(String, String)>> {
    let plain = |(key, value): (String, &serde_json::value::RawValue)| match value.get() {
        nested if nested.starts_with(['[', '{']) => None,
        text => Some((key, serde_json::from_str(text).unwrap_or_else(|_| text.to_owned()))),
    };
    serde_json::from_str::<BTreeMap<String, _>>(text).ok()?.into_iter().map(plain).collect()
}

impl TariffTable {
    /// Builds a table from codes and their descriptions, for a case that supplies its own tariff.
    pub fn of(lines: &BTreeMap<String, String>) -> Self {
        let mut table = Self { name: "the case's tariff".into(), ..Self::default() };
        lines
            .iter()
            .for_each(|(code, text)| code_in(code).into_iter().for_each(|code| table.add(code, text, true, false)));
        table
    }

    fn add(&mut self, code: String, text: &str, is_valid: bool, is_term: bool) {
        let text = tidy(text);
        // Chapter 99 is services in India, and statistical remainders elsewhere.
        if code.starts_with("99") || text.is_empty() {
        } else if is_term || code.len() > 8 {
            // Only the first six digits of a code are international, so the rest are dropped.
            self.terms.push((code[..code.len().min(6)].into(), text));
        } else {
            self.lines.push((code, text, is_valid));
        }
    }

    /// Adds a pair that is either an everyday term and its code, or a code and its description.
    fn add_pair(&mut self, key: &str, value: &str) -> Result<(), String> {
        match (code_in(value), code_in(key)) {
            (Some(code), _) => self.add(code, key, true, true),
            (_, Some(code)) => self.add(code, value, true, false),
            _ => return Err(format!("{key:?} has {value:?}, which is not a code; give its digits")),
        }
        Ok(())
    }

    fn add_sheet(&mut self, path: &Path, rows: &[Row]) -> Result<(), FileError> {
        let find = |row: &Row, names: &str| names.split(' ').find_map(|name| row.column(name));
        let columns = |(at, row): (usize, &Row)| {
            let (text, is_term) =
                find(row, TEXT).map(|column| (column, false)).or(find(row, TERM).map(|column| (column, true)))?;
            Some((at, find(row, CODE)?, text, is_term))
        };
        let Some((at, code, text, is_term)) = rows.iter().take(50).enumerate().find_map(columns) else {
            let is_services = rows.iter().take(50).any(|row| row.column("SAC_CD").is_some());
            self.notes.extend(is_services.then(|| "Its services were left out: Munshi classifies goods.".to_owned()));
            return Ok(());
        };
        let header = &rows[at].cells;
        let flags: Vec<usize> =
            (0..header.len()).filter(|column| among(&heading_key(&header[*column]), VALID)).collect();
        let mut uncoded = Vec::new();
        for row in rows[at + 1..].iter().filter(|row| row.cells != *header) {
            if let Some(extra) = row.cells.iter().skip(header.len()).find(|cell| !cell.is_empty()) {
                return Err(FileError::at(
                    path,
                    row.line,
                    format!(
                        "{extra:?} is under no heading; put quotation marks round a description that holds a comma"
                    ),
                ));
            }
            let is_valid = flags.iter().all(|column| !among(&heading_key(row.cell(*column)), "0 no n false"));
            match (code_in(row.cell(code)), row.cell(code)) {
                (Some(digits), _) => self.add(digits, row.cell(text), is_valid, is_term),
                (None, mangled) if mangled.starts_with(|c: char| c.is_ascii_digit()) => {
                    return Err(FileError::at(
                        path,
                        row.line,
                        format!("{mangled:?} is not a code; in a spreadsheet, format that column as text"),
                    ));
                }
                (None, _) => uncoded.push(row.line),
            }
        }
        self.notes.extend(
            uncoded
                .first()
                .map(|first| format!("Rows with no code were left out: {}, from row {first}.", uncoded.len())),
        );
        Ok(())
    }
}

pub(crate) fn year_in(text: &str) -> Option<i32> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .find(|year| (1988..2100).contains(year))
}

/// The date on which a workbook was last saved, according to its own metadata.
fn saved_on(path: &Path, bytes: &[u8]) -> Option<String> {
    let (_, properties) =
        Zip::open(path, bytes).ok()??.files(Limit::PAGE, &|name| name == "docprops/core.xml").ok()?.pop()?;
    let properties = String::from_utf8_lossy(&properties);
    let day = properties.split("<dcterms:modified").nth(1)?.split('>').nth(1)?.get(..10)?;
    Some(format!("saved {}", day.parse::<jiff::civil::Date>().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn reads_a_code_however_it_was_saved() {
        for text in ["090110", "90110", "0901.10", "901.1", "0901 10", "'090110", "90110.0", "=\"090110\""] {
            assert_eq!(code_in(text).as_deref(), Some("090110"), "{text}");
        }
        assert_eq!(["", "TOTAL", "9.01E+04", "0"].map(code_in), [None, None, None, None]);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn a_code_survives_being_a_number(code in "(0[1-9]|[1-9][0-9])([0-9]{2}){0,3}") {
            prop_assert_eq!(code_in(&code.parse::<u64>().unwrap().to_string()), Some(code));
        }
    }
}
