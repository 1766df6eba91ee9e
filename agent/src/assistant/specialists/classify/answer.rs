//! A classification, and how it is put to the owner.

use serde::Serialize;

use crate::assistant::missing_fact::MissingFact;
use crate::data::tariff::{Line, Tariff};
use crate::domain::judgment::Confidence;
use crate::llm::failure::Failure;

const RUNNERS_UP: usize = 3;
const ITEMS_LISTED: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Classification {
    /// `None` when a fact is missing or nothing fits.
    pub hsn: Option<String>,
    /// The tariff's own words for the code, or with no tariff the catalogue's.
    pub description: Option<String>,
    /// The fact that the owner is asked for.
    pub asks: Option<String>,
    pub confidence: Option<Confidence>,
    /// The codes that were considered, likeliest first.
    pub candidates: Vec<String>,
    /// The candidates that the model was offered. Empty if the model was not asked.
    pub choices: Vec<String>,
    /// The result, in the owner's terms.
    pub text: String,
    #[serde(skip)]
    notes: Vec<String>,
    /// The same fact as `asks`, for the code that acts on it.
    #[serde(skip)]
    pub(crate) missing_fact: Option<MissingFact>,
}

/// Shortens a text by cutting out its middle, since the end of a tariff line is what distinguishes it from its
/// neighbours.
pub(super) fn shortened(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let (start, end): (String, String) =
        (text.chars().take(limit / 2).collect(), text.chars().skip(length - limit / 2).collect());
    format!(
        "{} … {}",
        start.rsplit_once(' ').map_or(&*start, |(whole, _)| whole),
        end.split_once(' ').map_or(&*end, |(_, whole)| whole)
    )
}

fn listed<'a>(lines: impl Iterator<Item = &'a Line>, words: fn(&Line) -> &str) -> String {
    lines.map(|line| format!("\n- {}: {}", line.code, shortened(words(line), 140))).collect::<String>() + "\n"
}

impl Classification {
    fn uncoded(text: impl Into<String>, considered: &[Line]) -> Self {
        let candidates = considered.iter().map(|line| line.code.clone()).collect();
        let (choices, notes) = Default::default();
        Self {
            hsn: None,
            description: None,
            asks: None,
            confidence: None,
            candidates,
            choices,
            text: text.into(),
            notes,
            missing_fact: None,
        }
    }

    fn asking_for(self, fact: MissingFact) -> Self {
        Self { asks: Some(fact.name().into()), missing_fact: Some(fact), ..self }
    }

    fn coded(line: Line, confidence: Confidence, considered: &[Line]) -> Self {
        let mut found = Self::uncoded(format!("HSN {}: {}.", line.code, line.text), considered);
        found.candidates.retain(|code| !line.code.starts_with(code));
        found.candidates.insert(0, line.code.clone());
        Self { hsn: Some(line.code), description: Some(line.text), confidence: Some(confidence), ..found }
    }

    /// A code that the owner gave or that the catalogue settled. It is checked against the tariff, if there is one.
    pub(super) fn sure(line: Line, considered: &[Line], tariff: Option<&Tariff>) -> Result<Self, Failure> {
        let (official, is_partial) =
            (tariff.map(|tariff| tariff.line(&line.code)).transpose()?.flatten(), line.code.len() < 8);
        let mut found = Self::coded(line, Confidence::High, considered);
        if let Some(Line { text, retired, .. }) = official {
            if retired {
                found.confidence = Some(Confidence::Low);
                found.notes.push("That code is RETIRED: the current tariff does not have it.".into());
            }
            found.notes.push(format!("The tariff says: {text}."));
            found.description = Some(text);
        }
        found.notes.extend(
            is_partial.then(|| "For the full code, tell me more exactly what it is and what it is made of.".into()),
        );
        Ok(found)
    }

    pub(super) fn likely(line: Line, confidence: Confidence, considered: &[Line]) -> Self {
        let others: Vec<&Line> =
            considered.iter().filter(|other| !line.code.starts_with(&other.code)).take(RUNNERS_UP).collect();
        let notes = Vec::from_iter(
            (!others.is_empty()).then(|| format!("Runners-up:{}", listed(others.into_iter(), |line| &line.text))),
        );
        Self { notes, ..Self::coded(line, confidence, considered) }
    }

    pub(super) fn among_items(mut self, items: &[Line]) -> Self {
        if !items.is_empty() {
            let rest = if items.len() > ITEMS_LISTED { " (`munshi tariff show` lists them all)" } else { "" };
            let list = listed(items.iter().take(ITEMS_LISTED), |line| &line.own);
            self.notes.insert(0, format!("For 8 digits, which of these is it{rest}?{list}"));
        }
        self
    }

    pub(super) fn chosen_among(self, offered: &[Line]) -> Self {
        Self { choices: offered.iter().map(|line| line.code.clone()).collect(), ..self }
    }

    pub(super) fn without_a_tariff(mut self) -> Self {
        let note = "No tariff is imported, so only the built-in catalogue was used; see `munshi tariff import`.";
        self.notes.extend(self.missing_fact.is_none().then(|| note.into()));
        self
    }

    pub(super) fn needs_material(considered: &[Line]) -> Self {
        let text = "What material is it mainly made of? The HSN code depends on that.";
        Self::uncoded(text, considered).asking_for(MissingFact::Material)
    }

    pub(super) fn unknown(place: &str, considered: &[Line]) -> Self {
        let mut found =
            Self::uncoded(format!("I found nothing for that in {place}, so I cannot give a code."), considered);
        let nearest = || format!("The nearest were:{}", listed(considered.iter().take(RUNNERS_UP), |line| &line.text));
        found.notes.extend((!considered.is_empty()).then(nearest));
        found
    }

    pub(super) fn undecided(lines: &[Line]) -> Self {
        let listed: Vec<String> = lines.iter().map(|line| format!("{} ({})", line.text, line.code)).collect();
        let text = format!("I cannot tell from that description. Is it one of these? {}.", listed.join("; "));
        Self::uncoded(text, lines).asking_for(MissingFact::Choice)
    }

    pub(crate) fn doubt(&self) -> Option<String> {
        let level =
            format!("{:?}", self.confidence.filter(|confidence| *confidence != Confidence::High)?).to_lowercase();
        Some(format!("My confidence is {level}; please check the code before you use it."))
    }

    /// What the owner must be told beside the code.
    pub(crate) fn caveats(&self) -> Vec<String> {
        self.doubt().into_iter().chain(self.notes.iter().cloned()).collect()
    }

    /// The result with its caveats.
    pub fn in_full(&self) -> String {
        [vec![self.text.clone()], self.caveats()].concat().join(" ").replace("\n ", "\n").trim_end().into()
    }
}
