//! An agreement's sentences, and what they settle. Every quotation is cut from the document by code.

use std::collections::BTreeSet;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Page;
use crate::support::pattern::pattern;

/// A shorter sentence is a heading, a name or a date.
const FEWEST_WORDS: usize = 6;
const LONGEST_CLAUSE: usize = 900;

pattern!(NUMBERED = r"^(?:[0-9]{1,2}(?:(?:\.[0-9]{1,2})+[.)]?|[.)])|\(?[a-z]\)|\([ivx]+\)) +[A-Z(“\x22]");
pattern!(
    ABBREVIATION = r"(?i)(?:^|[ (/.])(?:rs|no|nos|pvt|ltd|co|inc|corp|mr|mrs|ms|dr|st|sec|art|cl|viz|[a-z]|[0-9.]+)\.$"
);
pattern!(
    PARTY = r"\b(?:party [ab]|(?:first|second) party|supplier|seller|vendor|manufacturer|exporter|buyer|purchaser|customer|distributor|importer|reseller|agent|company|licens(?:or|ee))\b"
);
pattern!(
    MUTUAL = r"\b(?:either|each|both|neither|any) (?:party|parties|side|of)|\bmutual|\bthe parties\b|\bthe other\b"
);

pattern!(
    TERM = r"(?:remain|continue|be) in (?:full )?(?:force|effect)|\bexpir|\b(?:initial )?term (?:of|shall|is|will)|\bvalid (?:for|un?til|up ?to|from)|commence|\b(?:runs?|lasts?) (?:for|until|from)"
);
pattern!(RENEWAL = r"\brenew|\bextend(?:ed|s)?\b|\bextension|rolls? over|successive");
pattern!(
    NOTICE = r"(?:days|weeks?|months?)\W+(?:[a-z]+ ){0,3}notice|notice[^.]{0,80}(?:days|weeks|months)|notice period"
);
pattern!(
    EXCLUSIVITY = r"\bexclusivity|(?:^|[^-])\bexclusive(?:ly)? (?:[^oj]|on)|\bsole (?:supplier|distributor|agent|source|buyer|seller)|not (?:appoint|sell|supply|buy|purchase)[^.]{0,80}\b(?:other|third|anyone)"
);
pattern!(
    MINIMUM = r"minimum (?:annual |monthly )?(?:purchase|order|quantit|volume|commit|offtake|of)|(?:buy|purchase|order|lift)[^.]{0,60}(?:at least|not less than|no (?:less|fewer) than)"
);
pattern!(PENALTY = r"penalt|liquidated|late (?:fee|charge|payment)|(?:%|per ?cent)[^.]{0,80}(?:delay|overdue)|forfeit");
pattern!(
    LIABILITY = r"liability[^.]{0,120}(?:exceed|limited|capped)|(?:not|no event|neither|never)[^.]{0,60}\b(?:liable|responsible)|consequential"
);
pattern!(LAW = r"governed by|governing law|laws? of (?:the )?[a-z]|jurisdiction|courts? (?:of|at|in)\b");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Term,
    Renewal,
    Notice,
    Exclusivity,
    MinimumPurchase,
    Penalty,
    Liability,
    GoverningLaw,
    Other,
}

impl Topic {
    /// The topics that are looked for in every agreement.
    pub const SOUGHT: [Self; 8] = [
        Self::Term,
        Self::Renewal,
        Self::Notice,
        Self::Exclusivity,
        Self::MinimumPurchase,
        Self::Penalty,
        Self::Liability,
        Self::GoverningLaw,
    ];

    pub fn key(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    pub fn in_words(self) -> String {
        self.key().replace('_', " ")
    }

    fn usual_wording(self) -> Option<&'static Regex> {
        let patterns = [&TERM, &RENEWAL, &NOTICE, &EXCLUSIVITY, &MINIMUM, &PENALTY, &LIABILITY, &LAW];
        Self::SOUGHT.into_iter().zip(patterns).find(|(topic, _)| *topic == self).map(|(_, pattern)| &**pattern)
    }

    pub(crate) fn is_worded_in(self, text: &str) -> bool {
        self.usual_wording().is_some_and(|pattern| pattern.is_match(&text.to_lowercase()))
    }

    /// The topic by its usual wording, for when there is no model. Many clauses mention the term, so it comes last.
    pub(crate) fn by_rule(text: &str) -> Self {
        Self::SOUGHT.into_iter().cycle().skip(1).take(8).find(|topic| topic.is_worded_in(text)).unwrap_or(Self::Other)
    }
}

/// One sentence of a document, word for word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    pub quote: String,
    pub page: usize,
}

/// What an agreement says on one topic. With no clause, none was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub topic: Topic,
    pub clauses: Vec<Clause>,
    /// The one party that its clauses speak of, where such clauses often cover both.
    pub one_sided: Option<String>,
}

pub(crate) fn clauses_in(pages: &[Page]) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::new();
    let mut is_open = false;
    for (page, line) in pages.iter().flat_map(|page| page.lines(" ").into_iter().map(|line| (page.number, line))) {
        is_open &= !NUMBERED.is_match(&line);
        let starts_here = !is_open;
        for word in line.split_whitespace() {
            match clauses.last_mut().filter(|_| is_open) {
                Some(last) => last.quote.extend([" ", word]),
                None => clauses.push(Clause { quote: word.into(), page }),
            }
            let length = clauses.last().map_or(0, |last| last.quote.len());
            let is_a_year = word.len() == 5 && word.starts_with("20");
            let ends = word.trim_end_matches(['"', '”', ')']).ends_with(['.', '।'])
                && (is_a_year || !ABBREVIATION.is_match(word));
            is_open = !ends && length < LONGEST_CLAUSE;
        }
        // A short line that stands by itself is a heading.
        is_open &= !(starts_here && line.split_whitespace().count() < FEWEST_WORDS);
    }
    clauses.retain(|clause| clause.quote.split(' ').count() >= FEWEST_WORDS);
    clauses
}

/// Gathers the clauses by topic. A sentence may settle two things and is given only one topic, so a topic with no
/// clause of its own takes those that have its usual wording.
pub(crate) fn terms_of(clauses: &[(Clause, Topic)]) -> Vec<Term> {
    let term = |topic: Topic| {
        let those = |is_wanted: &dyn Fn(&Clause, Topic) -> bool| -> Vec<Clause> {
            clauses.iter().filter(|(clause, own)| is_wanted(clause, *own)).map(|(clause, _)| clause.clone()).collect()
        };
        let given = Some(those(&|_, own| own == topic)).filter(|it| !it.is_empty());
        let clauses = given.unwrap_or_else(|| those(&|clause, _| topic.is_worded_in(&clause.quote)));
        Term { topic, one_sided: only_party(topic, &clauses), clauses }
    };
    Topic::SOUGHT.map(term).into()
}

fn only_party(topic: Topic, clauses: &[Clause]) -> Option<String> {
    let texts: Vec<String> = clauses.iter().map(|clause| clause.quote.to_lowercase()).collect();
    let subjects: BTreeSet<&str> = texts.iter().filter_map(|text| Some(PARTY.find(text)?.as_str())).collect();
    let is_usually_mutual = matches!(topic, Topic::Notice | Topic::Exclusivity | Topic::Penalty | Topic::Liability);
    let is_one_sided = is_usually_mutual && subjects.len() == 1 && !texts.iter().any(|text| MUTUAL.is_match(text));
    subjects.first().filter(|_| is_one_sided).map(|party| (*party).to_owned())
}
