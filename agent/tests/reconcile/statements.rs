//! GSTR-2B in each of its forms.

use munshi_agent::internal::gst::Statement;
use serde_json::{Value, json};

use crate::files::{KALPA, bytes, from_kalpa, invoice, statement, workbook, zipped};

const TAX: &str = "Integrated Tax(₹)|Central Tax(₹)|State/UT Tax(₹)|Cess(₹)";

fn described(statement: &Statement) -> Vec<String> {
    let line = |entry: &munshi_agent::internal::gst::Entry| {
        let (number, amends) = (
            entry.document.number.as_deref().unwrap(),
            entry.amends.as_ref().and_then(|original| original.number.as_deref()),
        );
        format!(
            "{number} {} {:?} {:?} {}",
            entry.signed_tax().total(),
            entry.source,
            entry.standing,
            amends.unwrap_or("")
        )
        .trim()
        .to_owned()
    };
    let mut lines: Vec<String> = statement.entries.iter().map(line).collect();
    lines.sort();
    lines
}

fn july(documents: Value, igst: f64) -> Value {
    json!({"gstin": KALPA, "rtnprd": "072026", "docdata": {"b2b": from_kalpa("inv", documents)}, "itcsumm": {"itcavl": {"nonrevsup": {"b2b": {"igst": igst}}}}})
}

#[test]
fn both_layouts_read_alike_however_wrapped() {
    let flat = july(json!([invoice("A/1", 180.3, json!({}))]), 180.3);
    let items = july(
        json!([{"inum": "A/1", "dt": "10-07-2026", "items": [{"igst": 100.1}, {"igst": "80.20", "cess": 0}]}]),
        180.3,
    );
    let wrapped = bytes(&json!({"status_cd": "1", "data": {"chksum": "", "data": items}}));
    for contents in [
        bytes(&flat),
        wrapped.clone(),
        zipped(&[("a.json", wrapped)]),
        [b"\xef\xbb\xbf".to_vec(), bytes(&json!({"data": flat}))].concat(),
    ] {
        let read = statement(&[("file", contents)]).unwrap();
        assert_eq!(
            (described(&read), read.cross_checked, read.periods[0].to_string()),
            (vec!["A/1 180.30 Other Available".into()], true, "2026-07".into())
        );
    }
}

