//! Ranks suppliers' quotes for one product, and works out a counter-offer within her bounds.
//!
//! The model only reads a quote. It never sees her floor, and writes no word of an offer.

use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};

use super::{LetterLanguage, check_edit};
use crate::domain::figures::Figures;
use crate::domain::money::Money;
use crate::support::words::Words;

const MOST_ROUNDS: usize = 2;
/// An offer is at least this share of the quote.
const LEAST_SHARE: Decimal = Decimal::from_parts(9, 0, 0, false, 1);
const ABOUT_TAX: &str = "gst|tax|taxes|vat|incl|inclusive|including|excl|exclusive|plus|extra|all in|mrp|जीएसटी|टैक्स|कर";
/// How an offer says that its price excludes or includes tax, in English and in Hindi.
const TERMS: [[&str; 2]; 2] = [["plus GST", "including GST"], ["GST अलग", "GST सहित"]];
const TAX_IN_AN_OFFER: &str = "gst|tax|taxes|incl|inclusive|included|including|all in|जीएसटी|टैक्स|सहित";
/// Words by which an edit would tell of her limits, or give a price that no check can read.
const ABOUT_LIMITS: &str = "floor|limit|minimum|maximum|lowest|highest|budget|at most|up to|सीमा|बजट";
const NUMBER_WORDS: &str =
    "five|ten|fifteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|half|sau|aadha|सौ|हज़ार|हजार|आधा";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaxTerms {
    Included,
    Extra,
    Unsaid,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covers {
    All,
    Part,
}

/// What a supplier's message offers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuoteReading {
    /// For one piece.
    pub price: Option<Money>,
    pub tax: TaxTerms,
    pub covers: Covers,
}

impl QuoteReading {
    pub const UNREAD: Self = Self { price: None, tax: TaxTerms::Unsaid, covers: Covers::All };

    /// Drops whatever the message cannot have said: a price that is not in it, or terms of tax if it never speaks of tax.
    pub(crate) fn grounded_in(self, message: &str) -> Self {
        let price = self
            .price
            .filter(|price| !price.is_zero() && Figures::in_text(message).amounts().contains(&price.decimal()));
        let speaks_of_tax =
            Words::of(message).has(ABOUT_TAX) || message.to_lowercase().contains("gst") || message.contains('%');
        Self { price, tax: if speaks_of_tax { self.tax } else { TaxTerms::Unsaid }, ..self }
    }

    /// Why it cannot be compared or answered without her.
    pub fn problem(&self) -> Option<&'static str> {
        match self {
            Self { price: None, .. } => {
                Some("no price for one piece was read in it, which needs a model and a plain quote")
            }
            Self { covers: Covers::Part, .. } => Some("it covers only part of what you asked for, or has a condition"),
            Self { tax: TaxTerms::Unsaid, .. } => Some("it does not say whether GST is included"),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub supplier: String,
    pub text: String,
    #[serde(flatten)]
    pub reading: QuoteReading,
}

/// It is stored as JSON, so a released name must never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bargain {
    pub id: String,
    pub product: String,
    /// The least that she will offer for one piece, before tax.
    pub floor: Money,
    /// Its rate of GST, which a price that includes tax needs.
    pub rate: Option<Decimal>,
    /// Oldest first. A supplier's latest quote is the one that stands.
    pub quotes: Vec<Quote>,
    pub is_ended: bool,
}

fn up_to_the_paisa(amount: Decimal) -> Money {
    Money::round(amount.round_dp_with_strategy(2, RoundingStrategy::AwayFromZero))
}

