//! A tax calculation in the owner's language. Each sentence says whether the amount was taken to hold its tax.

use rust_decimal::Decimal;

use crate::assistant::language::Language;
use crate::domain::gst::{Supply, TaxError, TaxOrder};

pub(super) fn one_reading(order: &TaxOrder, language: Language) -> Result<String, TaxError> {
    match language {
        Language::English => order.explain(),
        _ => Ok(format!("{} {}", supposing(order, language)?, heads(order, language)?)),
    }
}

/// The reading in `order` comes first. Each is worded as a condition, so both are true whichever she meant.
pub(super) fn both_readings(order: &TaxOrder, language: Language) -> Result<String, TaxError> {
    let other = TaxOrder { includes_tax: !order.includes_tax, ..*order };
    Ok(format!("{} {}\n{}", supposing(order, language)?, heads(order, language)?, supposing(&other, language)?))
}

/// The tax if her price was that of one among `count`. `order` is for them all.
pub(super) fn for_a_count(count: Decimal, order: &TaxOrder, language: Language) -> Result<String, TaxError> {
    let opening = language.pick([
        format!("In case you meant {count} at that price:"),
        format!("Agar is daam ke {count} nag the:"),
        format!("अगर इस दाम के {count} नग थे:"),
    ]);
    Ok(format!("{opening} {}", supposing(order, language)?))
}

pub(super) fn supposing(order: &TaxOrder, language: Language) -> Result<String, TaxError> {
    let result = order.compute()?;
    let [amount, tax, taxable, total] = [order.amount, result.tax, result.taxable, result.total].map(|it| it.rupees());
    let gst = match order.cess_rate.normalize() {
        cess if cess.is_zero() => format!("{}% GST", order.rate.normalize()),
        cess => format!("{}% GST + {cess}% cess", order.rate.normalize()),
    };
    Ok(language.pick(match order.includes_tax {
        true => [
            format!(
                "If {amount} is the price including {gst}, the tax is {tax} and the price before tax is {taxable}."
            ),
            format!("Agar {amount} mein {gst} shamil hai, to tax {tax} hai aur tax se pehle ka daam {taxable}."),
            format!("अगर {amount} में {gst} शामिल है, तो टैक्स {tax} है और टैक्स से पहले का दाम {taxable}।"),
        ],
        false => [
            format!("If {gst} is added to {amount}, the tax is {tax} and the total is {total}."),
            format!("Agar {amount} par {gst} alag se lagna hai, to tax {tax} hai aur kul {total}."),
            format!("अगर {amount} पर {gst} अलग से लगना है, तो टैक्स {tax} है और कुल {total}।"),
        ],
    }))
}

/// The tax by head, for the kind of supply that she named or else for both.
fn heads(order: &TaxOrder, language: Language) -> Result<String, TaxError> {
    let places = [
        (Supply::OtherState, ["To another state", "Doosre rajya mein", "दूसरे राज्य में"]),
        (Supply::SameState, ["Within the state", "Rajya ke andar", "राज्य के अंदर"]),
    ];
    let sentences = places.into_iter().filter(|(supply, _)| [*supply, Supply::NotSaid].contains(&order.supply)).map(
        |(supply, place)| {
            let heads = TaxOrder { supply, ..*order }.compute()?.heads;
            Ok(format!("{}: {}.", language.pick(place), heads.in_words()))
        },
    );
    Ok(sentences.collect::<Result<Vec<_>, TaxError>>()?.join(" "))
}
