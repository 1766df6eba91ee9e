//! Finds the GSTINs and names on a bill, and tells the supplier's from the buyer's and a transporter's.

use super::sheet::{Cell, Sheet, best, has_digit, without_lead};
use super::title::is_title;
use crate::domain::bills::{Bill, DocumentKind, Field, Value};
use crate::domain::gst::Gstin;
use crate::support::pattern::pattern;

/// How many rows a party's block may take, from its heading to its GSTIN.
const TALLEST_BLOCK: usize = 12;
/// The characters that OCR mistakes for one another.
const LOOK_ALIKE: [(char, char); 7] =
    [('0', 'O'), ('1', 'I'), ('2', 'Z'), ('5', 'S'), ('8', 'B'), ('6', 'G'), ('1', 'L')];

pattern!(SHAPED = r"[0-9oi]{2}[ -]?[a-z0-9]{5}[ -]?[0-9oisb]{4}[ -]?[a-z0-9][ -]?[a-z0-9][ -]?[z2][ -]?[a-z0-9]\b");
pattern!(
    LABEL = r"gst[ .]?(?:[il1]n\b|[il1]n|tin|no\b|number|reg[a-z.]*|id\b|#|:)(?: ?/ ?(?:uin|unique id|pan))?(?:[ .]*(?:no|number|id)\b)?"
);
pattern!(TOKEN = r"^[a-z0-9][a-z0-9-]{9,21}\b");
pattern!(
    BUYER = r"\b(?:bill(?:ed|ing)? ?(?:to|address)|(?:sold|invoiced?|issued) to|buyer|customer|client|party|rec(?:ei|ie)ver|recipient|purchaser|(?:estimate|quotation|quote) for)|^(?:your|cust)\b"
);
pattern!(ADDRESSEE = r"^(?:to|m/s)\b");
pattern!(CONSIGNEE = r"consignee|ship(?:ped|ping)? ?(?:to|address)|deliver(?:y|ed)? (?:to|at|address)");
pattern!(
    SUPPLIER =
        r"\b(?:(?:sold|billed|issued) by|bill from|seller|supplier|vendor|consignor)|^(?:from|our|company'?s?)\b"
);
pattern!(THIRD = r"transport|carrier|courier|\bcin\b|e-?commerce|operator");
// A phrase that names a party but heads no block, such as "Buyer's Order No." or "Original for Recipient".
pattern!(
    NOT_A_HEADING = r"order|\bref|\bp\.?o\b|copy|original|duplicate|triplicate|sign|\bcare\b|\bid\b|\bcode\b|bank|\bpan\b|\bno\b|mode|note"
);
pattern!(
    HEADING_WORDS = r"^(?:\W|details?|of|name|address|and|info\w*|to|if other than consignee|bill(?:ed)?|ship(?:ped)?|from|m/s|s\b|ping|ing|the|buyer|consignee|recipient|receiver|customer|party|supplier|seller|vendor|delivery)*$"
);
pattern!(
    NOT_A_NAME = r"original|duplicate|copy|gstin|\bpage\b|subject to|^(?:irn|ack|state|address|phone|mob|tel|date|no)\b|shree ganesh|॥|\|\||@|www|[0-9]{3}|,.*,|^india$"
);

#[derive(Clone, Copy, PartialEq)]
enum Party {
    Supplier,
    Buyer,
    Consignee,
    /// Whoever it is written to, which is the buyer on all but an order.
    Addressee,
    Third,
}

impl Party {
    fn named_in(text: &str) -> Option<(Self, regex::Match<'_>)> {
        let parties = [Self::Third, Self::Buyer, Self::Consignee, Self::Supplier, Self::Addressee];
        let patterns = [&THIRD, &BUYER, &CONSIGNEE, &SUPPLIER, &ADDRESSEE];
        parties.into_iter().zip(patterns).find_map(|(party, pattern)| Some((party, pattern.find(text)?)))
    }

    /// The party whose block this phrase heads, and where the heading ends in it.
    fn headed_by(cell: Cell) -> Option<(Self, usize)> {
        let text = cell.phrase.lower();
        let heading = text.split(':').next().unwrap_or(&text);
        let (party, found) =
            Self::named_in(heading).filter(|_| !NOT_A_HEADING.is_match(heading) && !heading.contains("gst"))?;
        // A name such as "Sharma Suppliers" holds a party's word too. A name may follow only "to", "by" or "M/s".
        let may_run_on = ["to", "by", "m/s"].iter().any(|ending| found.as_str().ends_with(ending));
        let is_bare = HEADING_WORDS.is_match(&heading[..found.start()])
            && (may_run_on || HEADING_WORDS.is_match(&heading[found.end()..]));
        (is_bare || party == Self::Third && heading.len() < 25).then_some((party, found.end()))
    }
}

