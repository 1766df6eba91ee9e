//! Orders cases so that the first few show every label, field and form of answer.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::engine::case::Case;
use crate::engine::optimize::cluster::is_copied;
use crate::engine::text::plain_text;

/// Returns the positions of at most `most` cases, and how many labels there are. Labels and forms of answer take turns.
/// Among the cases whose turn it is, one that gives a field which none has yet given comes first.
///
/// Otherwise the order of `cases` is kept, so that the examples stay typical. Shown mostly cases with many fields, a
/// small model invents values; shown mostly cases with few, it leaves values out.
pub(super) fn order(cases: &[&Case], most: usize) -> (Vec<usize>, usize) {
    let values: Vec<Vec<(String, String)>> = cases.iter().map(|case| values_in(String::new(), &case.expect)).collect();
    let fields: BTreeSet<&String> = values.iter().flatten().map(|(field, _)| field).collect();
    let copied: BTreeSet<&String> = fields.into_iter().filter(|it| !it.is_empty() && is_copied(it, cases)).collect();
    let traits: Vec<Vec<&(String, String)>> =
        values.iter().map(|values| values.iter().filter(|(field, _)| !copied.contains(field)).collect()).collect();

    let mut holders: HashMap<&(String, String), usize> = HashMap::new();
    traits.iter().flatten().for_each(|it| *holders.entry(it).or_default() += 1);
    let labels = holders.iter().filter(|((_, form), count)| **count > 1 && form.contains(char::is_alphabetic)).count();

    let (mut left, mut order) = (Vec::from_iter(0..cases.len()), Vec::new());
    let (mut shown, mut given) = (HashMap::new(), BTreeSet::new());
    while order.len() < most {
        // A trait that one case alone has is that case's own answer, and stands for no others.
        let worth = |it| if holders[it] > 1 { 0.5_f64.powi(shown.get(it).copied().unwrap_or(0)) } else { 0.4 };
        let news = |at: usize| {
            let mean = traits[at].iter().map(worth).sum::<f64>() / traits[at].len().max(1) as f64;
            (mean, values[at].iter().any(|(field, _)| !given.contains(field)))
        };
        let best = left.iter().map(|at| news(*at)).enumerate().reduce(|best, it| if it.1 > best.1 { it } else { best });
        let Some((place, _)) = best else {
            break;
        };
        let at = left.remove(place);
        traits[at].iter().for_each(|it| *shown.entry(it).or_insert(0) += 1);
        given.extend(values[at].iter().map(|(field, _)| field));
        order.push(at);
    }
    (order, labels)
}

/// The JSON pointer and the form of each value that is given. Figures that differ only in their digits have one form.
fn values_in(pointer: String, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, it)| values_in(format!("{pointer}/{key}"), it)).collect()
        }
        plain => {
            let text = plain_text(plain).trim().to_lowercase();
            let is_figure = !text.contains(char::is_alphabetic) && text.len() > 2;
            vec![(pointer, if is_figure { text.replace(char::is_numeric, "0") } else { text })]
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::case::case;

    fn ordered(expects: &[Value]) -> (Vec<usize>, usize) {
        let cases = Vec::from_iter(expects.iter().map(|it| case(json!({"id": 1, "input": "Pune Agra", "expect": it}))));
        order(&cases.iter().collect::<Vec<_>>(), 4)
    }

    #[test]
    fn the_first_few_cover_labels_forms_and_fields() {
        assert_eq!(ordered(&["a", "a", "a", "b", "b"].map(Value::from)), (vec![0, 3, 1, 4], 2));
        assert_eq!(ordered(&["10:30", "11:45", "2020-01", "1999-12"].map(Value::from)), (vec![0, 2, 1, 3], 0));
        let fields = [("from", "Pune"), ("from", "Agra"), ("to", "Pune"), ("to", "Pune")];
        assert_eq!(ordered(&fields.map(|(field, city)| json!({field: city}))), (vec![0, 2, 1, 3], 0));
    }
}
