//! A person's decision on a month's credit. Each happens once, in one transaction.

use super::{Desk, DeskError, Person, reason_sentence};
use crate::data::store::{Action, Decision, Record, Request, StoreError};

impl Desk {
    /// The latest action with this id.
    pub fn action(&self, id: &str) -> Result<Action, DeskError> {
        let found = self.store.actions()?.into_iter().rfind(|action| action.id == id);
        found.ok_or_else(|| DeskError::Mistaken(format!("there is no month's credit with the id {id:?}")))
    }

    /// Returns the most recent action for the same month as the action with this id.
    pub fn latest(&self, id: &str) -> Result<Action, DeskError> {
        let action = self.action(id)?;
        let is_its_month =
            |it: &Action| it.request.period == action.request.period && it.request.is_of(action.request.registration);
        Ok(self.store.months()?.into_iter().find(is_its_month).unwrap_or(action))
    }

    fn undecided(&self, id: &str) -> Result<Action, DeskError> {
        let action = self.action(id)?;
        let month = action.request.period.in_words();
        match &action.decided {
            Some(done) => {
                Err(refused(format!("the credit for {month} was already {} by {}", done.decision.name(), done.by)))
            }
            None if self.waiting()?.iter().all(|waiting| waiting.entry != action.entry) => Err(refused(format!(
                "the credit for {month} no longer works out as you saw it, and has been worked out again; look at it again"
            ))),
            None => Ok(action),
        }
    }

    /// Makes the action the owner's claim, provided that the files and every figure are still the ones that she saw.
    pub fn approve(&self, id: &str, person: &Person) -> Result<Action, DeskError> {
        self.store.atomically(|| {
            let mut action = self.undecided(id)?;
            self.check_turn(&action)?;
            let (inputs, name) = (self.inputs_of(&action), action.request.period.in_words());
            let unchanged = || {
                let now =
                    self.bind(&inputs).map_err(|error| refused(format!("{error}; choose the month's files again")))?;
                match action.request.files.iter().zip(now).find(|(then, now)| then.sha256 != now.sha256) {
                    Some((file, _)) => Err(refused(format!(
                        "{} has changed since you saw {name}; look at it again",
                        file.path.display()
                    ))),
                    None => Ok(()),
                }
            };
            unchanged()?;
            let month = self.month(&inputs)?;
            let (request, lines, carried) = month.request()?;
            unchanged()?;
            if !request.complete {
                return Err(refused(format!("part of the books for {name} could not be read; mend that first")));
            }
            // Format 1 hashed its lines in another form, so its request is asked again if the figures are the same.
            let figures = |it: &Request| (it.total, it.doubtful, it.complete);
            if action.request.format.is_none() && figures(&action.request) == figures(&request) {
                action = self.ask(&request)?;
            }
            if request != action.request {
                return Err(refused(format!(
                    "the credit for {name} no longer works out as you saw it; look at it again"
                )));
            }
            let text = format!("{person} approved {} as the claim for {name}.", request.total.in_words());
            let record = Record::text_of(&month.summary, month.rows()).map_err(StoreError::from)?;
            self.store.add_decision(&action, Decision::Approved, person, text, Some(&record))?;
            self.store.add_claim(&action, &lines, &carried, &record)?;
            self.action(&action.id)
        })
    }

    /// Each claim rests on the one before it, so months are approved in order.
    fn check_turn(&self, action: &Action) -> Result<(), DeskError> {
        let (period, mut others) = (action.request.period, self.store.months()?);
        others.retain(|other| other.request.is_of(action.request.registration));
        let latest = others.iter().filter(|other| other.is(Decision::Approved)).map(|other| other.request.period).max();
        if let Some(later) = latest.filter(|latest| *latest >= period) {
            return Err(refused(format!(
                "{} is already approved; give this month's files with the next month's",
                later.in_words()
            )));
        }
        let is_skipped = |other: &&Action| {
            let own = other.request.period;
            other.decided.is_none() && own < period && Some(own) > latest && !action.request.periods.contains(&own)
        };
        match others.iter().find(is_skipped) {
            Some(first) => Err(refused(format!(
                "{} is still waiting; approve or reject it first",
                first.request.period.in_words()
            ))),
            None => Ok(()),
        }
    }

    pub fn reject(&self, id: &str, person: &Person, reason: &str) -> Result<Action, DeskError> {
        let reason = reason_sentence(reason)?;
        self.store.atomically(|| {
            let action = self.undecided(id)?;
            let text =
                format!("{person} rejected the credit prepared for {}. {reason}", action.request.period.in_words());
            self.store.add_decision(&action, Decision::Rejected, person, text, None)?;
            self.action(id)
        })
    }

    /// Takes back an approval by adding a new entry. The claim's documents can then be claimed again.
    pub fn withdraw(&self, id: &str, person: &Person, reason: &str) -> Result<Action, DeskError> {
        let reason = reason_sentence(reason)?;
        self.store.atomically(|| {
            let (action, mut claims) = (self.action(id)?, self.store.months()?);
            claims.retain(|claim| claim.is(Decision::Approved) && claim.request.is_of(action.request.registration));
            self.refuse_if_locked(action.request.period)?;
            let name = action.request.period.in_words();
            match claims.last() {
                _ if !action.is(Decision::Approved) => Err(refused(format!("{id} is not an approved claim"))),
                Some(last) if last.entry != action.entry => Err(refused(format!(
                    "the claim for {} rests on the one for {name}; withdraw that first",
                    last.request.period.in_words()
                ))),
                _ => {
                    let text = format!("{person} withdrew the claim for {name}. {reason}");
                    self.store.add_decision(&action, Decision::Withdrawn, person, text, None)?;
                    self.action(id)
                }
            }
        })
    }
}

fn refused(why: String) -> DeskError {
    DeskError::Refused(why)
}
