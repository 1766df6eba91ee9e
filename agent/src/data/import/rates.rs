//! Reads exchange rates: a plain table, the Reserve Bank of India's, or the European Central Bank's.

use std::num::NonZeroU32;
use std::path::Path;

use iso_currency::Currency;
use rust_decimal::Decimal;

use super::Limit;
use super::records::{Record, Records};
use super::table::{Sheet, read_sheets};
use crate::domain::money::{GARBLED_RUPEE_SIGN, parse_decimal};
use crate::domain::trade::{Quote, Rate, Rates};
use crate::support::file_error::FileError;

pub const IMPORTED_RATES: &str = "data/rates-imported.csv";
/// The precision of a cross rate. With this many digits, its rounding changes no amount under a hundred crore by as
/// much as a paisa.
const CROSS_DIGITS: u32 = 14;
const CLEAR_RATE: &str = "a rate above zero, with a point for its decimals and no comma; write it like 91.32";

/// The rates in the home, or the built-in samples when it has none.
pub fn read_rates(home: Option<&Path>) -> Result<Rates, FileError> {
    // The owner's own rates are read last, because when two rates are for the same day the later one wins.
    let files: Vec<_> = [IMPORTED_RATES, "data/rates.csv"]
        .iter()
        .filter_map(|name| Some(home?.join(name)))
        .filter(|path| path.exists())
        .collect();
    if files.is_empty() {
        let name = Path::new("sample rates");
        return Ok(Rates {
            rates: parse(name, &[Sheet::of_text(include_str!("../../../data/sample-rates.csv"))])?,
            samples: true,
        });
    }
    let rates: Vec<Vec<Rate>> = files.iter().map(|path| read_rate_file(path)).collect::<Result<_, _>>()?;
    Ok(Rates { rates: rates.concat(), samples: false })
}

pub fn read_rate_file(path: &Path) -> Result<Vec<Rate>, FileError> {
    parse(path, &read_sheets(path, Limit::LIST)?)
}

fn parse(path: &Path, sheets: &[Sheet]) -> Result<Vec<Rate>, FileError> {
    let opening: Vec<_> = sheets.iter().map(|sheet| sheet.first_rows(path, 50)).collect::<Result<_, _>>()?;
    let has = |names: &[&str]| opening.iter().flatten().any(|row| names.iter().all(|name| row.column(name).is_some()));
    let dated = opening.iter().flatten().filter(|row| row.column("date").is_some());
    if dated.flat_map(|row| &row.cells).any(|heading| priced_lot(heading).is_some()) {
        return in_rupees(&Records::under(path, sheets, &["date"], &[])?);
    }
    if has(&["date", "INR", "USD"]) {
        return against_the_euro(&Records::under(path, sheets, &["date", "INR"], &[])?);
    }
    if !has(&["date", "currency", "rupees"]) && !has(&["date", "currency", "per_rupee"]) {
        let wanted = "needs the columns date, currency, and either rupees (for one unit) or per_rupee; or to be the RBI's or the ECB's file";
        return Err(FileError::new(path, wanted));
    }
    let (table, mut seen) = (
        Records::strictly_under(path, sheets, &["date", "currency"], &["rupees", "per_rupee"])?,
        std::collections::HashMap::new(),
    );
    let rate = |record: Record| {
        let code =
            record.read("currency", "a currency code such as EUR", |code| Currency::from_code(&code.to_uppercase()))?;
        let quote = match (above_zero(record, "rupees")?, above_zero(record, "per_rupee")?) {
            (Some(rupees), None) => Quote::Rupees(rupees),
            (None, Some(units)) => Quote::PerRupee(units),
            _ => return Err(record.problem("give the rate under exactly one of rupees and per_rupee")),
        };
        let rate =
            Rate { date: record.need("date", record.date("date")?)?, currency: record.need("currency", code)?, quote };
        match seen.insert((rate.date, rate.currency), quote).is_some_and(|earlier| earlier != quote) {
            true => Err(record.problem("an earlier row gives another rate for that day; keep one")),
            false => Ok(rate),
        }
    };
    table.iter().map(rate).collect()
}

