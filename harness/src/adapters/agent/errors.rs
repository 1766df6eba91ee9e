//! The agent's errors, as the harness's own.

use munshi_agent::internal::desk::DeskError;
use munshi_agent::internal::sales::SalesError;
use munshi_agent::internal::store::StoreError;

use crate::engine::error::Error;

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error.to_string())
    }
}

impl From<DeskError> for Error {
    fn from(error: DeskError) -> Self {
        match error {
            DeskError::Refused(why) => Self::Refused(why),
            DeskError::Mistaken(why) => Self::Usage(why),
            DeskError::File(error) => error.into(),
            DeskError::Store(error) => error.into(),
        }
    }
}

impl From<SalesError> for Error {
    fn from(error: SalesError) -> Self {
        match error {
            SalesError::File(error) => error.into(),
            SalesError::Tests(_) => Self::Refused(error.to_string()),
            SalesError::Store(_) | SalesError::Sqlite(_) => Self::Store(error.to_string()),
        }
    }
}
