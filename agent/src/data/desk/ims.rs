//! Holds her IMS download against her books, and keeps the actions that she approves.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Desk, DeskError, Person};
use crate::data::import::{ImsDownload, data_files, read_books, read_ims};
use crate::data::store::{EntryKind, Note};
use crate::domain::gst::{Document, Period};
use crate::domain::ims::{ImsAction, ImsProposal, ImsRecord, InBooks, upload};
use crate::domain::matching::{Certainty, pair_up};
use crate::domain::reconcile::Status;
use crate::support::fingerprint::fingerprint;

pub const IMS: &str = "data/ims";
pub const IMS_IS_UNTRIED: &str =
    "This file was not tried on the portal. Check what the portal shows after you upload it.";

#[derive(Serialize)]
pub struct ImsList {
    /// The hash of the download and the proposals, to which her approval is bound.
    pub id: String,
    pub records: Vec<ImsProposal>,
    pub notes: Vec<String>,
}

impl Desk {
    fn download(&self, month: Period) -> Result<ImsDownload, DeskError> {
        match data_files(&self.home.join(format!("{IMS}/{month}")))?.as_slice() {
            [only] => Ok(read_ims(only)?),
            [] => Err(DeskError::Mistaken(format!(
                "there is no IMS download for {}; put it in {IMS}/{month}",
                month.in_words()
            ))),
            _ => Err(DeskError::Mistaken(format!(
                "{IMS}/{month} holds more than one file; keep only the latest download"
            ))),
        }
    }

    pub fn ims(&self, month: Period) -> Result<ImsList, DeskError> {
        let (download, own) = (self.download(month)?, self.own_gstin()?);
        if let Some((theirs, own)) = download.gstin.zip(own).filter(|(theirs, own)| theirs != own) {
            return Err(DeskError::Mistaken(format!("that IMS download is for {theirs}, and your GSTIN is {own}")));
        }
        let registers = self.files_for(month)?.registers;
        if registers.is_empty() {
            return Err(Self::needs_files(month));
        }
        // IMS is worked before the statement comes out, so its records are paired with her books directly. Where a
        // reconciliation has a record, its pair and her rulings on it come first.
        let (books, standing) = (read_books(&registers, &self.columns()?)?, self.standing_of(month)?);
        if !books.is_complete() {
            return Err(DeskError::Refused(format!(
                "part of the books for {} could not be read; mend that first",
                month.in_words()
            )));
        }
        let reconciled: BTreeMap<_, _> =
            standing.iter().flat_map(|it| it.rows()).filter_map(|row| Some((row.portal_id?, row))).collect();
        let earlier = self.store.earlier(own, month)?;
        let mut ours: Vec<&Document> = books.purchases.iter().map(|it| &it.document).collect();
        let mut listed: HashSet<_> = ours.iter().map(|it| it.stable_key()).collect();
        ours.extend(earlier.purchases().filter(|it| it.stable_key().is_none() || listed.insert(it.stable_key())));
        let first_cancelled = ours.len();
        ours.extend(&books.cancelled);
        // Her books know an amended bill by its original number, unless she has corrected them.
        let originals = Vec::from_iter(
            download.records.iter().map(|it| it.original().filter(|_| !listed.contains(&it.document.stable_key()))),
        );
        let theirs =
            download.records.iter().zip(&originals).map(|(it, original)| original.as_ref().unwrap_or(&it.document));
        let pairs = pair_up(&ours, &Vec::from_iter(theirs), &self.rules.matching);
        let pairs: BTreeMap<_, _> = pairs.into_iter().map(|pair| (pair.portal, pair)).collect();

        let propose = |(at, record): (usize, &ImsRecord)| {
            let row = reconciled.get(&record.document.portal_key());
            let in_books = match (row.and_then(|row| Some((row.status, row.books?))), pairs.get(&at)) {
                (Some((Status::Matched, books)), _) => InBooks::Matched(books),
                (Some(_), _) => InBooks::InReview,
                (None, Some(pair)) if pair.books >= first_cancelled && pair.certainty == Certainty::Automatic => {
                    InBooks::Cancelled
                }
                (None, Some(_)) if row.is_some() => InBooks::Absent,
                (None, Some(pair)) if pair.certainty == Certainty::Automatic => InBooks::Matched(ours[pair.books]),
                (None, Some(_)) => InBooks::InReview,
                (None, None) => InBooks::Absent,
            };
            record.propose(in_books, self.as_of)
        };
        let records: Vec<ImsProposal> = download.records.iter().enumerate().map(propose).collect();
        let given = Vec::from_iter(download.records.iter().map(|it| &it.as_given));
        let notes = download
            .other_sections
            .iter()
            .map(|section| format!("The download's list {section:?} is not acted on."))
            .collect();
        Ok(ImsList { id: fingerprint(json!([given, records]).to_string())[..12].into(), records, notes })
    }

    /// Approves the list with this id, with her `changes` by record. Returns the file for the portal.
    pub fn approve_ims(
        &self,
        month: Period,
        seen: &str,
        changes: &[(String, ImsAction)],
        person: &Person,
    ) -> Result<Value, DeskError> {
        let (list, download) = (self.ims(month)?, self.download(month)?);
        if list.id != seen {
            return Err(DeskError::Refused(
                "the download or your books have changed since you saw that list; look at it again".into(),
            ));
        }
        for (id, action) in changes {
            let record = list
                .records
                .iter()
                .find(|it| it.id == *id)
                .ok_or_else(|| DeskError::Mistaken(format!("there is no record {id:?}")))?;
            if *action == ImsAction::Pending && !record.may_be_pending {
                return Err(DeskError::Refused(format!("the portal does not let {} stay pending", record.document)));
            }
        }
        let own = download
            .gstin
            .or(self.own_gstin()?)
            .ok_or_else(|| DeskError::Mistaken("your GSTIN is not known; set gstin in munshi.toml".into()))?;
        let actions = Vec::from_iter(
            list.records
                .iter()
                .map(|it| changes.iter().rfind(|(id, _)| *id == it.id).map_or(it.action, |(_, own)| *own)),
        );
        let file = upload(own, download.records.iter().zip(actions.iter().copied()));
        let counts =
            ImsAction::ALL.map(|own| format!("{} {}", own.name(), actions.iter().filter(|it| **it == own).count()));
        let text = format!("{person} approved the IMS actions for {}: {}.", month.in_words(), counts.join(", "));
        self.store.log(
            Note::new(EntryKind::Approval, person, text)
                .about(format!("ims {month}"), json!({"seen": seen, "upload": file})),
        )?;
        Ok(file)
    }

    /// The file that she approved, if the list is still the one with this id.
    pub fn approved_ims(&self, month: Period, id: &str) -> Result<Option<Value>, DeskError> {
        Ok(self
            .store
            .latest_on(&format!("ims {month}"))?
            .filter(|it| it.detail("seen") == id)
            .map(|it| it.detail("upload")))
    }
}
