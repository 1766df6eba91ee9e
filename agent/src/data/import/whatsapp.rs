//! Reads a chat as WhatsApp exports it, from Android or iOS, zipped or not.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex::Regex;

use super::Limit;
use super::text::{decode, read_bytes};
use super::zip::Zip;
use crate::domain::columns::DateOrder;
use crate::domain::dates::{hour_of_day, parse_date};
use crate::domain::figures::western_digit;
use crate::support::file_error::FileError;
use crate::support::fingerprint::fingerprint;

const STAMP: &str = r"(?ix) ^ \[? (?<date> [0-9]{1,4} [./-] [0-9]{1,2} [./-] [0-9]{2,4} ) ,? \s+
    (?<hour> [0-9]{1,2} ) [:.] (?<minute> [0-9]{2} ) (?: [:.] [0-9]{2} )? \s* (?<half> [ap] \.? \s? m \.? | म\.पू\. | म\.उ\. )?
    (?: \] \s* | \s+ [-–] \s+ ) (?<rest> .* ) $";
const EDITED: &str = "<This message was edited>";
const DELETED: [&str; 2] = ["this message was deleted", "you deleted this message"];
const NOT_WORDS: [&str; 3] = ["<media omitted>", "(file attached)", "document omitted"];
/// An iPhone writes a picture's caption on the same line, before one of these.
const AFTER_A_CAPTION: [&str; 4] = ["<attached:", "image omitted", "video omitted", "audio omitted"];

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static STAMPED: LazyLock<Regex> = LazyLock::new(|| Regex::new(STAMP).unwrap());

#[derive(Debug, PartialEq)]
pub(crate) struct Message {
    /// When it was sent, to the minute, since Android exports no seconds.
    pub(crate) at: DateTime,
    pub(crate) sender: String,
    pub(crate) text: String,
    /// True if the message was edited or deleted. A deleted message has no text.
    pub(crate) is_edited: bool,
}

impl Message {
    pub(crate) fn minute(&self) -> String {
        Self::minute_of(self.at)
    }

    /// Formats a time in the way that the warehouse stores it.
    pub(crate) fn minute_of(at: DateTime) -> String {
        at.strftime("%F %R").to_string()
    }
}

pub(crate) struct Chat {
    pub(crate) sha256: String,
    /// The contact whom the file is named after.
    pub(crate) with: Option<String>,
    pub(crate) messages: Vec<Message>,
    /// False if the dates could be read either day first or month first. They are then read day first.
    pub(crate) is_order_certain: bool,
}

impl Chat {
    pub(crate) fn senders(&self) -> BTreeSet<&str> {
        self.messages.iter().map(|message| message.sender.as_str()).collect()
    }
}

pub(crate) fn read_chat(path: &Path) -> Result<Chat, FileError> {
    // A zip holds the chat's photographs too.
    let is_zipped = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    let mut bytes = read_bytes(path, if is_zipped { Limit::RECORDS } else { Limit::CHAT })?;
    if let Some(mut zip) = Zip::open(path, &bytes)? {
        let chat = zip.files(Limit::CHAT, &|name| name.ends_with(".txt") && name.contains("chat"))?.into_iter().next();
        bytes = chat.ok_or_else(|| FileError::new(path, "holds no chat; in WhatsApp, choose Export chat"))?.1;
    }
    Limit::CHAT.check_size(bytes.len() as u64).map_err(FileError::of(path))?;
    let (sha256, text) = (fingerprint(&bytes), decode(path, bytes)?);
    Limit::CHAT.check_lines(&text).map_err(FileError::of(path))?;
    let (messages, is_order_certain) =
        parse(&text).map_err(|(line, problem)| FileError { row: line, ..FileError::new(path, problem) })?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let with = ["WhatsApp Chat with ", "WhatsApp Chat - "].iter().find_map(|opening| stem.strip_prefix(opening));
    Ok(Chat {
        sha256,
        with: with.map(|name| name.split(" (").next().unwrap_or(name).into()),
        messages,
        is_order_certain,
    })
}

type Parsed = Result<(Vec<Message>, bool), (Option<usize>, String)>;

