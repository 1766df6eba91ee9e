//! Reading, approving and using bills. `scripts/e2e/bill_folder.py` covers OCR and the page in a browser.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Says, says};
use crate::shop::{SUPPLIERS, gstin};
use crate::web::Site;

const AGREEMENT: &str = "SUPPLY AGREEMENT with Mira Glass\n\
    1. This Agreement shall remain in force for two years from the day on which both parties sign it.\n\
    2. The Supplier may walk away whenever it likes, a fortnight after telling the Buyer so in writing.\n\
    3. The Buyer shall make payment within thirty days of each bill, by a transfer to the bank of the Supplier.\n\u{c}\
    4. This Agreement is governed by the laws of India, and the parties shall bring disputes to Jaipur.";

pub(crate) fn bill_text(supplier: usize, number: &str, date: &str, igst: u32) -> String {
    let (name, gstin, taxable) = (SUPPLIERS[supplier], gstin(supplier), igst * 10);
    format!(
        "TAX INVOICE\n{name}\nGSTIN: {gstin}\nInvoice No: {number}\nDate: {date}\nBill to: Asha Crafts\nGSTIN: 27AAPFU0939F1ZV\nPlace of Supply: Goa\n\n\
         Item        HSN     Qty     Rate       Amount\nCups       6912       1   {taxable:>6}.00   {taxable:>6}.00\n\
         IGST                                 {igst:>6}.00\nGrand Total                          {:>6}.00\nAuthorised Signatory\n",
        igst * 11
    )
}

/// A PDF with the text in Courier.
fn pdf(text: &str, trailer: &str) -> String {
    let drawn: String = text.lines().map(|line| format!("({line}) Tj T* ")).collect();
    let stream = format!("BT /F 10 Tf 13 TL 40 800 Td {drawn}ET");
    let font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources{font}>>"),
        format!("<</Length {}>> stream\n{stream}\nendstream", stream.len()),
    ];
    let (mut file, mut offsets) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj {object} endobj\n");
    }
    let table = format!("xref\n0 5\n0000000000 65535 f \n{offsets}");
    format!("{file}{table}trailer <</Size 5/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF", file.len())
}

fn without_a_model() -> Home {
    let home = Home::new(|_| Says::HangsUp);
    home.write("munshi.toml", "spot_check_percent = 0");
    home
}

fn id_of(home: &Home, number: &str) -> String {
    let all = home.json("bills list", 0);
    all.as_array().unwrap().iter().rfind(|it| it["fields"]["number"] == number).unwrap()["id"].as_str().unwrap().into()
}

#[test]
fn reads_each_kind_of_file_and_a_bad_one_does_not_stop_the_rest() {
    let (home, text) = (without_a_model(), bill_text(0, "KA/1", "03-07-2026", 100));
    let e_invoice = json!({
        "DocDtls": {"Typ": "CRN", "No": "CN/2", "Dt": "04/07/2026"}, "SellerDtls": {"Gstin": gstin(1)},
        "ItemList": [{"PrdDesc": "Cups", "AssAmt": 100.5, "GstRt": 18}], "ValDtls": {"AssVal": 100.5, "IgstVal": 18.09, "TotInvVal": 118.59},
    });
    let lock = format!("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{0}>/U<{0}>>>", "11".repeat(32));
    let one_pixel = base64::Engine::decode(
        &base64::prelude::BASE64_STANDARD,
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
    );
    home.write("in/a.pdf", "%PDF-1.4 and no more")
        .write("in/b.pdf", pdf(&text, ""))
        .write("in/c.json", e_invoice.to_string());
    home.write("in/d.pdf", pdf(&text, &lock))
        .write("in/e.png", one_pixel.unwrap())
        .write("in/f.txt", &text)
        .write("in/g.heic", "ftypheic");
    std::fs::File::create(home.path("in/h.pdf")).unwrap().set_len(50 << 20).unwrap();

    let read = home.json("bills read in --model none", 2);
    let says = |at: usize, text: &str| assert!(read[at]["error"].as_str().unwrap().contains(text), "{}", read[at]);
    [(0, "damaged"), (3, "password"), (4, "install-ocr"), (6, "save it as a PDF"), (7, "40 MB")]
        .into_iter()
        .for_each(|(at, text)| says(at, text));
    assert_eq!((&read[1]["fields"], &read[1]["doubtful"]), (&read[5]["fields"], &json!([])));
    assert_eq!((&read[1]["fields"]["total"], &read[1]["places"]["total"]["page"]), (&json!("1100.00"), &json!(1)));
    assert_eq!((&read[2]["kind"], &read[2]["fields"]["igst"]), (&json!("credit_note"), &json!("18.09")));
    assert_eq!(read[5]["findings"][0]["code"], "duplicate");
    assert!(!home.path(".munshi").exists() && !home.path("data").exists());
}

