//! Her bargains: the quotes that she has given, the offers that Munshi drafts, and those that she has approved.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;
use serde_json::json;

use super::{Desk, DeskError, Person, approved_in};
use crate::data::store::{EntryKind, Note, StoreError};
use crate::domain::bills::DocumentKind;
use crate::domain::gst::Key;
use crate::domain::money::Money;
use crate::domain::suppliers::{Bargain, Letter, LetterLanguage, LetterState, Purpose, Quote};
use crate::support::words::Words;

const SUBJECT: &str = "bargain ";
const PRICES_SHOWN: usize = 5;

/// A price that she has paid for one piece, before tax.
#[derive(Serialize)]
pub struct Paid {
    pub supplier: String,
    pub goods: String,
    pub date: Option<Date>,
    pub price: Money,
}

/// A supplier's latest quote, and what can be done about it.
#[derive(Serialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub quote: Quote,
    /// `None` if the quote goes to her.
    pub before_tax: Option<Money>,
    pub offer: Option<Money>,
    /// The words of the offer, or why there is none.
    pub draft: String,
    /// The offers that she has approved.
    pub letters: Vec<Letter>,
}

#[derive(Serialize)]
pub struct BargainView {
    pub id: String,
    pub product: String,
    pub floor: Money,
    pub quotes: Vec<Ranked>,
    /// The latest comes first.
    pub paid: Vec<Paid>,
}

fn prices_of(letters: &[Letter]) -> Vec<Money> {
    letters
        .iter()
        .filter_map(|it| if let Purpose::Offer { price, .. } = it.purpose { Some(price) } else { None })
        .collect()
}

impl Desk {
    fn all_bargains(&self) -> Result<Vec<Bargain>, StoreError> {
        Ok(self.store.latest_details(SUBJECT)?.into_values().collect())
    }

    /// The open bargain with this id, or for this product.
    fn bargain(&self, name: &str) -> Result<Bargain, DeskError> {
        let is_it = |it: &Bargain| !it.is_ended && (it.id == name || it.product.eq_ignore_ascii_case(name.trim()));
        self.all_bargains()?
            .into_iter()
            .find(is_it)
            .ok_or_else(|| DeskError::Mistaken(format!("there is no open bargain for {name:?}")))
    }

    fn keep_bargain(&self, bargain: &Bargain, person: &Person, did: &str) -> Result<(), DeskError> {
        let note = Note::new(EntryKind::Tool, person, format!("{person} {did}"))
            .about(format!("{SUBJECT}{}", bargain.id), json!(bargain));
        Ok(self.store.log(note).map(drop)?)
    }

    pub fn start_bargain(
        &self,
        product: &str,
        floor: Money,
        rate: Option<Decimal>,
        person: &Person,
    ) -> Result<String, DeskError> {
        let product = product.split_whitespace().collect::<Vec<_>>().join(" ");
        if product.is_empty()
            || floor < Money::ZERO
            || rate.is_some_and(|rate| rate > Decimal::ONE_HUNDRED || rate < Decimal::ZERO)
        {
            return Err(DeskError::Mistaken(
                "give a product, a floor that is not negative, and a rate from 0 to 100".into(),
            ));
        }
        self.store.atomically(|| {
            if self.bargain(&product).is_ok() {
                return Err(DeskError::Refused(format!("you are already bargaining for {product}")));
            }
            let id = format!("b-{:.10}", Key::of(&format!("{product} {}", self.all_bargains()?.len())).to_string());
            let did = format!("began to bargain for {product}.");
            self.keep_bargain(
                &Bargain { id: id.clone(), product, floor, rate, quotes: Vec::new(), is_ended: false },
                person,
                &did,
            )
            .map(|()| id)
        })
    }

    pub fn add_quote(&self, name: &str, quote: Quote, person: &Person) -> Result<(), DeskError> {
        if quote.supplier.trim().is_empty() {
            return Err(DeskError::Mistaken("please name the supplier".into()));
        }
        self.store.atomically(|| {
            let mut bargain = self.bargain(name)?;
            let did = format!("gave a quote from {} for {}.", quote.supplier, bargain.product);
            let supplier = quote.supplier.split_whitespace().collect::<Vec<_>>().join(" ");
            // A quote that she has not answered is replaced, or the new one would pass for an answer to her next offer.
            let mut theirs =
                (0..bargain.quotes.len()).filter(|at| bargain.quotes[*at].supplier.eq_ignore_ascii_case(&supplier));
            if let Some(unanswered) = theirs.nth(self.offers(&bargain, &supplier)?.len()) {
                bargain.quotes.remove(unanswered);
            }
            bargain.quotes.push(Quote { supplier, ..quote });
            self.keep_bargain(&bargain, person, &did)
        })
    }

