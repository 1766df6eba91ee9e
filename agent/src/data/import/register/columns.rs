//! Finds a register's header row, and which column holds what.

use super::eligibility::EligibilityColumn;
use crate::data::import::Row;
use crate::domain::columns::{Columns, Headings};
use crate::domain::header::{Column, Header};
use crate::support::words::{Words, among, heading_key};

const GSTIN: &str = "gstinofsupplier suppliergstin gstinuin partygstinuin partygstin vendorgstin gstin gstinno gstinnumber gstno gstnumber \
    gstidentificationnumbergstin gstinuinofsupplier suppliergstno partygstno gstinofvendor ctin salestaxno";
const NAME: &str = "suppliername vendorname partyname nameofsupplier nameoftheparty nameofparty tradelegalname tradename supplier vendor party \
    particulars partyledgername accountname name";
/// "Voucher number" is left out on purpose: it is the buyer's own number, not the supplier's.
const NUMBER: &str = "supplierinvoiceno supplierinvoicenumber supplierinvno supplierbillno partyinvoiceno partybillno vendorinvoiceno \
    invoicenumber invoiceno invno billnumber billno documentnumber documentno docno vchbillno invoice bill number inum";
const DATE: &str = "supplierinvoicedate supplierinvdate supplierbilldate invoicedate invdate billdate invoicedt invdt billdt documentdate \
    docdate date voucherdate vchdate dt entrydate";
const TOTAL: &str = "invoicevalue grosstotal invoicetotal invoiceamount billamount billtotal billvalue totalinvoicevalue grandtotal totalamount totalvalue total netamount";
const TAXABLE: &str =
    "taxablevalue taxableamount taxableamt totaltaxablevalue taxable assessablevalue itemtotal subtotal txval";
const KIND: &str = "vouchertype vchtype documenttype doctype notetype transactiontype invoicetype type kind";
const NARRATION: &str = "narration remarks notes description memo";
const REVERSE_CHARGE: &str = "reversecharge supplyattractreversecharge reversechargeapplicable isreversecharge rcm";
/// A heading with any other word may be an expense ledger, such as "Freight IGST 18%".
const TAX_WORDS: &str = "igst cgst sgst utgst cess gst i c s integrated central state ut tax input paid amount amt total \
    itc a ac receivable credit on at rs inr rcm";
const BALANCE: &str =
    "balance balancedue balanceamount outstanding outstandingamount amountdue dueamount pendingamount unpaid";
const PAID: &str = "amountpaid paidamount paid paymentmade";
const STATUS: &str = "billstatus status";
const CANCELLED: &str = "cancelled canceled iscancelled void";
/// The words, besides "number" or "date", of which a heading for a credit note's own number or date is made.
const NOTE_WORDS: &str = "credit debit cr dr cn dn note refund return voucher vendor supplier purchase of s";
const SAMPLES: usize = 3;
const HEAD_WORDS: [&str; 4] = [
    "igst|i gst|integrated",
    "cgst|c gst|central tax|central gst",
    "sgst|s gst|utgst|ut tax|state tax|state gst",
    "cess",
];

/// A quick test of whether a row could be a header. Every layout needs a date column, and looking for that alone is far
/// cheaper than looking for a whole layout.
pub(super) fn may_be_header(settings: &Columns, cells: &[&str]) -> bool {
    let named = || std::iter::once(settings).chain(&settings.others).flat_map(|map| &map.date.0);
    let is_date = |key: String| among(&key, DATE) || named().any(|heading| bare_key(heading) == key);
    cells.iter().filter(|cell| !cell.is_empty()).count() > 2
        && cells.iter().any(|cell| is_date(bare_key(cell)) || is_of_a_note(cell, "date|dt"))
}

