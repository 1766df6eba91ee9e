//! The warehouse, on a generated shop.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

#[path = "../../benches/sales/shop.rs"]
mod shop;

use std::collections::BTreeSet;

use munshi_agent::internal::sales::{Marts, SalesError, Source, Warehouse};
use serde_json::{Value, json};

const HEADER: &str = "Name,Created at,Total,Financial Status,Cancelled at,Refunded Amount,Lineitem name";

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn warehouse(&self) -> Warehouse {
        Warehouse::open(self.0.path(), Default::default(), jiff::civil::Date::ZERO).unwrap()
    }

    fn with_shop(orders: usize) -> (Self, shop::Shop) {
        let home = Self::new();
        let shop = shop::generate(home.0.path(), orders, 7).unwrap();
        home.warehouse().import(&shop.files).unwrap();
        (home, shop)
    }

    fn import(&self, files: &[(Source, &str)]) -> Result<(), SalesError> {
        let write = |(at, (source, text)): (usize, &(Source, &str))| {
            let path = self.0.path().join(format!("{at}.csv"));
            std::fs::write(&path, text).unwrap();
            (*source, path)
        };
        self.warehouse().import(&files.iter().enumerate().map(write).collect::<Vec<_>>()).map(drop)
    }

    fn orders(&self, rows: &str) -> Result<(), SalesError> {
        self.import(&[(Source::Shopify, &format!("{HEADER}\n{rows}"))])
    }

    fn sql(&self, sql: &str) -> Result<Value, String> {
        Marts::open(self.0.path()).unwrap().unwrap().run_sql(sql, 50).unwrap().map(|rows| json!(rows.rows))
    }
}

#[test]
fn a_shop_yields_exactly_its_planted_exceptions_and_its_revenue_to_the_paisa() {
    let (home, shop) = Home::with_shop(600);
    home.warehouse().import(&shop.files).unwrap();
    let marts = Marts::open(home.0.path()).unwrap().unwrap();
    let found: Vec<_> = marts.exceptions(None, None).unwrap().into_iter().map(|it| (it.order, it.kind)).collect();
    assert_eq!((found.len(), BTreeSet::from_iter(found)), (shop.exceptions.len(), shop.exceptions.clone()));
    assert_eq!(shop.exceptions.iter().map(|(_, kind)| kind).collect::<BTreeSet<_>>().len(), 5);
    assert_eq!(home.sql("SELECT sum(revenue_paise) FROM revenue"), Ok(json!([[shop.revenue_paise]])));
    assert_eq!(home.sql("SELECT DISTINCT city FROM orders ORDER BY 1"), Ok(json!([["Kochi"], ["Pune"]])));
    assert_eq!(
        home.sql("SELECT * FROM calendar WHERE day = '2026-03-31'"),
        Ok(json!([["2026-03-31", "2026-03", "Tuesday", "2025-26"]]))
    );
}

#[test]
fn of_overlapping_exports_the_newer_wins_whichever_comes_first() {
    let old = "#1,2026-10-01,100,paid,,0,diya\n#1,2026-10-01,,,,,bell\n#2,2026-10-02,50,paid,,0,diya";
    let new = "#1,2026-10-01,100,partially_refunded,,30,diya\n#3,2026-10-09,7,paid,,0,diya";
    for order in [&[old, new][..], &[new, old], &[old, new, old], &[&format!("{old}\n{HEADER}\n{new}")]] {
        let home = Home::new();
        order.iter().for_each(|rows| home.orders(rows).unwrap());
        assert_eq!(
            home.sql("SELECT sum(revenue_paise), (SELECT count(*) FROM order_items) FROM orders"),
            Ok(json!([[12_700, 3]]))
        );
    }
}

