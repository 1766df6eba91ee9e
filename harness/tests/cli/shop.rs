//! Months of purchases, written as the portal and a bookkeeper would.

use munshi_agent::internal::gst::Gstin;
use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::says;

/// A supplier's number, a bill's number, its date and its IGST.
pub(crate) type Bill<'a> = (usize, &'a str, &'a str, u32);

pub(crate) const SUPPLIERS: [&str; 4] = ["Kalpa Arts", "Mira Glass", "Veltara Packaging", "Pallavin Looms"];

pub(crate) fn gstin(supplier: usize) -> String {
    Gstin::parse(&format!("27AAPF{}{}939F1Z0", ["K", "M", "V", "P"][supplier], supplier))
        .unwrap()
        .with_check()
        .to_string()
}

/// Its model calls every pair the same, and gets a prompt case right when the prompt holds its first word.
pub(crate) fn shop() -> Home {
    Home::new(|chat| match chat.last().split(' ').next().unwrap() {
        "The" => says(json!({"verdict": "same", "confidence": "high", "reasoning": "Alike."})),
        word => says(if chat.system().contains(word) { "yes" } else { "no" }),
    })
}

impl Home {
    /// The books give no GSTIN for Veltara Packaging.
    pub(crate) fn month(&self, period: &str, portal: &[Bill], books: &[Bill]) -> &Self {
        let block = |(supplier, number, date, igst): &Bill| {
            let invoice = json!({"inum": number, "dt": date, "val": igst * 11, "txval": igst * 10, "igst": igst, "itcavl": "Y", "rev": "N"});
            json!({"ctin": gstin(*supplier), "trdnm": SUPPLIERS[*supplier], "inv": [invoice]})
        };
        let (b2b, month) = (portal.iter().map(block).collect::<Vec<_>>(), format!("{}{}", &period[5..], &period[..4]));
        let statement = json!({"data": {"gstin": "27AAPFU0939F1ZV", "rtnprd": month, "docdata": {"b2b": b2b}}});
        let row = |(supplier, number, date, igst): &Bill| {
            let gstin = if *supplier == 2 { String::new() } else { gstin(*supplier) };
            format!("{},{gstin},{number},{date},{},{igst}\n", SUPPLIERS[*supplier], igst * 11)
        };
        let register = format!("Supplier,GSTIN,Bill No,Date,Total,IGST\n{}", books.iter().map(row).collect::<String>());
        self.write(&format!("data/gstr2b/{period}/2b.json"), statement.to_string())
            .write(&format!("data/invoices/{period}/books.csv"), register)
    }

    #[track_caller]
    pub(crate) fn reconciled(&self, period: &str) -> Value {
        self.json(&format!("reconcile --gstr2b data/gstr2b/{period} --books data/invoices/{period}"), 0)
    }

    /// The id of what waits for a month.
    #[track_caller]
    pub(crate) fn waiting(&self, period: &str) -> String {
        self.json(&format!("review show {period}"), 0)["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn approved(&self, period: &str) -> Value {
        self.json(&format!("review approve {} --by owner", self.waiting(period)), 0)
    }

    pub(crate) fn store(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(".munshi/munshi.sqlite")).unwrap()
    }
}

/// The books' id and the portal's, of the row that holds this number.
#[track_caller]
pub(crate) fn ids(month: &Value, number: &str) -> [String; 2] {
    let holds = |row: &&Value| row["books"]["number"] == number || row["portal"]["number"] == number;
    let row = month["rows"].as_array().unwrap().iter().find(holds).unwrap();
    ["books_id", "portal_id"].map(|key| row[key].as_str().unwrap_or("").to_owned())
}
