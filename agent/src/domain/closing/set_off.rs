//! Pays the tax on her sales from her credit, in the order that the law sets: sections 49(5) and 49A of the CGST Act, and
//! Rule 88A.

use serde::{Deserialize, Serialize};

use crate::domain::gst::Heads;
use crate::domain::money::Money;

const IGST: usize = 0;
const CGST: usize = 1;
const SGST: usize = 2;
const CESS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetOff {
    /// For each head of credit, what it pays of each head of tax.
    pub paid_from: [Heads; 4],
    pub cash: Heads,
    pub credit_left: Heads,
}

impl SetOff {
    /// Neither `owed` nor `credit` may be negative.
    pub(super) fn of(owed: Heads, credit: Heads) -> Self {
        let (mut owed, mut left, mut paid) = (owed.each(), credit.each(), [[Money::ZERO; 4]; 4]);
        // IGST credit must all be used first, but on CGST and SGST in any order. It goes first to whatever their own
        // credit cannot cover, which leaves the least to pay in cash.
        let uncovered = |head: usize| Some((owed[head] - left[head]).max(Money::ZERO));
        let order = [
            (IGST, IGST, None),
            (IGST, CGST, uncovered(CGST)),
            (IGST, SGST, uncovered(SGST)),
            (IGST, CGST, None),
            (IGST, SGST, None),
            (CGST, CGST, None),
            (SGST, SGST, None),
            (CGST, IGST, None),
            (SGST, IGST, None),
            (CESS, CESS, None),
        ];
        for (from, to, most) in order {
            let amount = left[from].min(owed[to]).min(most.unwrap_or(owed[to]));
            (left[from], owed[to], paid[from][to]) = (left[from] - amount, owed[to] - amount, paid[from][to] + amount);
        }
        Self { paid_from: paid.map(Heads::from), cash: owed.into(), credit_left: left.into() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn it_is_lawful_and_no_lawful_order_needs_less_cash(owed in prop::array::uniform4(0..12i64), credit in prop::array::uniform4(0..12i64)) {
            let heads = |paise: [i64; 4]| Heads::from(paise.map(Money::from_paise));
            let SetOff { paid_from: [igst, cgst, sgst, cess], cash, credit_left } = SetOff::of(heads(owed), heads(credit));
            prop_assert_eq!(igst + cgst + sgst + cess + cash, heads(owed));
            prop_assert_eq!(Heads::from([igst, cgst, sgst, cess].map(|it| it.total())) + credit_left, heads(credit));
            prop_assert!(cgst.sgst.is_zero() && sgst.cgst.is_zero() && cess.total() == cess.cess);
            prop_assert!(credit_left.igst.is_zero() || (cgst + sgst).is_zero());
            prop_assert!(sgst.igst.is_zero() || credit_left.cgst.is_zero());

            let (igst_owed, spare) = ((owed[0] - credit[0]).max(0), (credit[0] - owed[0]).max(0));
            let cash_if = |to_cgst: i64| {
                let short = [owed[1] - to_cgst - credit[1], owed[2] - (spare - to_cgst) - credit[2]];
                short.iter().map(|it| *it.max(&0)).sum::<i64>() + (igst_owed + short.iter().map(|it| *it.min(&0)).sum::<i64>()).max(0)
            };
            let least = (0..=spare).map(cash_if).min().unwrap() + (owed[3] - credit[3]).max(0);
            prop_assert_eq!(cash.total(), Money::from_paise(least));
        }
    }
}
