//! Seeded years of random events, checked month by month against a plain statement of what she is entitled to.

use std::path::Path;

use munshi_agent::internal::desk::{Desk, Inputs, Month, Person, Prepared, Ruling};
use munshi_agent::internal::gst::{Gstin, Heads, Key};
use munshi_agent::internal::memory::Fact;
use munshi_agent::internal::reconcile::Rules;
use serde_json::{Value, json};

const DOCUMENTS: usize = 24;
const MONTHS: usize = 12;

/// IGST, and each of CGST and SGST, in rupees.
type Tax = [i64; 2];

#[derive(Clone, Copy, Debug)]
struct Listed {
    tax: Tax,
    is_eligible: bool,
    is_reverse_charge: bool,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    /// The supplier files the document, or amends it.
    List(Listed),
    /// The supplier files it again, unchanged.
    ListAgain,
    /// She enters it, or corrects her entry, and may mark it as blocked.
    Book(Tax, bool),
    Block(bool),
    Hold,
}

/// All that is true of one document.
#[derive(Clone, Copy, Debug, Default)]
struct Truth {
    listed: Option<Listed>,
    booked: Option<(Tax, bool)>,
    is_blocked: bool,
    is_held: bool,
}

/// How the tax of some documents should stand, in the order: claimed, reverse charge, waiting, blocked, ineligible.
type Standing = [Tax; 5];

fn is_note(document: usize) -> bool {
    document % 6 == 5
}

/// The oracle. It knows nothing of months.
fn entitlement(document: usize, truth: &Truth) -> Standing {
    let mut standing = Standing::default();
    let Some(Listed { tax, is_eligible, is_reverse_charge }) = truth.listed else { return standing };
    let (booked, is_marked) = truth.booked.unwrap_or_default();
    for head in 0..2 {
        let place = match (is_eligible, truth.is_blocked || is_marked, truth.is_held) {
            (false, ..) => 4,
            (_, true, _) => 3,
            (.., true) => 2,
            _ => usize::from(is_reverse_charge),
        };
        standing[place][head] = if is_note(document) { -tax[head] } else { tax[head] };
        if place == 0 && !is_note(document) {
            standing[0][head] = tax[head].min(booked[head]);
            standing[2][head] = tax[head] - standing[0][head];
        }
    }
    standing
}

/// For each document, what happens to it on the portal and what happens to it in the books, each in its own order.
fn stories(random: &mut fastrand::Rng) -> Vec<(usize, Vec<Event>)> {
    let mut stories = Vec::new();
    for document in 0..DOCUMENTS {
        let right = 1000 * random.i64(1..90) + 2 * random.i64(0..400);
        let tax = |random: &mut fastrand::Rng| match random.u8(0..6) {
            0 => [0, right / 2],
            1 => [right - random.i64(5..300), 0],
            2 => [right + random.i64(5..300), 0],
            _ => [right, 0],
        };
        let (mut on_portal, mut in_books) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(0..6) {
            let listed =
                Listed { tax: tax(random), is_eligible: random.u8(0..8) > 0, is_reverse_charge: random.u8(0..8) == 0 };
            on_portal.push(match random.u8(0..6) {
                _ if on_portal.is_empty() => Event::List(listed),
                0 => Event::ListAgain,
                1 if !is_note(document) => Event::Hold,
                2 | 3 if !is_note(document) => Event::Block(random.u8(0..3) > 0),
                _ => Event::List(listed),
            });
        }
        for _ in 0..random.usize(0..4) {
            in_books.push(Event::Book(tax(random), !is_note(document) && random.u8(0..6) == 0));
        }
        stories.extend([(document, on_portal), (document, in_books)]);
    }
    stories
}

/// Spreads the events over the year, keeping the order within each story. Nothing is held in the last month.
fn calendar(stories: &[(usize, Vec<Event>)], random: &mut fastrand::Rng) -> Vec<Vec<(usize, Event)>> {
    let mut months = vec![Vec::new(); MONTHS];
    for (document, events) in stories {
        let mut chosen = random.choose_multiple(0..MONTHS - 1, events.len());
        chosen.sort_unstable();
        chosen.into_iter().zip(events).for_each(|(month, event)| months[month].push((*document, *event)));
    }
    months
}

