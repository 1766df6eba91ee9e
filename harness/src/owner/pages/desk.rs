//! Pages for the owner's desk: her inbox, a month to decide, her memory and the audit log.

use munshi_agent::internal::desk::Month;
use munshi_agent::internal::gst::{Document, Key, short_date};
use munshi_agent::internal::memory::{Calibration, Level, Memory};
use munshi_agent::internal::reconcile::{Carried, Row, Side, Treatment};
use munshi_agent::internal::store::{Action, Decision, Entry, Verification};

use super::month::described;
use crate::owner::inbox::Inbox;
use crate::report::{Page, in_a_sentence};

pub(crate) fn inbox(inbox: &Inbox) -> Page {
    let months = inbox.months.iter().map(|action| {
        [action.id.clone(), format!("{} Doubtful pairs: {}.", action.request.summary, action.request.doubtful)]
    });
    let proposals = inbox.proposals.iter().map(|stored| [stored.proposal.id.clone(), in_a_sentence(&stored.proposal)]);
    let withdrawn = inbox.withdrawn.iter().map(|action| {
        [action.id.clone(), format!("{} has no claim, since you withdrew it.", action.request.period.in_words())]
    });
    let (mut page, rows) = (Page::default(), months.chain(withdrawn).chain(proposals).collect::<Vec<_>>());
    match rows.is_empty() {
        true => page.text("Nothing waits for you."),
        false => page.table(["Id", "Waiting for you"], rows),
    };
    for (stored, stale) in &inbox.out_of_date {
        let (id, why) = (&stored.proposal.id, stale.for_the_owner());
        page.text(format!("{id} is out of date: {why}. `munshi proposals show {id}` says how to test it again."));
    }
    page
}

/// A month's claim and its status, with the command that approves it.
pub(crate) fn action(action: &Action) -> Page {
    let (mut page, request) = (Page::default(), &action.request);
    page.heading(format!("{} ({})", request.period.in_words(), action.id));
    page.text(&request.summary).verbatim(request.reasoning.join("\n"));
    page.text(match &action.decided {
        Some(_) => standing(action),
        None if !request.complete => "Part of the books could not be read, so it cannot be approved yet.".into(),
        None => format!("It is not your claim until you approve it: munshi review approve {} --by NAME", action.id),
    });
    page
}

pub(crate) fn standing(action: &Action) -> String {
    match &action.decided {
        Some(done) if done.decision == Decision::Approved => {
            format!(
                "Your claim: {}, approved by {} on {}.",
                action.request.total.total().rupees(),
                done.by,
                day(&done.at)
            )
        }
        Some(done) => format!("No claim: {} by {} on {}.", done.decision.name(), done.by, day(&done.at)),
        None => "Waiting for your approval.".into(),
    }
}

/// Formats a stored timestamp in the local time zone.
pub(crate) fn moment(at: &str) -> String {
    local(at, "%-d %b %Y, %H:%M")
}

fn day(at: &str) -> String {
    local(at, "%-d %b %Y")
}

fn local(at: &str, format: &str) -> String {
    let local = at.parse::<jiff::Timestamp>().map(|at| at.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map_or(at.into(), |at| at.strftime(format).to_string())
}

/// The model's advice on a pair, and how often it has been right at that level of confidence.
pub(crate) fn opinion(row: &Row, month: &Month) -> Option<String> {
    let advice = row.advice.as_ref()?;
    let tally = month.calibration.levels.iter().find(|tally| tally.level == Level::of_advice(advice.confidence));
    let record = tally.map(|it| {
        let verdict = if it.unreliable { "UNRELIABLE: at" } else { "At" };
        format!(" {verdict} this confidence it has been right {} times in {}.", it.right, it.total)
    });
    Some(format!("The model's advice, which may be wrong: {advice}{}", record.unwrap_or_default()))
}

pub(crate) fn pair(row: &Row, month: &Month) -> String {
    let side = |name: &str, id: Option<Key>, document: Option<&Document>| {
        Some(format!("{name} {}  {}", id?, described(document)))
    };
    let lines =
        [side("Books ", row.books_id, row.books), side("Portal", row.portal_id, row.portal)].into_iter().flatten();
    let remarks =
        [Some(row.reasons.join(" ")), opinion(row, month)].into_iter().flatten().map(|line| format!("  {line}"));
    lines.chain(remarks).collect::<Vec<_>>().join("\n")
}

/// A month's rows, grouped by what the owner has to do with them.
#[derive(Default)]
pub(crate) struct GroupedRows<'a> {
    pub(crate) doubtful: Vec<Row<'a>>,
    pub(crate) spot_checks: Vec<Row<'a>>,
    /// Every row that counts towards the total, including the spot checks, with the largest first.
    pub(crate) counted: Vec<Row<'a>>,
    pub(crate) unmatched: Vec<Row<'a>>,
    /// Blocked, held, claimed before and the like.
    pub(crate) set_aside: Vec<Row<'a>>,
}

