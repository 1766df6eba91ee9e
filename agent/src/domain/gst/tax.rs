//! Tax heads, and the tax on a sale.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub};

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::domain::money::Money;

/// The four taxes, which are never netted against one another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Heads {
    pub igst: Money,
    pub cgst: Money,
    pub sgst: Money,
    pub cess: Money,
}

impl Heads {
    pub const NAMES: [&str; 4] = ["IGST", "CGST", "SGST", "Cess"];

    /// The four amounts, in the order of [`Heads::NAMES`].
    pub fn each(&self) -> [Money; 4] {
        [self.igst, self.cgst, self.sgst, self.cess]
    }

    pub fn total(&self) -> Money {
        self.each().into_iter().sum()
    }

    /// Formats the tax as `₹180.00 (CGST ₹90.00, SGST ₹90.00)`.
    pub fn in_words(&self) -> String {
        let heads = Self::NAMES.iter().zip(self.each()).filter(|(_, amount)| !amount.is_zero());
        match heads.map(|(head, amount)| format!("{head} {}", amount.rupees())).collect::<Vec<_>>().join(", ") {
            parts if parts.is_empty() => Money::ZERO.rupees(),
            parts => format!("{} ({parts})", self.total().rupees()),
        }
    }

    pub(crate) fn map(self, change: impl Fn(Money) -> Money) -> Self {
        self.each().map(change).into()
    }

    pub(crate) fn zip(self, other: Self, combine: impl Fn(Money, Money) -> Money) -> Self {
        Self {
            igst: combine(self.igst, other.igst),
            cgst: combine(self.cgst, other.cgst),
            sgst: combine(self.sgst, other.sgst),
            cess: combine(self.cess, other.cess),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.each().into_iter().all(Money::is_zero)
    }

    /// Each head, but no more than `other` has of it.
    pub(crate) fn at_most(self, other: Self) -> Self {
        self.zip(other, Money::min)
    }

    /// Each head, but no less than `other` has of it.
    pub(crate) fn at_least(self, other: Self) -> Self {
        self.zip(other, Money::max)
    }

    /// Whether no head differs by more than `tolerance`.
    pub(crate) fn within(&self, other: &Self, tolerance: Money) -> bool {
        let close = |(a, b): (Money, Money)| (a.paise() - b.paise()).abs() <= tolerance.paise();
        self.each().into_iter().zip(other.each()).all(close)
    }
}

impl From<[Money; 4]> for Heads {
    fn from([igst, cgst, sgst, cess]: [Money; 4]) -> Self {
        Self { igst, cgst, sgst, cess }
    }
}

impl Add for Heads {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.zip(other, Add::add)
    }
}

impl AddAssign for Heads {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Heads {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.zip(other, Sub::sub)
    }
}

impl Neg for Heads {
    type Output = Self;
    fn neg(self) -> Self {
        Self::default() - self
    }
}

impl Sum for Heads {
    fn sum<I: Iterator<Item = Self>>(heads: I) -> Self {
        heads.fold(Self::default(), Add::add)
    }
}

/// Where the goods go, which decides the heads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Supply {
    SameState,
    OtherState,
    NotSaid,
}

