//! Results go to stdout; progress and warnings go to stderr.

use std::io::Write;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Error;
use crate::report::printable;

/// A reader that has gone away, as `head` does, is not an error.
pub(super) fn print(text: &str) -> Result<(), Error> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("standard output"))(error))
        }
        _ => Ok(()),
    }
}

pub(super) fn note(text: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

pub(super) fn warn(text: &str) {
    note(&format!("warning: {text}"));
}

pub(super) fn failure(error: &Error, json: bool) {
    note(&format!("error: {error}"));
    if json {
        let _ = print(&format!("{}\n", serde_json::json!({"error": error.to_string()})));
    }
}

/// Drawn only on a terminal.
pub(super) fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
    ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