#[test]
fn the_json_and_the_workbook_agree_on_every_section() {
    let sections = json!({
        "b2b": from_kalpa("inv", json!([invoice("1", 100.0, json!({})), invoice("2", 20.0, json!({"rev": "Y"})), invoice("3", 30.0, json!({"itcavl": "N"}))])),
        "b2ba": from_kalpa("inv", json!([invoice("4", 40.0, json!({"oinum": "OLD", "oidt": "01-06-2026"}))])),
        "cdnr": from_kalpa("nt", json!([{"ntnum": "5", "dt": "10-07-2026", "typ": "C", "igst": 50, "declIgst": 5}, {"ntnum": "6", "dt": "10-07-2026", "typ": "D", "igst": 6}])),
        "isd": from_kalpa("doclist", json!([{"docnum": "7", "docdt": "10-07-2026", "doctyp": "ISDI", "itcelg": "Y", "igst": 70}])),
        "impg": [{"boenum": 8, "boedt": "10-07-2026", "isamd": "N", "igst": 80}],
        "itcrev": [{"b2b": from_kalpa("inv", json!([invoice("9", 90.0, json!({}))]))}],
    });
    let summary = json!({"itcavl": {"nonrevsup": {"b2b": {"igst": 100}, "b2ba": {"igst": -4}, "cdnr": {"igst": 6}}, "revsup": {"b2b": {"igst": 20}},
        "isdsup": {"isd": {"igst": 70}}, "imports": {"impg": {"igst": 80}}, "othersup": {"cdnr": {"igst": 5}}}});
    let rejected = json!({"b2b": from_kalpa("inv", json!([{"inum": "0", "dt": "10-07-2026", "igst": 10}]))});
    let as_json = json!({"rtnprd": "072026", "docdata": sections, "docRejdata": rejected, "itcsumm": summary});

    let b2b = |rows: &[(u8, &str, u8, u8, &str)]| {
        let header = format!(
            "GSTR-2B\n\n\n\nGSTIN of supplier|Trade/Legal name|Invoice Details||Supply Attract Reverse Charge|Rate(%)|Tax Amount||||ITC Availability\n||Invoice number|Invoice Date|||{TAX}"
        );
        rows.iter().fold(header, |sheet, (number, reverse, rate, igst, available)| {
            format!("{sheet}\n{KALPA}|KALPA ARTS|{number}|10/07/2026|{reverse}|{rate}|{igst}|0|0|0|{available}")
        })
    };
    let as_workbook = workbook(&[
        ("Read me", "Financial Year||2026-27\nTax Period||July"),
        (
            "ITC Available",
            &format!(
                "S.no.|Heading|{TAX}\nPart A\nI|All other ITC - Supplies from registered persons other than reverse charge|102\nDetails|B2B - Invoices|100\n|B2B - Debit notes|6\n|B2B - Invoices (Amendment)|-4\n\
            II|Inward Supplies from ISD|70\n|ISD - Invoices|70\nIII|Inward Supplies liable for reverse charge|20\n|B2B - Invoices|20\nIV|Import of Goods|80\n|IMPG - Import of goods from overseas|80\nPart B\nI|Others|5\n|B2B - Credit notes|5"
            ),
        ),
        (
            "B2B",
            &b2b(&[
                (1, "No", 5, 60, "Yes"),
                (1, "No", 18, 40, "Yes"),
                (2, "Yes", 5, 20, "Yes"),
                (3, "No", 5, 30, "No"),
            ]),
        ),
        (
            "B2BA",
            &format!(
                "Original Details||Revised Details\nInvoice number|Invoice Date|GSTIN of supplier|Invoice Details||Tax Amount\n|||Invoice number|Invoice Date|{TAX}\nOLD|01/06/2026|{KALPA}|4|10/07/2026|40"
            ),
        ),
        (
            "B2B-CDNR",
            &format!(
                "GSTIN of supplier|Credit note/Debit note details|||Tax Amount||||Amount declared by taxpayer for ITC reduction\n|Note number|Note type|Note date|{TAX}|{TAX}\n{KALPA}|5|Credit Note|10/07/2026|50|0|0|0|5\n{KALPA}|6|Debit Note|10/07/2026|6"
            ),
        ),
        (
            "ISD",
            &format!(
                "GSTIN of ISD|ISD Document type|ISD Document number|ISD Document date|Original invoice number|Input tax distribution by ISD\n|||||{TAX}\n{KALPA}|Invoice|7|10/07/2026||70"
            ),
        ),
        (
            "IMPG",
            "Icegate Reference Date|Port Code|Bill of Entry Details||Amount of tax (₹)||Amended (Yes)\n||Number|Date|Integrated Tax(₹)|Cess(₹)\n12/07/2026|INJAI4|8|10/07/2026|80|0|No",
        ),
        ("B2B (ITC Reversal)", &b2b(&[(9, "No", 5, 90, "Yes")])),
        ("B2B(Rejected)", &b2b(&[(0, "No", 5, 10, "")])),
    ]);
    let expected = [
        "0 10.00 Other Rejected",
        "1 100.00 Other Available",
        "2 20.00 ReverseCharge Available",
        "3 30.00 Other Ineligible",
        "4 40.00 Other Available OLD",
        "5 -5.00 Other Available",
        "6 6.00 Other Available",
        "7 70.00 Distributor Available",
        "8 80.00 Import Available",
        "9 90.00 Other Reversal",
    ];
    for contents in [bytes(&as_json), as_workbook] {
        let read = statement(&[("file", contents)]).unwrap();
        assert_eq!(described(&read), expected);
        assert_eq!(
            (
                read.cross_checked,
                read.amended_by.values().map(|change| change.igst.paise()).sum::<i128>(),
                read.periods.len()
            ),
            (true, -400, 1)
        );
    }
    let lone = statement(&[("file", workbook(&[("Sheet1", &b2b(&[(1, "No", 5, 60, "Yes")]))]))]).unwrap();
    assert!(!lone.cross_checked && lone.notes[0].contains("not cross-checked"));
}

