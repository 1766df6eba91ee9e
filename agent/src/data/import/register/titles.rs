//! What a title, or a sheet's name, says of the rows under it.

use crate::support::words::{Words, among, heading_key, month_named};

/// A title may contain only these words, so that a firm called "Mira Sales" is not mistaken for one.
const TITLE_WORDS: &str = "purchase purchases sale sales outward inward supplies supply debit credit note notes return \
    returns cdnr cancelled canceled deleted void blocked ineligible itc gstr gstr1 2a 2b gstr2a gstr2b portal as per books \
    register list bills invoices entries details data report summary sheet gst local interstate inter intra state b2b \
    b2c export exports personal for of from to the month year fy qtr quarter final copy";
/// Abbreviated titles, as heading keys, each with the plain title that it stands for.
const SHORT_FOR: [(&str, &str); 3] = [
    ("cn dn drnote drnotes crnote crnotes drcrnote drcrnotes goodsreturn goodsreturns", "returns"),
    ("noitc nonitc noteligible itcnoteligible sec175 section175 us175", "blocked"),
    ("gstr1", "sales"),
];
/// What stands beside the number in `Q3` or `1st`.
const COUNTING: &str = "q h st nd rd th";
pub(super) const CANCELLED: &str = "cancelled|canceled|deleted|void";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RowKind {
    Bills,
    Notes,
    Blocked,
    /// Sales, cancelled bills, or a copy of the portal's rows, which would match themselves.
    NoPurchases,
}

/// Strips the digits from a word such as `FY26`, `Oct26` or `Sales2`, since they do not change what a title means.
fn unnumbered(word: &str) -> &str {
    match word.trim_matches(|c: char| c.is_ascii_digit()) {
        bare if bare == word || among(word, TITLE_WORDS) => word,
        bare if among(bare, COUNTING) => "",
        bare => bare,
    }
}

impl RowKind {
    /// Returns the kind of row that a title names, or `None` unless it clearly names one.
    pub(super) fn titled(title: &str) -> Option<Self> {
        // A table called "Purchases & Returns" holds both, so it is read as bills. The slash in a date, or in
        // "Debit/Credit Notes", does not join two such parts.
        let is_just_purchases = |part: &str| {
            let is_cut = part.ends_with(|c: char| c.is_ascii_digit()) || Words::of(part).has("debit|credit");
            !is_cut && Self::named(part) == Some(Self::Bills)
        };
        Self::named(title).map(|whole| if title.split(['&', '/']).any(is_just_purchases) { Self::Bills } else { whole })
    }

    fn named(title: &str) -> Option<Self> {
        // Section 17(5) blocks credit. It is recognised only with its brackets, since a bare 175 could be an amount.
        let key = heading_key(if title == "17(5)" { "section 17(5)" } else { title });
        let title = SHORT_FOR.iter().find(|(keys, _)| among(&key, keys)).map_or(title, |(_, plain)| plain);
        let words =
            Words::of(&Words::of(title).as_slice().iter().map(|word| unnumbered(word)).collect::<Vec<_>>().join(" "));
        let belongs = |word: &String| among(word, TITLE_WORDS) || month_named(word).is_some();
        let is_of_purchases = words.has("purchase|inward|books");
        let names_portal = words.has("2a|2b|gstr2a|gstr2b|portal");
        if !words.as_slice().iter().all(belongs) {
            return None;
        }
        let is_of_sales = words.has("sale|outward|gstr1|export") && !is_of_purchases;
        let is_portal_copy = names_portal && !words.has("for|books") && (words.has("per") || !is_of_purchases);
        let is_of_returns = words.has("return") && !words.has("gst|gstr|for");
        if words.has(CANCELLED) || is_of_sales || is_portal_copy {
            Some(Self::NoPurchases)
        } else if words.has("debit note|credit note|cdnr|purchase return") || is_of_returns {
            Some(Self::Notes)
        } else if words.has("blocked|ineligible|personal") {
            Some(Self::Blocked)
        } else {
            is_of_purchases.then_some(Self::Bills)
        }
    }

    /// Whether a title that is not plain, such as "Ineligible - vehicles", speaks of rows that must not be claimed.
    pub(super) fn is_unclear(title: &str) -> bool {
        let key = heading_key(title).replace("gstreturn", "");
        ["debitnote", "creditnote", "return", "cancelled", "blocked", "ineligible", "noteligible", "notclaim"]
            .iter()
            .any(|word| key.contains(word))
            && Self::named(title).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::RowKind::{self, Bills, Blocked, NoPurchases, Notes};

    #[test]
    fn only_a_plain_title_says_what_its_rows_are() {
        for (titles, holds) in [
            (
                "Purchase Returns|Returns|Debit/Credit Notes|cdnr|Debit Notes FY26|Returns_Q3|DN|Cr. Notes|Dr-Cr Notes|Purchase Debit/Credit Notes|Purchase Returns 01/07/2026 to 31/07/2026|Purchase Returns Apr & May",
                Some(Notes),
            ),
            (
                "SALES|Exports|Sales Register Oct 2026|Cancelled|GSTR-2B|Purchase as per 2B|Sales FY26-27|Sales Oct26|Sales2|GSTR-1|Cancelled Purchases 07/2026|Purchase Register 07/2026 (Cancelled)",
                Some(NoPurchases),
            ),
            ("Blocked ITC|Personal|Ineligible|No ITC|Sec 17(5)|17(5)|Ineligible Purchases FY 26/27", Some(Blocked)),
            (
                "Purchases & Returns|Purchases 2026 & Returns|Returns/Purchases|Purchase details for GST return|Purchase Register 1-Oct-2026 to 31-Oct-2026",
                Some(Bills),
            ),
            (
                "Mira Sales|A1 Sales|RD Sales|175|17.5|GST Return Oct|Not in 2B|ITC Register for GSTR-2B|Eligible & Ineligible ITC|B2B",
                None,
            ),
        ] {
            titles.split('|').for_each(|title| assert_eq!(RowKind::titled(title), holds, "{title}"));
        }
    }
}
