//! `review` with no subcommand: goes through the inbox, asking one thing at a time.

use std::collections::HashSet;

use munshi_agent::internal::desk::{Desk, Month, Person, Prepared, Ruling};
use munshi_agent::internal::reconcile::{Row, Status};
use munshi_agent::internal::store::Action;

use crate::app::context::Context;
use crate::app::proposals::{self, Approval, Freshness, History};
use crate::engine::error::Error;
use crate::engine::gate::Verdict;
use crate::engine::proposal::Proposal;
use crate::owner::desk;
use crate::owner::inbox::Inbox;
use crate::owner::pages;
use crate::report::terminal::{prompt, warn};
use crate::report::{self, Page};

struct GuidedReview<'a> {
    context: &'a Context,
    desk: &'a Desk,
    person: Person,
}

/// Asks about each waiting month and proposal. Whatever is not answered stays in the inbox.
pub(crate) async fn review_inbox(context: &Context, desk: &Desk, person: Option<Person>) -> Result<(), Error> {
    let inbox = Inbox::of(context, desk).await?;
    context.show(&(), &pages::inbox(&inbox))?;
    if inbox.months.is_empty() && inbox.proposals.is_empty() {
        return Ok(());
    }
    let Some(person) = person.or_else(|| prompt("Your name, for the record:")?.parse().ok()) else {
        return Ok(());
    };
    let review = GuidedReview { context, desk, person };
    let warn_and_continue = |error: Error| match error {
        Error::Refused(_) | Error::Usage(_) | Error::Input(_) => {
            warn(&error.to_string());
            Ok(())
        }
        error => Err(error),
    };
    inbox.months.iter().try_for_each(|action| review.month(action).or_else(warn_and_continue))?;
    for stored in &inbox.proposals {
        // Approving one puts the others out of date.
        match Freshness::new(context).of(stored).await? {
            Some(stale) => warn(&format!("{} is now out of date: {}", stored.proposal.id, stale.for_the_owner())),
            None => review.proposal(&stored.proposal).await.or_else(warn_and_continue)?,
        }
    }
    Ok(())
}

/// Asks until one of `choices` is typed, whole or as its first letter. Returns `None` if the question is skipped
/// with Enter, or the input ends.
fn choose(question: &str, choices: &[&'static str]) -> Option<&'static str> {
    loop {
        let typed = prompt(&format!("{question} [{}, or Enter to skip]", choices.join(", ")))?.to_lowercase();
        match choices.iter().find(|choice| typed == **choice || typed == choice[..1]) {
            _ if typed.is_empty() || typed == "skip" => return None,
            Some(choice) => return Some(choice),
            None => warn(&format!("{typed:?} is not one of those")),
        }
    }
}

fn ask_reason() -> Option<String> {
    prompt("Why?").filter(|reason| !reason.is_empty())
}

impl GuidedReview<'_> {
    fn show(&self, page: &Page) -> Result<(), Error> {
        self.context.show(&(), page)
    }

    fn month(&self, action: &Action) -> Result<(), Error> {
        let ((mut action, mut month), mut seen) = (desk::renew(&self.context.home, self.desk, action)?, HashSet::new());
        loop {
            let is_open = |row: &Row| (row.is_undecided() || month.is_spot_check(row)) && seen.insert(row.ids());
            let Some(row) = month.rows().find(is_open) else { break };
            if let Some(renewed) = self.pair(&action, &month, &row)? {
                (action, month) = renewed;
            }
        }
        self.show(&pages::action(&action))?;
        match choose("Is this your claim?", &["approve", "reject"]) {
            Some("approve") => {
                let claim = self.desk.approve(&action.id, &self.person)?;
                self.context.home.mark_changed();
                self.show(&Page::of(Prepared::Closed(claim).to_string()))
            }
            Some(_) => {
                if let Some(why) = ask_reason() {
                    self.desk.reject(&action.id, &self.person, &why)?;
                    self.context.home.mark_changed();
                }
                Ok(())
            }
            None => Ok(()),
        }
    }

    fn pair(&self, action: &Action, month: &Month, row: &Row) -> Result<Option<(Action, Month)>, Error> {
        let Some((books, portal)) = row.ids() else { return Ok(None) };
        let title = if row.status == Status::Review { "A doubtful pair" } else { "A spot check of a clear match" };
        self.show(Page::default().heading(title).verbatim(pages::pair(row, month)))?;
        let choice = choose("Are these the same document?", &["yes", "no", "blocked", "hold"]);
        let why = choice.filter(|choice| *choice != "yes").and_then(|_| ask_reason());
        let ruling = match (choice, why.as_deref()) {
            (Some("yes"), _) => {
                let question = |(name, gstin)| format!("Is “{name}” in your books always {gstin}?");
                let always =
                    row.unresolved_supplier().is_some_and(|it| choose(&question(it), &["yes", "no"]) == Some("yes"));
                Ruling::Same { books, portal, always }
            }
            (Some("no"), Some(reason)) => Ruling::Different { books, portal, reason },
            (Some("blocked"), Some(reason)) => Ruling::Blocked { document: portal, reason },
            (Some("hold"), Some(reason)) => Ruling::Held { document: portal, reason },
            _ => return Ok(None),
        };
        desk::rule(&self.context.home, self.desk, action, &[ruling], &self.person).map(|it| Some((it.action, it.month)))
    }

    async fn proposal(&self, proposal: &Proposal) -> Result<(), Error> {
        self.show(report::proposal(proposal).text(report::in_a_sentence(proposal)))?;
        let Some(choice) = choose("Change Munshi's instructions?", &["approve", "reject"]) else { return Ok(()) };
        let needs_reason = choice == "reject" || proposal.evidence.verdict != Verdict::Better;
        let why = needs_reason.then(ask_reason).flatten();
        let (history, id, person) = (History::open(&self.context.home)?, &proposal.id, &self.person);
        match (choice, why.as_deref()) {
            ("approve", reason) => {
                let approval = Approval { id, person, reason, accept_unproven: true };
                proposals::approve(self.context, &history, &approval).await?.inspect(|warning| warn(warning));
                self.show(&Page::of(format!("SOUL.md is now {id}.")))
            }
            (_, Some(reason)) => proposals::reject(&history, id, person, reason),
            (_, None) => Ok(()),
        }
    }
}
