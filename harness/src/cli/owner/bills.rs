//! `bills`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use munshi_agent::FileError;
use munshi_agent::internal::bills::{
    Bill, BillFile, DocumentKind, Field, Finding, Ocr, Page as BillPage, ReadDocument, Shelf, Term, files_under,
    findings_across, tally_vouchers,
};
use munshi_agent::internal::desk::{Person, Reviewed, approved_in};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::import::{Limit, read_bytes};
use munshi_agent::internal::words::counted;
use serde_json::{Value, json};

use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::engine::files::{fill_atomically, write_atomically};
use crate::owner::desk::{self, BillReader};
use crate::owner::pages;
use crate::report::Page;
use crate::report::terminal::{note, progress_bar, warn};

#[derive(Subcommand)]
pub(crate) enum BillsCommand {
    /// Read and check bills or agreements, and store nothing
    #[command(after_help = "Example: munshi bills read scans/ july.pdf --json")]
    Read {
        /// PDF, JPEG, PNG, WebP, DOCX, text or e-invoice JSON: files or folders
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Read bills or agreements, and keep them for you to approve
    #[command(after_help = "Example: munshi bills add scans/")]
    Add {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// List the documents that you have added
    #[command(after_help = "Example: munshi bills list")]
    List,
    /// Show one document, with its doubts and findings
    #[command(after_help = "Example: munshi bills show 1a2b3c4d5e6f-1")]
    Show { id: String },
    /// Approve one bill with your corrections, or all the clear ones
    #[command(after_help = "Example: munshi bills approve 1a2b3c4d5e6f-1 --set total=1180 --by NAME")]
    Approve {
        #[arg(required_unless_present = "clear")]
        id: Option<String>,
        /// Every bill in which no check found anything to look at
        #[arg(long, conflicts_with_all = ["id", "set", "kind"])]
        clear: bool,
        /// Correct a field; a blank value takes it away
        #[arg(long, value_name = "FIELD=VALUE", value_parser = correction)]
        set: Vec<(Field, String)>,
        /// Correct its kind, such as credit_note
        #[arg(long, value_parser = kind)]
        kind: Option<DocumentKind>,
        #[command(flatten)]
        by: By,
    },
    /// Keep a document out of your books
    #[command(after_help = "Example: munshi bills set-aside 1a2b3c4d5e6f-1 --reason \"a second copy\" --by NAME")]
    SetAside {
        id: String,
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        by: By,
    },
    /// Take back your decision on a document
    #[command(after_help = "Example: munshi bills reopen 1a2b3c4d5e6f-1 --by NAME")]
    Reopen {
        id: String,
        #[command(flatten)]
        by: By,
    },
    /// Make a month's approved bills its books
    #[command(after_help = "Example: munshi bills book 2026-10")]
    Book { month: Period },
    /// Hold a month's approved bills against its register
    #[command(after_help = "Example: munshi bills check 2026-10")]
    Check { month: Period },
    /// Write approved bills as a register (.csv) or as Tally vouchers (.xml)
    #[command(after_help = "Example: munshi bills export 2026-10 --out october.xml")]
    Export {
        /// [default: every month]
        month: Option<Period>,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Print a file's documents as text in columns, which is the input of a `bill` case
    #[command(after_help = "Example: munshi bills text july.pdf")]
    Text { file: PathBuf },
    /// Download and install OCR, which scans and photos need
    #[command(after_help = "Example: munshi bills install-ocr")]
    InstallOcr,
}

fn correction(given: &str) -> Result<(Field, String), String> {
    let known = given.split_once('=').and_then(|(key, value)| Some((Field::with_key(key)?, value.to_owned())));
    known.ok_or_else(|| format!("write it like total=1180; the fields are {}", Field::ALL.map(Field::key).join(", ")))
}

fn kind(given: &str) -> Result<DocumentKind, String> {
    serde_json::from_value(given.into()).map_err(|error| error.to_string())
}

pub(crate) async fn bills(context: &Context, command: BillsCommand) -> Result<Exit, Error> {
    let (json, page) = match command {
        BillsCommand::Read { files } => return read(context, &files).await,
        BillsCommand::Add { files } => return add(context, &files).await,
        BillsCommand::List => listed(&context.desk()?.bills()?),
        BillsCommand::Show { id } => {
            let reviewed = context.desk()?.bill(&id)?;
            let Reviewed { shelved, findings, doubts, .. } = &reviewed;
            let mut page = pages::bill(&shelved.file.name, reviewed.bill(), doubts, findings, &shelved.terms);
            page.text(format!("{}.", pages::standing_of_bill(&reviewed)));
            (shelved_json(&reviewed), page)
        }
        BillsCommand::Approve { id, set, kind, by, .. } => approve(context, id, kind, &set, &by.by)?,
        BillsCommand::SetAside { id, reason, by } => {
            let desk = context.desk()?;
            desk::decide_bills(&context.home, &desk, || desk.set_bill_aside(&id, &reason, &by.by))?;
            (json!({"set_aside": id}), Page::of("Set aside."))
        }
        BillsCommand::Reopen { id, by } => {
            let desk = context.desk()?;
            let count = desk::decide_bills(&context.home, &desk, || {
                desk.bill(&id).and_then(|_| desk.reopen_bills(std::slice::from_ref(&id), &by.by))
            })?;
            (
                json!({"reopened": count > 0}),
                Page::of(if count > 0 { "It waits again." } else { "It was already waiting." }),
            )
        }
        BillsCommand::Book { month } => {
            let (path, count) = desk::use_bills_as_books(&context.home, &context.desk()?, month)?;
            let text =
                format!("{} now holds {}, and will follow your decisions.", path.display(), counted(count, "bill"));
            (json!({"register": path, "bills": count}), Page::of(text))
        }
        BillsCommand::Check { month } => return check(context, month),
        BillsCommand::Export { month, out } => export(context, month, &out)?,
        BillsCommand::Text { file } => {
            let documents = BillReader::by_rules(context)?.read(&BillFile::open(&context.locate(&file))?).await?;
            let texts: Vec<String> = documents.iter().map(|it| BillPage::as_text(&it.pages)).collect();
            (json!(texts), Page::default().verbatim(texts.join("\n").replace('\u{c}', "\n")).clone())
        }
        BillsCommand::InstallOcr => {
            note("Downloading about 150 MB.");
            Ocr::install().await.map_err(Error::Usage)?;
            (json!({"folder": Ocr::folder()}), Page::of(format!("OCR is installed in {}.", Ocr::folder().display())))
        }
    };
    context.show(&json, &page).map(|()| Exit::Done)
}

fn all_files(context: &Context, given: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let files = given.iter().map(|path| files_under(&context.locate(path))).collect::<Result<Vec<_>, _>>()?.concat();
    Some(files).filter(|it| !it.is_empty()).ok_or_else(|| Error::Usage("there is no bill in that folder".into()))
}

fn bill_json(file: &str, bill: &Bill, doubts: &BTreeMap<Field, String>, findings: &[Finding], terms: &[Term]) -> Value {
    let by_field = |of: &dyn Fn(Field) -> Value| Value::from_iter(Field::ALL.map(|field| (field.key(), of(field))));
    json!({
        "file": file, "kind": bill.kind, "fields": by_field(&|field| json!(bill.text(field))),
        "doubtful": Vec::from_iter(doubts.keys()), "doubts": doubts, "findings": findings, "lines": bill.lines,
        "places": by_field(&|field| json!(bill.values.get(&field).and_then(|it| it.spot))),
        "origins": by_field(&|field| json!(bill.values.get(&field).map(|it| it.origin))), "terms": terms,
    })
}

fn shelved_json(reviewed: &Reviewed) -> Value {
    let Reviewed { shelved, findings, doubts, .. } = reviewed;
    let mut json = bill_json(&shelved.file.name, reviewed.bill(), doubts, findings, &shelved.terms);
    json["id"] = shelved.id.as_str().into();
    json["standing"] = pages::standing_of_bill(reviewed).to_lowercase().replace(' ', "_").into();
    json
}

/// A file that cannot be read does not stop the others. It has an entry with its `error`, and the exit code is 2.
async fn read(context: &Context, given: &[PathBuf]) -> Result<Exit, Error> {
    let (files, reader, progress) = (all_files(context, given)?, BillReader::new(context).await?, progress_bar());
    progress.set_length(files.len() as u64);
    let mut read: Vec<(String, Result<ReadDocument, FileError>)> = Vec::new();
    for path in progress.wrap_iter(files.iter()) {
        let name = path.display().to_string();
        match reader.read(path).await {
            Ok(documents) => read.extend(documents.into_iter().map(|it| (name.clone(), Ok(it)))),
            Err(error) => read.push((name, Err(error))),
        }
    }
    progress.finish_and_clear();
    let bills: Vec<_> = read.iter().filter_map(|(name, it)| Some((&it.as_ref().ok()?.bill, name.as_str()))).collect();
    let (mut across, mut rows, mut page) = (findings_across(&bills).into_iter(), Vec::new(), Page::default());
    for (name, document) in &read {
        match document {
            Ok(ReadDocument { bill, pages, terms, warnings }) => {
                let mut findings = bill.findings(reader.reader.own, context.as_of());
                findings.extend(across.next().unwrap_or_default());
                let doubts = bill.doubts(&findings);
                let mut row = bill_json(name, bill, &doubts, &findings, terms);
                row["pages"] = pages.iter().map(|page| page.number).collect();
                rows.push(row);
                page.append(pages::bill(name, bill, &doubts, &findings, terms));
                warnings.iter().for_each(|warning| warn(&format!("{name}: {warning}")));
            }
            Err(error) => {
                let mut row = bill_json(name, &Bill::default(), &BTreeMap::new(), &[], &[]);
                (row["doubtful"], row["error"]) = (json!(Field::ALL), error.problem.as_str().into());
                rows.push(row);
                warn(&error.to_string());
            }
        }
    }
    context.show(&rows, &page)?;
    Ok(if bills.len() == read.len() { Exit::Done } else { Exit::BadSetup })
}

async fn add(context: &Context, given: &[PathBuf]) -> Result<Exit, Error> {
    let (files, shelf) = (all_files(context, given)?, Shelf::open(context.home.folder())?);
    let (before, mut refused, mut names) = (shelf.documents(None)?.len(), Vec::new(), Vec::new());
    for path in &files {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match read_bytes(path, Limit::BILL) {
            Ok(bytes) if desk::add_bill_file(&context.home, &shelf, &name, &bytes)? => names.push(name),
            Ok(_) => note(&format!("{} has been read before.", path.display())),
            Err(error) => refused.push(error),
        }
    }
    let progress = progress_bar();
    progress.set_length(names.len() as u64);
    desk::read_waiting_bills(context, |left| progress.set_position(names.len().saturating_sub(left) as u64)).await?;
    progress.finish_and_clear();
    let unread = shelf.unread()?.into_iter().filter(|file| names.contains(&file.name));
    refused.extend(unread.filter_map(|file| Some(FileError::new(Path::new(&file.name), file.problem?))));
    refused.iter().for_each(|error| warn(&error.to_string()));
    let added = context.desk()?.bills()?.split_off(before);
    added.iter().for_each(|it| {
        it.shelved.warnings.iter().for_each(|warning| warn(&format!("{}: {warning}", it.shelved.file.name)))
    });
    let (documents, page) = listed(&added);
    context.show(&json!({"documents": documents, "refused": refused}), &page)?;
    Ok(if refused.is_empty() { Exit::Done } else { Exit::BadSetup })
}

fn listed(bills: &[Reviewed]) -> (Value, Page) {
    let row = |it: &Reviewed| {
        let total = pages::shown(it.bill(), Field::Total).unwrap_or_default();
        [
            it.shelved.id.clone(),
            it.shelved.file.name.clone(),
            it.bill().described(),
            total,
            pages::standing_of_bill(it).into(),
        ]
    };
    let mut page = Page::default();
    match bills.is_empty() {
        true => page.text("There are no documents to list."),
        false => page.table(["Id", "File", "Document", "Total", "Standing"], bills.iter().map(row)),
    };
    pages::unseen_errors(bills).map(|sentence| page.text(sentence));
    (bills.iter().map(shelved_json).collect(), page)
}

fn approve(
    context: &Context,
    id: Option<String>,
    kind: Option<DocumentKind>,
    typed: &[(Field, String)],
    person: &Person,
) -> Result<(Value, Page), Error> {
    let desk = context.desk()?;
    let ids = desk::decide_bills(&context.home, &desk, || match id {
        Some(id) => desk.approve_bill(&id, kind, typed, person).map(|_| vec![id]),
        None => desk.approve_clear_bills(None, person),
    })?;
    let mut page = Page::of(format!("Approved {}.", counted(ids.len(), "bill")));
    for reviewed in desk.bills()?.iter().filter(|it| ids.contains(&it.shelved.id)) {
        pages::still_wrong(reviewed).map(|sentence| page.text(sentence));
    }
    Ok((json!({"approved": ids}), page))
}

fn check(context: &Context, month: Period) -> Result<Exit, Error> {
    let missing = || Error::Usage(format!("there is no register under data/invoices/{month}"));
    let differences = context.desk()?.bills_against_register(month)?.ok_or_else(missing)?;
    let text = if differences.is_empty() { "The register and the bills agree.".into() } else { differences.join("\n") };
    context.show(&json!({"differences": differences}), &Page::of(text))?;
    Ok(if differences.is_empty() { Exit::Done } else { Exit::CheckFailed })
}

fn export(context: &Context, month: Option<Period>, out: &Path) -> Result<(Value, Page), Error> {
    let all = context.desk()?.bills()?;
    let bills: Vec<&Bill> = approved_in(&all, month).into_iter().map(Reviewed::bill).collect();
    match out.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        _ if bills.is_empty() => return Err(Error::Usage("there is no approved bill to export".into())),
        Some("csv") => fill_atomically(out, |file| pages::register_csv(file, &bills))?,
        Some("xml") => write_atomically(out, tally_vouchers(bills.iter().copied()))?,
        _ => return Err(Error::Usage("--out must end in .csv for a register, or in .xml for Tally".into())),
    }
    for reviewed in approved_in(&all, month) {
        let bill = reviewed.bill().document().described();
        reviewed
            .cautions()
            .for_each(|finding| warn(&format!("{bill} is exported as it stands, though {}", finding.evidence)));
    }
    let text = format!("Wrote {} to {}.", counted(bills.len(), "bill"), out.display());
    Ok((json!({"file": out, "bills": bills.len()}), Page::of(text)))
}