/// The positions of a register's columns. Where a field has several, text is taken from the first that is filled, and
/// tax amounts are added up.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// The line of the last header row.
    pub(super) line: usize,
    pub(super) headings: Vec<String>,
    pub(super) gstin: Vec<usize>,
    pub(super) name: Vec<usize>,
    pub(super) number: Vec<usize>,
    pub(super) date: Vec<usize>,
    /// A credit note's own number and date, where `number` and `date` may be those of the bill that it is against.
    pub(super) note_number: Vec<usize>,
    pub(super) note_date: Vec<usize>,
    pub(super) total: Vec<usize>,
    pub(super) taxable: Vec<usize>,
    pub(super) tax: [Vec<usize>; 4],
    /// The part of each head that the books say is taken as credit.
    pub(super) availed: [Vec<usize>; 4],
    pub(super) kind: Vec<usize>,
    pub(super) narration: Vec<usize>,
    pub(super) reverse_charge: Vec<usize>,
    pub(super) eligibility: Vec<(usize, EligibilityColumn)>,
    /// What is still owed on the bill, or failing that, what has been paid of it.
    pub(super) balance: Vec<usize>,
    pub(super) paid: Vec<usize>,
    pub(super) status: Vec<usize>,
    /// Columns in which a yes marks a bill as cancelled.
    pub(super) cancelled: Vec<usize>,
    /// The columns that are neither read nor known not to matter.
    pub(super) unread: Vec<usize>,
    /// Whether the settings name its tax columns.
    is_tax_mapped: bool,
    /// The columns that the owner has said do not matter.
    ignored: Vec<usize>,
    /// The description that it was found by.
    map: Columns,
}

/// The likeliest header of a sheet whose layout was not recognised.
#[derive(Debug, Default, thiserror::Error)]
#[error("{problem}. Its headings are: {}. Name the right ones under [columns] in munshi.toml", header.headings().join(" | "))]
pub struct Unknown {
    pub problem: String,
    pub header: Box<Header>,
}

impl Layout {
    /// A layout that the owner pointed out for these very headings comes first. Any other of hers is a last resort.
    pub(super) fn find(rows: &[Row], map: &Columns) -> Result<Self, Unknown> {
        let keys =
            |headings: &[String]| Vec::from_iter(headings.iter().map(|it| bare_key(it)).filter(|it| !it.is_empty()));
        let mut by_hers: Vec<Self> = map.others.iter().filter_map(|map| Self::find_by(rows, map).ok()).collect();
        if let Some(own) = by_hers.iter().position(|layout| keys(&layout.map.header.0) == keys(&layout.headings)) {
            return Ok(by_hers.swap_remove(own));
        }
        let borrowed = |layout: Self| Self { map: Columns { header: Headings::default(), ..layout.map }, ..layout };
        Self::find_by(rows, map).or_else(|unknown| by_hers.into_iter().next().map(borrowed).ok_or(unknown))
    }

    /// The columns that are read, each with the key in the settings of what it holds.
    fn fields(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let [igst, cgst, sgst, cess] = &self.tax;
        let plain = [
            (&self.gstin, "gstin"),
            (&self.name, "name"),
            (&self.number, "number"),
            (&self.note_number, "number"),
            (&self.date, "date"),
            (&self.note_date, "date"),
            (&self.total, "total"),
            (&self.taxable, "taxable"),
            (igst, "igst"),
            (cgst, "cgst"),
            (sgst, "sgst"),
            (cess, "cess"),
            (&self.kind, "kind"),
            (&self.narration, "narration"),
            (&self.reverse_charge, "reverse_charge"),
        ];
        let plain = plain.into_iter().flat_map(|(columns, field)| columns.iter().map(move |column| (*column, field)));
        plain.chain(self.eligibility.iter().map(|(column, _)| (*column, "eligibility")))
    }

    fn find_unread(&self) -> Vec<usize> {
        let known = || {
            self.availed
                .iter()
                .flatten()
                .chain(&self.status)
                .chain(&self.balance)
                .chain(&self.paid)
                .chain(&self.cancelled)
                .chain(&self.ignored)
                .copied()
        };
        let is_unread = |column: &usize| !known().chain(self.fields().map(|(it, _)| it)).any(|it| it == *column);
        (0..self.headings.len()).filter(is_unread).collect()
    }

