//! Tests of GST rates and landed costs. They live here because their tables are written as CSV text, which only this
//! layer can read.

use iso_country::Country;
use iso_currency::Currency;
use proptest::prelude::*;
use rust_decimal::Decimal;

use super::duties::tables;
use super::rates::read_rates;
use crate::domain::trade::{Amount, LandedCost, Line, Order, RateLookup, Tables, currencies_of, landed_cost};

#[test]
fn the_rate_follows_code_date_and_price_or_says_what_it_lacks() {
    let rows = "83,18,2017-07-01\n8306,12,2017-07-01,2025-09-21\n8306,5,2025-09-22\n62,5,2025-09-22,,,2500\n62,18,2025-09-22,,2500\n70099200,5,2025-09-22";
    let (rates, _) = tables(rows, "").unwrap();
    for (code, day, price, expected) in [
        ("83062910", "2025-09-21", None, "12"),
        ("83062910", "2025-09-22", None, "5"),
        ("8301", "2026-01-01", None, "18"),
        ("6206", "2026-01-01", Some(2500), "5"),
        ("6206", "2026-01-01", Some(2501), "18"),
        ("6206", "2026-01-01", None, "NeedsPrice"),
        ("6206", "2025-01-01", Some(1), "NotListed"),
        ("7009", "2026-01-01", None, "NeedsFullCode"),
    ] {
        let found = match rates.rate(code, day.parse().unwrap(), price.map(Decimal::from)) {
            RateLookup::At(row) => row.rate.to_string(),
            other => format!("{other:?}"),
        };
        assert_eq!(found, expected, "{code} {day}");
    }
}

const DUTIES: &str = ",shipping,,,8,,,,2026-01-01\n,insurance,,,1,,,,2026-01-01\nEU,duty,8306,,2.7,,,,2026-01-01\nDE,vat,,,19,,,,2026-01-01
        US,duty,,,10,,,goods,2026-01-01\nUS,vat,,,0,,,,2026-01-01\nJP,duty,,,3.3,,,,2026-01-01\nJP,vat,,,10,,,,2026-01-01
        KW,duty,,,5,,,,2026-01-01\nKW,vat,,,0,,,,2026-01-01\nIN,duty,,,20,,,,2026-01-01\nIN,surcharge,,,10,,,,2026-01-01\nIN,aidc,8306,ID,5,,,,2026-01-01
        IN,anti_dumping,8306,CN,30,,,,2021-07-01,2026-06-30\nIN,anti_dumping,8306,VN,,2.5,INR,,2021-07-01\nDE,duty,,,50,,,,2026-01-01,,yes";

fn quote(rupees: i64, route: (Country, Country), code: &str, day: &str) -> LandedCost {
    let (gst, duties) = tables("8306,5,2025-09-22", DUTIES).unwrap();
    let order = Order {
        goods: Amount::new(rupees.into(), Currency::INR),
        origin: route.0,
        to: route.1,
        currency: currencies_of(route.1)[0],
        code: code.into(),
        quantity: None,
        shipping: None,
        insurance: None,
        tax_rate: None,
    };
    landed_cost(&order, &Tables { rates: read_rates(None).unwrap(), duties, gst, as_of: day.parse().unwrap() }).unwrap()
}

fn check(rupees: i64, route: (Country, Country), code: &str, day: &str, expected: &str) {
    let cost = quote(rupees, route, code, day);
    let figure = |line: &Line| {
        line.amount.map_or("?".into(), |it| format!("{}{}", it.value, if line.at_least { "+" } else { "" }))
    };
    assert_eq!(cost.lines.iter().map(figure).collect::<Vec<_>>().join(" "), expected);
    assert_eq!(cost.to_string().starts_with("INCOMPLETE"), expected.contains('?'));
}

#[test]
fn works_each_kind_of_quote_line_by_line() {
    use Country::{CN, DE, IN, TH, US, VN};
    check(85_000, (IN, DE), "83062910", "2026-06-30", "930.75 74.46 10.05 27.41 198.11");
    check(85_000, (IN, DE), "4420", "2026-06-30", "930.75 74.46 10.05 ? 192.90+");
    assert_eq!(quote(85_000, (IN, US), "", "2026-06-30").lines[3].rupees.unwrap().value.round_sf(2), Some(8500.into()));
    check(10_000, (CN, IN), "8306", "2026-06-30", "10000.00 800.00 108.00 2181.60 218.16 3272.40 829.01");
    check(10_000, (CN, IN), "8306", "2026-07-01", "10000.00 800.00 108.00 2181.60 218.16 665.39");
    check(10_000, (Country::ID, IN), "8306", "2026-06-30", "10000.00 800.00 108.00 2181.60 545.40 272.70 695.39");
    check(10_000, (TH, IN), "8306", "2026-06-30", "10000.00 800.00 108.00 2181.60 218.16 665.39");
    check(10_000, (VN, IN), "8306", "2026-06-30", "10000.00 800.00 108.00 2181.60 218.16 ? 665.39+");
    check(10_000, (CN, IN), "", "2026-06-30", "10000.00 800.00 108.00 2181.60 218.16 ? ?");
    check(10_000, (IN, IN), "8306", "2026-06-30", "10000.00 500.00");
}

proptest! {
    #![proptest_config(crate::support::testing::seeded())]

    #[test]
    fn the_lines_add_up_in_the_minor_unit(rupees in 1..100_000_000i64, to in 0..3usize) {
        let (country, places) = [(Country::JP, 0), (Country::DE, 2), (Country::KW, 3)][to];
        let cost = quote(rupees, (Country::IN, country), "8306", "2026-06-30");
        let amounts: Vec<Decimal> = cost.lines.iter().map(|line| line.amount.unwrap().value).collect();
        prop_assert!(amounts.iter().all(|amount| amount.scale() == places));
        prop_assert_eq!(amounts.iter().sum::<Decimal>(), cost.total.value);
    }
}
