//! What a command tells the shell.

use crate::engine::error::Error;
use crate::engine::gate::Verdict;

/// The exit codes that scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Done = 0,
    CheckFailed = 1,
    BadSetup = 2,
    Inconclusive = 3,
    Interrupted = 130,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Refused(_) => Self::CheckFailed,
            Error::Inconclusive(_) | Error::Unfinished(_) => Self::Inconclusive,
            Error::Usage(_)
            | Error::Input(_)
            | Error::Model(_)
            | Error::Write { .. }
            | Error::Ledger(_)
            | Error::Store(_) => Self::BadSetup,
        }
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Regressed => Self::CheckFailed,
            Verdict::Unproven | Verdict::Better => Self::Done,
        }
    }
}
