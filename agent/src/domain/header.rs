//! How the columns of one table in a register were read, and how the owner's choices about them become a layout.

use std::collections::BTreeMap;

use super::columns::{Columns, Headings};

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub file: String,
    pub columns: Vec<Column>,
    /// Describes the bills whose taxable value and tax fall short of their total, if there are any.
    pub shortfall: Option<String>,
    /// True if that could well be a column of tax: those bills are many, or one of them has no tax at all.
    pub(crate) is_shortfall_telling: bool,
    /// The description of the layout that it was read by.
    pub(crate) layout: Columns,
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub heading: String,
    pub samples: Vec<String>,
    /// What it was read as, by that thing's key in the settings.
    pub field: Option<&'static str>,
    /// Set if it was not read, and looks as though it should be.
    pub resembles: Option<Resemblance>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resemblance {
    Tax,
    Gstins,
    BillNumbers,
}

impl Resemblance {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Tax => "tax",
            Self::Gstins => "GSTINs",
            Self::BillNumbers => "bill numbers",
        }
    }
}

impl Header {
    /// The columns that were not read, and look as though they should be.
    pub fn unread(&self) -> impl Iterator<Item = (&Column, Resemblance)> {
        self.columns.iter().filter_map(|column| Some((column, column.resembles?)))
    }

    /// Returns true if the owner has pointed out the columns of this register.
    pub fn is_chosen(&self) -> bool {
        !self.layout.header.is_empty()
    }

    /// A shortfall may be freight that has no column, so she is asked about it only once.
    pub fn needs_a_look(&self) -> bool {
        self.unread().next().is_some() || self.is_shortfall_telling && !self.is_chosen()
    }

    pub fn headings(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.heading.clone()).collect()
    }

    pub fn read_as(&self, field: &str) -> Vec<String> {
        self.columns.iter().filter(|it| it.field == Some(field)).map(|it| it.heading.clone()).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unread = self.unread().map(|(Column { heading, samples, .. }, resemblance)| {
            format!(
                "{}: the column {heading:?} was not read, but looks like {} ({}). Say what it is on Munshi's page, or under [columns] in munshi.toml, where `ignore` lists those that do not matter.",
                self.file,
                resemblance.in_words(),
                samples.join(", ")
            )
        });
        unread.chain(self.shortfall.iter().map(|shortfall| format!("{}: {shortfall}", self.file)))
    }

    /// The layout after her choices. `chosen` gives a field its heading, or `None` to say that it has no column. A field
    /// that is left out stays as it was read. `dismissed` are headings that hold no field.
    pub fn with_choices(&self, chosen: &BTreeMap<&str, Option<&str>>, dismissed: &[&str]) -> Result<Columns, String> {
        let (all, mut layout) = (self.headings(), self.layout.clone());
        let picked = || chosen.values().flatten().copied();
        if let Some(twice) = picked().find(|heading| picked().filter(|other| other == heading).count() > 1) {
            return Err(format!("“{twice}” cannot be two things; choose it once"));
        }
        let mut ignored = std::mem::take(&mut layout.ignore).0;
        for (field, named) in layout.fields() {
            let found = self.read_as(field);
            match chosen.get(field).copied() {
                // Naming a column can change how it is read, so one that was found stays unnamed.
                Some(Some(heading)) if found == [heading] => {}
                Some(Some(heading)) => {
                    // A head of tax may have a column for each rate, and an unread one is then one more.
                    let is_one_more = self.unread().any(|(it, like)| it.heading == heading && like == Resemblance::Tax);
                    named.0 = if is_one_more { found } else { Vec::new() };
                    named.0.push(heading.into());
                }
                Some(None) => {
                    named.0.clear();
                    ignored.extend(found);
                }
                None if found.is_empty() => named.0.clear(),
                None => named.0.retain(|heading| picked().all(|other| other != heading)),
            }
        }
        ignored.extend(dismissed.iter().map(|heading| (*heading).to_owned()));
        ignored.retain(|heading| picked().all(|other| other != heading));
        Ok(Columns { ignore: Headings(ignored), header: Headings(all), others: Vec::new(), ..layout })
    }
}