impl Bargain {
    /// What a price before tax is multiplied by, to be in the same terms as this quote.
    fn factor(&self, quote: &Quote) -> Result<Decimal, &'static str> {
        match (quote.reading.problem(), quote.reading.tax) {
            (Some(problem), _) => Err(problem),
            (None, TaxTerms::Included) => self
                .rate
                .map(|rate| Decimal::ONE + rate / Decimal::ONE_HUNDRED)
                .ok_or("it includes GST, and you gave no rate for this product"),
            (None, _) => Ok(Decimal::ONE),
        }
    }

    /// A quote's price before tax, or why it goes to her.
    pub fn before_tax(&self, quote: &Quote) -> Result<Money, &'static str> {
        let price = Money::round(quote.reading.price.unwrap_or_default().decimal() / self.factor(quote)?);
        // A lump sum or a quantity that was taken for the price is far from any real one.
        let is_wild = price > self.floor + self.floor + self.floor || price + price < self.floor;
        if is_wild && !self.floor.is_zero() {
            Err("its price is far from your floor, and may have been misread")
        } else {
            Ok(price)
        }
    }

    /// Each supplier's latest quote, cheapest first, with those that go to her last.
    pub fn ranked(&self) -> Vec<&Quote> {
        let is_latest = |(at, quote): &(usize, &Quote)| {
            self.quotes[at + 1..].iter().all(|later| !later.supplier.eq_ignore_ascii_case(&quote.supplier))
        };
        let mut latest: Vec<&Quote> =
            self.quotes.iter().enumerate().filter(is_latest).map(|(_, quote)| quote).collect();
        latest.sort_by_key(|quote| self.before_tax(quote));
        latest
    }

    /// The least that she may offer against a quote, in its own terms. `earlier` are her offers to this supplier so far.
    fn least(&self, quote: &Quote, earlier: &[Money]) -> Result<Money, &'static str> {
        let (factor, asked) =
            (self.before_tax(quote).and(self.factor(quote))?, quote.reading.price.unwrap_or_default());
        let quotes = self.quotes.iter().filter(|it| it.supplier.eq_ignore_ascii_case(&quote.supplier)).count();
        match up_to_the_paisa((asked.decimal() * LEAST_SHARE).max(self.floor.decimal() * factor)) {
            _ if self.is_ended => Err("you have ended this bargain"),
            _ if earlier.last().is_some_and(|offer| asked <= *offer) => Err("they have met your offer"),
            _ if earlier.len() >= MOST_ROUNDS => Err("you have made two offers, so take it or leave it"),
            _ if earlier.len() >= quotes => Err("they have not answered your offer"),
            least if least >= asked => Err("it is already at or under your floor"),
            least => Ok(least),
        }
    }

    /// The price to offer, or why there is none. It opens at what she last `paid`, if that is within bounds, and then
    /// meets the supplier half way.
    pub fn counter(&self, quote: &Quote, earlier: &[Money], paid: Option<Money>) -> Result<Money, &'static str> {
        let (least, asked) = (self.least(quote, earlier)?, quote.reading.price.unwrap_or_default());
        let wish = match earlier.last() {
            Some(offer) => Some((offer.decimal() + asked.decimal()) / Decimal::TWO),
            None => paid.zip(self.factor(quote).ok()).map(|(paid, factor)| paid.decimal() * factor),
        };
        let exact = wish.map(up_to_the_paisa).filter(|wish| *wish < asked).map_or(least, |wish| wish.max(least));
        Ok(Some(Money::round(exact.decimal().ceil())).filter(|whole| *whole < asked).unwrap_or(exact))
    }

    pub fn offer_text(&self, quote: &Quote, price: Money, language: LetterLanguage) -> String {
        let (name, product, price, asked) =
            (&quote.supplier, &self.product, price.rupees(), quote.reading.price.unwrap_or_default().rupees());
        let is_included = quote.reading.tax == TaxTerms::Included;
        match language {
            LetterLanguage::English => {
                let terms = TERMS[0][usize::from(is_included)];
                format!(
                    "Dear {name},\n\nThank you for your price of {asked} for {product}. Could you do {price} a piece, {terms}?\n\nThank you."
                )
            }
            LetterLanguage::Hindi => {
                let terms = TERMS[1][usize::from(is_included)];
                format!(
                    "नमस्ते {name},\n\n{product} के लिए {asked} का भाव देने के लिए धन्यवाद। क्या आप {price} प्रति नग ({terms}) में दे सकते हैं?\n\nधन्यवाद।"
                )
            }
        }
    }

    /// Holds an offer to the bounds, whoever wrote it. Returns its text.
    pub(crate) fn check_offer(
        &self,
        quote: &Quote,
        earlier: &[Money],
        price: Money,
        draft: &str,
        edited: Option<&str>,
    ) -> Result<String, String> {
        let (least, asked) = (self.least(quote, earlier)?, quote.reading.price.unwrap_or_default());
        if price < least || price >= asked {
            return Err(format!(
                "an offer must be under {}, and at least {}: within 10% of the quote, and not under your floor",
                asked.rupees(),
                least.rupees()
            ));
        }
        let text = check_edit(draft, edited.unwrap_or(draft))?;
        let is_added = |phrases: &str| {
            phrases.split('|').find(|it| Words::of(&text).has(it) && !Words::of(draft).has(it)).map(str::to_owned)
        };
        // Names may hold figures and words of tax, which must not lend themselves to another offer.
        let terms = TERMS.into_iter().flatten().find(|it| draft.contains(it)).unwrap_or_default();
        let rest =
            [self.product.as_str(), &quote.supplier, terms].iter().fold(text.clone(), |rest, it| rest.replace(it, " "));
        if !text.contains(terms) || Words::of(&rest).has(TAX_IN_AN_OFFER) {
            return Err(format!("the letter must say “{terms}”, and nothing else about tax"));
        } else if let Some(figure) =
            Figures::in_text(&format!("{} {}", price.rupees(), asked.rupees())).first_invented(&rest)
        {
            return Err(format!(
                "your letter has a figure that is neither the quote nor your offer ({figure}); take it out"
            ));
        }
        match (is_added(ABOUT_LIMITS), is_added(NUMBER_WORDS)) {
            (Some(word), _) => Err(format!("“{word}” would tell them of your limits; take it out")),
            (_, Some(word)) => Err(format!("“{word}” is a number in words, which cannot be checked; take it out")),
            _ if !Figures::in_text(&text).contains(price.decimal()) => {
                Err(format!("the letter must give your offer, {}", price.rupees()))
            }
            _ => Ok(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_edit_cannot_change_the_terms_or_borrow_a_figure_from_a_name() {
        let reading =
            QuoteReading { price: Some(Money::from_paise(12_000)), tax: TaxTerms::Extra, covers: Covers::All };
        let quote = Quote { supplier: "Kalpa 7".into(), text: String::new(), reading };
        let (product, floor, price) = ("pack of 50 cups".into(), Money::from_paise(10_000), Money::from_paise(10_800));
        let bargain =
            Bargain { id: "b".into(), product, floor, rate: None, quotes: vec![quote.clone()], is_ended: false };
        let draft = bargain.offer_text(&quote, price, LetterLanguage::English);
        let is_allowed = |edit: &str| bargain.check_offer(&quote, &[], price, &draft, Some(edit)).is_ok();
        assert!(is_allowed("Kalpa 7, would 108 plus GST do for a pack of 50 cups?"));
        for edit in ["Would 108 including GST do?", "108 plus GST? No, 108 all in.", "Not 108. Rs 50 plus GST.", "108?"]
        {
            assert!(!is_allowed(edit), "{edit}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_counter_breaks_a_bound(floor in 0..50_000i64, asks in prop::collection::vec(1..60_000i64, 1..5), paid in prop::option::of(1..60_000i64), is_included: bool) {
            let tax = if is_included { TaxTerms::Included } else { TaxTerms::Extra };
            let mut bargain = Bargain { id: "b".into(), product: "cups".into(), floor: Money::from_paise(floor), rate: Some(18.into()), quotes: Vec::new(), is_ended: false };
            let mut offers = Vec::new();
            for asked in asks {
                let quote = Quote { supplier: "A".into(), text: String::new(), reading: QuoteReading { price: Some(Money::from_paise(asked)), tax, covers: Covers::All } };
                bargain.quotes.push(quote.clone());
                if let Ok(offer) = bargain.counter(&quote, &offers, paid.map(Money::from_paise)) {
                    let paise = offer.paise() as i64;
                    let percent = if is_included { 118 } else { 100 };
                    prop_assert!(paise * 10 >= asked * 9 && paise < asked && paise * 100 >= floor * percent);
                    let draft = bargain.offer_text(&quote, offer, LetterLanguage::Hindi);
                    prop_assert!(bargain.check_offer(&quote, &offers, offer, &draft, None).is_ok());
                    offers.push(offer);
                }
            }
            prop_assert!(offers.len() <= 2);
        }
    }
}
