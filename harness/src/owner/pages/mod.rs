//! What the owner and her accountant read: months, the inbox, her memory and the audit log.

mod desk;
mod export;
mod month;

pub(crate) use desk::{
    GroupedRows, action, audit, calibration, carried, deadline, documents, inbox, memory, moment, opinion, pair,
    standing, verification,
};
pub(crate) use export::{XLSX_ROWS, audit_csv, export_for, to_xlsx};
pub(crate) use month::{
    at_risk, by_name, corrections, credit, lapsing, left_out, month, month_details, record, table4,
};
