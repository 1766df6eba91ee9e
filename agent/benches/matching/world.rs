//! A seeded month of purchases whose true pairs are known.

use std::fmt::Write;
use std::sync::Arc;

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::date;
use munshi_agent::internal::gst::{Document, Gstin, Heads, Supply, TaxOrder};
use munshi_agent::internal::money::Money;

const SYLLABLES: [&str; 24] = [
    "KA", "VE", "DHA", "MI", "RO", "SU", "TAN", "LI", "NE", "PAR", "JO", "BHU", "GI", "SHA", "MUL", "ZA", "DRI", "CHO",
    "FAL", "HEM", "YU", "BRIN", "OS", "TEJ",
];
const TRADES: [&str; 8] =
    ["BRASS WORKS", "TIMBER MART", "HANDLOOMS", "PACKAGING", "INDUSTRIES", "ENTERPRISES", "COLOURS", "GLASS HOUSE"];
const DOCUMENTS_A_SUPPLIER: usize = 20;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Shape {
    /// Shortened numbers, paise, look-alikes, late entries, typing slips and missing documents.
    Messy,
    /// Messy, and one supplier has every invoice, all of one amount.
    OneSupplier,
    /// Messy, and the books have names only.
    NoGstin,
}

pub(crate) struct World {
    pub(crate) books: Vec<Document>,
    pub(crate) portal: Vec<Document>,
    /// For each entry in the books: its document on the portal, and whether the two differ only
    /// in the spelling of the number and in paise.
    pub(crate) truth: Vec<Option<(usize, bool)>>,
}

struct Supplier {
    gstin: Gstin,
    name: Arc<str>,
    series: &'static str,
}

impl Supplier {
    fn new(index: usize, random: &mut Rng) -> Self {
        let letters: String = (0..3).map(|_| random.uppercase()).collect();
        let state = ["08", "09", "24", "27"][random.usize(..4)];
        let gstin =
            format!("{state}ZZ{letters}{:04}{}1ZA", index % 10_000, char::from(b'A' + (index / 10_000 % 26) as u8));
        let word: String = (0..4).map(|_| SYLLABLES[random.usize(..SYLLABLES.len())]).collect();
        let name = format!(
            "{word} {}{}",
            TRADES[random.usize(..TRADES.len())],
            ["", " PRIVATE LIMITED", " AND COMPANY"][random.usize(..3)]
        );
        let series = ["#", "GST/26-27/#", "TX-00#", "#/2026-27", "B2/0#/26-27", "S2627/#"][random.usize(..6)];
        Self { gstin: Gstin::parse(&gstin).unwrap().with_check(), name: name.into(), series }
    }

    fn invoice(&self, serial: u32, paise: i64, day: i32) -> Document {
        let supply = if self.gstin.as_str().starts_with("08") { Supply::SameState } else { Supply::OtherState };
        let tax = TaxOrder {
            amount: Money::from_paise(paise),
            rate: 18.into(),
            cess_rate: 0.into(),
            includes_tax: false,
            supply,
        }
        .compute()
        .unwrap();
        Document {
            gstin: Some(self.gstin),
            name: Some(self.name.clone()),
            number: Some(self.series.replace('#', &serial.to_string()).into()),
            date: Some(date(2026, 7, 1) + day.days()),
            taxable: Some(tax.taxable),
            total: Some(tax.total),
            tax: tax.heads,
            ..Document::default()
        }
    }
}

impl World {
    /// About `count` documents a side.
    pub(crate) fn new(count: usize, shape: Shape, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (mut portal, mut booked, mut made) = (Vec::new(), Vec::new(), 0);
        for index in 0.. {
            let supplier = Supplier::new(index, &mut random);
            let spelt: Arc<str> = booked_name(&supplier.name, &mut random).into();
            let share = if shape == Shape::OneSupplier {
                count
            } else {
                random.usize(1..2 * DOCUMENTS_A_SUPPLIER).min(count - made)
            };
            let (mut serial, mut paise) = (random.u32(1..3000), 5_000_000);
            for _ in 0..share {
                serial += random.u32(1..4);
                // A repeated amount makes two look-alikes, which gives the 18% seen in real statements.
                if shape != Shape::OneSupplier && (paise == 5_000_000 || random.u8(..100) >= 9) {
                    paise = random.i64(50_000..20_000_000);
                }
                let real = supplier.invoice(serial, paise, random.i32(0..31));
                let (mut entry, is_clean) = as_booked(&real, serial, &mut random);
                (entry.name, entry.gstin) = (Some(spelt.clone()), entry.gstin.filter(|_| shape != Shape::NoGstin));
                match random.u8(..100) {
                    0..3 => booked.push((entry, None)),
                    3..6 => portal.push(real),
                    _ => {
                        booked.push((entry, Some((portal.len(), is_clean && shape != Shape::NoGstin))));
                        portal.push(real);
                    }
                }
            }
            made += share;
            if made == count {
                break;
            }
        }
        random.shuffle(&mut booked);
        // Copied after the shuffle, so that memory is in row order as it is when read from a file.
        Self {
            books: booked.iter().map(|(entry, _)| entry.clone()).collect(),
            truth: booked.iter().map(|(_, truth)| *truth).collect(),
            portal,
        }
    }

