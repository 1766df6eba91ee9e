//! Reconciles a month using what the store remembers, and asks the owner to approve its credit.

use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::{Desk, DeskError};
use crate::data::import::read_both;
use crate::data::store::{Action, Bound, Decision, Record, Request, Store, StoreError};
use crate::domain::columns::Columns;
use crate::domain::gst::{Books, Gstin, Heads, Period, Statement};
use crate::domain::header::Header;
use crate::domain::memory::{Calibration, Memory};
use crate::domain::reconcile::{EarlierClaims, Line, Reconciliation, Row, Rules, Side, Status, Summary, Treatment};
use crate::support::file_error::FileError;
use crate::support::fingerprint::fingerprint;

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub statements: Vec<PathBuf>,
    pub registers: Vec<PathBuf>,
}

impl Inputs {
    /// Names each file by as little of its path as tells it from the others of its side. These names go into the
    /// accountant's workbook, where the folders of her computer have no place.
    fn leave_out_folders(&self, statement: &mut Statement, books: &mut Books) {
        let of_books =
            books.notes.iter_mut().chain(&mut books.files).chain(books.headers.iter_mut().map(|it| &mut it.file));
        for (paths, texts) in
            [(&self.statements, Vec::from_iter(&mut statement.notes)), (&self.registers, of_books.collect())]
        {
            let mut folders = paths.iter().take(1).flat_map(|path| path.ancestors().skip(1));
            let shared =
                folders.find(|folder| paths.iter().all(|path| path.starts_with(folder))).unwrap_or(Path::new(""));
            for text in texts {
                for path in paths {
                    *text = text.replace(
                        &*path.to_string_lossy(),
                        &path.strip_prefix(shared).unwrap_or(path).to_string_lossy(),
                    );
                }
            }
        }
    }
}

pub struct Month {
    pub reconciliation: Reconciliation,
    pub summary: Summary,
    pub memory: Memory,
    pub calibration: Calibration,
    /// How the columns of each table in the books were read.
    pub headers: Vec<Header>,
    pub(super) files: Vec<Bound>,
    salt: String,
    spot_check_percent: f64,
}

/// The result of asking for approval.
pub enum Prepared {
    Waiting(Action),
    /// This month, or a later one, has an approved claim.
    Closed(Action),
}

impl std::fmt::Display for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Waiting(Action { request, .. }) => {
                let doubtful = match request.doubtful {
                    0 => String::new(),
                    count => format!(" Doubtful pairs, which are not in it: {count}."),
                };
                let incomplete =
                    if request.complete { "" } else { " It is incomplete, as part of the books could not be read." };
                write!(f, "{}{doubtful}{incomplete} It waits in your inbox; only you can approve it.", request.summary)
            }
            Self::Closed(Action { request, decided, .. }) => {
                let (month, by) = (request.period.in_words(), decided.as_ref().map_or("", |decided| &decided.by));
                write!(f, "Your claim for {month} is {}, approved by {by}.", request.total.in_words())
            }
        }
    }
}

/// Reconciles a month without writing anything to the store.
pub fn reconcile(store: Option<&Store>, inputs: &Inputs, rules: &Rules, as_of: Date) -> Result<Month, DeskError> {
    let memory = store.map(Store::memory).transpose()?.unwrap_or_default();
    let (mut statement, mut books) =
        read_both(&inputs.statements, &inputs.registers, &rules.columns.or(memory.layouts()))?;
    inputs.leave_out_folders(&mut statement, &mut books);
    let (period, headers) = (statement.period(as_of), books.headers.clone());
    let earlier: Option<EarlierClaims> = store.map(|store| store.earlier(statement.gstin, period)).transpose()?;
    let reconciliation =
        Reconciliation::with_history(statement, books, rules, as_of, &memory, &earlier.unwrap_or_default());
    Ok(Month {
        summary: reconciliation.summary(),
        reconciliation,
        calibration: memory.calibration(),
        memory,
        headers,
        files: Vec::new(),
        salt: store.map(Store::salt).transpose()?.unwrap_or_default(),
        spot_check_percent: rules.spot_check_percent,
    })
}

