//! The commands that prepare a home and check it.

mod doctor;
mod init;
mod launcher;

pub(super) use doctor::doctor;
pub(super) use init::{init, init_blank};
