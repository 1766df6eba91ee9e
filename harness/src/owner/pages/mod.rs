//! What the owner and her accountant read: months, the inbox, her memory and the audit log.

mod desk;
mod export;
mod month;

pub(crate) use desk::{
    GroupedRows, action, audit, calibration, carried, deadline, documents, inbox, memory, moment, opinion, pair,
    standing, verification,
};
pub(crate) use export::{XLSX_ROWS, audit_csv, to_csv, to_xlsx};
pub(crate) use month::{credit, month, month_details, table4};
