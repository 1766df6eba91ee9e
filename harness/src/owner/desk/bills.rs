//! Adds her bills, reads them, and turns her decisions on them into books and cases.

use std::path::{Path, PathBuf};

use munshi_agent::internal::bills::{BillFile, Ocr, ReadDocument, Reader, Shelf, ShelvedFile};
use munshi_agent::internal::desk::{Desk, DeskError, gstin_on_latest_statement};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::import::{INVOICES, data_files, periods_in};
use munshi_agent::internal::store::Store;
use munshi_agent::internal::{AgentInternals, fingerprint};
use munshi_agent::{Agent, FileError};

use crate::app::change::Change;
use crate::app::context::Context;
use crate::app::corrections::stage_bill_corrections;
use crate::app::home::Home;
use crate::engine::error::Error;
use crate::engine::files::{StagedFiles, fill_atomically, write_atomically};
use crate::owner::pages::register_csv;

/// The register that is made from her approved bills, among a month's books.
const REGISTER: &str = "approved-bills.csv";

/// Reads by rules, then by OCR and the model where rules fail.
pub(crate) struct BillReader {
    pub(crate) reader: Reader,
    agent: Agent,
}

impl BillReader {
    pub(crate) async fn new(context: &Context) -> Result<Self, Error> {
        Ok(Self { reader: Self::by_rules(context)?, agent: context.agent_or_rules().await? })
    }

    /// It creates nothing in the home.
    pub(crate) fn by_rules(context: &Context) -> Result<Reader, Error> {
        let home = context.home.folder();
        let own = if Store::path(home).exists() {
            context.desk()?.own_gstin()?
        } else {
            context.settings.gstin.or_else(|| gstin_on_latest_statement(home))
        };
        Ok(Reader { ocr: Ocr::installed(), own, today: context.as_of() })
    }

    pub(crate) async fn read(&self, path: &Path) -> Result<Vec<ReadDocument>, FileError> {
        let mut documents = self.reader.read(&BillFile::open(path)?).await?;
        for document in &mut documents {
            if let Err(failure) = self.agent.finish_reading(document, &self.reader).await.result {
                document.warnings.push(format!("it was read by rules alone, since {failure}"));
            }
        }
        Ok(documents)
    }
}

/// Keeps a copy of a file, to be read later. Returns false if these very bytes have been read before.
pub(crate) fn add_bill_file(home: &Home, shelf: &Shelf, name: &str, bytes: &[u8]) -> Result<bool, Error> {
    let file = ShelvedFile { hash: fingerprint(bytes), name: name.into(), problem: None };
    if shelf.has_read(&file.hash)? {
        return Ok(false);
    }
    write_atomically(&shelf.path_of(&file), bytes)?;
    shelf.add(&file)?;
    home.mark_changed();
    Ok(true)
}

/// Reads the files that wait, keeping each as it is read, so that stopping loses at most one file's work. `progress`
/// is told how many are left.
pub(crate) async fn read_waiting_bills(context: &Context, progress: impl Fn(usize)) -> Result<(), Error> {
    let (shelf, reader) = (Shelf::open(context.home.folder())?, BillReader::new(context).await?);
    loop {
        let waiting: Vec<ShelvedFile> = shelf.unread()?.into_iter().filter(|file| file.problem.is_none()).collect();
        progress(waiting.len());
        let Some(file) = waiting.first() else { return Ok(()) };
        // This stands if the file brings Munshi down, so that it is not tried again at every start.
        shelf.keep(file, Err(Shelf::BEING_READ))?;
        let read = reader.read(&shelf.path_of(file)).await;
        shelf.keep(file, read.as_deref().map_err(|error| error.problem.as_str()))?;
    }
}

/// Lets `decide` record her decisions on bills. In the same change, it brings up to date the cases that are made from
/// her corrections, and each month's books that are made from her bills.
pub(crate) fn decide_bills<T>(
    home: &Home,
    desk: &Desk,
    decide: impl FnOnce() -> Result<T, DeskError>,
) -> Result<T, Error> {
    let mut change = Change::begin(home, &desk.store)?;
    let result = decide()?;
    let (bills, mut files) = (desk.bills()?, StagedFiles::default());
    for period in periods_in(home.folder(), INVOICES)? {
        let path = register_path(home, period);
        let is_open = desk.closing(period, desk.own_gstin()?)?.is_none();
        if path.exists() && is_open {
            let own = desk.books_of(&bills, period)?;
            files.fill(&path, |out| register_csv(out, &own))?;
        }
    }
    files.append(stage_bill_corrections(home, &bills)?);
    change.include_files(files);
    change.commit()?;
    Ok(result)
}

fn register_path(home: &Home, period: Period) -> PathBuf {
    home.join(format!("{INVOICES}/{period}/{REGISTER}"))
}

pub(crate) fn books_are_bills(home: &Home, period: Period) -> bool {
    register_path(home, period).exists()
}

/// Writes the register of a month's approved bills in `folder`, unless it has none. Returns how many it has.
pub(crate) fn write_bills_register(desk: &Desk, period: Period, folder: &Path) -> Result<usize, Error> {
    let bills = desk.bills()?;
    let own = desk.books_of(&bills, period)?;
    if !own.is_empty() {
        fill_atomically(&folder.join(REGISTER), |out| register_csv(out, &own))?;
    }
    Ok(own.len())
}

/// Makes her approved bills the month's books. Returns the register's path and how many bills it holds.
pub(crate) fn use_bills_as_books(home: &Home, desk: &Desk, period: Period) -> Result<(PathBuf, usize), Error> {
    let (folder, month) = (home.join(format!("{INVOICES}/{period}")), period.in_words());
    if desk.closing(period, desk.own_gstin()?)?.is_some() {
        return Err(Error::Refused(format!("the claim for {month} is already approved")));
    }
    if let Some(other) = data_files(&folder)?.into_iter().find(|other| !other.ends_with(REGISTER)) {
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        let advice = "Check the bills against it instead";
        return Err(Error::Refused(format!(
            "{month} has the register {name}, and a bill in both would count twice. {advice}"
        )));
    }
    match write_bills_register(desk, period, &folder)? {
        0 => Err(Error::Usage(format!("no approved bill is dated in {month}"))),
        count => {
            home.mark_changed();
            Ok((register_path(home, period), count))
        }
    }
}
