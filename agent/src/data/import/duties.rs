//! Reads the owner's tables of GST rates and of duties.

use std::path::Path;

use iso_currency::Currency;
use jiff::civil::Date;
use rust_decimal::Decimal;

use super::Limit;
use super::records::{Record, Records};
use super::table::{Sheet, read_sheets};
use super::tariff::code_in;
use crate::domain::trade::{Amount, Area, Charge, Duties, Duty, GstRate, GstRates, Levy, Span};
use crate::support::file_error::FileError;
use crate::support::words::heading_key;

pub const GST_RATES: (&str, &str) = ("data/gst-rates.csv", include_str!("../../../data/gst-rates.csv"));
pub const SAMPLE_DUTIES: (&str, &str) = ("data/duties.csv", include_str!("../../../data/sample-duties.csv"));

/// The home's table, or the built-in one when it has none.
pub fn read_gst_rates(home: Option<&Path>) -> Result<GstRates, FileError> {
    let (name, built_in) = (Path::new(GST_RATES.0), GST_RATES.1);
    match home.map(|home| home.join(name)).filter(|path| path.exists()) {
        Some(path) => gst_rates(&path, &read_sheets(&path, Limit::LIST)?),
        None => gst_rates(name, &[Sheet::of_text(built_in)]),
    }
}

/// Empty when the home has no table.
pub fn read_duties(home: Option<&Path>) -> Result<Duties, FileError> {
    let path = home.map(|home| home.join(SAMPLE_DUTIES.0)).filter(|path| path.exists());
    path.map_or(Ok(Duties(Vec::new())), |path| duties(&path, &read_sheets(&path, Limit::LIST)?))
}

fn code(record: Record) -> Result<Option<String>, FileError> {
    let parse = |text: &str| code_in(text).filter(|code| code.len() <= 8);
    record.read("code", "the first 2, 4, 6 or 8 digits of an HSN code", parse)
}

fn span(record: Record) -> Result<Span, FileError> {
    let (from, to): (Date, _) = (record.need("from", record.date("from")?)?, record.date("to")?);
    if to.is_some_and(|to| to < from) {
        Err(record.bad("to", "on or after the row's from"))
    } else {
        Ok(Span { from, to })
    }
}

/// Refuses two rows that cover exactly the same thing, since there would be no way to choose between them.
fn distinct<T, K: std::hash::Hash + Eq>(
    table: &Records,
    read: impl Fn(Record) -> Result<(K, String, T), FileError>,
) -> Result<Vec<T>, FileError> {
    let mut seen = std::collections::HashMap::new();
    let checked = |record: Record| {
        let (key, rate, row) = read(record)?;
        match seen.insert(key, (rate.clone(), record.row.line)) {
            Some((other, line)) if other != rate => {
                Err(record.problem(format!("row {line} gives another rate for the same thing; keep one")))
            }
            _ => Ok(row),
        }
    };
    table.iter().map(checked).collect()
}

fn gst_rates(path: &Path, sheets: &[Sheet]) -> Result<GstRates, FileError> {
    let table = Records::strictly_under(
        path,
        sheets,
        &["code", "rate", "from"],
        &["to", "price_above", "price_up_to", "goods"],
    )?;
    let rows = distinct(&table, |record| {
        let rate = record.need("rate", record.figure("rate")?)?;
        // Rates of 0.1% and 0.25% are real; 0.05 and 0.18 are what a spreadsheet makes of 5% and 18%.
        if rate > Decimal::ONE_HUNDRED || [3, 5, 12, 18, 28, 40].map(|percent| Decimal::new(percent, 2)).contains(&rate)
        {
            return Err(record.bad("rate", "a GST rate; write 5 for 5%"));
        }
        let (code, span) = (record.need("code", code(record)?)?, span(record)?);
        let (above, up_to) = (record.amount("price_above")?, record.amount("price_up_to")?);
        let row = GstRate { code: code.clone(), rate, span, above, up_to, goods: record.text("goods").into() };
        Ok(((code, span.from, above, up_to), rate.to_string(), row))
    });
    rows.map(GstRates)
}

/// A spreadsheet stores 19% as 0.19, so a figure that small is accepted only with a per cent sign. Insurance is the
/// only charge that is often really under 1%.
fn percent(record: Record, charge: Option<Charge>) -> Result<Option<Decimal>, FileError> {
    let least = if charge == Some(Charge::Insurance) { Decimal::new(5, 2) } else { Decimal::ONE };
    match record.figure("percent")? {
        Some(small) if !small.is_zero() && small < least && !record.text("percent").contains('%') => {
            let hundredfold = (small * Decimal::ONE_HUNDRED).normalize();
            Err(record
                .bad("percent", &format!("a clear percentage; write {hundredfold}%, or {small}% if that is meant")))
        }
        percent => Ok(percent),
    }
}