/// Rates are never written with thousands separators, so `101,325` is refused unless other rates show that the table
/// uses a decimal comma.
fn rate_in(record: Record, text: &str) -> Option<Decimal> {
    let text = record.with_point(text);
    parse_decimal(text.trim_start_matches(['₹', GARBLED_RUPEE_SIGN, ' ']))
        .filter(|rate| !rate.is_zero() && !text.contains(','))
}

fn above_zero(record: Record, name: &str) -> Result<Option<Decimal>, FileError> {
    record.read(name, CLEAR_RATE, |text| rate_in(record, text))
}

/// The currency and the number of units in a heading such as `JPY (INR / 100 JPY)`.
pub(super) fn priced_lot(heading: &str) -> Option<(Currency, Decimal)> {
    let packed = heading.to_uppercase().replace(char::is_whitespace, "");
    let lot = packed.split_once("INR/")?.1.trim_end_matches(')');
    let (units, code) = lot.split_at(lot.find(|c: char| !c.is_ascii_digit())?);
    Some((Currency::from_code(code)?, units.parse::<NonZeroU32>().ok()?.get().into()))
}

/// Reads a table with a row for each day and a column for each currency. A cell is the rupee price of one lot, such as
/// 100 yen.
fn in_rupees(table: &Records) -> Result<Vec<Rate>, FileError> {
    let lots: Vec<_> = table.header.cells.iter().filter_map(|heading| Some((heading, priced_lot(heading)?))).collect();
    let mut rates = Vec::new();
    for record in table.iter() {
        for (heading, (currency, units)) in
            lots.iter().filter(|(heading, _)| !matches!(record.text(heading), "N/A" | "-"))
        {
            let each = |text: &str| storable(rate_in(record, text)?.checked_div(*units)?);
            if let Some(rupees) = record.read(heading, CLEAR_RATE, each)? {
                let date = record.need("date", record.date("date")?)?;
                rates.push(Rate { date, currency: *currency, quote: Quote::Rupees(rupees.normalize()) });
            }
        }
    }
    Ok(rates)
}

/// Limits a rate to the digits that can be parsed again, since it is stored as text.
fn storable(rupees: Decimal) -> Option<Decimal> {
    parse_decimal(&rupees.to_string()).filter(|rupees| !rupees.is_zero())
}

/// A row for each day, and a column for each currency: how much of it one euro buys.
fn against_the_euro(table: &Records) -> Result<Vec<Rate>, FileError> {
    let named = |(column, heading): (usize, &String)| Some((column, Currency::from_code(&heading.to_uppercase())?));
    let currencies: Vec<(usize, Currency)> = table.header.cells.iter().enumerate().filter_map(named).collect();
    if currencies.iter().any(|(_, currency)| *currency == Currency::EUR) {
        return Err(table.iter().next().map_or(FileError::new(Path::new("the rates"), "has no row"), |first| {
            first.problem("has a column for EUR, so it is not the ECB's file; write it with the columns date, currency and rupees")
        }));
    }
    let mut rates = Vec::new();
    for record in table.iter().filter(|record| !matches!(record.text("INR"), "N/A" | "")) {
        let (date, euro) =
            (record.need("date", record.date("date")?)?, record.need("INR", above_zero(record, "INR")?)?);
        if euro < Decimal::TEN {
            return Err(record
                .bad("INR", "the price of a euro, as in the ECB's file; use the columns date, currency and rupees"));
        }
        for (column, currency) in
            currencies.iter().filter(|(column, _)| !matches!(record.row.cell(*column), "N/A" | ""))
        {
            let units = rate_in(record, record.row.cell(*column))
                .and_then(|units| euro.checked_div(units)?.round_sf(CROSS_DIGITS))
                .and_then(storable);
            let (currency, rupees) = match (*currency, units) {
                (Currency::INR, _) => (Currency::EUR, euro),
                (other, Some(rupees)) => (other, rupees),
                (other, None) => return Err(record.bad(other.code(), "a rate above zero; download the file again")),
            };
            rates.push(Rate { date, currency, quote: Quote::Rupees(rupees.normalize()) });
        }
    }
    Ok(rates)
}