struct Mention<'a> {
    value: Value,
    /// The phrase where it begins, which is its label's if it has one.
    start: Cell<'a>,
    /// Whose it is, and whether its own label says so or only the heading of its block.
    party: Option<(Party, bool)>,
}

fn mentions<'a>(sheet: &Sheet<'a>) -> Vec<Mention<'a>> {
    let mut found: Vec<Mention> = Vec::new();
    for cell in sheet.cells() {
        let text = cell.phrase.lower();
        let is_label = |it: &Cell| !has_digit(&it.phrase.text.replace("1N", ""));
        let is_gstin_label = |it: &Cell| is_label(it) && LABEL.is_match(&it.phrase.lower());
        let left =
            sheet.left_of(cell).filter(|it| is_gstin_label(it) || is_label(it) && THIRD.is_match(&it.phrase.lower()));
        let outer = left.or_else(|| sheet.above(cell.row, cell.phrase.spot, 0.8).filter(is_gstin_label));
        let mut used = 0;
        for at in gstins_in(&text, outer.is_some_and(|it| is_gstin_label(&it))) {
            let outer = outer.filter(|_| without_lead(&text[..at.start]).is_empty());
            let label = outer.map_or_else(|| text[used..at.start].to_owned(), |it| it.phrase.lower());
            let printed = text[at.clone()].replace([' ', '-'], "").to_uppercase();
            let gstin = if sheet.may_have_slips { mended(printed) } else { printed };
            let start = outer.unwrap_or(cell);
            let party = Party::named_in(label.trim()).map(|(party, _)| (party, true));
            let party = party.or_else(|| block_of(sheet, start, &found).map(|party| (party, false)));
            used = at.end;
            found.push(Mention { value: Value::printed(gstin, cell.phrase.spot_of(at)), start, party });
        }
    }
    found
}

/// Whatever follows a GSTIN's label is taken as printed, however malformed. Without a label it must have the shape of one.
fn gstins_in(text: &str, follows_a_label: bool) -> Vec<std::ops::Range<usize>> {
    let after_labels = LABEL.find_iter(text).map(|label| label.end()).chain(follows_a_label.then_some(0));
    let token = |end: usize| {
        let start = text.len() - without_lead(&text[end..]).len();
        let token = TOKEN.find(&text[start..])?;
        (token.as_str().matches(|c: char| c.is_ascii_digit()).count() >= 4).then(|| start..start + token.end())
    };
    let is_whole = |at: &std::ops::Range<usize>| !text[..at.start].ends_with(|c: char| c.is_ascii_alphanumeric());
    let has_a_pan = |at: &std::ops::Range<usize>| text[at.clone()].matches(char::is_alphabetic).count() >= 5;
    let mut found: Vec<_> =
        SHAPED.find_iter(text).map(|it| it.range()).filter(|at| is_whole(at) && has_a_pan(at)).collect();
    let others: Vec<_> =
        after_labels.filter_map(token).filter(|at| found.iter().all(|it| it.start != at.start)).collect();
    found.extend(others);
    found.sort_by_key(|at| at.start);
    found.dedup_by(|next, last| next.start < last.end);
    found
}

/// Puts a digit where only a digit can stand and a letter where only a letter can, if the check character then fits.
fn mended(printed: String) -> String {
    let swap = |(at, c): (usize, char)| {
        let pair = LOOK_ALIKE.iter().find(|(digit, letter)| [*digit, *letter].contains(&c));
        match (at, pair) {
            (0 | 1 | 7..=10 | 12, Some((digit, _))) => *digit,
            (2..=6 | 11 | 13, Some((_, letter))) if c.is_ascii_digit() => *letter,
            _ => c,
        }
    };
    let Some(shaped) = Gstin::parse(&printed.chars().enumerate().map(swap).collect::<String>()) else { return printed };
    let [read, right] = [shaped, shaped.with_check()].map(|it| it.as_str().chars().last().unwrap_or_default());
    let is_valid = Gstin::parse(&printed).is_some_and(Gstin::is_valid);
    let fits = read == right || LOOK_ALIKE[..2].iter().any(|pair| [(read, right), (right, read)].contains(pair));
    if fits && !is_valid { shaped.with_check().to_string() } else { printed }
}

