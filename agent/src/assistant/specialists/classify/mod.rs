//! Finds a product's HSN code. It tries a code that the owner has given, then the catalogue's rules, then a search of
//! the tariff. The model only ever picks among the codes that those have found.

mod answer;
mod retrieve;

use serde::Deserialize;

pub use answer::Classification;
use retrieve::{Found, retrieve};

use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::data::tariff::{Line, Query, Tariff};
use crate::domain::judgment::Confidence;
use crate::domain::memory::Fact;
use crate::domain::trade::{Entry, Lookup, catalogue};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;
use crate::support::words::Words;

const NEED_MATERIAL: &str = "Need the main material";
const NONE_FITS: &str = "None of these";
const MAX_TOKENS: u32 = 40;
/// The catalogue's rules are trusted only for a short product name. A long web listing mentions too many things other
/// than the product.
const MAX_PLAIN_NAME_WORDS: usize = 16;
const CHOICES: usize = 5;
const LABEL_CHARS: usize = 110;

#[derive(Deserialize)]
struct Choice {
    goods: String,
}

enum Chosen {
    Line(usize),
    NeedsMaterial,
    None,
}

impl From<&Entry> for Line {
    fn from(entry: &Entry) -> Self {
        Self { code: entry.code.into(), own: entry.goods.into(), text: entry.goods.into(), retired: false }
    }
}

fn owners_code(product: &str, context: &Context) -> Result<Option<String>, Failure> {
    let fact = context.store()?.map(|store| store.on_product(product)).transpose()?.flatten();
    Ok(if let Some(Fact::Product { hsn, .. }) = fact { Some(hsn) } else { None })
}

/// Returns a code that is safe to compute with: one that the owner gave, or one that the catalogue's rules have
/// settled.
pub(crate) fn settled_code(product: &str, context: &Context) -> Result<Option<String>, Failure> {
    let settled =
        || if let Lookup::Settled(entry) = catalogue().look_up(product) { Some(entry.code.into()) } else { None };
    Ok(owners_code(product, context)?.or_else(settled))
}

/// A warning, if the owner's tariff has retired the code or has never had it.
pub(crate) fn code_warning(code: &str, context: &Context) -> Result<Option<String>, Failure> {
    let Some(tariff) = context.classifier.tariff.as_deref() else { return Ok(None) };
    // A missing code means something only if the tariff is complete. Even a complete one may stop at six digits.
    let is_whole = tariff.sources.iter().any(|source| source.is_current);
    Ok(match tariff.line(code)? {
        Some(line) => line.retired.then(|| format!("HSN {code} is RETIRED: the current tariff does not have it.")),
        None if is_whole && tariff.under(&code[..code.len().min(6)])?.is_empty() => {
            Some(format!("HSN {code} is NOT IN YOUR TARIFF; check its digits."))
        }
        None => None,
    })
}

pub(crate) async fn classify(product: &str, job: &mut Job<'_>) -> Result<Classification, Failure> {
    let (context, lookup) = (job.context, catalogue().look_up(product));
    let tariff = context.classifier.tariff.as_deref();
    if let Some(code) = owners_code(product, context)? {
        job.note(StepKind::Rule, "the owner has given this product's code");
        let own = "the code that you gave for this product".to_owned();
        let line = Line { code, text: own.clone(), own, retired: false };
        return Classification::sure(line, &[], tariff);
    }
    let Some(tariff) = tariff else {
        return Ok(by_catalogue(lookup, product, job).await?.without_a_tariff());
    };
    let (query, is_plain) = (Query::new(product), Words::of(product).as_slice().len() <= MAX_PLAIN_NAME_WORDS);
    let found = retrieve(&query, tariff, context.classifier.meaning.as_deref()).await?;
    let (result, rule) = match (lookup, job.model().filter(|_| context.classifier.model_chooses)) {
        (Lookup::Settled(entry), _) if is_plain => {
            (Classification::sure(entry.into(), &found.lines, Some(tariff))?, SETTLED)
        }
        (Lookup::NeedsMaterial, _) if is_plain && !query.names_material => {
            (Classification::needs_material(&found.lines), MATERIAL_NOT_GIVEN)
        }
        _ if is_plain && !query.names_material && found.differ_by_material => {
            (Classification::needs_material(&found.lines), MATERIAL_NOT_GIVEN)
        }
        _ if found.lines.is_empty() => (Classification::unknown("the tariff", &[]), "nothing in the tariff fits"),
        (_, Some(model)) if found.lines.len() > 1 => {
            let offered = &found.lines[..found.lines.len().min(CHOICES)];
            let result = match choose(offered, product, model, job).await? {
                Chosen::Line(at) => from_search(&found, at, &query, tariff)?,
                Chosen::NeedsMaterial => Classification::needs_material(&found.lines),
                Chosen::None => Classification::unknown("the tariff", &found.lines),
            };
            return Ok(result.chosen_among(offered));
        }
        _ => (from_search(&found, 0, &query, tariff)?, "the search's first answer stands"),
    };
    job.note(StepKind::Rule, rule);
    Ok(result)
}