impl Month {
    /// Returns a warning if `claim` is for this month and the files no longer give the total that was approved.
    pub fn departs_from(&self, claim: &Action) -> Option<String> {
        (claim.request.period == self.reconciliation.period && claim.request.total != self.summary.claimable).then(|| {
            format!("These files now give {}, which is not what you approved. The approved month stays as it is. If it is not yet filed you can withdraw it. Otherwise give these files again with next month's, and that month makes up the difference.", self.summary.claimable.total().rupees())
        })
    }

    /// The reconciliation's rows, each with the model's advice if any is stored.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.reconciliation.rows().map(|row| {
            let ids = row.ids().filter(|_| row.status == Status::Review);
            let advice = ids.and_then(|(books, portal)| self.memory.advice(books, portal));
            Row { advice: advice.map(|(judgment, _)| judgment.clone()), ..row }
        })
    }

    /// Returns true if this automatic match is in the random sample that the owner is asked to check anyway.
    pub fn is_spot_check(&self, row: &Row) -> bool {
        let is_clear = row.status == Status::Matched && row.level.is_some();
        is_clear && row.portal_id.is_some_and(|key| key.is_sampled(&self.salt, self.spot_check_percent))
    }

    /// Builds the approval request. Also returns the claim lines and the carried documents (as JSON), whose hashes it
    /// holds.
    pub(super) fn request(&self) -> Result<(Request, Vec<Line>, String), StoreError> {
        let (summary, period) = (&self.summary, self.reconciliation.period);
        let (lines, carried) = (self.reconciliation.lines(), self.reconciliation.carried());
        let mut reasoning = vec![format!("The statement makes {} available.", summary.statement.available.in_words())];
        if summary.brought_forward != Heads::default() {
            reasoning.push(format!("Earlier months bring forward {}.", summary.brought_forward.total().rupees()));
        }
        let apart =
            |(treatment, tax): (&Treatment, &Heads)| format!("{}: {}.", treatment.in_words(), tax.total().rupees());
        reasoning.extend(summary.apart.iter().map(apart));
        reasoning.extend(self.headers.iter().flat_map(Header::warnings));
        reasoning.extend(self.reconciliation.cautions.iter().cloned());
        reasoning.push(format!("Documents left open, to carry forward: {}.", carried.len()));
        reasoning.push(format!("Not checked: {}.", summary.not_checked.join("; ")));
        let carried = serde_json::to_string(&carried)?;
        let request = Request {
            registration: summary.statement.gstin,
            period,
            periods: Some(summary.statement.periods.clone()).filter(|all| !all.is_empty()).unwrap_or(vec![period]),
            total: summary.claimable,
            summary: format!(
                "For {}, your matched documents support input tax credit of {}.",
                period.in_words(),
                summary.claimable.in_words()
            ),
            reasoning,
            doubtful: summary.counts.undecided,
            complete: summary.complete,
            files: self.files.clone(),
            lines_hash: Line::hash_of(&lines),
            carried_hash: fingerprint(&carried),
            format: Some(2),
        };
        Ok((request, lines, carried))
    }
}

impl Desk {
    /// Reconciles a month, and records which files it was read from.
    pub fn month(&self, inputs: &Inputs) -> Result<Month, DeskError> {
        // The files are hashed before they are read, so that one that changes during the reading fails its approval.
        let files = self.bind(inputs)?;
        Ok(Month { files, ..reconcile(Some(&self.store), inputs, &self.rules, self.as_of)? })
    }

    /// Reconciles an action's month again, from the current contents of its files.
    pub fn reopen(&self, action: &Action) -> Result<Month, DeskError> {
        self.month(&self.inputs_of(action))
    }