fn parse(text: &str) -> Parsed {
    let unseen = |c: &char| matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}');
    let text: String =
        text.replace("\r\n", "\n").replace('\u{a0}', " ").chars().filter(|c| !unseen(c)).map(western_digit).collect();
    // A line with no timestamp continues the message before it.
    let mut stamped: Vec<(usize, regex::Captures, Vec<&str>)> = Vec::new();
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        match (STAMPED.captures(line), stamped.last_mut()) {
            (Some(found), _) => stamped.push((number, found, Vec::new())),
            (None, Some((.., more))) => more.push(line),
            (None, None) => {}
        }
    }
    if stamped.is_empty() {
        return Err((None, "is not a WhatsApp export: no line begins with a date and a time".into()));
    }
    let read =
        |order| stamped.iter().map(|(line, found, _)| moment(found, order).ok_or(*line)).collect::<Result<Vec<_>, _>>();
    // Messages are in time order, so the wrong date order shows up as steps backwards in time.
    let steps_back = |moments: &[DateTime]| moments.windows(2).filter(|pair| pair[1].date() < pair[0].date()).count();
    let (moments, is_order_certain) = match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
        (Ok(day), Ok(month)) if steps_back(&month) < steps_back(&day) => (month, true),
        (Ok(day), Ok(month)) if day != month && steps_back(&month) == steps_back(&day) => (day, false),
        (Ok(moments), _) | (_, Ok(moments)) => (moments, true),
        (Err(first), Err(second)) => {
            return Err((
                Some(first.max(second)),
                "this date or time cannot be read as the others are; export the chat again".into(),
            ));
        }
    };
    let message = |((_, found, more), at): (&(usize, regex::Captures, Vec<&str>), DateTime)| {
        // A line from WhatsApp itself has no sender.
        let (sender, first) = found["rest"].split_once(": ")?;
        let text = [first].into_iter().chain(more.iter().copied()).filter_map(words_of).collect::<Vec<_>>().join("\n");
        let is_deleted = DELETED.iter().any(|mark| text.trim().trim_end_matches('.').eq_ignore_ascii_case(mark));
        let is_edited = is_deleted || text.trim().ends_with(EDITED);
        let text = if is_deleted { "" } else { text.trim().trim_end_matches(EDITED).trim() }.to_owned();
        (is_edited || !text.is_empty()).then(|| Message {
            at,
            sender: sender.trim_start_matches('~').trim().into(),
            text,
            is_edited,
        })
    };
    Ok((stamped.iter().zip(moments).filter_map(message).collect(), is_order_certain))
}

/// What the sender typed on a line. `None` if it only stands for an attachment.
fn words_of(line: &str) -> Option<&str> {
    let lower = line.to_ascii_lowercase();
    match AFTER_A_CAPTION.iter().find_map(|mark| lower.find(mark)) {
        // What stands before an attached document is its name and size, as in "bill.pdf • 2 pages".
        Some(end) => Some(line[..end].trim_end()).filter(|caption| !caption.is_empty() && !caption.contains('•')),
        None => (!NOT_WORDS.iter().any(|mark| lower.contains(mark))).then(|| line.trim_end()),
    }
}

fn moment(found: &regex::Captures, order: DateOrder) -> Option<DateTime> {
    let (hour, minute): (i8, i8) = (found["hour"].parse().ok()?, found["minute"].parse().ok()?);
    let is_after_noon = found.name("half").map(|half| half.as_str().starts_with(['p', 'P']) || half.as_str() == "म.उ.");
    let hour = hour_of_day(hour, is_after_noon);
    Some(parse_date(&found["date"], order)?.to_datetime(jiff::civil::Time::new(hour, minute, 0, 0).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn shown(text: &str) -> Vec<String> {
        parse(text)
            .unwrap()
            .0
            .iter()
            .map(|it| format!("{} {}: {}", it.at.strftime("%F %R"), it.sender, it.text))
            .collect()
    }

    #[test]
    fn every_phone_reads_alike() {
        for opening in [
            "13/11/25, 2:05\u{202f}pm - ",
            "\u{200e}[13/11/25, 2:05:09 PM] ",
            "11/13/2025, 14:05 - ",
            "13.11.25, 2:05 p. m. - ",
            "[2025-11-13, 14:05:00] ~",
            "१३/११/२५, २:०५ म.उ. - ",
        ] {
            let text = format!(
                "{opening}Messages are encrypted.\r\n{opening}Neem: <Media omitted>\r\n{opening}Neem: size: 6\r\n40 pcs\r\n"
            );
            assert_eq!(shown(&text), ["2025-11-13 14:05 Neem: size: 6\n40 pcs"], "{opening}");
        }
    }

    #[test]
    fn a_caption_outlives_its_attachment() {
        let chat = "[13/11/25, 14:05:09] A: 40 of these \u{200e}<attached: 1-PHOTO.jpg>\n[13/11/25, 14:06:09] A: bill.pdf • 2 pages <attached: 2.pdf>";
        assert_eq!(shown(chat), ["2025-11-13 14:05 A: 40 of these"]);
    }

    #[test]
    fn the_run_of_dates_tells_their_order() {
        assert!(shown("1/9/26, 12:05 am - A: x\n2/3/26, 9:00 am - A: y")[0].starts_with("2026-01-09 00:05"));
        assert!(!parse("1/2/26, 9:00 am - A: x").unwrap().1);
        assert_eq!(parse("13/1/26, 9:00 - A: x\n1/13/26, 9:00 - A: x").unwrap_err().0, Some(2));
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn any_message_reads_back(text in "[a-z₹]([a-z0-9:,/₹-]| [a-z0-9]|\n){0,40}[a-z]") {
            prop_assert_eq!(shown(&format!("13/11/25, 14:05 - A: {text}\n")), [format!("2025-11-13 14:05 A: {text}")]);
        }
    }
}
