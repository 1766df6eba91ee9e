//! Runs one case on the agent, in a scratch home, and scores what comes back.

use std::sync::Arc;

use munshi_agent::internal::bills::{Page, Reader};
use munshi_agent::internal::desk::{Desk, Person};
use munshi_agent::internal::import::TariffTable;
use munshi_agent::internal::money::{Money, parse_decimal};
use munshi_agent::internal::sales::{Marts, Warehouse, files_in};
use munshi_agent::internal::suppliers::Reply;
use munshi_agent::internal::tariff::Tariff;
use munshi_agent::internal::{AgentInternals, AnswerInternals, Classifier, Session};
use munshi_agent::{Agent, Answer, Ending, Failure, Step, StepKind, Traced};
use serde_json::{Map, Value, json};

use super::conventions::{CONVENTIONS, Memory, own_memory, own_tariff};
use super::task::{Pair, Task, pair};
use super::{bills, codes, sales};
use crate::engine::adapter::TrialSetup;
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::engine::scorer;
use crate::engine::text::plain_text;
use crate::engine::trial::{Fault, Miss, MissKind, Trial};

/// How many of a product's candidate codes a report keeps.
const CANDIDATES_KEPT: usize = 20;
const ROWS_COMPARED: usize = 1000;

/// With `is_exact`, the answer is held to what its task expects. Otherwise it fails only for a fault
/// that no scorer should let pass, such as an invented figure.
pub(super) async fn run(setup: &TrialSetup<'_>, classifier: &Classifier, is_exact: bool) -> Result<Trial, String> {
    let (case, memory) = (setup.case, own_memory(setup.case));
    let classifier = match &own_tariff(case) {
        Some(lines) => {
            let own = (!lines.is_empty())
                .then(|| Tariff::of(&TariffTable::of(lines)))
                .transpose()
                .map_err(|error| error.to_string())?;
            Classifier { tariff: own.map(Arc::new), ..Classifier::default() }
        }
        None => classifier.clone(),
    };
    let mut agent = Agent::new(setup.prompt.clone(), setup.model.clone(), case.as_of).with_classifier(classifier);
    let scratch = (!case.files.is_empty() || memory.is_some())
        .then(|| scratch_home(case, memory.as_ref()))
        .transpose()
        .map_err(|error| error.to_string())?;
    if let Some(scratch) = &scratch {
        agent = agent.at_home(scratch.path());
    }
    let (task, input) = (Task::of(case)?, case.input_text());
    let expected = if is_exact { task.expected(case) } else { Map::new() };
    let by_fields = |answer: Value| (exact(&expected.clone().into(), &answer), answer);
    Ok(match task {
        Task::Ask => {
            let (question, traced, earlier_steps) = converse(&agent, case).await;
            let mut trial = trial(traced, |answer, steps| {
                let (result, seen) = score_answer(expected.clone(), &question, answer, steps);
                (result.map_err(|miss| codes::explained(miss, case, &answer.args["choices"])), seen)
            });
            trial.steps.splice(0..0, earlier_steps);
            trial
        }
        Task::Hsn => trial(agent.classify(&input).await, |found, _| {
            let mut found = found.clone();
            found.candidates.truncate(CANDIDATES_KEPT);
            let (result, answer) = by_fields(json!(found));
            let result = result.map_err(|miss| codes::explained(miss, case, &answer["choices"]));
            // Expecting no code means a refusal; putting a question instead is not one.
            let asked_instead =
                found.asks.is_some() && expected.get("hsn") == Some(&Value::Null) && !expected.contains_key("asks");
            (
                if asked_instead {
                    Err(Miss::new(codes::wrong_code(), "asked a question where it should have refused"))
                } else {
                    result
                },
                answer,
            )
        }),
        Task::Chat => trial(agent.read_chat(&input).await, |read, _| match is_exact {
            true => sales::score_reading(&expected, read),
            false => (Ok(()), json!(read)),
        }),
        Task::Sql => {
            let marts = scratch
                .as_ref()
                .map(|home| Marts::open(home.path()))
                .transpose()
                .map_err(|error| error.to_string())?
                .flatten();
            let marts = marts.ok_or("an sql case needs sales exports under data/sales/ in its files")?;
            let reference = expected
                .get("sql")
                .map(|sql| marts.run_sql(&plain_text(sql), ROWS_COMPARED))
                .transpose()
                .map_err(|error| error.to_string())?;
            let reference =
                reference.transpose().map_err(|problem| format!("the case's own query failed: {problem}"))?;
            trial(agent.query(&input, ROWS_COMPARED).await, |rows, _| match (rows, &reference) {
                (None, _) => (Err(Miss::new(MissKind::NotUnderstood, "rules write no SQL")), Value::Null),
                (Some(rows), reference) => {
                    (reference.iter().try_for_each(|it| sales::score_rows(it, rows)), json!(rows))
                }
            })
        }
        Task::Bill => {
            let reader = Reader { ocr: None, own: None, today: case.as_of };
            let mut document = reader.read_pages(Page::all_in_text(&input));
            let traced = agent.finish_reading(&mut document, &reader).await;
            let answer = bills::answer(&document.bill, &reader);
            trial(traced, |(), _| (bills::score(&expected, &answer), answer))
        }
        Task::Clause => trial(agent.topic_of(&input).await, |topic, _| by_fields(json!({"topic": topic}))),
        Task::Reply => trial(agent.read_reply(&input).await, |intent, _| {
            by_fields(
                json!({"intent": intent, "goes_to_her": Reply::new(&input, *intent, case.as_of).problem.is_some()}),
            )
        }),
        Task::Quote => trial(agent.read_quote(&input).await, |read, _| {
            let answer = json!({"price": read.price, "tax": read.tax, "covers": read.covers, "goes_to_her": read.problem().is_some()});
            // 120 is 120.00, however a case writes it.
            let mut expected = Value::from(expected.clone());
            if let Some(price) = expected.get_mut("price")
                && let Ok(amount) = plain_text(price).parse::<Money>()
            {
                *price = json!(amount);
            }
            (exact(&expected, &answer), answer)
        }),
        Task::Match => {
            let Pair { books, portal } = pair(case)?;
            trial(agent.judge(&books, &portal).await, |judgment, _| by_fields(json!(judgment)))
        }
    })
}