#[test]
fn a_refund_survives_a_stale_export_that_reaches_further() {
    let (stale, fresh) =
        ("#1,2026-10-01,100,paid,,0,diya\n#2,2026-11-02,50,expired,,0,diya", "#1,2026-10-01,100,refunded,,,diya");
    for order in [[stale, fresh], [fresh, stale]] {
        let home = Home::new();
        order.iter().for_each(|rows| home.orders(rows).unwrap());
        assert_eq!(home.sql("SELECT sum(revenue_paise) FROM orders"), Ok(json!([[0]])));
    }
}

#[test]
fn an_export_that_changes_an_orders_total_says_so() {
    let (home, path) = (Home::new(), |home: &Home| home.0.path().join("again.csv"));
    home.orders("#1,2026-10-01,100,paid,,0,diya\n#2,2026-10-01,50,paid,,0,diya").unwrap();
    std::fs::write(path(&home), format!("{HEADER}\n#1,2026-10-01,100,paid,,0,diya\n#2,2026-10-01,70,paid,,0,diya"))
        .unwrap();
    let notes = home.warehouse().import(&[(Source::Shopify, path(&home))]).unwrap().remove(0).notes;
    assert!(notes[0].contains("total of 1 of the orders, the first being 2"), "{notes:?}");
}

#[test]
fn a_parcel_is_the_same_without_its_leading_zeros() {
    let home = Home::new();
    for parcel in ["0012345,In Transit", "12345,RTO Delivered"] {
        let header = "Order ID,AWB,Status,Shipment Date,Delivery Date,COD Amount,Remitted Amount";
        home.import(&[(Source::Nimbuspost, &format!("{header}\n#1,{parcel},01-10-2026,,0,0"))]).unwrap();
    }
    assert_eq!(home.sql("SELECT status FROM shipments"), Ok(json!([["returned"]])));
}

#[test]
fn another_countrys_decimals_and_clock_read_like_indias() {
    let home = Home::new();
    home.orders("#1,2026-09-30 20:00:00 +0000,\"1.250,50\",partially_refunded,,\"0,5\",\"Bell, 2.5 in\"").unwrap();
    assert_eq!(
        home.sql("SELECT month, revenue_paise, product FROM orders JOIN order_items USING (order_id)"),
        Ok(json!([["2026-10", 125_000, "Bell, 2.5 in"]]))
    );
    let mixed = home.orders("#2,2026-10-01,\"12,50\",paid,,0,x\n#3,2026-10-01,12.50,paid,,0,x").unwrap_err();
    assert!(mixed.to_string().contains("row 2: \"12,50\""), "{mixed}");
}

#[test]
fn a_bad_file_or_a_failed_test_changes_nothing() {
    let (home, good) = (Home::new(), format!("{HEADER}\n#2,2026-10-02,50,paid,,0,diya"));
    home.orders("#1,2026-10-01,100,paid,,0,diya").unwrap();
    let courier = "Order ID,AWB,Status,Shipment Date,Delivery Date,COD Amount,Remitted Amount";
    for (source, text, problem) in [
        (Source::Shopify, format!("{HEADER}\n#3,2026-10-03,1.250;5,paid,,0,x"), "row 2: \"1.250;5\" under \"Total\""),
        (Source::Shopify, format!("{HEADER}\n#3,03/10/2026,5,paid,,0,x"), "day first or month first"),
        (Source::Shopify, format!("{HEADER}\n#3,2026-10-03,5,paid"), "stops short"),
        (Source::Shopify, format!("{HEADER}\n#3,2026-10-03,,,,,x"), "its first row is missing"),
        (Source::Gokwik, "Order,When,Paid\n1,2/3/2026,5".into(), "Its headings are: Order | When | Paid"),
        (Source::Nimbuspost, format!("{courier}\n#1,A1,Held at hub,01-10-2026,,0,0"), "'held at hub' at 1.csv, row 2"),
        (Source::Nimbuspost, format!("{courier}\n#1,A1,new,10/02/2026,,0,0"), "before it was ordered"),
        (Source::Nimbuspost, format!("{courier}\n#1,A1,new,01-10-2026,,1.440,0"), "could mark thousands"),
        (Source::Nimbuspost, format!("{courier}\n#1,1.2E+13,new,01-10-2026,,0,0"), "a spreadsheet has shortened it"),
    ] {
        let error = home.import(&[(Source::Shopify, &good), (source, &text)]).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
        home.warehouse().rebuild().unwrap();
        assert_eq!(home.sql("SELECT order_id FROM orders"), Ok(json!([["1"]])));
    }
}