const SETTLED: &str = "one catalogue entry fits the article and its material";
const MATERIAL_NOT_GIVEN: &str = "the article's code depends on a material that was not given";

fn from_search(found: &Found, at: usize, query: &Query, tariff: &Tariff) -> Result<Classification, Failure> {
    let (line, items) = tariff.narrow(found.lines[at].clone(), query)?;
    let confidence = if at == 0 && found.has_clear_leader { Confidence::Medium } else { Confidence::Low };
    Ok(Classification::likely(line, confidence, &found.lines).among_items(&items))
}

async fn by_catalogue(lookup: Lookup<'_>, product: &str, job: &mut Job<'_>) -> Result<Classification, Failure> {
    let lines = |entries: Vec<&Entry>| entries.into_iter().map(Line::from).collect::<Vec<_>>();
    let (result, rule) = match (lookup, job.model().filter(|_| job.context.classifier.model_chooses)) {
        (Lookup::Settled(entry), _) => (Classification::sure(entry.into(), &[], None)?, SETTLED),
        (Lookup::NeedsMaterial, _) => (Classification::needs_material(&[]), MATERIAL_NOT_GIVEN),
        (Lookup::Unknown, _) => {
            (Classification::unknown("my handicraft catalogue", &[]), "nothing in the catalogue fits")
        }
        (Lookup::Candidates(entries), None) => {
            (Classification::undecided(&lines(entries)), "the catalogue alone cannot choose")
        }
        (Lookup::Candidates(entries), Some(model)) => {
            let offered = lines(entries);
            let result = match choose(&offered, product, model, job).await? {
                Chosen::Line(at) => Classification::likely(offered[at].clone(), Confidence::Low, &offered),
                Chosen::NeedsMaterial => Classification::needs_material(&offered),
                Chosen::None => Classification::unknown("my handicraft catalogue", &offered),
            };
            return Ok(result.chosen_among(&offered));
        }
    };
    job.note(StepKind::Rule, rule);
    Ok(result)
}

/// Asks the model to pick one of `offered`. It answers with the description and not a number, because a small model
/// that picks by number favours certain positions and digits.
async fn choose(offered: &[Line], product: &str, model: &Model, job: &mut Job<'_>) -> Result<Chosen, Failure> {
    let mut labels: Vec<String> = Vec::new();
    for line in offered {
        let label = answer::shortened(&line.text, LABEL_CHARS).replace('"', "");
        labels.push(if labels.contains(&label) { format!("{label} ({})", line.code) } else { label });
    }
    let choices: Vec<&str> = labels.iter().map(String::as_str).chain([NEED_MATERIAL, NONE_FITS]).collect();
    let request = format!("Choices:\n{}\nProduct: {product}", choices.join("\n"));
    job.note(StepKind::Request, &request);
    let (schema, longest) =
        (object_schema([("goods", one_of(&choices))]), labels.iter().map(String::len).max().unwrap_or(0));
    let tokens = if longest > 80 { 2 * MAX_TOKENS } else { MAX_TOKENS };
    let Choice { goods } = job.consult(model, Role::Classification, &[Message::User(request)], schema, tokens).await?;
    match labels.iter().position(|label| *label == goods) {
        Some(at) => Ok(Chosen::Line(at)),
        None if goods == NEED_MATERIAL => Ok(Chosen::NeedsMaterial),
        None if goods == NONE_FITS => Ok(Chosen::None),
        None => Err(Failure::Unparseable(format!("{goods:?} was not among the choices"))),
    }
}