fn duties(path: &Path, sheets: &[Sheet]) -> Result<Duties, FileError> {
    let optional = ["code", "origin", "percent", "amount", "currency", "on", "to", "sample"];
    let table = Records::strictly_under(path, sheets, &["country", "charge", "from"], &optional)?;
    let rows = distinct(&table, |record| {
        let area = |name| record.read(name, "one country, or EU", Area::named);
        let word = |name, what, words: &[(&str, bool)]| {
            record.read(name, what, |text| {
                words.iter().find(|(word, _)| *word == heading_key(text)).map(|(_, meaning)| *meaning)
            })
        };
        let charge =
            record.read("charge", "shipping, insurance, duty, aidc, surcharge, anti_dumping or vat", |text| {
                Charge::named(&heading_key(text))
            })?;
        let currency =
            record.read("currency", "a currency code such as EUR", |code| Currency::from_code(&code.to_uppercase()))?;
        let levy = match (percent(record, charge)?, record.amount("amount")?, currency) {
            (Some(percent), None, _) if percent <= Decimal::ONE_THOUSAND => Levy::Percent(percent),
            (None, Some(value), Some(currency)) => Levy::Each(Amount { value, currency }),
            _ => return Err(record.problem("give either a percent up to 1,000, or an amount with its currency")),
        };
        let row = Duty {
            country: area("country")?,
            charge: record.need("charge", charge)?,
            code: code(record)?.unwrap_or_default(),
            origin: area("origin")?,
            levy,
            on_goods_alone: word("on", "goods or cif", &[("goods", true), ("fob", true), ("cif", false)])?
                .unwrap_or(false),
            span: span(record)?,
            is_sample: word("sample", "yes or no", &[("yes", true), ("true", true), ("no", false), ("false", false)])?
                .unwrap_or(false),
        };
        Ok((
            (row.country, row.charge, row.code.clone(), row.origin, row.span.from, row.is_sample),
            format!("{levy:?}"),
            row,
        ))
    });
    rows.map(Duties)
}

#[cfg(test)]
pub(super) fn tables(gst: &str, duty_rows: &str) -> Result<(GstRates, Duties), FileError> {
    let (path, header) = (Path::new("t.csv"), SAMPLE_DUTIES.1.lines().next().unwrap());
    let gst = format!("{}\n{gst}", GST_RATES.1.lines().next().unwrap());
    Ok((gst_rates(path, &[Sheet::of_text(&gst)])?, duties(path, &[Sheet::of_text(&format!("{header}\n{duty_rows}"))])?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_tables_read() {
        let rows = |text: &'static str| text.split_once('\n').unwrap().1;
        let (gst, duties) = tables(rows(GST_RATES.1), rows(SAMPLE_DUTIES.1)).unwrap();
        assert!(gst.0.len() > 50 && duties.0.iter().all(|row| row.is_sample));
        assert!(
            tables("", "US,duty,,,0.2%,,,,2026-01-01\n,insurance,,,0.5,,,,2026-01-01\nDE,duty,,,0,,,,2026-01-01")
                .is_ok()
        );
    }

    #[test]
    fn a_decimal_comma_is_read_between_semicolons_unless_it_could_mark_thousands() {
        let read = |limit: &str| {
            let text = format!("code;rate;from;price_up_to\n6206.30;2,5;22.09.2025;{limit}");
            gst_rates(Path::new("t.csv"), &[Sheet::of_text(&text)]).map(|rates| (rates.0[0].rate, rates.0[0].up_to))
        };
        assert_eq!(read("2.500,00").unwrap(), (Decimal::new(25, 1), Some(2500.into())));
        assert!(read("2,500").unwrap_err().problem.contains("could mark thousands"));
    }

    #[test]
    fn a_doubtful_row_is_refused_by_cause() {
        for (gst, duties, problem) in [
            ("8306,0.05,2025-09-22", "", "write 5 for 5%"),
            ("8306,5,2025-09-22\n8306,18,2025-09-22", "", "row 2 gives another rate"),
            ("8306,5,2025-09-22,2025-01-01", "", "on or after"),
            ("6206,5,2025-09-22,,,2.500", "", "could mark thousands"),
            ("", "DE,shipping,,,,6.000,INR,,2026-01-01", "could mark thousands"),
            ("", "DE,shipping,,,,\"1,2000\",INR,,2026-01-01", "is not a figure"),
            ("8.31E+07,5,2025-09-22", "", "digits of an HSN code"),
            ("", "Europe,duty,,,3,,,,2026-01-01", "one country, or EU"),
            ("", "DE,dutty,,,3,,,,2026-01-01", "\"dutty\" is not shipping"),
            ("", "DE,duty,,,,5,,,2026-01-01", "with its currency"),
            ("", "DE,vat,,,0.19,,,,2026-01-01", "write 19%, or 0.19% if"),
            ("", ",insurance,,,0.01,,,,2026-01-01", "write 1%, or 0.01% if"),
            ("", "DE,duty,,,3", "the from is blank"),
        ] {
            let error = tables(gst, duties).err().unwrap().to_string();
            assert!(error.contains(problem), "{error}");
        }
    }
}