impl<'a> GroupedRows<'a> {
    pub(crate) fn of(month: &'a Month) -> Self {
        let mut groups = Self::default();
        for row in month.rows() {
            if month.is_spot_check(&row) {
                groups.spot_checks.push(row.clone());
            }
            match row.treatment {
                _ if row.is_undecided() => &mut groups.doubtful,
                Treatment::Claimable => &mut groups.counted,
                _ if !row.claimable.is_zero() => &mut groups.counted,
                Treatment::NotInBooks | Treatment::NotOnPortal => &mut groups.unmatched,
                _ => &mut groups.set_aside,
            }
            .push(row);
        }
        groups.counted.sort_by_key(|row| std::cmp::Reverse(row.claimable.total().abs()));
        groups
    }
}

pub(crate) fn documents(month: &Month, with_counted: bool) -> Page {
    let (mut page, groups) = (Page::default(), GroupedRows::of(month));
    let lists = [
        ("In the total, largest first", if with_counted { &groups.counted[..] } else { &[] }),
        ("Set aside", if with_counted { &groups.set_aside } else { &[] }),
        ("Not matched", &groups.unmatched),
        ("Spot checks of clear matches", &groups.spot_checks),
        ("Doubtful pairs", &groups.doubtful),
    ];
    for (title, rows) in lists.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        page.heading(format!("{title} ({})", rows.len()));
        rows.iter().for_each(|row| _ = page.verbatim(pair(row, month)));
    }
    page
}

pub(crate) fn deadline(document: &Document) -> String {
    document.deadline().map(short_date).unwrap_or_default()
}

pub(crate) fn carried(carried: &[Carried]) -> Page {
    let row = |carried: &Carried| {
        let Carried { side, document, since, .. } = carried;
        let side = match side {
            Side::Books if carried.blocked == Some(document.tax) => "Your books, blocked",
            Side::Books => "Your books",
            Side::Portal => "The portal",
        };
        [
            document.described(),
            side.into(),
            since.in_words(),
            document.signed_tax().total().rupees(),
            deadline(document),
        ]
    };
    let mut page = Page::default();
    if !carried.is_empty() {
        page.heading("Carried forward")
            .table(["Document", "In", "Open since", "Tax", "Claim by"], carried.iter().map(row));
    }
    page
}

pub(crate) fn calibration(calibration: &Calibration) -> Page {
    let (mut page, [low, high]) = (Page::default(), calibration.error_interval.map(|bound| bound * 100.0));
    page.text(match calibration.checked {
        0 => "You have not checked any clear match yet, so how often they are wrong is not known.".into(),
        checked => format!(
            "You have checked {checked} clear matches that Munshi picked, and {} were wrong. The true share that is wrong lies between {low:.1}% and {high:.1}% (95% interval).",
            calibration.wrong
        ),
    });
    if calibration.found_by_her > 0 {
        page.text(format!(
            "Wrong matches that you found yourself, which are in no rate: {}.",
            calibration.found_by_her
        ));
    }
    let rows = calibration.levels.iter().map(|tally| {
        let ([low, high], promise) = (tally.interval.map(|bound| bound * 100.0), tally.promise * 100.0);
        let verdict = if tally.unreliable {
            "UNRELIABLE"
        } else if low >= promise {
            "Reliable"
        } else {
            "Too few to say"
        };
        let record = format!("{} of {} ({low:.0}–{high:.0}%)", tally.right, tally.total);
        [tally.level.in_words().into(), record, format!("{promise:.0}%"), verdict.into()]
    });
    if !calibration.levels.is_empty() {
        page.table(["When Munshi said", "It was right", "Should be", "Standing"], rows);
    }
    page
}

pub(crate) fn memory(memory: &Memory, claims: &[Action]) -> Page {
    let facts = memory.settled().into_iter().map(|fact| [fact.entry.to_string(), day(&fact.at), fact.text.clone()]);
    let claims = claims.iter().map(|claim| [claim.id.clone(), claim.request.period.in_words(), standing(claim)]);
    let (mut page, rows) = (Page::default(), facts.chain(claims).collect::<Vec<_>>());
    match rows.is_empty() {
        true => page.text("Nothing is remembered yet."),
        false => page.table(["Entry", "When", "What"], rows),
    };
    page
}

pub(crate) fn audit(entries: &[Entry]) -> Page {
    let line = |entry: &Entry| {
        let follows = entry.corrects.map(|earlier| format!(" (follows {earlier})")).unwrap_or_default();
        format!("{:>5}  {}  {}{follows}", entry.id, moment(&entry.at), entry.text.replace('\n', "\n       "))
    };
    let mut page = Page::default();
    match entries {
        [] => page.text("There is no such entry in the audit log."),
        _ => page.verbatim(entries.iter().map(line).collect::<Vec<_>>().join("\n")),
    };
    page
}

pub(crate) fn verification(found: &Verification) -> Page {
    let mut page = Page::default();
    match found.problems.as_slice() {
        [] if found.entries == 0 => page.text("The audit log is empty."),
        [] => page.text(format!(
            "The audit log is whole, and every claim adds up. Entries: {}. Claims: {}. Head: {}",
            found.entries, found.claims, found.head
        )),
        problems => page.text("THE RECORDS DO NOT HOLD. Restore a backup.").verbatim(problems.join("\n")),
    };
    page
}
