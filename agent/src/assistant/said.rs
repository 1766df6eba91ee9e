//! All that the owner has said in a conversation. Every figure, place and name in a tool's arguments must come from here.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::language::Language;
use super::message::ParsedMessage;
use crate::domain::trade::Place;
use crate::support::words::Words;

pub(crate) struct Said {
    now: ParsedMessage,
    /// Her earlier messages and, within one turn, the result of its first request. The latest comes first.
    earlier: Vec<ParsedMessage>,
    /// Whether her message may be the reply to a question of Munshi's.
    pub(crate) was_asked: bool,
    pub(crate) today: Date,
}

impl Said {
    /// `earlier` is in the order in which she wrote it.
    pub(crate) fn new(message: &str, earlier: &[&str], was_asked: bool, today: Date) -> Self {
        let earlier = earlier.iter().rev().map(|text| ParsedMessage::new(text)).collect();
        Self { now: ParsedMessage::new(message), earlier, was_asked, today }
    }

    pub(crate) fn now(&self) -> &ParsedMessage {
        &self.now
    }

    /// The latest comes first.
    pub(crate) fn messages(&self) -> impl Iterator<Item = &ParsedMessage> {
        [&self.now].into_iter().chain(&self.earlier)
    }

    /// Lets a second request use the figures that the first one found.
    pub(crate) fn add_result(&mut self, text: &str) {
        self.earlier.insert(0, ParsedMessage::new(text));
    }

    pub(crate) fn language(&self) -> Language {
        self.messages().find_map(|message| Language::of(&message.text)).unwrap_or_default()
    }

    pub(crate) fn amounts(&self) -> Vec<Decimal> {
        self.messages().flat_map(|message| message.figures.amounts()).collect()
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = &Place> {
        self.messages().flat_map(|message| &message.places)
    }

    /// The latest message that states `amount`.
    pub(crate) fn stating(&self, amount: Decimal) -> &ParsedMessage {
        self.messages().find(|message| message.figures.amounts().contains(&amount)).unwrap_or(&self.now)
    }

    /// Returns true if `text` has words, and she wrote every one of them.
    pub(crate) fn has_all_words_of(&self, text: &str) -> bool {
        let (words, own) = (Words::of(text), Vec::from_iter(self.messages().map(|it| Words::of(&it.text))));
        !words.as_slice().is_empty() && words.as_slice().iter().all(|word| own.iter().any(|it| it.has(word)))
    }

    /// Her message or, if it replies to a question, her message and the one before it.
    pub(crate) fn request(&self) -> String {
        let texts = self.messages().take(1 + usize::from(self.was_asked)).map(|message| message.text.as_str());
        texts.collect::<Vec<_>>().join(" ")
    }
}
