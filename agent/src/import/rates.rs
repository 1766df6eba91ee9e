//! Reads the owner's exchange rates: `date,currency,per_rupee` or `date,currency,rupees`.

use std::path::Path;

use iso_currency::Currency;
use rust_decimal::Decimal;

use super::dates::{DateOrder, parse_date};
use super::{FileError, read_csv, read_text};
use crate::money::parse_decimal;
use crate::trade::{Quote, Rate, Rates};

const LIMIT_MB: u64 = 20;

/// The rates in `home/data/rates.csv`, or the built-in samples when there is no such file.
pub fn read_rates(home: Option<&Path>) -> Result<Rates, FileError> {
    match home.map(|home| home.join("data/rates.csv")).filter(|path| path.exists()) {
        Some(path) => Ok(Rates { rates: parse(&path, &read_text(&path, LIMIT_MB)?)?, samples: false }),
        None => Ok(Rates {
            rates: parse(Path::new("sample rates"), include_str!("../../data/sample-rates.csv"))?,
            samples: true,
        }),
    }
}

fn parse(path: &Path, text: &str) -> Result<Vec<Rate>, FileError> {
    let rows = read_csv(path, text)?;
    let header = rows.iter().enumerate().find_map(|(index, row)| {
        let quoted: (usize, fn(Decimal) -> Quote) = match (row.column("per_rupee"), row.column("rupees")) {
            (Some(column), None) => (column, Quote::PerRupee),
            (None, Some(column)) => (column, Quote::Rupees),
            _ => return None,
        };
        Some((index, row.column("date")?, row.column("currency")?, quoted))
    });
    let Some((header, date, currency, (value, quote))) = header else {
        return Err(FileError::new(
            path,
            "needs the columns date, currency, and either rupees (for one unit) or per_rupee",
        ));
    };
    let (width, rows) = (rows[header].cells.len(), &rows[header + 1..]);
    let order = DateOrder::of(rows.iter().map(|row| row.cell(date)));
    let mut rates: Vec<Rate> = Vec::new();
    let mut seen = std::collections::HashMap::new();
    for row in rows {
        let bad =
            |column: usize, what: &str| FileError::at(path, row.line, format!("{:?} is not {what}", row.cell(column)));
        if let Some(extra) = (width..row.cells.len()).find(|column| !row.cell(*column).is_empty()) {
            return Err(bad(extra, "under any heading; write decimals with a point"));
        }
        let number = parse_decimal(row.cell(value)).filter(|number| !number.is_zero());
        let rate = Rate {
            date: parse_date(row.cell(date), order).ok_or_else(|| bad(date, "a date; write it like 2026-04-30"))?,
            currency: Currency::from_code(&row.cell(currency).to_uppercase())
                .ok_or_else(|| bad(currency, "a currency code such as EUR"))?,
            quote: quote(number.ok_or_else(|| bad(value, "a rate above zero; write it like 91.32"))?),
        };
        if seen.insert((rate.date, rate.currency), rate.quote).is_some_and(|earlier| earlier != rate.quote) {
            return Err(bad(value, "the rate that an earlier row gives for that day; keep one"));
        }
        rates.push(rate);
    }
    Ok(rates)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Rate>, FileError> {
        parse(Path::new("rates.csv"), text)
    }

    #[test]
    fn reads_a_spreadsheets_export() {
        let rates = read("My rates\nCurrency;Date;Rupees\neur;30/04/2026;91.32\n").unwrap();
        assert_eq!(
            rates,
            [Rate {
                date: jiff::civil::date(2026, 4, 30),
                currency: Currency::EUR,
                quote: Quote::Rupees(Decimal::new(9132, 2))
            }]
        );
    }

    #[test]
    fn names_the_row_and_value_at_fault() {
        for (row, problem) in [
            ("2026-04-30,EURO,91", "\"EURO\" is not a currency code"),
            ("2026-04-30,EUR,0", "\"0\" is not a rate above zero"),
            ("2026-04-30,EUR,91,32", "decimals with a point"),
            ("2026-04-29,EUR,92", "an earlier row"),
        ] {
            let error = read(&format!("date,currency,rupees\n2026-04-29,EUR,91\n{row}")).unwrap_err().to_string();
            assert!(error.starts_with("rates.csv, row 3: ") && error.contains(problem), "{error}");
        }
    }
}
