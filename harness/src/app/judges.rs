//! Connects the judge, and keeps the result of checking it.

use super::context::Context;
use super::ledger::{Ledger, damaged, now};
use crate::engine::error::Error;
use crate::engine::scorer::judge::{Agreement, Judge, Trust};

impl Context {
    /// `None` if neither `name` nor the settings name one. The model under test is never taken unasked, since it
    /// favours its own answers.
    pub(crate) async fn judge(&self, name: Option<&str>, no_cache: bool) -> Result<Option<Judge>, Error> {
        let Some(name) = name.or(self.settings.judge_model.as_deref()) else {
            return Ok(None);
        };
        let model = self.model_at(&[], name).await?;
        Ok(self.with_cache(model, no_cache)?.map(Judge))
    }
}

impl Ledger {
    pub(crate) fn record_check(&self, judge: &Judge, check: &Agreement) -> Result<(), Error> {
        let (hash, record) = (Judge::hash(&judge.0.identity().digest), serde_json::to_string(check).map_err(damaged)?);
        self.connection
            .execute("INSERT INTO judge_checks (at, judge, record) VALUES (?, ?, ?)", (now(), hash, record))?;
        Ok(())
    }

    /// Fills in the judge's latest check, if there is a judge and it has had one.
    pub(crate) fn look_up_check(&self, judge: &mut Option<Trust>) -> Result<(), Error> {
        let Some(Trust { model, check }) = judge else {
            return Ok(());
        };
        let mut select = self.connection.prepare("SELECT record FROM judge_checks WHERE judge = ? ORDER BY id DESC")?;
        let latest =
            select.query_map([Judge::hash(&model.digest)], |row| row.get::<_, String>(0))?.next().transpose()?;
        *check = latest.map(|record| serde_json::from_str(&record)).transpose().map_err(damaged)?;
        Ok(())
    }
}