#[test]
fn parts_are_joined_only_when_all_are_there() {
    let mut whole = july(json!([]), 30.0);
    whole.as_object_mut().unwrap().remove("docdata");
    let summary_only = ("s.json", bytes(&whole));
    whole["fc"] = 2.into();
    let part = |number: &str, igst| {
        bytes(
            &json!({"rtnprd": "072026", "docdata": {"b2b": from_kalpa("inv", json!([invoice(number, igst, json!({}))]))}}),
        )
    };
    let files = [("s.json", bytes(&whole)), ("r_2.json", part("2", 20.0)), ("r_1.json", part("1", 10.0))];
    assert_eq!(statement(&[("all.zip", zipped(&files))]).unwrap().entries.len(), 2);
    assert!(statement(&files[..2]).unwrap_err().contains("part 1 is missing"));
    let share = |number: &str, igst| {
        let mut share = july(json!([invoice(number, igst, json!({}))]), igst);
        share["fc"] = 2.into();
        bytes(&share)
    };
    assert!(statement(&[("a", share("1", 10.0)), ("b", share("2", 20.0))]).unwrap().cross_checked);
    assert!(statement(&[summary_only]).unwrap_err().contains("only the summary"));
}

#[test]
fn a_wrong_or_damaged_file_is_refused_by_name() {
    let good = july(json!([invoice("1", 10.0, json!({}))]), 10.0);
    let with = |pointer: &str, value: Value| {
        let mut changed = good.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        bytes(&changed)
    };
    for (contents, problem) in [
        (
            with("/itcsumm/itcavl/nonrevsup/b2b/igst", json!(10.01)),
            "add up to IGST ₹10.00, but its own summary says ₹10.01",
        ),
        (with("/docdata/b2b/0/inv/0/dt", json!("31-02-2026")), "the document 1 has the date \"31-02-2026\""),
        (with("/docdata/b2b/0/inv/0/igst", json!("ten")), "\"ten\" is not an amount"),
        (with("/docdata", json!({"b2x": [{"igst": 5}]})), "section \"b2x\""),
        (bytes(&json!({"gstin": KALPA, "fp": "072026", "b2b": []})), "GSTR-2A"),
        (bytes(&json!({"status_cd": "0", "error": {"message": "not generated yet"}})), "error message from the portal"),
        (bytes(&good)[..60].to_vec(), "ends in the middle"),
        (b"Date,Party,IGST\n1,2,3".to_vec(), "is not a GSTR-2B"),
    ] {
        let error = statement(&[("file", contents)]).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
    for (second, problem) in [
        (bytes(&good), "the same documents"),
        (with("/docdata/b2b/0/inv/0/inum", json!("2")), "another download of the same period"),
        (with("/gstin", json!("09AAPFU0939F1ZT")), "one registration at a time"),
    ] {
        assert!(statement(&[("a", bytes(&good)), ("b", second)]).unwrap_err().contains(problem), "{problem}");
    }
}

#[test]
fn the_workbooks_quirks_are_read_as_the_portal_means_them() {
    let notes = format!(
        "GSTIN of supplier|Credit note/Debit note details|||Tax Amount||||Whether ITC to be reduced (Taxpayer's Input)\n\
        |Note number|Note type|Note date|{TAX}\n{KALPA}|5|Credit Note|10/07/2026|50|0|0|0|No"
    );
    // The headings from "Taxable Value" on stand one column to the left of their figures.
    let shifted = format!(
        "Original Details||Revised Details\nNote number|Note date|GSTIN of supplier|Debit note details||||Taxable Value|Tax Amount\n\
        |||Note number|Note type|Note date|Note Value||{TAX}\n6|01/06/2026|{KALPA}|6|Debit Note|01/06/2026|236||200|36|0|0|0"
    );
    let summary = format!("S.no.|Heading|{TAX}\nPart B\nI|Others|0\n|B2B - Credit notes|0");
    let file = workbook(&[("ITC Available", &summary), ("B2B-CDNR", &notes), ("B2B-DNRA", &shifted)]);
    let entries = statement(&[("a", file)]).unwrap().entries;
    assert_eq!(Vec::from_iter(entries.iter().map(|it| it.signed_tax().in_words())), ["₹0.00", "₹36.00 (IGST ₹36.00)"]);
}