/// Puts the case's earlier messages and then its input to the agent, as `munshi chat` would. Returns all that the
/// owner wrote, what came of her last message, and what was said before it.
async fn converse(agent: &Agent, case: &Case) -> (String, Traced<Answer>, Vec<Step>) {
    let (mut session, mut said) = (Session::default(), Vec::new());
    let written = format!("{}\n{}", case.earlier.join("\n"), case.input_text());
    for message in &case.earlier {
        let traced = agent.reply(&mut session, message, None).await;
        said.push(Step::new(StepKind::Request, message));
        match &traced.result {
            Ok(answer) => said.push(Step::new(StepKind::Reported, &answer.text)),
            Err(failure) if failure.is_setup() => return (written, traced, said),
            Err(failure) => said.push(Step::new(StepKind::Reported, failure.to_string())),
        }
    }
    (written, agent.reply(&mut session, &case.input_text(), None).await, said)
}

/// Makes a home with the case's own files and memory, so that the case never sees the owner's.
fn scratch_home(case: &Case, memory: Option<&Memory>) -> Result<tempfile::TempDir, Error> {
    let scratch = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
    for (path, contents) in &case.files {
        // Under cases/, a file named rates.csv would be read as cases, so it is kept as rates.csv.txt.
        let path = scratch.path().join(path);
        let bare = path.with_extension("");
        let is_disguised =
            path.extension().is_some_and(|it| it == "txt") && bare.extension().is_some_and(|it| it == "csv");
        write_atomically(if is_disguised { &bare } else { &path }, contents)?;
    }
    if let Some(memory) = memory {
        let desk = Desk::open(scratch.path(), Default::default(), case.as_of)?;
        let person: Person = "The case".parse().map_err(|why: &str| Error::Usage(why.into()))?;
        memory.suppliers.iter().try_for_each(|(name, gstin)| desk.resolve_supplier(name, gstin, &person))?;
        memory.products.iter().try_for_each(|(product, code)| desk.set_code(product, code, None, &person))?;
        memory
            .readings
            .iter()
            .try_for_each(|(message, reading)| desk.set_reading(message, None, reading.clone(), &person))?;
    }
    if let exports @ [_, ..] = files_in(scratch.path())?.as_slice() {
        Warehouse::open(scratch.path(), Default::default(), case.as_of)?.import(exports)?;
    }
    Ok(scratch)
}

fn exact(expect: &Value, answer: &Value) -> Result<(), Miss> {
    scorer::exact(expect, answer, CONVENTIONS.field_rules)
}

fn trial<T>(traced: Traced<T>, judge: impl FnOnce(&T, &[Step]) -> (Result<(), Miss>, Value)) -> Trial {
    let fault = match traced.result {
        Ok(value) => {
            let (result, answer) = judge(&value, &traced.steps);
            return Trial::new(answer, result.map_err(Fault::Miss), traced.steps);
        }
        Err(Failure::Server(error)) => Fault::Server(error),
        Err(failure) if failure.is_setup() => Fault::Setup(failure.to_string()),
        Err(failure @ Failure::CutOff) => Fault::Miss(Miss::new(MissKind::CutOff, failure.to_string())),
        Err(failure @ Failure::Unparseable(_)) => Fault::Miss(Miss::new(MissKind::Unparseable, failure.to_string())),
        Err(failure) => Fault::Miss(Miss::new(MissKind::BadSteps, failure.to_string())),
    };
    Trial::unanswered(fault, traced.steps)
}