#[test]
fn a_query_can_only_read_the_marts_within_its_caps() {
    let (home, _) = Home::with_shop(100);
    let raw = home.0.path().join(".munshi/sales.sqlite");
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    for (sql, problem) in [
        ("DELETE FROM orders".to_owned(), "not authorized"),
        ("WITH x AS (SELECT 1) UPDATE orders SET day = ''".into(), "not authorized"),
        (format!("ATTACH '{}' AS raw", raw.display()), "not authorized"),
        ("PRAGMA user_version = 9".into(), "not authorized"),
        ("SELECT * FROM pragma_database_list".into(), "authorized|prohibited"),
        ("SELECT 1; SELECT 2".into(), "only one statement"),
        ("SELECT * FROM contacts".into(), "no such table"),
        ("SELECT \"totl\" FROM orders".into(), "no such column"),
        ("SELECT zeroblob(1e9)".into(), "more memory"),
        (format!("{endless} SELECT count(*) FROM n"), "5 seconds"),
    ] {
        let error = home.sql(&sql).unwrap_err();
        assert!(problem.split('|').any(|problem| error.contains(problem)), "{sql}: {error}");
    }
    assert_eq!(home.sql(&format!("{endless} SELECT i, 'drop table' FROM n")).unwrap().as_array().unwrap().len(), 50);
}

#[test]
fn no_query_can_reach_a_customer_because_the_marts_hold_none() {
    let (home, _) = Home::with_shop(100);
    let holds = |file: &str| {
        let bytes = String::from_utf8_lossy(&std::fs::read(home.0.path().join(file)).unwrap()).to_lowercase();
        ["quillon", "example.com", "5500010001"].map(|detail| bytes.contains(detail))
    };
    assert_eq!([holds(".munshi/sales.sqlite"), holds(".munshi/marts.sqlite")], [[true; 3], [false; 3]]);
    assert_eq!(
        home.sql("SELECT count(*) FROM orders NATURAL JOIN (SELECT 'buyer1@example.com' AS customer_email)"),
        Ok(json!([[0]]))
    );
}

#[test]
fn an_export_on_two_sheets_is_refused_and_not_half_read() {
    let (home, mut workbook) = (Home::new(), rust_xlsxwriter::Workbook::new());
    for order in ["#1,2026-10-01,100,paid,,0,Bell", "#2,2026-11-01,200,paid,,0,Bell"] {
        workbook.add_worksheet().write_row_matrix(0, 0, [HEADER, order].map(|row| row.split(','))).unwrap();
    }
    let path = home.0.path().join("orders.xlsx");
    workbook.save(&path).unwrap();
    let refusal = home.warehouse().import(&[(Source::Shopify, path)]).map(drop).unwrap_err();
    assert!(refusal.to_string().contains("more than one sheet"), "{refusal}");
}

#[test]
fn a_payment_method_is_matched_whole() {
    let channel_of = |method: &str| {
        let home = Home::new();
        let export = format!("{HEADER},Payment Method\n#1,2026-07-14,100,paid,,,Bell,{method}");
        home.import(&[(Source::Shopify, &export)]).map_err(|error| error.to_string())?;
        home.sql("SELECT channel FROM orders").map(|rows| rows[0][0].clone())
    };
    for (method, channel) in
        [("Cash on Delivery (COD)", "cod"), ("Gift Card + COD", "cod"), ("Cash Card", "prepaid"), ("", "prepaid")]
    {
        assert_eq!(channel_of(method), Ok(json!(channel)), "{method}");
    }
    assert!(channel_of("COD to prepaid").unwrap_err().contains("call it cod or prepaid"));
}
