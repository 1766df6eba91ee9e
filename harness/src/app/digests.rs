//! Notices when a model's name has come to point at other weights.

use munshi_agent::internal::tag;
use munshi_agent::model::Identity;

use super::home::Home;
use super::ledger::{Ledger, now};
use crate::engine::error::Error;
use crate::engine::gate::Baseline;
use crate::engine::text::short;

const BASELINE: &str = "reports/baseline.json";

/// A warning, unless a gate has passed on this digest. Where none has passed on any, the first
/// digest seen under the name is trusted.
pub(crate) fn moved(home: &Home, ledger: Option<&Ledger>, model: &Identity) -> Result<Option<String>, Error> {
    let path = home.join(BASELINE);
    let committed = path.exists().then(|| Baseline::read(&path)).transpose()?.and_then(|baseline| baseline.model);
    let mut trusted: Vec<String> =
        committed.into_iter().filter(|it| tag(&it.name) == tag(&model.name)).map(|it| it.digest).collect();
    if let Some(Ledger { connection }) = ledger {
        let mut select = connection.prepare("SELECT digest, passed FROM digests WHERE tag = ? ORDER BY rowid")?;
        let known = select.query_map([tag(&model.name)], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let known: Vec<(String, bool)> = known.collect::<Result<_, _>>()?;
        if known.is_empty() {
            let insert = "INSERT OR IGNORE INTO digests (tag, digest, at) VALUES (?, ?, ?)";
            connection.execute(insert, (tag(&model.name), &model.digest, now()))?;
        }
        trusted.extend(known.iter().filter(|(_, passed)| *passed).map(|(digest, _)| digest.clone()));
        if trusted.is_empty() {
            trusted.extend(known.into_iter().take(1).map(|(digest, _)| digest));
        }
    }
    let remedy = if path.exists() { "--baseline" } else { "--write-baseline" };
    Ok(trusted.last().filter(|_| !trusted.contains(&model.digest)).map(|old| {
        format!(
            "{} has changed: its digest was {} and is now {}. No gate has passed on it; run `munshi gate {remedy} {BASELINE}` with your usual flags",
            model.name,
            short(old),
            short(&model.digest)
        )
    }))
}

pub(crate) fn note_passed(ledger: &Ledger, model: &Identity) -> Result<(), Error> {
    let upsert = "INSERT INTO digests VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET passed = 1";
    ledger.connection.execute(upsert, (tag(&model.name), &model.digest, now()))?;
    Ok(())
}