/// Writes the rates as one CSV table. A later rate replaces an earlier one for the same day.
pub fn rates_as_csv(rates: impl IntoIterator<Item = Rate>) -> String {
    let by_day: std::collections::BTreeMap<_, _> =
        rates.into_iter().map(|rate| ((rate.date, rate.currency.code()), rate.quote)).collect();
    let line = |((date, code), quote)| match quote {
        Quote::Rupees(rupees) => format!("{date},{code},{rupees},\n"),
        Quote::PerRupee(units) => format!("{date},{code},,{units}\n"),
    };
    ["date,currency,rupees,per_rupee\n".to_owned()].into_iter().chain(by_day.into_iter().map(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, FileError> {
        let path = Path::new("rates.csv");
        Ok(rates_as_csv(parse(path, &[Sheet::of_text(text)])?).lines().skip(1).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn reads_a_spreadsheets_export() {
        assert_eq!(read("My rates\nCurrency;Date;Rupees\neur;30/04/2026;91.32\n").unwrap(), "2026-04-30,EUR,91.32,");
    }

    #[test]
    fn a_decimal_comma_is_read_only_where_every_rate_agrees() {
        let read = |second: &str| {
            read(&format!("date;currency;rupees;note\n2026-04-30;EUR;91,32;1.5\n2026-04-30;GBP;{second}"))
        };
        assert_eq!(read("101,325").unwrap(), "2026-04-30,EUR,91.32, 2026-04-30,GBP,101.325,");
        assert!(read("101.3").is_err() && read("101.325").is_err());
    }

    #[test]
    fn crosses_the_ecbs_rates_through_the_euro() {
        let daily = read("Date, USD, JPY, INR, \n30 April 2026, 1.25, 160, 100.0, \n").unwrap();
        assert_eq!(daily, "2026-04-30,EUR,100, 2026-04-30,JPY,0.625, 2026-04-30,USD,80,");
        assert_eq!(read("Date;USD;JPY;INR\n30.04.2026;1,25;160;100,0").unwrap(), daily);
        assert!(read("Date;USD;JPY;INR\n30.04.2026;1.169;160;100,5").is_err());
        let history = read("Date,USD,CYP,INR,\n2026-04-30,1.25,N/A,100,\n2001-01-02,0.9,0.57,N/A,\n").unwrap();
        assert_eq!(history, "2026-04-30,EUR,100, 2026-04-30,USD,80,");
    }

    #[test]
    fn divides_the_rbis_rates_by_their_lots() {
        let header = "Reference Rate\nDate,Time,USD (INR / 1 USD),INR/100 JPY,INR / 1 AED";
        let read = |row: &str| read(&format!("{header}\n03/04/2026,13:30:00,{row}"));
        assert_eq!(read("84.1000,56.10,").unwrap(), "2026-04-03,JPY,0.561, 2026-04-03,USD,84.1,");
        assert!(read("84.1,0,").unwrap_err().problem.contains("above zero"));
    }

    #[test]
    fn a_crossed_rate_reads_back_as_it_was_stored() {
        let stored = read("Date,USD,INR\n2026-04-30,25160,100").unwrap();
        assert_eq!(read(&format!("date,currency,rupees,per_rupee\n{}", stored.replace(' ', "\n"))).unwrap(), stored);
        assert!(read("Date,USD,INR\n2026-04-30,0.00000000000001,100").is_err());
    }

    #[test]
    fn a_table_that_means_something_else_is_refused() {
        assert!(
            read("date,currency,rupees,unit\n2026-04-30,JPY,58.2,100").unwrap_err().to_string().contains("\"unit\"")
        );
        assert!(read("date,currency,rupees,notes\n2026-04-30,JPY,0.582,RBI").is_ok());
        assert!(read("Date,USD,INR\n2026-04-30,90,1").is_err());
        assert!(read("date,currency,rupees\n2026-04-30,EUR,\"101,325\"").is_err());
    }

    #[test]
    fn names_the_row_and_value_at_fault() {
        for (row, problem) in [
            ("2026-04-30,EURO,91", "\"EURO\" is not a currency code"),
            ("2026-04-30,EUR,0", "\"0\" is not a rate above zero"),
            ("2026-04-30,EUR,91,32", "decimals with a point"),
            ("2026-04-29,EUR,92", "an earlier row"),
            ("4/1/2026,EUR,92", "could be day first or month first"),
        ] {
            let error = read(&format!("date,currency,rupees\n2026-04-29,EUR,91\n{row}")).unwrap_err().to_string();
            assert!(error.starts_with("rates.csv, row 3: ") && error.contains(problem), "{error}");
        }
    }
}