/// The party whose heading stands over `cell`, with no other GSTIN between them.
fn block_of(sheet: &Sheet, cell: Cell, earlier: &[Mention]) -> Option<Party> {
    let own = cell.phrase.spot;
    let offset = |other: Cell| {
        if other.phrase.spot.overlap(own) > 0.0 { 0.0 } else { (other.phrase.spot.left - own.left).abs() }
    };
    let in_line = |other: Cell| other.phrase.spot.page == own.page && offset(other) < sheet.width * 0.12;
    let floor =
        earlier.iter().rfind(|it| in_line(it.start) && it.start.row < cell.row).map_or(0, |it| it.start.row + 1);
    let floor = floor.max(cell.row.saturating_sub(TALLEST_BLOCK));
    let headings: Vec<(Cell, Party)> = (floor..=cell.row)
        .rev()
        .flat_map(|row| sheet.row(row))
        .filter_map(|it| Some((it, Party::headed_by(it)?.0)))
        .filter(|(it, party)| *party != Party::Third || cell.row - it.row <= 2 && in_line(*it))
        .collect();
    // A block may be wide, with its GSTIN far to the right of its heading. That holds only if the block has no other.
    let is_free = |heading: Cell| {
        let has_its_own = |it: &Mention| it.start.row >= heading.row && it.start.phrase.spot.left < own.left;
        heading.phrase.spot.left < own.left && !earlier.is_empty() && !earlier.iter().any(has_its_own)
    };
    let over = headings.iter().find(|(it, _)| in_line(*it) && (it.row < cell.row || it.column <= cell.column));
    over.or_else(|| headings.iter().find(|(it, _)| is_free(*it))).map(|(_, party)| *party)
}

pub(super) fn all_gstins(sheet: &Sheet) -> Vec<Value> {
    mentions(sheet).into_iter().filter(|it| !matches!(it.party, Some((Party::Third, _)))).map(|it| it.value).collect()
}

pub(super) fn read(sheet: &Sheet, own: Option<Gstin>, bill: &mut Bill) {
    let mentions = mentions(sheet);
    // The letterhead, which has no heading, is the supplier's on all but an order.
    let issuer = if bill.kind == DocumentKind::PurchaseOrder { Party::Buyer } else { Party::Supplier };
    let first_unheaded = mentions.iter().position(|it| it.party.is_none());
    let weight = |at: usize, wanted: Party| {
        let is_hers = own.is_some() && Gstin::parse(&mentions[at].value.text) == own;
        let of_page = match mentions[at].party {
            Some((Party::Third, _)) => return -9.0,
            // A letterhead may begin "M/s" too.
            Some((Party::Addressee, _)) if at == 0 && mentions.len() > 1 => 1.0 + f32::from(wanted == issuer),
            Some((Party::Addressee, _)) if wanted != issuer => 4.0,
            Some((party, is_labelled)) if party == wanted => 4.0 + f32::from(is_labelled),
            Some((Party::Consignee, _)) if wanted == Party::Buyer => 3.0,
            Some((Party::Buyer, false)) if wanted == Party::Supplier && at == 0 => 1.0,
            Some(_) => -3.0,
            None if wanted == issuer && Some(at) == first_unheaded => 3.0,
            None => 1.0,
        };
        of_page + if is_hers && wanted == Party::Buyer { 2.5 } else { -2.5 * f32::from(is_hers) }
    };
    let options = || [None].into_iter().chain((0..mentions.len().min(30)).map(Some));
    let pairs = options().flat_map(|supplier| options().map(move |buyer| (supplier, buyer)));
    let are_two = |(supplier, buyer): &(Option<usize>, Option<usize>)| match supplier.zip(*buyer) {
        Some((a, b)) if mentions[a].value.text == mentions[b].value.text => {
            a != b && weight(a, Party::Supplier) >= 3.0 && mentions[b].party.is_some() && mentions.len() == 2
        }
        _ => true,
    };
    let of = |at: Option<usize>, party| at.map_or(0.0, |at| weight(at, party));
    let chosen =
        best(pairs.filter(are_two), |(supplier, buyer)| of(*supplier, Party::Supplier) + of(*buyer, Party::Buyer));
    let (supplier, buyer) = chosen.unwrap_or_default();
    // If one of only two GSTINs is plainly one party's, the other needs no heading.
    let is_settled = |other: Option<usize>, party| of(other, party) >= 3.5 && distinct(&mentions) == 2;
    let value = |at: Option<usize>, party, is_settled: bool| {
        at.map(|at| {
            mentions[at].value.clone().unsure_if(weight(at, party) < 3.0 && !is_settled, "no heading says whose it is")
        })
    };
    bill.set(Field::SupplierGstin, value(supplier, Party::Supplier, is_settled(buyer, Party::Buyer)));
    bill.set(Field::BuyerGstin, value(buyer, Party::Buyer, is_settled(supplier, Party::Supplier)));

    let letterhead = || letterhead(sheet);
    let named = |parties: &[Party]| parties.iter().find_map(|party| name_under_heading(sheet, *party));
    let (supplier, buyer) = match issuer {
        Party::Supplier => {
            (named(&[Party::Supplier]).or_else(letterhead), named(&[Party::Buyer, Party::Addressee, Party::Consignee]))
        }
        _ => (named(&[Party::Supplier, Party::Addressee]), letterhead()),
    };
    bill.set(Field::SupplierName, supplier);
    bill.set(Field::BuyerName, buyer);
}