    /// Describes the layout for the owner, with samples from `rows`.
    pub(super) fn header<'a, T: AsRef<str> + 'a>(&self, rows: impl Iterator<Item = &'a [T]> + Clone) -> Header {
        let column = |(at, heading): (usize, &String)| {
            let is_telling = |cell: &&str| !cell.trim_matches(['0', '.', '-']).is_empty();
            let cells = rows.clone().filter_map(|row| row.get(at)).map(AsRef::as_ref).filter(is_telling);
            Column {
                heading: heading.clone(),
                samples: cells.take(SAMPLES).map(|cell| cell.chars().take(40).collect()).collect(),
                field: self.fields().find(|(own, _)| *own == at).map(|(_, field)| field),
                resembles: None,
            }
        };
        let columns = self.headings.iter().enumerate().map(column).collect();
        Header { columns, layout: self.map.clone(), ..Header::default() }
    }

    /// Looks for the header among the opening rows, alone or merged over two.
    fn find_by(rows: &[Row], map: &Columns) -> Result<Self, Unknown> {
        let mut nearest: Option<(usize, Unknown)> = None;
        for (index, row) in rows.iter().enumerate() {
            let below = rows
                .get(index + 1)
                .filter(|below| is_second_tier(below) && row.cells.iter().filter(|cell| !cell.is_empty()).count() > 2);
            let headers =
                below.map(|below| (below.line, stacked(row, below))).into_iter().chain([(row.line, row.cells.clone())]);
            for layout in headers.map(|(line, headings)| Self::under(line, headings, map)) {
                let Err(problem) = layout.check(map) else {
                    return Ok(layout);
                };
                let found = [&layout.gstin, &layout.name, &layout.number, &layout.date, &layout.total]
                    .into_iter()
                    .chain(&layout.tax)
                    .filter(|columns| !columns.is_empty())
                    .count();
                let merit = found * 1000 + row.cells.iter().filter(|cell| cell.contains(char::is_alphabetic)).count();
                if nearest.as_ref().is_none_or(|(best, _)| merit > *best) {
                    let below = rows.iter().filter(|row| row.line > layout.line).map(|row| row.cells.as_slice());
                    nearest = Some((merit, Unknown { problem, header: Box::new(layout.header(below)) }));
                }
            }
        }
        Err(nearest.map(|(_, unknown)| unknown).unwrap_or_default())
    }

    fn under(line: usize, headings: Vec<String>, map: &Columns) -> Self {
        let keys: Vec<String> = headings.iter().map(|heading| bare_key(heading)).collect();
        let with_key =
            |key: String| keys.iter().enumerate().filter(move |(_, own)| **own == key).map(|(column, _)| column);
        let mapped =
            |given: &Headings| given.0.iter().flat_map(|heading| with_key(bare_key(heading))).collect::<Vec<_>>();
        let or = |given: &Headings, found: Vec<usize>| {
            Some(mapped(given)).filter(|columns| !columns.is_empty()).unwrap_or(found)
        };
        // A column that the owner has named as one thing, or as nothing, is not looked at for another.
        let mut own = Columns { others: Vec::new(), ..map.clone() };
        let spoken_for: Vec<usize> =
            own.fields().iter().flat_map(|(_, given)| mapped(given)).chain(mapped(&map.ignore)).collect();
        let is_free = |column: &usize| !spoken_for.contains(column);
        let free: Vec<String> =
            (0..keys.len()).map(|at| if is_free(&at) { headings[at].clone() } else { String::new() }).collect();
        let usual = |given: &Headings, aliases: &str| {
            or(given, aliases.split_whitespace().flat_map(|alias| with_key(alias.into())).filter(is_free).collect())
        };
        let of_a_note = |what: &str| (0..keys.len()).filter(|column| is_of_a_note(&free[*column], what)).collect();
        let first = |mut columns: Vec<usize>, given: &Headings| {
            columns.truncate(given.0.len().max(1));
            columns
        };
        let tax_maps = [&map.igst, &map.cgst, &map.sgst, &map.cess];
        let marks = or(&map.eligibility, (0..keys.len()).filter(|column| is_eligibility(&free[*column])).collect());
        // A column that the owner has named is known to be about eligibility.
        let question = |column: usize| match EligibilityColumn::of(&headings[column]) {
            Some(asked) if asked == EligibilityColumn::Blocked || mapped(&map.eligibility).is_empty() => asked,
            _ => EligibilityColumn::Eligible,
        };
        let layout = Self {
            line,
            gstin: usual(&map.gstin, GSTIN),
            name: usual(&map.name, NAME),
            number: first(usual(&map.number, NUMBER), &map.number),
            date: usual(&map.date, DATE),
            note_number: of_a_note("no|number|num"),
            note_date: of_a_note("date|dt"),
            total: first(usual(&map.total, TOTAL), &map.total),
            taxable: first(usual(&map.taxable, TAXABLE), &map.taxable),
            tax: std::array::from_fn(|head| or(tax_maps[head], tax_columns(&free, head))),
            kind: usual(&map.kind, KIND),
            narration: usual(&map.narration, NARRATION),
            reverse_charge: usual(&map.reverse_charge, REVERSE_CHARGE),
            eligibility: marks.into_iter().map(|column| (column, question(column))).collect(),
            availed: std::array::from_fn(|head| availed_columns(&free, head)),
            balance: first(usual(&Headings::default(), BALANCE), &Headings::default()),
            paid: first(usual(&Headings::default(), PAID), &Headings::default()),
            status: usual(&Headings::default(), STATUS),
            is_tax_mapped: tax_maps.iter().any(|given| !mapped(given).is_empty()),
            ignored: mapped(&map.ignore),
            cancelled: usual(&Headings::default(), CANCELLED),
            unread: Vec::new(),
            map: own,
            headings,
        };
        Self { unread: layout.find_unread(), ..layout }
    }