    /// Works a claim of format 1 out again, as of the day on which it was asked for. Returns `None` unless that gives the
    /// total that was approved.
    pub fn rework(&self, claim: &Action) -> Result<Option<Record>, DeskError> {
        let asked_on =
            claim.at.get(..10).and_then(|day| day.parse().ok()).map_or(self.as_of, |day| self.as_of.min(day));
        let month = reconcile(Some(&self.store), &self.inputs_of(claim), &self.rules, asked_on)?;
        let record = || Record::of(&month.summary, month.rows());
        Ok((month.summary.claimable == claim.request.total).then(record).transpose().map_err(StoreError::from)?)
    }

    pub fn inputs_of(&self, action: &Action) -> Inputs {
        let of = |side| {
            action.request.files.iter().filter(move |file| file.side == side).map(|file| self.home.join(&file.path))
        };
        Inputs { statements: of(Side::Portal).collect(), registers: of(Side::Books).collect() }
    }

    pub(super) fn bind(&self, inputs: &Inputs) -> Result<Vec<Bound>, FileError> {
        let sides = [(Side::Portal, &inputs.statements), (Side::Books, &inputs.registers)];
        let files: Vec<_> =
            sides.into_iter().flat_map(|(side, paths)| paths.iter().map(move |path| (side, path))).collect();
        let home = &self.home;
        files
            .into_par_iter()
            .map(|(side, path)| Ok(Bound { side, sha256: hash_of(path)?, path: portable(home, path) }))
            .collect()
    }

    /// Stores a pending action for the owner to decide. An identical request that is already waiting is not stored
    /// again.
    pub fn prepare(&self, month: &Month) -> Result<Prepared, DeskError> {
        let (request, ..) = month.request()?;
        self.store.atomically(|| {
            if let Some(claim) = self.closing(request.period, request.registration)? {
                return Ok(Prepared::Closed(claim));
            }
            if let Some(same) = self.waiting()?.into_iter().find(|action| action.request == request) {
                return Ok(Prepared::Waiting(same));
            }
            self.ask(&request).map(Prepared::Waiting)
        })
    }

    pub(super) fn ask(&self, request: &Request) -> Result<Action, DeskError> {
        self.store.add_action(request)?;
        self.store.actions()?.pop().ok_or_else(|| DeskError::Refused("the request was not stored".into()))
    }

    /// Her settings for the columns of a register, with the layouts that she has pointed out.
    pub fn columns(&self) -> Result<Columns, StoreError> {
        Ok(self.rules.columns.or(self.store.memory()?.layouts()))
    }

    /// Finds an approved claim for this month or a later one. While one exists, no other claim can be made for this
    /// month.
    pub fn closing(&self, period: Period, registration: Option<Gstin>) -> Result<Option<Action>, StoreError> {
        let closes =
            |it: &Action| it.is(Decision::Approved) && it.request.is_of(registration) && it.request.period >= period;
        Ok(self.store.months()?.into_iter().find(closes))
    }

    /// The actions that wait for a decision, oldest month first.
    pub fn waiting(&self) -> Result<Vec<Action>, StoreError> {
        Ok(self.store.months()?.into_iter().filter(|action| action.decided.is_none()).collect())
    }
}

fn hash_of(path: &Path) -> Result<String, FileError> {
    let mut hasher = Sha256::new();
    let file = crate::data::import::open_data(path)?;
    std::io::copy(&mut std::io::BufReader::with_capacity(1 << 20, file), &mut hasher)
        .map_err(|error| FileError::new(path, format!("cannot be read: {error}")))?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// A path as it is stored: relative when inside the home, so that the home can move.
pub fn portable(home: &Path, path: &Path) -> PathBuf {
    let whole = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let path = whole(path);
    path.strip_prefix(whole(home)).map(Path::to_path_buf).unwrap_or(path)
}
