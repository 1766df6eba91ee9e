//! Fuses the search by words with the search by meaning.

use crate::data::tariff::{Line, Meaning, Query, Tariff};
use crate::domain::trade::synonyms_in;
use crate::llm::failure::Failure;
use crate::support::words::Words;

const CANDIDATES: usize = 100;
/// How much the best keyword match adds to a cosine similarity. Scores are combined, not ranks, so that a clear lead in
/// one search stays a clear lead.
const WORDS_WEIGHT: f64 = 0.3;
/// If no keyword matches, and nothing is at least this similar, the product is treated as not found.
const MIN_SIMILARITY: f64 = 0.45;
/// A result that scores at least this share of the best score is a serious rival to it.
const RIVAL_SCORE_SHARE: f64 = 0.85;
const RIVALS: usize = 5;

pub(super) struct Found {
    /// The results, likeliest first.
    pub(super) lines: Vec<Line>,
    /// True if no other result scores close to the first.
    pub(super) has_clear_leader: bool,
    /// True if the first result names a material, and a result that scores close to it or shares its heading names a
    /// different one.
    pub(super) differ_by_material: bool,
}

pub(super) async fn retrieve(query: &Query, tariff: &Tariff, meaning: Option<&Meaning>) -> Result<Found, Failure> {
    let mut scores = tariff.by_words(query)?;
    let top = |scores: &[f64]| scores.iter().copied().fold(0.0, f64::max);
    if let Some(meaning) = meaning {
        let (nearness, best) = (meaning.nearness(tariff, query).await?, top(&scores));
        if best > 0.0 || top(&nearness) >= MIN_SIMILARITY {
            let share = |score: f64| if best > 0.0 { score / best } else { 0.0 };
            scores = scores.iter().zip(nearness).map(|(score, near)| near + WORDS_WEIGHT * share(*score)).collect();
        }
    }
    let best = tariff.best(&scores, CANDIDATES)?;
    let close = best.iter().take_while(|(_, score)| *score >= RIVAL_SCORE_SHARE * best[0].1).count();
    let materials = |line: &Line| {
        let named = synonyms_in(&Words::of(&line.own)).into_iter().filter(|synonym| synonym.is_material);
        named.map(|synonym| synonym.tariff).collect::<Vec<_>>()
    };
    let first = best.first().map(|(line, _)| (&line.code[..4], materials(line))).filter(|(_, named)| !named.is_empty());
    let differ_by_material = first.is_some_and(|(heading, named)| {
        let rivals = best
            .iter()
            .take(RIVALS)
            .enumerate()
            .filter(|(at, (line, _))| *at < close || line.code.starts_with(heading));
        let names_another = |line: &Line| {
            materials(line) != named && (!materials(line).is_empty() || Words::of(&line.own).is_among(0, "of"))
        };
        rivals.into_iter().any(|(_, (line, _))| names_another(line))
    });
    Ok(Found {
        has_clear_leader: close == 1,
        differ_by_material,
        lines: best.into_iter().map(|(line, _)| line).collect(),
    })
}
