//! The list of what an import could not bring over.

use std::collections::HashMap;

use serde::Serialize;

/// One reason, with every place in the config that it applies to.
#[derive(Serialize)]
pub(crate) struct Omission {
    pub(crate) places: Vec<String>,
    pub(crate) why: String,
}

#[derive(Default)]
pub(super) struct Omissions {
    pub(super) list: Vec<Omission>,
    positions: HashMap<String, usize>,
}

impl Omissions {
    pub(super) fn add(&mut self, place: &str, why: impl Into<String>) {
        let position = *self.positions.entry(why.into()).or_insert_with_key(|why| {
            self.list.push(Omission { places: Vec::new(), why: why.clone() });
            self.list.len() - 1
        });
        let places = &mut self.list[position].places;
        // A test whose variables are lists is read once for each combination.
        if places.last().is_none_or(|last| last != place) {
            places.push(place.into());
        }
    }

    /// Returns the value, or lists why there is none.
    pub(super) fn keep<T>(&mut self, place: &str, result: Result<T, String>) -> Option<T> {
        result.map_err(|why| self.add(place, why)).ok()
    }
}
