//! Honours a server's `Retry-After`. One refusal makes every request to that server wait, since they share its limit.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use tokio::time::Instant;

use super::ModelError;

/// Without a least wait, `Retry-After: 0` would make a busy loop.
const SHORTEST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);
/// A server that asks for this many waits, and serves nothing in between, is down and not merely busy.
const WAITS_IN_A_ROW: u32 = 10;

#[derive(Default)]
pub(super) struct Backoff(Mutex<State>);

#[derive(Default)]
struct State {
    /// When the latest wait ends, and the refusal that asked for it.
    wait: Option<(Instant, ModelError)>,
    waits_in_a_row: u32,
}

impl Backoff {
    pub(super) fn is_waiting(&self) -> bool {
        self.current_wait().is_some()
    }

    /// Waits until the server may be asked again. If that is after `deadline`, fails at once.
    pub(super) async fn wait(&self, deadline: Instant) -> Result<(), ModelError> {
        // Another request may extend the wait while this one sleeps.
        while let Some((until, refusal)) = self.current_wait() {
            if until >= deadline {
                let seconds = (until - Instant::now()).as_secs_f64().ceil();
                return Err(explained(refusal, &format!("it asks for a wait of {seconds} s, which is past --timeout")));
            }
            if self.state().waits_in_a_row > WAITS_IN_A_ROW {
                return Err(explained(refusal, &format!("it still refuses after {WAITS_IN_A_ROW} waits")));
            }
            tokio::time::sleep_until(until).await;
        }
        Ok(())
    }

    pub(super) fn begin(&self, wait: Duration, refusal: ModelError) {
        let (now, mut state) = (Instant::now(), self.state());
        let earlier = state.wait.as_ref().map(|(until, _)| *until).filter(|until| *until > now);
        // Requests that were in flight together are refused together, which is one wait and not several.
        state.waits_in_a_row += u32::from(earlier.is_none());
        let until = now + wait.clamp(SHORTEST_WAIT, LONGEST_WAIT);
        state.wait = Some((until.max(earlier.unwrap_or(now)), refusal));
    }

    pub(super) fn note_served(&self) {
        self.state().waits_in_a_row = 0;
    }

    fn current_wait(&self) -> Option<(Instant, ModelError)> {
        self.state().wait.clone().filter(|(until, _)| *until > Instant::now())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn explained(refusal: ModelError, why: &str) -> ModelError {
    match refusal {
        ModelError::Refused { status, message } => ModelError::Refused { status, message: format!("{message}; {why}") },
        other => other,
    }
}

/// The wait that a reply's headers ask for, in seconds, as an HTTP date, or in Azure's milliseconds.
pub(super) fn wait_asked_for(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| header(name)?.parse::<f64>().ok().filter(|number| *number >= 0.0);
    let date = |name: &str| httpdate::parse_http_date(header(name)?).ok();
    if let Some(seconds) = number("retry-after-ms").map(|millis| millis / 1000.0).or_else(|| number("retry-after")) {
        return Some(Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST_WAIT));
    }
    // The server's clock may differ from ours, so a date is measured from the server's own time where it gives one.
    let now = date("date").unwrap_or_else(SystemTime::now);
    Some(date("retry-after")?.duration_since(now).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_seconds_milliseconds_and_dates() {
        let date = ("date", "Sun, 06 Nov 1994 08:49:37 GMT");
        for (header, millis) in [
            (("retry-after", "3"), Some(3000)),
            (("retry-after", "0.5"), Some(500)),
            (("retry-after-ms", "250"), Some(250)),
            (("retry-after", "Sun, 06 Nov 1994 08:49:44 GMT"), Some(7000)),
            (("retry-after", "Sun, 06 Nov 1994 08:00:00 GMT"), Some(0)),
            (("retry-after", "1e300"), Some(LONGEST_WAIT.as_millis())),
            (("retry-after", "-1"), None),
            (("retry-after", "soon"), None),
        ] {
            let headers = [date, header].map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            let wait = wait_asked_for(&HeaderMap::from_iter(headers));
            assert_eq!(wait.map(|wait| wait.as_millis()), millis, "{header:?}");
        }
    }
}
