//! Results go to stdout; progress and warnings go to stderr.

use std::io::{BufRead, Read, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};

use crate::engine::error::Error;
use crate::engine::text::printable;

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

pub(crate) fn note(text: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// Asks on stderr, and reads a line. `None` at the end of the input.
pub(crate) fn prompt(question: &str) -> Option<String> {
    let _ = write!(std::io::stderr(), "{} ", printable(question));
    let mut line = Vec::new();
    let read = std::io::stdin().lock().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
    if !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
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
    let _ = print(|out| writeln!(out, "{}", serde_json::json!({"error": problem})));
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