fn gstin(document: usize) -> Gstin {
    Gstin::parse(&format!("27AAPFK{}939F1Z0", document % 4)).unwrap().with_check()
}

fn number(document: usize) -> String {
    format!("{}", 100 + 17 * document)
}

fn date(document: usize) -> String {
    format!("{:02}-04-2026", document + 1)
}

fn write_month(folder: &Path, month: usize, listed: &[(usize, Listed, bool)], booked: &[(usize, Tax, bool)]) -> Inputs {
    let mut docdata = json!({"b2b": [], "b2ba": [], "cdnr": [], "cdnra": []});
    for (document, Listed { tax, is_eligible, is_reverse_charge }, is_amendment) in listed {
        let flag = |is_so: &bool| if *is_so { "Y" } else { "N" };
        let mut record = json!({"inum": number(*document), "dt": date(*document), "igst": tax[0], "cgst": tax[1], "sgst": tax[1],
            "itcavl": flag(is_eligible), "rev": flag(is_reverse_charge), "typ": if is_note(*document) { "C" } else { "R" }});
        record["oinum"] = if *is_amendment { record["inum"].clone() } else { Value::Null };
        let section =
            format!("{}{}", if is_note(*document) { "cdnr" } else { "b2b" }, if *is_amendment { "a" } else { "" });
        docdata[section].as_array_mut().unwrap().push(json!({"ctin": gstin(*document), "inv": [record]}));
    }
    let period = format!("{:02}{}", (month + 3) % 12 + 1, 2026 + (month + 3) / 12);
    let row = |(document, [igst, half], is_marked): &(usize, Tax, bool)| {
        let (kind, eligible) =
            (if is_note(*document) { "Debit Note" } else { "Purchase" }, if *is_marked { "No" } else { "Yes" });
        format!(
            "{},{},{},{kind},{igst},{half},{half},{eligible}\n",
            gstin(*document),
            number(*document),
            date(*document)
        )
    };
    let register =
        format!("GSTIN,Bill No,Date,Type,IGST,CGST,SGST,Eligible\n{}", booked.iter().map(row).collect::<String>());
    let (statement, books) = (folder.join(format!("{period}.json")), folder.join(format!("{period}.csv")));
    std::fs::write(&statement, json!({"rtnprd": period, "docdata": docdata}).to_string()).unwrap();
    std::fs::write(&books, register).unwrap();
    Inputs { statements: vec![statement], registers: vec![books] }
}

/// She accepts each doubtful pair whose numbers are the same, and turns down any other.
fn settled(desk: &Desk, inputs: &Inputs, owner: &Person) -> Month {
    loop {
        let month = desk.month(inputs).unwrap();
        let verdict = |row: munshi_agent::internal::reconcile::Row| {
            let (books, portal) =
                row.ids().filter(|_| row.status == munshi_agent::internal::reconcile::Status::Review)?;
            Some(match row.books?.number == row.portal?.number {
                true => Ruling::Same { books, portal, always: false },
                false => Ruling::Different { books, portal, reason: "two bills" },
            })
        };
        let rulings: Vec<Ruling> = month.rows().filter_map(verdict).collect();
        if rulings.is_empty() {
            return month;
        }
        desk.rule(&month, &rulings, owner).unwrap();
    }
}

fn portal_id(month: &Month, document: usize) -> Key {
    let mut rows = month.rows().chain(month.reconciliation.settled_rows());
    rows.find(|row| row.portal.is_some_and(|it| it.number.as_deref() == Some(&number(document))))
        .unwrap()
        .portal_id
        .unwrap()
}

fn decide(desk: &Desk, inputs: &Inputs, events: &[(usize, Event)], owner: &Person) {
    let month = desk.month(inputs).unwrap();
    for (document, event) in events {
        let ruling = match event {
            Event::Block(true) => Ruling::Blocked { document: portal_id(&month, *document), reason: "a gift" },
            Event::Hold => Ruling::Held { document: portal_id(&month, *document), reason: "not here yet" },
            Event::Block(false) => {
                let id = portal_id(&month, *document);
                let blocks = month.memory.settled().into_iter();
                let blocks = blocks.filter(|it| matches!(it.fact, Fact::Blocked { document, .. } if document == id));
                blocks.for_each(|block| desk.forget(block.entry, owner).unwrap());
                continue;
            }
            _ => continue,
        };
        desk.rule(&month, &[ruling], owner).unwrap();
    }
}

