//! The matcher, on small cases and on generated months with known pairs.

use munshi_agent::internal::gst::Document;
use munshi_agent::internal::matching::Certainty;
use serde_json::json;

use crate::files::KALPA;
use crate::truth::{Tally, pairs};
use crate::world::{Shape, World};

/// Documents are `number@day`, all from one supplier and of one amount; `_` is no number.
#[track_caller]
fn check(books: &str, portal: &str, expected: &str) {
    let document = |text: &str| -> Document {
        let (number, day) = text.split_once('@').unwrap_or((text, "10"));
        serde_json::from_value(json!({"gstin": KALPA, "name": "Kalpa", "number": number, "date": format!("2026-07-{day}"), "total": "1180", "igst": "180"})).unwrap()
    };
    let [books, portal] = [books, portal].map(|side| side.split(' ').map(document).collect::<Vec<_>>());
    let mark = |certainty| if certainty == Certainty::Automatic { '=' } else { '?' };
    let mut found: Vec<String> = pairs(&books, &portal)
        .iter()
        .map(|pair| format!("{}{}{}", pair.books, mark(pair.certainty), pair.portal))
        .collect();
    found.sort();
    assert_eq!(found.join(" "), expected);
}

#[test]
fn look_alikes_follow_their_numbers() {
    check("452 451", "GST/26-27/451 GST/26-27/452", "0=1 1=0");
    check("451", "452", "");
    check("1", "101", "0?0");
}

#[test]
fn a_rival_sends_a_pair_to_review() {
    check("412", "A/412 B/412", "0?0");
    check("412@10 412@11", "A/412", "0?0");
    check("_@10", "7@12", "0?0");
    check("_@10", "7@12 8@19", "0?0");
    check("_@10 _@11", "7@10", "0?0");
    check("_@10 8@19", "7@12 8@19", "0?0 1=1");
}

#[test]
fn no_generated_month_has_a_wrong_automatic_match() {
    for (shape, seed) in [(Shape::Messy, 1), (Shape::Messy, 2), (Shape::OneSupplier, 3), (Shape::NoGstin, 4)] {
        let world = World::new(2000, shape, seed);
        let tally = Tally::of(&world, &pairs(&world.books, &world.portal));
        assert!(tally.wrong_automatic == 0 && tally.clean_automatic * 100 >= tally.clean * 98, "{shape:?}: {tally:?}");
        assert!(
            (tally.automatic + tally.review - tally.wrong_review) * 100 >= tally.true_pairs * 95,
            "{shape:?}: {tally:?}"
        );
        assert!(shape != Shape::NoGstin || tally.automatic == 0);
    }
}

#[test]
fn pairs_are_one_to_one_and_do_not_depend_on_row_order() {
    for shape in [Shape::Messy, Shape::OneSupplier, Shape::NoGstin] {
        let World { mut books, mut portal, .. } = World::new(1500, shape, 5);
        let outcome = |books: &[Document], portal: &[Document]| {
            let found = pairs(books, portal);
            let distinct = |side: fn(&munshi_agent::internal::matching::Pair) -> usize| {
                found.iter().map(side).collect::<std::collections::HashSet<_>>().len()
            };
            assert_eq!([distinct(|pair| pair.books), distinct(|pair| pair.portal)], [found.len(); 2]);
            let mut named: Vec<_> = found
                .iter()
                .map(|pair| {
                    (books[pair.books].clone(), portal[pair.portal].clone(), pair.certainty == Certainty::Automatic)
                })
                .collect();
            named.sort();
            named
        };
        let before = outcome(&books, &portal);
        let mut random = fastrand::Rng::with_seed(9);
        random.shuffle(&mut books);
        random.shuffle(&mut portal);
        assert!(before == outcome(&books, &portal), "{shape:?}");
    }
}

#[test]
fn a_generated_month_survives_being_written_and_read() {
    let world = World::new(300, Shape::Messy, 6);
    let statement = crate::files::statement(&[("a", world.statement_json().into())]).unwrap();
    let books = crate::files::books(world.register_csv(), json!({})).unwrap();
    assert!(statement.entries.iter().map(|entry| &entry.document).eq(&world.portal));
    assert!(books.purchases.iter().map(|purchase| &purchase.document).eq(&world.books));
}
