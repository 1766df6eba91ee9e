//! Dealing with suppliers: what to chase them for, the letters that she sends, and bargaining. Code writes every letter,
//! and holds every limit.

mod bargain;
mod chase;
mod letter;
mod record;
mod release;

pub use bargain::{Bargain, Covers, Quote, QuoteReading, TaxTerms};
pub use chase::{Chase, ChasedBill, Why};
pub(crate) use chase::{chases, is_mended};
pub(crate) use letter::check_edit;
pub use letter::{Intent, Letter, LetterLanguage, LetterState, Purpose, Reply};
pub use record::SupplierRecord;
pub(crate) use record::supplier_records;