/// A sale whose tax is wanted. Rates are percentages.
#[derive(Clone, Copy, Debug)]
pub struct TaxOrder {
    pub amount: Money,
    pub rate: Decimal,
    pub cess_rate: Decimal,
    pub includes_tax: bool,
    pub supply: Supply,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tax {
    pub taxable: Money,
    pub heads: Heads,
    pub tax: Money,
    pub total: Money,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TaxError {
    #[error("the amount {0} is negative; give a credit note's value as a positive amount")]
    Negative(Money),
    #[error("{0}% is not a GST rate; give a percentage from 0 to 100")]
    Rate(Decimal),
    #[error("{0}% is not a cess rate; give a percentage from 0 to 1000")]
    CessRate(Decimal),
}

impl TaxOrder {
    /// Computes the tax, rounding each head half up. If the kind of supply is not given, the tax is treated as IGST.
    pub fn compute(&self) -> Result<Tax, TaxError> {
        if self.amount < Money::ZERO {
            return Err(TaxError::Negative(self.amount));
        }
        if !(Decimal::ZERO..=Decimal::ONE_HUNDRED).contains(&self.rate) {
            return Err(TaxError::Rate(self.rate));
        }
        if !(Decimal::ZERO..=Decimal::ONE_THOUSAND).contains(&self.cess_rate) {
            return Err(TaxError::CessRate(self.cess_rate));
        }
        let included = if self.includes_tax { self.rate + self.cess_rate } else { Decimal::ZERO };
        let at = |rate: Decimal| Money::round(self.amount.decimal() * rate / (Decimal::ONE_HUNDRED + included));
        let mut heads = Heads { cess: at(self.cess_rate), ..Heads::default() };
        if self.supply == Supply::SameState {
            heads.cgst = at(self.rate / Decimal::TWO);
            heads.sgst = heads.cgst;
        } else {
            heads.igst = at(self.rate);
        }
        let tax = heads.total();
        let taxable = if self.includes_tax { self.amount - tax } else { self.amount };
        Ok(Tax { taxable, heads, tax, total: taxable + tax })
    }

    /// Explains the calculation for the owner. If the kind of supply is not given, it shows both ways of splitting the
    /// tax.
    pub fn explain(&self) -> Result<String, TaxError> {
        let tax = self.compute()?;
        let rate = self.rate.normalize();
        let mut split = self.split(&tax);
        if self.supply == Supply::NotSaid {
            let local = Self { supply: Supply::SameState, ..*self };
            let local_tax = local.compute()?;
            split = format!("{split} to another state, or {} within the state", local.split(&local_tax));
            if local_tax.tax != tax.tax {
                split += &format!(", which rounds to {}", local_tax.tax.rupees());
            }
        }
        let (levy, cess) = match self.cess_rate.normalize() {
            cess_rate if cess_rate.is_zero() => (format!("{rate}%"), String::new()),
            cess_rate => (format!("{rate}% plus {cess_rate}% cess"), format!(", and cess {}", tax.heads.cess.rupees())),
        };
        let (amount, due) = (self.amount.rupees(), tax.tax.rupees());
        Ok(if self.includes_tax {
            format!("{amount} includes {due} of GST at {levy}: {split}{cess}. Before tax: {}.", tax.taxable.rupees())
        } else {
            format!("GST on {amount} at {levy} is {due}: {split}{cess}. Total with tax: {}.", tax.total.rupees())
        })
    }

    fn split(&self, tax: &Tax) -> String {
        match self.supply {
            Supply::SameState => format!("CGST {} + SGST {}", tax.heads.cgst.rupees(), tax.heads.sgst.rupees()),
            Supply::OtherState | Supply::NotSaid => format!("IGST {}", tax.heads.igst.rupees()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn order(amount: &str, rate: u32, supply: Supply) -> TaxOrder {
        TaxOrder {
            amount: amount.parse().unwrap(),
            rate: rate.into(),
            cess_rate: Decimal::ZERO,
            includes_tax: false,
            supply,
        }
    }

    #[test]
    fn explains_both_splits_when_the_supply_is_not_said() {
        assert_eq!(
            order("47,500.00", 18, Supply::NotSaid).explain().unwrap(),
            "GST on ₹47,500.00 at 18% is ₹8,550.00: IGST ₹8,550.00 to another state, or CGST ₹4,275.00 + \
             SGST ₹4,275.00 within the state. Total with tax: ₹56,050.00."
        );
    }

    #[test]
    fn rounds_each_head_half_up_not_to_even() {
        let local = order("1", 5, Supply::SameState).compute().unwrap();
        assert_eq!((local.heads.cgst.to_string(), local.tax.to_string()), ("0.03".into(), "0.06".into()));
        assert!(order("1", 5, Supply::NotSaid).explain().unwrap().contains("rounds to ₹0.06"));
    }

    #[test]
    fn takes_tax_and_cess_out_of_an_inclusive_price() {
        let order = TaxOrder { includes_tax: true, cess_rate: 12.into(), ..order("1400", 28, Supply::OtherState) };
        let tax = order.compute().unwrap();
        assert_eq!([tax.taxable, tax.heads.igst, tax.heads.cess].map(Money::paise), [100_000, 28_000, 12_000]);
    }

    #[test]
    fn refuses_an_impossible_order() {
        assert_eq!(order("100", 180, Supply::NotSaid).compute(), Err(TaxError::Rate(180.into())));
        assert!(matches!(order("-100", 18, Supply::NotSaid).compute(), Err(TaxError::Negative(_))));
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn agrees_with_whole_number_arithmetic(paise in 0i64..10_000_000_000_000, rate in 0u32..=40, inclusive: bool) {
            let order = TaxOrder { amount: Money::from_paise(paise), includes_tax: inclusive, ..order("0", rate, Supply::SameState) };
            let tax = order.compute().unwrap();
            let divisor = 2 * i128::from(100 + if inclusive { rate } else { 0 });
            prop_assert_eq!(tax.heads.cgst.paise(), (i128::from(paise) * i128::from(rate) + divisor / 2) / divisor);
            prop_assert_eq!(if inclusive { tax.total } else { tax.taxable }, order.amount);
        }
    }
}
