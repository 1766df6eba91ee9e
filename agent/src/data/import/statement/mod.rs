//! Reads GSTR-2B in any form that the portal gives it, and checks it against its own summary.

mod json;
mod workbook;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Limit;
use super::table::sheets;
use super::text::{decode, read_bytes};
use super::zip::Zip;
use crate::domain::gst::{Document, Entry, Gstin, Heads, Kind, Period, Source, Standing, Statement};
use crate::support::file_error::FileError;

/// The part of a statement that one file holds.
#[derive(Default)]
struct Part {
    file: PathBuf,
    gstin: Option<Gstin>,
    period: Option<Period>,
    /// `None` for a file that is only a summary.
    entries: Option<Vec<Entry>>,
    /// The lines of its "ITC available" summary.
    summary: Option<Vec<SummaryLine>>,
    /// The lines of its summary of credit to be reversed.
    reversals: Vec<SummaryLine>,
    /// How many detail files the statement says it has.
    parts: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct SummaryLine {
    source: Source,
    is_credit_note: bool,
    /// `None` for a total that does not tell amendments from the rest.
    is_amendment: Option<bool>,
    tax: Heads,
}

/// Reads any number of files, for any number of periods. Anything doubtful is refused whole: the
/// portal wrote these files, so a flaw means a wrong or incomplete download.
pub fn read_statement(paths: &[PathBuf]) -> Result<Statement, FileError> {
    let mut by_period: BTreeMap<Option<Period>, Vec<Part>> = BTreeMap::new();
    for path in paths {
        for part in parts_in(path)? {
            by_period.entry(part.period).or_default().push(part);
        }
    }
    let mut statement = Statement { cross_checked: true, ..Statement::default() };
    for (period, parts) in by_period {
        for part in &parts {
            if let Some((other, own)) = statement.gstin.zip(part.gstin).filter(|(other, own)| other != own) {
                return Err(FileError::new(
                    &part.file,
                    format!(
                        "is the statement of {own}, and another file is of {other}; reconcile one registration at a time"
                    ),
                ));
            }
            statement.gstin = statement.gstin.or(part.gstin);
        }
        add_period(&mut statement, period, parts)?;
    }
    Ok(statement)
}

fn parts_in(path: &Path) -> Result<Vec<Part>, FileError> {
    let bytes = read_bytes(path, Limit::RECORDS)?;
    let Some(mut zip) = Zip::open(path, &bytes)?.filter(|zip| !zip.is_workbook()) else {
        return Ok(vec![part(path, bytes)?]);
    };
    let is_wanted = |name: &str| [".json", ".xlsx", ".xls", ".csv"].iter().any(|ending| name.ends_with(ending));
    match zip.files(Limit::RECORDS, &is_wanted)? {
        files if files.is_empty() => Err(FileError::new(path, "holds no JSON or Excel file")),
        files => files.into_iter().map(|(name, bytes)| part(&path.join(name), bytes)).collect(),
    }
}

fn part(path: &Path, bytes: Vec<u8>) -> Result<Part, FileError> {
    let opening =
        bytes.iter().find(|byte| !byte.is_ascii_whitespace() && ![0, 0xef, 0xbb, 0xbf, 0xff, 0xfe].contains(byte));
    let part = match opening {
        Some(b'{' | b'[') => {
            let text = decode(path, bytes)?;
            Limit::RECORDS.check_objects(&text).and_then(|()| json::read(&text)).map_err(FileError::of(path))?
        }
        _ => workbook::read(path, &sheets(path, bytes, Limit::RECORDS)?)?,
    };
    Ok(Part { file: path.into(), ..part })
}

fn add_period(statement: &mut Statement, period: Option<Period>, mut parts: Vec<Part>) -> Result<(), FileError> {
    check_parts(&parts)?;
    // Parts may each repeat the whole summary, or each carry their own share of it.
    let mut summaries: Vec<Vec<SummaryLine>> = parts.iter_mut().filter_map(|part| part.summary.take()).collect();
    summaries.dedup();
    let (file, summary) = (parts[0].file.clone(), (!summaries.is_empty()).then(|| summaries.concat()));
    let mut reversals: Vec<Vec<SummaryLine>> =
        parts.iter_mut().map(|part| std::mem::take(&mut part.reversals)).collect();
    reversals.retain(|lines| !lines.is_empty());
    reversals.dedup();
    let mut entries = parts.into_iter().filter_map(|part| part.entries).reduce(|mut all, more| {
        all.extend(more);
        all
    });
    let entries = entries.get_or_insert_default();
    entries.iter_mut().for_each(|entry| entry.period = period);
    let is_blurred = |lines: &Vec<SummaryLine>| {
        lines.iter().any(|line| line.is_amendment.is_none()) && entries.iter().any(|entry| entry.amends.is_some())
    };
    let summary = summary.filter(|lines| !is_blurred(lines));

    // A buyer may declare a smaller reduction than a credit note shows. That is accepted only when the portal's own
    // total confirms it.
    let declared = entries.iter().filter(|entry| entry.declared.is_some()).count();
    if declared > 0 && summary.as_ref().is_none_or(|lines| cross_check(entries, lines).is_err()) {
        entries.iter_mut().for_each(|entry| entry.declared = None);
        statement.notes.push(format!("{declared} credit notes carry a smaller declared reduction that the summary does not confirm; they are deducted in full."));
    }
    match summary {
        Some(lines) => {
            cross_check(entries, &lines).map_err(|problem| FileError::new(&file, problem))?;
            for line in lines.iter().filter(|line| line.is_amendment == Some(true)) {
                *statement.amended_by.entry((period, line.source)).or_default() +=
                    if line.is_credit_note { -line.tax } else { line.tax };
            }
        }
        None => {
            statement.cross_checked = false;
            statement.notes.push(format!(
                "{} is not cross-checked: it has no usable summary, so other sheets or sections may be missing.",
                file.display()
            ));
        }
    }
    statement
        .notes
        .extend(reversals_in_doubt(entries, &reversals.concat()).map(|doubt| format!("{}: {doubt}", file.display())));
    statement.periods.extend(period);
    if statement.entries.is_empty() {
        std::mem::swap(&mut statement.entries, entries);
    }
    statement.entries.append(entries);
    Ok(())
}

/// Refuses a period with a part missing, a part twice, or two different downloads.
fn check_parts(parts: &[Part]) -> Result<(), FileError> {
    for (index, part) in parts.iter().enumerate() {
        for earlier in &parts[..index] {
            let both = |what: &str| {
                FileError::new(&part.file, format!("{what} {}; give only one of them", earlier.file.display()))
            };
            if part.entries.as_ref().is_some_and(|entries| !entries.is_empty()) && part.entries == earlier.entries {
                return Err(both("holds the same documents as"));
            }
            let is_whole = |part: &Part| {
                part.parts.is_none_or(|count| count <= 1)
                    && part
                        .entries
                        .as_ref()
                        .zip(part.summary.as_ref())
                        .is_some_and(|(entries, lines)| cross_check(entries, lines).is_ok())
            };
            let overlaps = || {
                let theirs: FxHashSet<&Document> =
                    earlier.entries.iter().flatten().map(|entry| &entry.document).collect();
                part.entries.iter().flatten().any(|entry| theirs.contains(&entry.document))
            };
            let is_unvouched = part.period.is_some() && parts.iter().all(|part| part.summary.is_none());
            if is_unvouched && overlaps()
                || is_whole(part) && earlier.entries.is_some()
                || is_whole(earlier) && part.entries.is_some()
            {
                return Err(both("is another download of the same period as"));
            }
        }
    }
    let details: Vec<&Part> = parts.iter().filter(|part| part.entries.is_some()).collect();
    let expected = parts.iter().filter_map(|part| part.parts).max().unwrap_or(0);
    if details.len() < expected {
        let number = |part: &&Part| {
            part.file
                .file_stem()?
                .to_str()?
                .rsplit(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<usize>()
                .ok()
                .filter(|number| (1..=expected).contains(number))
        };
        let given: Option<Vec<usize>> = details.iter().map(number).collect();
        let missing = given.map(|given| {
            (1..=expected)
                .filter(|number| !given.contains(number))
                .take(20)
                .map(|number| number.to_string())
                .collect::<Vec<_>>()
        });
        let which = missing.map_or("a part".into(), |missing| format!("part {}", missing.join(", ")));
        return Err(FileError::new(
            &parts[0].file,
            format!(
                "{which} is missing: this statement has {expected} parts and {} were given; download them all",
                details.len()
            ),
        ));
    }
    let has_credit = |part: &Part| part.summary.iter().flatten().any(|line| line.tax != Heads::default());
    match parts.iter().find(|part| details.is_empty() && has_credit(part)) {
        Some(part) => Err(FileError::new(
            &part.file,
            "is only the summary: the parts with the documents are missing; download them too",
        )),
        None => Ok(()),
    }
}

/// The portal does not document how it totals reversals, so a difference is pointed out and not refused.
fn reversals_in_doubt(entries: &[Entry], lines: &[SummaryLine]) -> Option<String> {
    let stated: Heads = lines.iter().filter(|line| line.is_amendment != Some(true)).map(|line| line.tax).sum();
    let originals = entries.iter().filter(|entry| entry.standing == Standing::Reversal && entry.amends.is_none());
    let found: Heads = originals.map(|entry| entry.document.tax).sum();
    (!lines.is_empty() && found != stated).then(|| {
        let (found, stated) = (found.in_words(), stated.in_words());
        format!("its documents for reversal under Rule 37A add up to {found}, but its summary says {stated}. Check 4B(2) on the portal.")
    })
}

fn cross_check(entries: &[Entry], lines: &[SummaryLine]) -> Result<(), String> {
    let mut found = [Heads::default(); 2];
    for entry in entries.iter().filter(|entry| entry.standing == Standing::Available && entry.amends.is_none()) {
        match entry.document.kind {
            Kind::CreditNote => found[1] += -entry.signed_tax(),
            Kind::Invoice | Kind::DebitNote => found[0] += entry.document.tax,
        }
    }
    for (found, (is_credit_note, what)) in found.into_iter().zip([(false, "invoices"), (true, "credit notes")]) {
        let stated: Heads = lines
            .iter()
            .filter(|line| line.is_credit_note == is_credit_note && line.is_amendment != Some(true))
            .map(|line| line.tax)
            .sum();
        if let Some(((found, stated), head)) =
            found.each().into_iter().zip(stated.each()).zip(Heads::NAMES).find(|((found, stated), _)| found != stated)
        {
            return Err(format!(
                "its {what} add up to {head} {}, but its own summary says {}; a part is missing or the file was edited, so download it again",
                found.rupees(),
                stated.rupees()
            ));
        }
    }
    Ok(())
}
