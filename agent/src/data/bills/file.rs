//! Tells what kind of file a bill is in, by its bytes, and opens it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use image::RgbImage;

use super::{docx, pdf, picture};
use crate::data::import::{Limit, decode, json_problem, read_bytes};
use crate::domain::bills::{Bill, Page, Spot, TextSource, bills_in_json};
use crate::support::file_error::FileError;

/// The endings of the files that are taken from a folder. Those that cannot be read are listed so that they are
/// refused aloud, and not passed over.
pub const ENDINGS: [&str; 13] =
    ["pdf", "jpg", "jpeg", "png", "webp", "docx", "json", "txt", "heic", "tif", "tiff", "doc", "zip"];
pub(super) const MOST_PAGES: usize = 60;
/// A bill's page has a few hundred phrases. Far more would make reading it slow.
const MOST_PHRASES: usize = 3000;
const PATIENCE: Duration = Duration::from_secs(20);
const KINDS: &str = "save it as a PDF, JPEG, PNG or DOCX";

pub struct BillFile {
    pub(super) path: PathBuf,
    pub(super) contents: Contents,
}

pub(super) enum Contents {
    Pdf(Arc<Vec<u8>>, Vec<Page>),
    Picture(Arc<RgbImage>),
    Text(Vec<Page>),
    EInvoices(Vec<Bill>),
}

/// Runs a decoder on a thread of its own, so that a file which makes it panic or hang does not stop the batch.
fn guarded<T: Send + 'static>(work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Result<T, String> {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(work()).is_ok());
    receiver
        .recv_timeout(PATIENCE)
        .unwrap_or_else(|_| Err("is damaged, or too intricate to read; print it to a new PDF".into()))
}

impl BillFile {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let contents = contents_of(path, read_bytes(path, Limit::BILL)?)?;
        if let Contents::Pdf(_, pages) | Contents::Text(pages) = &contents
            && (pages.len() > MOST_PAGES || pages.iter().any(|page| page.phrases.len() > MOST_PHRASES))
        {
            let limits = format!("{MOST_PAGES} pages, or of {MOST_PHRASES} pieces of text on a page");
            return Err(FileError::new(path, format!("is over the limit of {limits}; split it into smaller files")));
        }
        Ok(Self { path: path.into(), contents })
    }

    /// The pages as far as they can be read without OCR.
    pub(super) fn pages(&self) -> Vec<Page> {
        match &self.contents {
            Contents::Pdf(_, pages) | Contents::Text(pages) => pages.clone(),
            Contents::Picture(picture) => {
                vec![Page {
                    number: 1,
                    width: picture.width() as f32,
                    angle: 0.0,
                    source: TextSource::Partial,
                    phrases: Vec::new(),
                }]
            }
            Contents::EInvoices(_) => Vec::new(),
        }
    }

    /// A page as a picture. `None` for a file of text alone.
    pub(super) fn picture(&self, page: usize) -> Result<Option<Arc<RgbImage>>, FileError> {
        match &self.contents {
            Contents::Pdf(bytes, _) => {
                let bytes = bytes.clone();
                guarded(move || pdf::picture(bytes, page)).map(|it| Some(it.into())).map_err(FileError::of(&self.path))
            }
            Contents::Picture(picture) => Ok(Some(picture.clone())),
            Contents::Text(_) | Contents::EInvoices(_) => Ok(None),
        }
    }

    /// JPEGs of a page, upright: first the whole of it, and then the surroundings of each spot. Empty for a file of
    /// text alone.
    pub fn views(&self, page: &Page, spots: &[Spot]) -> Result<Vec<Vec<u8>>, FileError> {
        let Some(picture) = self.picture(page.number)? else { return Ok(Vec::new()) };
        let views =
            [None].into_iter().chain(spots.iter().copied().map(Some)).map(|spot| picture::view(&picture, page, spot));
        views.collect::<Result<_, _>>().map_err(FileError::of(&self.path))
    }
}

fn contents_of(path: &Path, bytes: Vec<u8>) -> Result<Contents, FileError> {
    let refuse = |problem: String| FileError::new(path, problem);
    if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").is_some() {
        let bytes = Arc::new(bytes);
        return guarded(move || Ok(Contents::Pdf(bytes.clone(), pdf::pages(bytes)?))).map_err(refuse);
    }
    if let Some(parts) = crate::data::import::word_parts(path, &bytes)? {
        return docx::pages(&parts).map(Contents::Text).map_err(refuse);
    }
    if image::guess_format(&bytes).is_ok_and(|format| format.reading_enabled()) {
        return guarded(move || Ok(Contents::Picture(picture::decode(&bytes)?.into()))).map_err(refuse);
    }
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match ending.as_str() {
        _ if bytes.is_empty() => Err(refuse("is empty; get it again".into())),
        "json" | "txt" | "jwt" | "md" => text_contents(&decode(path, bytes)?, ending == "json").map_err(refuse),
        "zip" => Err(refuse("is a zip; unzip it, and give its folder".into())),
        "docx" => Err(refuse("is damaged or has a password; open it in Word, and save it without one".into())),
        "pdf" | "jpg" | "jpeg" | "png" | "webp" => {
            Err(refuse(format!("is damaged, or is not really a .{ending} file; get it again")))
        }
        _ => Err(refuse(format!("is of a kind that Munshi cannot read; {KINDS}"))),
    }
}

fn text_contents(text: &str, is_json: bool) -> Result<Contents, String> {
    let json = match serde_json::from_str(text) {
        Ok(json) => json,
        Err(error) if is_json => return Err(format!("is not JSON ({}); download it again", json_problem(&error))),
        Err(_) => text.trim().into(),
    };
    match bills_in_json(&json)? {
        bills if !bills.is_empty() => Ok(Contents::EInvoices(bills)),
        _ if is_json => Err("holds no e-invoice, which would have DocDtls or SignedInvoice".into()),
        _ if text.len() > 1 << 20 => Err("is over the limit of 1 MB of text; split it into smaller files".into()),
        _ => Ok(Contents::Text(Page::all_in_text(text))),
    }
}

/// The path itself, or for a folder, the bills in it and in its folders, in order of name.
pub fn files_under(path: &Path) -> Result<Vec<PathBuf>, FileError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = std::fs::read_dir(path)
        .and_then(|entries| entries.map(|it| Ok(it?.path())).collect::<Result<Vec<_>, std::io::Error>>());
    let mut paths = entries.map_err(|error| FileError::new(path, format!("cannot be read: {error}")))?;
    paths.retain(|path| {
        let is_hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['.', '~']));
        let is_a_bill =
            path.extension().is_some_and(|own| ENDINGS.iter().any(|ending| own.eq_ignore_ascii_case(ending)));
        !is_hidden && if path.is_dir() { !path.is_symlink() } else { is_a_bill }
    });
    paths.sort();
    Ok(paths.iter().map(|path| files_under(path)).collect::<Result<Vec<_>, _>>()?.concat())
}