    pub(crate) fn statement_json(&self) -> String {
        let heads =
            |tax: Heads| format!(r#""igst":{},"cgst":{},"sgst":{},"cess":{}"#, tax.igst, tax.cgst, tax.sgst, tax.cess);
        let invoice = |document: &Document| {
            let (number, date) = (document.number.as_deref().unwrap(), document.date.unwrap().strftime("%d-%m-%Y"));
            let (total, taxable, tax) = (document.total.unwrap(), document.taxable.unwrap(), heads(document.tax));
            format!(
                r#"{{"inum":"{number}","dt":"{date}","typ":"R","pos":"08","rev":"N","itcavl":"Y","rsn":"","imsStatus":"N","val":{total},"txval":{taxable},{tax}}}"#
            )
        };
        let block = |documents: &[Document]| {
            let invoices = documents.iter().map(invoice).collect::<Vec<_>>().join(",");
            format!(
                r#"{{"ctin":"{}","trdnm":"{}","supprd":"072026","inv":[{invoices}]}}"#,
                documents[0].gstin.unwrap(),
                documents[0].supplier()
            )
        };
        let blocks = self.portal.chunk_by(|a, b| a.gstin == b.gstin).map(block).collect::<Vec<_>>().join(",");
        let total = heads(self.portal.iter().map(|document| document.tax).sum());
        format!(
            r#"{{"data":{{"rtnprd":"072026","itcsumm":{{"itcavl":{{"nonrevsup":{{"b2b":{{{total}}}}}}}}},"docdata":{{"b2b":[{blocks}]}}}}}}"#
        )
    }

    pub(crate) fn register_csv(&self) -> String {
        let mut csv = String::from(
            "GSTIN,Supplier Name,Invoice Number,Invoice Date,Invoice Value,Taxable Value,IGST,CGST,SGST\n",
        );
        for entry @ Document { gstin, number, date, total, taxable, tax, .. } in &self.books {
            let (gstin, number, date) = (
                gstin.as_ref().map_or("", Gstin::as_str),
                number.as_deref().unwrap_or(""),
                date.unwrap().strftime("%d-%b-%Y"),
            );
            writeln!(
                csv,
                "{gstin},{},{number},{date},{},{},{},{},{}",
                entry.supplier(),
                total.unwrap(),
                taxable.unwrap(),
                tax.igst,
                tax.cgst,
                tax.sgst
            )
            .unwrap();
        }
        csv
    }
}

fn booked_name(name: &str, random: &mut Rng) -> String {
    let short =
        name.replace("PRIVATE LIMITED", "Pvt. Ltd.").replace("AND COMPANY", "& Co").replace("INDUSTRIES", "Inds");
    match random.u8(..10) {
        0 => format!("{short} Jaipur"),
        1 => format!("{}{}", &short[..3], &short[4..]),
        2 => format!("M/s {short}"),
        _ => short.to_lowercase(),
    }
}

/// The bookkeeper's version, and whether it is clean but for the number's spelling and paise.
fn as_booked(real: &Document, serial: u32, random: &mut Rng) -> (Document, bool) {
    let mut entry = real.clone();
    let number = real.number.as_deref().unwrap();
    entry.number = Some(match random.u8(..10) {
        0..5 => serial.to_string().into(),
        5 => number.to_lowercase().replace('/', "-").into(),
        6 => format!("{serial:05}").into(),
        _ => number.into(),
    });
    let first_head = if entry.tax.igst.is_zero() { &mut entry.tax.cgst } else { &mut entry.tax.igst };
    *first_head += Money::from_paise([0, 0, 0, 1, -1, 7][random.usize(..6)]);
    let slip = random.u8(..100);
    match slip {
        0..2 => *first_head += Money::from_paise(random.i64(200..5000)),
        2..5 => entry.number = None,
        5 => entry.number = Some(format!("PV-{}", random.u32(1..9000)).into()),
        6 => entry.gstin = Gstin::parse(&real.gstin.unwrap().as_str().replacen("ZZ", "Z2", 1)),
        7..15 => entry.date = real.date.map(|date| date + random.i32(1..12).days()),
        _ => {}
    }
    (entry, slip >= 15)
}