fn score_answer(
    mut expected: Map<String, Value>,
    message: &str,
    answer: &Answer,
    steps: &[Step],
) -> (Result<(), Miss>, Value) {
    let mut seen = json!(answer);
    seen["hsn"] = answer.args["hsn"].clone();
    // 7250.50 is 7250.5, however a tool writes it.
    for (name, arg) in expected.get_mut("args").and_then(Value::as_object_mut).into_iter().flatten() {
        let figures = [&*arg, &answer.args[name]].map(|value| parse_decimal(&plain_text(value)));
        if figures[0].is_some() && figures[0] == figures[1] {
            *arg = answer.args[name].clone();
        }
    }
    let figure = expected.shift_remove("figure").and_then(|figure| parse_decimal(&plain_text(&figure)));
    let result = match (answer.invented_figure(message, steps), figure) {
        (Some(invented), _) => Err(Miss::new(
            MissKind::InventedFigure,
            format!("the answer gives {invented}, which neither the owner nor a tool did"),
        )),
        // Not understanding is no refusal, or rules alone would pass every case that expects one.
        _ if answer.ending == Ending::NotUnderstood => {
            Err(Miss::new(MissKind::NotUnderstood, "the rules did not understand the message"))
        }
        (None, Some(figure)) if !answer.states(figure) => exact(&expected.into(), &seen)
            .and(Err(Miss::new(MissKind::WrongField("figure".into()), format!("the answer does not give {figure}")))),
        _ => exact(&expected.into(), &seen),
    };
    (result, seen)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::agent::AgentAdapter;
    use crate::adapters::agent::conventions::case;
    use crate::engine::eval::Evaluator;
    use crate::engine::variant::Variant;

    async fn by_rules(case: &Case) -> Trial {
        let evaluator = Evaluator::new(Arc::new(AgentAdapter { classifier: Classifier::default() }), None, &[]);
        evaluator.trials(&Variant::built_in(), &[case]).await.remove(0).remove(0)
    }

    #[tokio::test]
    async fn another_scorer_reads_the_answer_and_the_tools_called() {
        for (scorer, expect, passes) in
            [("tools", "compute_tax", true), ("tools", "decline", false), ("contains", "8,550.00", true)]
        {
            let fields =
                json!({"id": 1, "task": "ask", "input": "GST on 47,500 at 18%", "scorer": scorer, "expect": expect});
            assert_eq!(by_rules(&case(fields)).await.passed(), Some(passes), "{expect}");
        }
    }

    async fn reason(task: &str, input: &str, expect: Value) -> Option<String> {
        let case = case(json!({"id": "a", "task": task, "input": input, "expect": expect}));
        by_rules(&case).await.result.err().map(|fault| fault.to_string())
    }

    #[tokio::test]
    async fn each_check_of_an_answer_can_fail() {
        let tax = "GST on 47,500 at 18%";
        assert_eq!(
            reason(
                "ask",
                tax,
                json!({"tool": "compute_tax", "args": {"amount": "47,500.00", "rate": 18}, "figure": "8550.00"})
            )
            .await,
            None
        );
        for (input, expect, problem) in [
            (tax, json!({"tool": "decline"}), "tool: expected decline, got compute_tax"),
            (tax, json!({"args": {"rate": "12"}}), "args.rate: expected 12, got 18"),
            (tax, json!({"figure": "8550.01"}), "the answer does not give 8550.01"),
            (tax, json!({"asks": "rate"}), "asks: expected rate, got nothing"),
            ("Write a poem", json!({"tool": "decline"}), "the rules did not understand the message"),
        ] {
            assert_eq!(reason("ask", input, expect).await.as_deref(), Some(problem));
        }
        assert!(reason("hsn", "a statue", json!({"hsn": null})).await.unwrap().contains("should have refused"));
    }

    #[tokio::test]
    async fn an_invented_figure_fails_whatever_is_expected() {
        let message = "GST on 100 at 5%";
        let traced = Agent::new(Variant::built_in().soul, None, jiff::civil::date(2026, 1, 1)).ask(message).await;
        let mut answer = traced.result.unwrap();
        answer.text.push_str(" Pay ₹999.");
        assert_eq!(
            score_answer(Map::new(), message, &answer, &traced.steps).0.unwrap_err().kind,
            MissKind::InventedFigure
        );
    }

    #[tokio::test]
    async fn a_case_brings_its_own_date_and_files() {
        let files = json!({"data/rates.csv": "date,currency,rupees\n2025-01-01,EUR,100\n2025-06-01,EUR,50"});
        let case = case(
            json!({"id": "a", "task": "ask", "as_of": "2025-02-01", "files": files, "input": "₹500 in euros", "expect": {"figure": "5"}}),
        );
        assert_eq!(by_rules(&case).await.passed(), Some(true));
    }
}
