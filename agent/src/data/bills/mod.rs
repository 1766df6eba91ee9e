//! Opens the files that bills come in, and keeps what was read from them.

mod docx;
mod file;
mod ocr;
mod pdf;
mod picture;
mod reader;
mod shelf;

pub use file::{BillFile, ENDINGS, files_under};
pub use ocr::Ocr;
pub use reader::{ReadDocument, Reader};
pub(crate) use shelf::SUBJECT;
pub use shelf::{Shelf, Shelved, ShelvedFile, Standing};
