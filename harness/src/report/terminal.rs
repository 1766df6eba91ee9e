//! Results go to stdout; progress and warnings go to stderr.

use std::io::{BufRead, IsTerminal, Read, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};

use super::visible::{respelled, visible};
use crate::engine::error::Error;

/// Far past any question or reason.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// A reader that has gone away, as `head` does, is not an error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<(), Error> {
    let mut stdout = std::io::BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("standard output"))(error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> std::io::Result<()> {
    let mut out = std::io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out).and_then(|()| out.flush())
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    if std::io::stdout().is_terminal() {
        print(|out| writeln!(out, "{}", visible_json(&serde_json::to_string_pretty(value)?)))
    } else {
        print(|out| write_json(out, value))
    }
}

/// The same JSON, with escapes for the characters that JSON allows in a string but a terminal would act on.
fn visible_json(json: &str) -> String {
    respelled(json, |c| format!("\\u{:04x}", u32::from(c)))
}

pub(crate) fn note(text: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(std::io::stderr(), "{}", visible(text));
}

/// Asks on stderr, and reads a line. `None` at the end of the input.
pub(crate) fn prompt(question: &str) -> Option<String> {
    let _ = write!(std::io::stderr(), "{} ", visible(question));
    let mut line = Vec::new();
    let read = std::io::stdin().lock().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
    if !std::io::stdin().is_terminal() {
        note("");
    }
    read.is_ok_and(|length| length > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
}

pub(crate) fn warn(text: &str) {
    note(&format!("warning: {text}"));
}

pub(crate) fn failure(error: &Error, json: bool) {
    note(&format!("error: {error}"));
    if json {
        failure_as_json(&error.to_string());
    }
}

pub(crate) fn failure_as_json(problem: &str) {
    let _ = print(|out| writeln!(out, "{}", visible_json(&serde_json::json!({"error": problem}).to_string())));
}

/// Says nothing when every text is already embedded.
pub(crate) fn embedding_progress() -> impl Fn(usize, usize) + Send + Sync {
    let bar = std::sync::OnceLock::new();
    move |done, total| match (done < total, bar.get()) {
        (true, None) => {
            note(&format!(
                "Embedding {} tariff texts, once. It can be interrupted, and goes on next time.",
                total - done
            ));
            bar.get_or_init(|| progress_bar().with_message("embedding")).set_length(total as u64);
        }
        (true, Some(bar)) => bar.set_position(done as u64),
        (false, bar) => bar.into_iter().for_each(ProgressBar::finish_and_clear),
    }
}

/// Drawn only on a terminal.
pub(crate) fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
    ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_for_a_terminal_keeps_its_value_and_holds_nothing_hidden() {
        let value = serde_json::json!({"id": "a\u{9b}2J\u{202e}\u{1b}\n"});
        let shown = visible_json(&format!("{value:#}"));
        assert!(shown.is_ascii(), "{shown}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
    }
}