    /// Returns the headings of several columns that are added up for one tax head, unless the rates in those headings
    /// show that they are that head's separate ledgers.
    pub(super) fn summed_without_rates(&self) -> Option<Vec<&str>> {
        let headed =
            |columns: &Vec<usize>| columns.iter().map(|column| self.headings[*column].as_str()).collect::<Vec<_>>();
        let is_doubtful =
            |headings: &Vec<&str>| headings.iter().filter(|it| !it.contains(char::is_numeric)).count() > 1;
        self.tax.iter().map(headed).find(is_doubtful).filter(|_| !self.is_tax_mapped)
    }

    fn check(&self, map: &Columns) -> Result<(), String> {
        let keys: Vec<String> = self.headings.iter().map(|heading| bare_key(heading)).collect();
        let tax = || self.tax.iter().flatten();
        let twice =
            tax().chain(&self.number).find(|column| keys.iter().filter(|key| **key == keys[**column]).count() > 1);
        let Columns { gstin, name, number, date, total, taxable, igst, cgst, sgst, cess, .. } = map;
        let mapped = [gstin, name, number, date, total, taxable, igst, cgst, sgst, cess];
        // A file that has none of the mapped headings is another register, in a layout of its own.
        let (present, absent): (Vec<&String>, Vec<&String>) =
            mapped.iter().flat_map(|given| &given.0).partition(|heading| keys.contains(&bare_key(heading)));
        Err(match (twice, absent.first()) {
            (_, Some(heading)) if !present.is_empty() => format!("has no column {heading:?}, which [columns] names"),
            _ if tax().next().is_none() => "has no IGST, CGST or SGST column".into(),
            _ if self.tax[1].is_empty() != self.tax[2].is_empty() => {
                "has a column for only one of CGST and SGST".into()
            }
            (Some(column), _) => format!("has two columns headed {:?}; rename one", self.headings[*column]),
            _ if self.date.is_empty() && self.note_date.is_empty() => "has no date column".into(),
            _ if [&self.gstin, &self.name, &self.number, &self.note_number].iter().all(|it| it.is_empty()) => {
                "has no column for the supplier's GSTIN, name or bill number".into()
            }
            _ => return Ok(()),
        })
    }
}

/// A heading's key without any currency mark, so that `Total (Rs.)` becomes `total`.
fn bare_key(heading: &str) -> String {
    let lower = heading.to_lowercase();
    heading_key(
        ["(rs.)", "(rs)", "(inr)", "(in rs)"]
            .iter()
            .find_map(|mark| lower.trim_end().strip_suffix(mark))
            .unwrap_or(&lower),
    )
}