    pub fn end_bargain(&self, name: &str, person: &Person) -> Result<(), DeskError> {
        let bargain = Bargain { is_ended: true, ..self.bargain(name)? };
        self.keep_bargain(&bargain, person, &format!("ended the bargain for {}.", bargain.product))
    }

    /// Her offers to one supplier, in order.
    fn offers(&self, bargain: &Bargain, supplier: &str) -> Result<Vec<Letter>, StoreError> {
        let is_one = |it: &Letter| {
            it.name.eq_ignore_ascii_case(supplier)
                && matches!(&it.purpose, Purpose::Offer { bargain: own, .. } if *own == bargain.id)
        };
        Ok(self.letters()?.into_iter().filter(is_one).collect())
    }

    /// From the lines of her approved bills that have every word of the product's name.
    fn paid_for(&self, product: &str) -> Result<Vec<Paid>, StoreError> {
        let (bills, words) = (self.bills()?, Words::of(product));
        let invoices = approved_in(&bills, None)
            .into_iter()
            .rev()
            .map(|it| it.bill())
            .filter(|it| it.kind == DocumentKind::TaxInvoice);
        let lines = invoices.flat_map(|bill| bill.lines.iter().map(move |line| (bill, line)));
        let own = lines.filter(|(_, line)| {
            words.as_slice().iter().all(|word| Words::of(&line.description).has(word.trim_end_matches('s')))
        });
        let paid = own.filter_map(|(bill, line)| {
            Some(Paid {
                supplier: bill.document().supplier().into(),
                goods: line.description.clone(),
                date: bill.date(),
                price: line.price?,
            })
        });
        Ok(paid.take(PRICES_SHOWN).collect())
    }

    pub fn view_of_bargain(&self, name: &str, language: LetterLanguage) -> Result<BargainView, DeskError> {
        let bargain = self.bargain(name)?;
        let (paid, mut quotes) = (self.paid_for(&bargain.product)?, Vec::new());
        for quote in bargain.ranked() {
            let letters = self.offers(&bargain, &quote.supplier)?;
            let offer = bargain.counter(quote, &prices_of(&letters), paid.first().map(|it| it.price));
            let draft = offer.map_or_else(
                |why| match bargain.before_tax(quote) {
                    Ok(_) => format!("No offer is drafted: {why}."),
                    Err(_) => {
                        format!("No offer is drafted: {why}. Give the price yourself, and say whether it includes tax.")
                    }
                },
                |price| bargain.offer_text(quote, price, language),
            );
            quotes.push(Ranked {
                quote: quote.clone(),
                before_tax: bargain.before_tax(quote).ok(),
                offer: offer.ok(),
                draft,
                letters,
            });
        }
        Ok(BargainView { id: bargain.id, product: bargain.product, floor: bargain.floor, quotes, paid })
    }

    pub fn open_bargains(&self, language: LetterLanguage) -> Result<Vec<BargainView>, DeskError> {
        self.all_bargains()?.iter().filter(|it| !it.is_ended).map(|it| self.view_of_bargain(&it.id, language)).collect()
    }

    /// Approves an offer to a supplier: Munshi's, or with her own `price` or wording, which are held to the same bounds.
    pub fn approve_offer(
        &self,
        (name, supplier): (&str, &str),
        language: LetterLanguage,
        price: Option<Money>,
        edited: Option<&str>,
        person: &Person,
    ) -> Result<Letter, DeskError> {
        self.store.atomically(|| {
            let (bargain, view) = (self.bargain(name)?, self.view_of_bargain(name, language)?);
            let ranked = view.quotes.into_iter().find(|it| it.quote.supplier.eq_ignore_ascii_case(supplier.trim()));
            let Ranked { quote, offer, draft, letters, .. } =
                ranked.ok_or_else(|| DeskError::Mistaken(format!("there is no quote from {supplier:?}")))?;
            // A price that she changed beside unchanged words means the same words with her price.
            let edited = edited.filter(|text| text.replace("\r\n", "\n").trim() != draft);
            let price = price.or(offer).unwrap_or_default();
            let draft = bargain.offer_text(&quote, price, language);
            let text =
                bargain.check_offer(&quote, &prices_of(&letters), price, &draft, edited).map_err(DeskError::Refused)?;
            let id = format!(
                "l-{:.8}-{}",
                Key::of(&format!("{} {}", bargain.id, quote.supplier.to_lowercase())).to_string(),
                letters.len() + 1
            );
            let did = format!("approved an offer of {} to {} for {}.", price.rupees(), quote.supplier, bargain.product);
            let purpose = Purpose::Offer { bargain: bargain.id, price };
            let letter = Letter {
                id,
                name: quote.supplier,
                gstin: None,
                purpose,
                text,
                state: LetterState::Approved,
                sent: Vec::new(),
                replies: Vec::new(),
            };
            self.keep_letter(&letter, EntryKind::Approval, person, &did).map(|()| letter)
        })
    }
}
