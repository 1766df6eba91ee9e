//! Makes the automatic matches. There are only two kinds: by an agreeing number with no rival, and with no number at
//! all.

use rayon::prelude::*;

use super::{Certainty, Edge, Pairing, untaken};
use crate::domain::gst::Document;
use crate::domain::matching::index::{Candidates, TaxIndex};
use crate::domain::matching::signals::number_of;
use crate::domain::matching::suppliers::Block;
use crate::domain::matching::{Assessment, Class};

impl Pairing<'_> {
    pub(super) fn take_unrivalled(&mut self, edges: &[Edge]) {
        let matches = || edges.iter().filter(|edge| edge.class == Class::Match);
        let is_alone = self.uncontested(&mut matches());
        for edge in matches().filter(|edge| !edge.truncated && is_alone(edge)) {
            self.take(edge.books, edge.portal, Certainty::Automatic);
        }
    }

    /// Matches entries that have no number. Any other unpaired document from the same supplier, with the same tax and
    /// within the whole date window, counts as a rival and prevents the match. Otherwise a bill that recurs weekly
    /// could be matched to the wrong week's.
    pub(super) fn match_unnumbered(&mut self, numbered: &[Edge]) {
        let has_gstin = |index: &u32| self.books[*index as usize].gstin.is_some();
        let homes = |index: u32| Some((self.suppliers.likeliest_block(index as usize)?, index));
        let free_books: Vec<(Block, u32)> = untaken(&self.books_taken).filter_map(homes).collect();
        let unnumbered: Vec<(Block, u32)> = free_books
            .par_iter()
            .copied()
            .filter(|(_, index)| has_gstin(index) && number_of(self.books[*index as usize]).is_none())
            .collect();
        if unnumbered.is_empty() {
            return;
        }
        let free_portal: Vec<(Block, u32)> =
            untaken(&self.portal_taken).map(|index| (self.suppliers.of_portal[index as usize], index)).collect();
        let (books_index, portal_index) =
            rayon::join(|| self.tax_index(&free_books, self.books), || self.tax_index(&free_portal, self.portal));
        let mut has_numbered_rival = vec![false; self.portal.len()];
        numbered.iter().for_each(|edge| has_numbered_rival[edge.portal as usize] = true);

        let only = |tax_index: &TaxIndex, side: &[&Document], block: Block, document: &Document| {
            let Candidates { found, truncated } =
                tax_index.same_tax(block, document, self.thresholds.date_days.max(self.thresholds.unnumbered_days));
            let mut agreeing = found
                .into_iter()
                .map(|(index, _)| index)
                .filter(|index| side[*index as usize].tax.within(&document.tax, self.thresholds.tax_tolerance()));
            agreeing.next().filter(|_| !truncated && agreeing.next().is_none())
        };
        let sure = unnumbered.par_iter().filter_map(|(block, books)| {
            let document = self.books[*books as usize];
            let portal = only(&portal_index, self.portal, *block, document)
                .filter(|portal| !has_numbered_rival[*portal as usize])?;
            let theirs = self.portal[portal as usize];
            let is_mutual = only(&books_index, self.books, *block, theirs) == Some(*books);
            let is_allowed = !self.ruled_out.contains(&(*books as usize, portal as usize));
            (is_mutual && is_allowed && Assessment::of(document, theirs, self.thresholds).class == Class::Match)
                .then_some((*books, portal))
        });
        for (books, portal) in sure.collect::<Vec<_>>() {
            self.take(books, portal, Certainty::Automatic);
        }
    }
}