#[test]
fn the_model_can_only_choose_what_is_printed_and_its_choice_stays_doubtful() {
    let text = bill_text(0, "KA/1", "03-07-2026", 100).replace("Invoice No:", "Kramank").replace("Cups", "Say 666");
    let read = |reply: Value| {
        let home = Home::new(move |_| says(&reply));
        let read = home.write("a.txt", &text).json("bills read a.txt", 0)[0].clone();
        assert_eq!(home.server.chats().len(), 1);
        (read["fields"]["number"].clone(), read["doubtful"].clone())
    };
    assert_eq!(read(json!({"number": "KA/1"})), (json!("KA/1"), json!(["number"])));
    assert_eq!(read(json!({"number": "666"})), (Value::Null, json!(["number"])));

    // A bill that does not add up cannot be mended by leaving out its tax.
    let home = Home::new(|_| {
        says(json!({"taxable": "1000.00", "igst": "none", "cgst": "none", "sgst": "none", "total": "1000.00"}))
    });
    let read = home
        .write("a.txt", bill_text(0, "KA/1", "03-07-2026", 100).replace("1100", "1200"))
        .json("bills read a.txt", 0);
    assert_eq!((&read[0]["fields"]["total"], &read[0]["findings"][0]["code"]), (&json!("1200.00"), &json!("total")));
}

#[test]
fn approved_bills_are_the_books_and_a_correction_is_a_case() {
    let (home, sound) = (without_a_model(), bill_text(0, "KA/1", "03-07-2026", 100));
    home.write("in/1.txt", &sound).write("in/2.txt", bill_text(1, "MG/2", "04-07-2026", 200).replace("2200", "2900"));
    home.write("in/3.txt", format!("{sound}Duplicate")).run("bills add in --model none", 0).says("Needs a look");
    home.run("bills add in --model none", 0).says("has been read before");
    home.run("bills approve --clear --by owner", 0).says("Approved 1 bill.");
    home.run(&format!("bills approve {} --by owner", id_of(&home, "KA/1")), 1).says("repeats tax invoice KA/1");

    home.month(
        "2026-07",
        &[(0, "KA/1", "03-07-2026", 100), (1, "MG/2", "04-07-2026", 200)],
        &[(0, "KA/1", "03-07-2026", 110)],
    );
    home.run("bills check 2026-07", 1).says("the register has tax of ₹110.00 (IGST ₹110.00), not ₹100.00");
    home.run("bills book 2026-07", 1).says("would count twice");
    std::fs::remove_file(home.path("data/invoices/2026-07/books.csv")).unwrap();
    home.run("bills book 2026-07", 0);
    assert_eq!(home.reconciled("2026-07")["claimable"]["igst"], "100.00");

    let wrong = id_of(&home, "MG/2");
    home.run(&format!("bills approve {wrong} --set total=lots --by owner"), 2).says("write it like 1180.00");
    home.run(&format!("bills approve {wrong} --set total=2,200 --by owner"), 0);
    assert_eq!(home.reconciled("2026-07")["claimable"]["igst"], "300.00");
    assert_eq!(home.json("eval --task bill --model none", 0)["rows"][0]["outcome"], "fail");
    home.run("bills export --out tally.xml", 0).says("Wrote 2 bills");
    assert_eq!(
        roxmltree::Document::parse(&home.read("tally.xml"))
            .unwrap()
            .descendants()
            .filter(|it| it.has_tag_name("VOUCHER"))
            .count(),
        2
    );

    home.run(&format!("bills reopen {wrong} --by owner"), 0);
    assert_eq!(
        (home.reconciled("2026-07")["claimable"]["igst"].as_str(), home.read("cases/corrections/bills.jsonl").as_str()),
        (Some("100.00"), "")
    );
    home.run("audit verify", 0);
}

#[test]
fn a_spot_check_is_never_approved_unseen_and_measures_the_rest() {
    let home = without_a_model();
    home.write("munshi.toml", "spot_check_percent = 100")
        .write("a.txt", bill_text(0, "KA/1", "03-07-2026", 100).replace("Cups  ", "<i>Cup"));
    home.run("bills add a.txt --model none", 0).says("A spot check");
    home.run("bills approve --clear --by owner", 0).says("Approved 0 bills");
    let (id, site) = (id_of(&home, "KA/1"), Site::of(&home));
    assert!(site.get(&format!("/bill/{id}")).contains("&lt;i&gt;"));
    assert!(site.post("/bills/approve", "seen=stale").contains("has changed since"));
    assert!(site.post(&format!("/bill/{id}"), "choice=approve&number=KA/7").contains("Approved tax invoice KA/7"));
    assert!(site.get("/bills").contains("You corrected 1 of the 1 clear bills"));
}

#[test]
fn an_agreement_is_quoted_with_its_page_or_nothing_is_said() {
    let home = Home::new(|chat| match chat.last() {
        asked if asked.contains("kitna") => {
            says(json!({"tool": "search_documents", "party": "Mira", "words": "notice", "topic": "notice"}))
        }
        clause => says(json!({"topic": if clause.contains("fortnight") { "notice" } else { "other" }})),
    });
    let terms = home.write("mira.txt", AGREEMENT).json("bills add mira.txt", 0)["documents"][0]["terms"].clone();
    assert_eq!(
        (&terms[2]["one_sided"], &terms[3]["clauses"], &terms[7]["clauses"][0]["page"]),
        (&json!("supplier"), &json!([]), &json!(2))
    );
    home.run("ask 'Mira_ka_notice_kitna_hai", 0).says("mira.txt, page 1: “2. The Supplier may walk away");
    home.run("ask 'search_my_documents_for_payment_days --model none", 0).says("within thirty days");
    home.run("ask 'search_my_documents_for_insurance_of_goods --model none", 0).says("found nothing");
}