/// The columns that hold one head's tax: a single total if there is one, or else every ledger.
pub(in crate::data::import) fn tax_columns(headings: &[String], head: usize) -> Vec<usize> {
    // Beside "IGST Amount", a bare "IGST" is the rate.
    let has_amounts = headings
        .iter()
        .map(|heading| Words::of(heading))
        .any(|words| words.has(HEAD_WORDS[head]) && words.has("amount|amt"));
    let standing = |heading: &String| {
        // Splits `IGST18` and `igstAmount` into their words.
        let spaced: String = heading
            .chars()
            .zip([' '].into_iter().chain(heading.chars()))
            .flat_map(|(c, before)| {
                (before.is_alphabetic() && c.is_ascii_digit() || before.is_lowercase() && c.is_uppercase())
                    .then_some(' ')
                    .into_iter()
                    .chain([c])
            })
            .collect();
        let words = Words::of(&spaced);
        let is_rate = words.has("rate|percent|percentage|pct") && !words.has("amount|amt")
            || heading.contains('%') && !heading.contains(|c: char| c.is_ascii_digit());
        let is_other = words.has("purchase|taxable|output|payable|tds|tcs|fcy") && !words.has("input")
            // A sheet made for reconciling has the portal's figure beside the owner's, and the two must not be added.
            || words.has("2a|2b|portal|diff|difference");
        let heads = HEAD_WORDS.iter().filter(|names| words.has(names)).count();
        (words.has(HEAD_WORDS[head]) && heads == 1 && !is_rate && !is_other).then(|| {
            let is_pure = words.as_slice().iter().all(|word| among(word, TAX_WORDS) || word.parse::<u32>().is_ok());
            let is_bare = !heading.contains(|c: char| c.is_ascii_digit()) && !words.has("amount|amt|input|paid");
            (
                !words.has("availed|eligible|ineligible|claimed|itc"),
                is_pure,
                words.has("total"),
                !(is_bare && has_amounts),
            )
        })
    };
    let best = headings.iter().filter_map(standing).max();
    (0..headings.len()).filter(|column| best.is_some() && standing(&headings[*column]) == best).collect()
}

/// Returns true for a heading such as "Vendor Credit Date" or "Note/Refund Voucher Number". `what` is its last word.
fn is_of_a_note(heading: &str, what: &str) -> bool {
    let words = Words::of(&heading.replace('#', " number"));
    let is_plain = |word: &String| among(word, NOTE_WORDS) || what.split('|').any(|own| own == word);
    words.has(what) && words.has("credit|debit|cn|dn|note|return") && words.as_slice().iter().all(is_plain)
}

fn availed_columns(headings: &[String], head: usize) -> Vec<usize> {
    let is_availed = |words: Words| words.has("availed") && words.has(HEAD_WORDS[head]);
    (0..headings.len()).filter(|column| is_availed(Words::of(&headings[*column]))).collect()
}

fn is_eligibility(heading: &str) -> bool {
    let words = Words::of(heading);
    EligibilityColumn::of(heading).is_some()
        && !words.has("amount|amt|value")
        && !HEAD_WORDS.iter().any(|names| words.has(names))
}

fn is_second_tier(row: &Row) -> bool {
    let is_title = |cell: &String| {
        Words::of(cell).has("amount|amt|rate|igst|cgst|sgst|integrated tax|central tax|value|number|date")
    };
    row.cells.iter().filter(|cell| is_title(cell)).count() >= 2
        && row.cells.iter().all(|cell| !cell.starts_with(|c: char| c.is_ascii_digit()))
}

/// `CGST` over `Rate | Amount` gives `CGST Rate` and `CGST Amount`.
fn stacked(upper: &Row, lower: &Row) -> Vec<String> {
    let heading = |column: usize| {
        let above = (0..=column).rev().map(|column| upper.cell(column)).find(|cell| !cell.is_empty()).unwrap_or("");
        match lower.cell(column) {
            "" => upper.cell(column).to_owned(),
            own if Words::of(own).as_slice().len() > 1 || HEAD_WORDS.iter().any(|names| Words::of(own).has(names)) => {
                own.to_owned()
            }
            own => format!("{above} {own}"),
        }
    };
    (0..upper.cells.len().max(lower.cells.len())).map(heading).collect()
}
