//! Holds her bills against the register that someone typed from them.

use crate::domain::gst::{Document, Period};
use crate::domain::matching::{Certainty, Thresholds, pair_up};
use crate::domain::money::Money;

/// A sentence for each entry that differs from its bill or has none, and for each bill of `period` that has no entry.
pub(crate) fn against_register(
    bills: &[Document],
    entries: &[Document],
    period: Period,
    thresholds: &Thresholds,
) -> Vec<String> {
    let pairs = pair_up(&Vec::from_iter(entries), &Vec::from_iter(bills), thresholds);
    let mut sentences = Vec::new();
    for pair in &pairs {
        let (entry, bill) = (&entries[pair.books], &bills[pair.portal]);
        let values = |it: &Document| {
            let date = it.date.map(|date| date.to_string());
            [
                ("GSTIN", it.gstin.map(|it| it.to_string())),
                ("number", it.number.as_deref().map(str::to_uppercase)),
                ("date", date),
            ]
        };
        let differs = values(entry).into_iter().zip(values(bill)).filter_map(|((name, typed), (_, printed))| {
            typed
                .zip(printed)
                .filter(|(typed, printed)| typed != printed)
                .map(|(typed, printed)| format!("{name} {typed}, not {printed}"))
        });
        let mut differs: Vec<String> = differs.collect();
        if !entry.tax.within(&bill.tax, Money::from_paise(99)) {
            differs.push(format!("tax of {}, not {}", entry.tax.in_words(), bill.tax.in_words()));
        }
        if let Some((typed, printed)) = entry.total.zip(bill.total).filter(|(a, b)| (*a - *b).abs() >= Money::RUPEE) {
            differs.push(format!("a total of {}, not {}", typed.rupees(), printed.rupees()));
        }
        let seems = if pair.certainty == Certainty::Automatic { "For" } else { "For what seems to be" };
        sentences.extend(
            (!differs.is_empty())
                .then(|| format!("{seems} {}, the register has {}.", bill.described(), differs.join("; "))),
        );
    }
    let is_of_the_month = |bill: &Document| bill.date.map(Period::of) == Some(period);
    let unentered =
        bills.iter().enumerate().filter(|(at, bill)| is_of_the_month(bill) && pairs.iter().all(|it| it.portal != *at));
    sentences.extend(unentered.map(|(_, bill)| format!("{} is not in the register.", bill.described())));
    let unbilled = entries.iter().enumerate().filter(|(at, _)| pairs.iter().all(|it| it.books != *at));
    sentences.extend(
        unbilled.map(|(_, entry)| format!("{} is in the register, but has no approved bill.", entry.described())),
    );
    sentences
}
