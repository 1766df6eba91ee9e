//! The only two ways to an automatic match.

use rayon::prelude::*;

use super::{Certainty, Edge, Pairing, left};
use crate::domain::gst::Document;
use crate::domain::matching::shelf::{Near, Shelf};
use crate::domain::matching::signals::number_of;
use crate::domain::matching::suppliers::Block;
use crate::domain::matching::{Assessment, Class};

impl Pairing<'_> {
    pub(super) fn take_unrivalled(&mut self, edges: &[Edge]) {
        let matches = || edges.iter().filter(|edge| edge.class == Class::Match);
        let is_alone = self.uncontested(&mut matches());
        for edge in matches().filter(|edge| !edge.crowded && is_alone(edge)) {
            self.take(edge.books, edge.portal, Certainty::Automatic);
        }
    }

    /// With no number to go by, a rival is any free document of the supplier's with the same tax
    /// inside the whole date window: a bill that recurs weekly must not slip to its neighbour.
    pub(super) fn match_unnumbered(&mut self, numbered: &[Edge]) {
        let has_gstin = |index: &u32| self.books[*index as usize].gstin.is_some();
        let homes = |index: u32| Some((self.suppliers.home(index as usize)?, index));
        let free_books: Vec<(Block, u32)> = left(&self.books_taken).filter_map(homes).collect();
        let unnumbered: Vec<(Block, u32)> = free_books
            .par_iter()
            .copied()
            .filter(|(_, index)| has_gstin(index) && number_of(self.books[*index as usize]).is_none())
            .collect();
        if unnumbered.is_empty() {
            return;
        }
        let free_portal: Vec<(Block, u32)> =
            left(&self.portal_taken).map(|index| (self.suppliers.of_portal[index as usize], index)).collect();
        let (books_shelf, portal_shelf) =
            rayon::join(|| self.shelf(&free_books, self.books), || self.shelf(&free_portal, self.portal));
        let mut spoken_for = vec![false; self.portal.len()];
        numbered.iter().for_each(|edge| spoken_for[edge.portal as usize] = true);

        let only = |shelf: &Shelf, side: &[&Document], block: Block, document: &Document| {
            let Near { found, crowded } =
                shelf.same_tax(block, document, self.thresholds.date_days.max(self.thresholds.unnumbered_days));
            let mut agreeing = found
                .into_iter()
                .map(|(index, _)| index)
                .filter(|index| side[*index as usize].tax.within(&document.tax, self.thresholds.tax_tolerance()));
            agreeing.next().filter(|_| !crowded && agreeing.next().is_none())
        };
        let sure = unnumbered.par_iter().filter_map(|(block, books)| {
            let document = self.books[*books as usize];
            let portal =
                only(&portal_shelf, self.portal, *block, document).filter(|portal| !spoken_for[*portal as usize])?;
            let theirs = self.portal[portal as usize];
            let is_mutual = only(&books_shelf, self.books, *block, theirs) == Some(*books);
            let is_allowed = !self.ruled_out.contains(&(*books as usize, portal as usize));
            (is_mutual && is_allowed && Assessment::of(document, theirs, self.thresholds).class == Class::Match)
                .then_some((*books, portal))
        });
        for (books, portal) in sure.collect::<Vec<_>>() {
            self.take(books, portal, Certainty::Automatic);
        }
    }
}