fn distinct(mentions: &[Mention]) -> usize {
    let parties = mentions.iter().filter(|it| !matches!(it.party, Some((Party::Third, _))));
    parties.map(|it| &it.value.text).collect::<std::collections::BTreeSet<_>>().len()
}

fn name_in(cell: Cell, start: usize) -> Option<Value> {
    let text = without_lead(&cell.phrase.text[start..]).trim_start_matches(',').trim();
    let text = text
        .split_once(':')
        .filter(|(label, _)| label.to_lowercase().contains("name"))
        .map_or(text, |(_, it)| it.trim());
    let text = ["M/s.", "M/s", "M/S.", "M/S"].iter().find_map(|title| text.strip_prefix(title)).unwrap_or(text).trim();
    let lower = text.to_lowercase();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let is_a_name = letters >= 3 && letters * 2 > text.chars().count() && text.len() <= 80 && !text.contains(':');
    let is_other = HEADING_WORDS.is_match(&lower) || NOT_A_NAME.is_match(&lower) || is_title(&lower);
    (is_a_name && !is_other).then(|| Value::printed(text.trim_end_matches(','), cell.phrase.spot))
}

fn name_under_heading(sheet: &Sheet, party: Party) -> Option<Value> {
    sheet.cells().find_map(|cell| {
        let (_, end) = Party::headed_by(cell).filter(|(own, _)| *own == party)?;
        let end = cell.phrase.text.find(':').unwrap_or(end);
        let is_near = |it: &Cell| {
            it.phrase.spot.left - cell.phrase.spot.right < sheet.width * 0.1 && Party::headed_by(*it).is_none()
        };
        let below = sheet.below(cell.row, cell.phrase.spot, 2.0);
        let others = [sheet.right_of(cell).filter(is_near), below, below.and_then(|it| sheet.right_of(it))];
        name_in(cell, end).or_else(|| others.into_iter().flatten().find_map(|it| name_in(it, 0)))
    })
}

/// The issuer signs "For" its name. Failing that, its name is the largest text near the top.
fn letterhead(sheet: &Sheet) -> Option<Value> {
    let is_signed = |cell: &Cell| {
        cell.row * 2 > sheet.rows.len() && cell.phrase.lower().starts_with("for ") && cell.phrase.text.len() < 60
    };
    let signed = sheet.cells().filter(is_signed).filter_map(|cell| name_in(cell, 4)).last();
    let is_on_top = |name: &Value| {
        sheet.cells().take_while(|it| it.row < 14).any(|it| it.phrase.lower().contains(&name.text.to_lowercase()))
    };
    let top = sheet
        .cells()
        .take_while(|cell| cell.row < 8)
        .filter(|cell| cell.phrase.lower().starts_with("m/s") || Party::headed_by(*cell).is_none());
    let largest = best(top.filter_map(|cell| Some((name_in(cell, 0)?, cell))), |(_, it)| {
        it.phrase.spot.height() * (1.0 - 0.07 * it.row as f32)
    });
    signed.clone().filter(is_on_top).or(largest.map(|(name, _)| name)).or(signed)
}