fn rupees(heads: Heads) -> Tax {
    assert_eq!(heads.cgst, heads.sgst);
    [heads.igst, heads.cgst].map(|amount| i64::try_from(amount.paise() / 100).unwrap())
}

/// Runs a year, checking every month, and returns how it ends. With `whole_register`, each register covers the year so far.
fn run(calendar: &[Vec<(usize, Event)>], whole_register: bool, story: &str) -> Standing {
    let (home, owner) = (tempfile::tempdir().unwrap(), "owner".parse::<Person>().unwrap());
    let desk = Desk::open(home.path(), Rules::default(), "2027-05-01".parse().unwrap()).unwrap();
    let (mut truths, mut expected) = ([Truth::default(); DOCUMENTS], Standing::default());
    let (mut claimed, mut table) = (Heads::default(), [Heads::default(); 10]);
    for (at, events) in calendar.iter().enumerate() {
        let mut listed = Vec::new();
        truths.iter_mut().for_each(|truth| truth.is_held = false);
        for (document, event) in events {
            let truth = &mut truths[*document];
            match *event {
                Event::List(now) => listed.push((*document, now, truth.listed.replace(now).is_some())),
                Event::ListAgain => listed.extend(truth.listed.map(|now| (*document, now, false))),
                Event::Book(tax, is_marked) => truth.booked = Some((tax, is_marked)),
                Event::Block(is_blocked) => truth.is_blocked = is_blocked,
                // A document has one ruling at a time.
                Event::Hold => (truth.is_held, truth.is_blocked) = (true, false),
            }
        }
        let is_new = |document| events.iter().any(|(own, event)| *own == document && matches!(event, Event::Book(..)));
        let in_register = truths.iter().enumerate().filter(|(document, _)| whole_register || is_new(*document));
        let booked =
            Vec::from_iter(in_register.filter_map(|(document, it)| it.booked.map(|(tax, mark)| (document, tax, mark))));
        let inputs = write_month(home.path(), at, &listed, &booked);
        decide(&desk, &inputs, events, &owner);
        let month = settled(&desk, &inputs, &owner);
        let Prepared::Waiting(action) = desk.prepare(&month).unwrap() else { panic!("the month is open") };
        claimed += desk.approve(&action.id, &owner).unwrap().request.total;

        let summary = &month.summary;
        table.iter_mut().zip(&summary.table4).for_each(|(sum, row)| *sum += row.amount.unwrap_or_default());
        let [in_4a @ .., blocked, reversed, net, reclaimed, ineligible] = table;
        expected = Standing::default();
        for own in truths.iter().enumerate().map(|(document, truth)| entitlement(document, truth)) {
            expected.as_flattened_mut().iter_mut().zip(own.as_flattened()).for_each(|(sum, tax)| *sum += tax);
        }
        let found = [claimed, net - claimed, reversed - reclaimed, blocked, ineligible].map(rupees);
        assert_eq!(found, expected, "{story}, month {at}: {events:?}\n{:#?}", summary.corrections);
        assert_eq!(in_4a.into_iter().sum::<Heads>() - blocked - reversed, net, "{story}, month {at}");
        assert_eq!(month.rows().map(|row| row.claimable).sum::<Heads>(), summary.claimable, "{story}, month {at}");
    }
    assert_eq!(desk.store.verify(None).unwrap().problems, Vec::<String>::new(), "{story}");
    expected
}

#[test]
fn claims_follow_entitlement_through_a_year_in_any_order() {
    let years = std::env::var("MUNSHI_TEST_YEARS").map_or(4, |years| years.parse().unwrap());
    for seed in 0..years {
        let mut random = fastrand::Rng::with_seed(seed);
        let stories = stories(&mut random);
        let [one, other] = [false, true].map(|whole_register| {
            run(
                &calendar(&stories, &mut random),
                whole_register,
                &format!("seed {seed}, whole register {whole_register}"),
            )
        });
        assert!(one == other && one[0] != [0, 0], "seed {seed}");
    }
}
