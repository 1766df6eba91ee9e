//! What a title, or a sheet's name, says of the rows under it.

use crate::words::{Words, among, month_named};

/// A title has no other word, so that a firm called "Mira Sales" is not taken for one.
const TITLE_WORDS: &str = "purchase purchases sale sales outward inward supplies supply debit credit note notes return \
    returns cdnr cancelled canceled deleted void blocked ineligible itc gstr gstr1 2a 2b gstr2a gstr2b portal as per books \
    register list bills invoices entries details data report summary sheet gst local interstate inter intra state b2b \
    for of to the month";
pub(super) const CANCELLED: &str = "cancelled|canceled|deleted|void";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Holds {
    Bills,
    Notes,
    Blocked,
    /// Sales, cancelled bills, or a copy of the portal's rows, which would match themselves.
    NoPurchases,
}

impl Holds {
    /// `None` unless it plainly names one kind of row.
    pub(super) fn titled(title: &str) -> Option<Self> {
        let words = Words::of(title);
        let belongs =
            |word: &String| among(word, TITLE_WORDS) || month_named(word).is_some() || word.parse::<u32>().is_ok();
        let is_of_purchases = words.has("purchase|inward|books");
        let names_portal = words.has("2a|2b|gstr2a|gstr2b|portal");
        Some(match () {
            () if !words.as_slice().iter().all(belongs) => return None,
            () if is_of_purchases && title.contains(['&', '/']) => Self::Bills,
            () if words.has(CANCELLED) => Self::NoPurchases,
            () if words.has("sale|outward|gstr1") && !is_of_purchases => Self::NoPurchases,
            () if names_portal && !words.has("for|books") && (words.has("per") || !is_of_purchases) => {
                Self::NoPurchases
            }
            () if words.has("debit note|credit note|cdnr|purchase return") => Self::Notes,
            () if words.has("return") && !words.has("gst|gstr|for") => Self::Notes,
            () if words.has("blocked|ineligible") => Self::Blocked,
            () if is_of_purchases => Self::Bills,
            () => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Holds::{self, Bills, Blocked, NoPurchases, Notes};

    #[test]
    fn only_a_plain_title_says_what_its_rows_are() {
        for (titles, holds) in [
            ("Purchase Returns|Returns|Debit/Credit Notes|cdnr", Some(Notes)),
            ("SALES|Sales Register Oct 2026|Cancelled|GSTR-2B|Purchase as per 2B", Some(NoPurchases)),
            ("Blocked ITC|Ineligible", Some(Blocked)),
            (
                "Purchases & Returns|Purchase details for GST return|Purchase Register 1-Oct-2026 to 31-Oct-2026",
                Some(Bills),
            ),
            ("Mira Sales|GST Return Oct|Not in 2B|ITC Register for GSTR-2B|Eligible & Ineligible ITC|B2B", None),
        ] {
            titles.split('|').for_each(|title| assert_eq!(Holds::titled(title), holds, "{title}"));
        }
    }
}
