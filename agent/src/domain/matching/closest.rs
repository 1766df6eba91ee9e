//! Finds the most similar document on the other side, for a document that was left unmatched.

use super::index::{ANY_SUPPLIER, NumberIndex, TaxIndex};
use super::number::Number;
use super::pairing::weakness;
use super::signals::number_of;
use super::suppliers::{Block, Suppliers};
use super::{Assessment, Signal, Thresholds};
use crate::domain::gst::Document;

/// Built only when unmatched documents are to be explained, since totals do not need it.
pub(crate) struct Closest<'a> {
    books: Side<'a>,
    portal: Side<'a>,
    thresholds: Thresholds,
}

struct Side<'a> {
    documents: Vec<&'a Document>,
    /// Each document's supplier block, or `None` if the other side does not have that supplier.
    blocks: Vec<Option<Block>>,
    tax_index: TaxIndex,
    numbers: NumberIndex,
}

fn salt(block: Block) -> u64 {
    u64::from(block).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<'a> Side<'a> {
    fn new(documents: Vec<&'a Document>, blocks: Vec<Option<Block>>, thresholds: &Thresholds) -> Self {
        let mut order: Vec<u32> = (0..documents.len() as u32).collect();
        order.sort_unstable_by_key(|index| documents[*index as usize]);
        let placed: Vec<(Block, u32)> = order
            .iter()
            .flat_map(|index| blocks[*index as usize].into_iter().chain([ANY_SUPPLIER]).map(|block| (block, *index)))
            .collect();
        let numbers = blocks
            .iter()
            .zip(0..)
            .filter_map(|(block, index)| Some((index, number_of(documents[index as usize])?, salt((*block)?))));
        Self {
            tax_index: TaxIndex::new(&placed, &documents, thresholds.tax_tolerance().paise()),
            numbers: NumberIndex::new(numbers),
            documents,
            blocks,
        }
    }

    /// Returns candidates from the same supplier if there are any, and otherwise any supplier's documents with the same
    /// tax.
    fn candidates(&self, block: Option<Block>, document: &Document, thresholds: &Thresholds) -> Vec<usize> {
        let by_number = |(block, number): (Block, Number)| self.numbers.sharing(&number, salt(block)).0;
        let mut found: Vec<u32> = block.zip(number_of(document)).map(by_number).into_iter().flatten().collect();
        found.extend(
            block.iter().flat_map(|block| self.tax_index.nearest_tax(*block, document)).map(|(index, _)| index),
        );
        if found.is_empty() {
            let near = self
                .tax_index
                .same_tax(ANY_SUPPLIER, document, thresholds.date_days)
                .into_iter()
                .map(|(index, _)| index);
            found.extend(
                near.filter(|index| {
                    self.documents[*index as usize].tax.within(&document.tax, thresholds.tax_tolerance())
                }),
            );
        }
        found.into_iter().map(|index| index as usize).collect()
    }
}

impl<'a> Closest<'a> {
    pub(crate) fn new(books: Vec<&'a Document>, portal: Vec<&'a Document>, thresholds: &Thresholds) -> Self {
        let suppliers = Suppliers::new(&books, &portal, thresholds);
        let books_blocks = (0..books.len()).map(|index| suppliers.likeliest_block(index)).collect();
        let portal_blocks = suppliers.of_portal.iter().copied().map(Some).collect();
        let (books, portal) =
            rayon::join(|| Side::new(books, books_blocks, thresholds), || Side::new(portal, portal_blocks, thresholds));
        Self { books, portal, thresholds: *thresholds }
    }

    /// Returns the position of the portal document that is most like this entry in the books.
    pub(crate) fn for_books_entry(&self, books: usize) -> Option<usize> {
        let candidates =
            self.portal.candidates(self.books.blocks[books], self.books.documents[books], &self.thresholds);
        candidates.into_iter().min_by_key(|portal| (self.distance(books, *portal), self.portal.documents[*portal]))
    }

    pub(crate) fn for_portal_entry(&self, portal: usize) -> Option<usize> {
        let candidates =
            self.books.candidates(self.portal.blocks[portal], self.portal.documents[portal], &self.thresholds);
        candidates.into_iter().min_by_key(|books| (self.distance(*books, portal), self.books.documents[*books]))
    }

    fn distance(&self, books: usize, portal: usize) -> u32 {
        let (books, portal) = (self.books.documents[books], self.portal.documents[portal]);
        let relation = number_of(books).zip(number_of(portal)).map(|(books, portal)| books.relate(&portal));
        weakness(&Assessment::given(books, portal, Signal::Missing, relation, &self.thresholds))
    }
}
