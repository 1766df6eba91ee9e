//! Bills and agreements, from the text on their pages to checked values and findings.
//!
//! `read` turns pages into a [`Bill`] by rules that hold for any layout. `checks` tests a bill against itself,
//! `particulars` against the law, and `across` against her other documents.

mod across;
mod agreement;
mod bill;
mod checks;
mod einvoice;
mod finding;
mod page;
mod particulars;
pub(crate) mod passages;
pub(crate) mod read;
mod register;
mod states;
mod tally;
#[cfg(test)]
mod tests;
mod three_way;

pub use across::findings_across;
pub use agreement::{Clause, Term, Topic};
pub(crate) use agreement::{clauses_in, terms_of};
pub use bill::{Bill, DocumentKind, Field, Line, Origin, Value};
pub(crate) use einvoice::{SignedQr, bills_in_json};
pub use finding::{Finding, Severity};
pub use page::{Page, Spot};
pub(crate) use page::{Phrase, TextSource};
pub(crate) use register::against_register;
pub(crate) use states::code_in as state_code_in;
pub use tally::tally_vouchers;
