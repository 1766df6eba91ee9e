//! What the owner and her accountant read: months, the inbox, her memory and the audit log.

mod bills;
mod closing;
mod desk;
mod export;
mod month;
mod sheets;
mod suppliers;

pub(crate) use bills::{agreement, bill, register_csv, shown, standing_of_bill, still_wrong, unseen_errors};
pub(crate) use closing::{checklist, closing, ims, locked_report, locked_workbook, state_in_words, table8};
pub(crate) use desk::{
    GroupedRows, action, audit, calibration, carried, deadline, documents, inbox, memory, moment, opinion, pair,
    standing, verification,
};
pub(crate) use export::{XLSX_ROWS, audit_csv, export_for, to_xlsx};
pub(crate) use month::{
    at_risk, by_name, corrections, credit, lapsing, left_out, month, month_details, record, table4,
};
pub(crate) use suppliers::{quotes, supplier_records};
