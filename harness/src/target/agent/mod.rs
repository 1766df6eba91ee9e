//! The `agent` target, and what each of its tasks may expect.

mod codes;
mod sales;

use std::sync::Arc;

use munshi_agent::internal::Classifier;
use munshi_agent::internal::desk::{Desk, Person};
use munshi_agent::internal::gst::Document;
use munshi_agent::internal::import::TariffTable;
use munshi_agent::internal::money::parse_decimal;
use munshi_agent::internal::sales::{Marts, Warehouse, files_in};
use munshi_agent::internal::tariff::Tariff;
use munshi_agent::internal::{AgentInternals, AnswerInternals};
use munshi_agent::model::Model;
use munshi_agent::{Agent, Answer, Ending, Failure, Step, Traced};
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(crate) use codes::{Coding, Digits, RETRIEVAL_MISS};

use super::{Fault, Trial};
use crate::case::plain_text;
use crate::home::write_atomically;
use crate::scorer::{Miss, Reads, Scorer, exact};
use crate::{Case, Error, Eval, Variant};

/// In a report, for each product.
const CANDIDATES_KEPT: usize = 20;
const ROWS_COMPARED: usize = 1000;

#[derive(Clone, Copy)]
enum Task {
    Ask,
    Hsn,
    Match,
    Chat,
    Sql,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    books: Document,
    portal: Document,
}

impl Task {
    fn of(case: &Case) -> Result<Self, String> {
        match case.task.as_deref() {
            Some("ask") => Ok(Self::Ask),
            Some("hsn") => Ok(Self::Hsn),
            Some("match") => Ok(Self::Match),
            Some("chat") => Ok(Self::Chat),
            Some("sql") => Ok(Self::Sql),
            other => Err(format!(
                "the agent's tasks are ask, hsn, match, chat and sql, not {}; set \"task\", or pass --target prompt to score a bare prompt",
                other.map_or("none".into(), |task| format!("{task:?}"))
            )),
        }
    }

    /// What `expect` may hold, in the order checked. A plain string stands for the first.
    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Ask => &["text", "tool", "asks", "args", "hsn", "figure"],
            Self::Hsn => &["hsn", "asks", "confidence"],
            Self::Match => &["verdict", "confidence"],
            Self::Chat => &["intent", "product", "size", "quantity", "price", "doubtful"],
            Self::Sql => &["sql"],
        }
    }

    fn expected(self, case: &Case) -> Map<String, Value> {
        match &case.expect {
            Value::Object(given) => self
                .fields()
                .iter()
                .filter_map(|field| Some(((*field).to_owned(), given.get(*field)?.clone())))
                .collect(),
            plain => Map::from_iter([(self.fields()[0].to_owned(), plain.clone())]),
        }
    }
}

fn pair(case: &Case) -> Result<Pair, String> {
    Pair::deserialize(&case.input)
        .map_err(|error| format!("a match case's input is {{\"books\": …, \"portal\": …}} ({error})"))
}

pub(super) fn check(case: &Case, scorer: &Scorer) -> Result<(), String> {
    let task = Task::of(case)?;
    if scorer.reads() == Reads::Whole {
        check_expect(task, case)?;
    }
    if matches!(task, Task::Match) { pair(case).map(drop) } else { Ok(()) }
}

fn check_expect(task: Task, case: &Case) -> Result<(), String> {
    if let Some(key) =
        case.expect.as_object().and_then(|given| given.keys().find(|key| !task.fields().contains(&key.as_str())))
    {
        return Err(format!("expect has {key:?}; this task can check {}", task.fields().join(", ")));
    }
    if let Some(figure) = case.expect.get("figure").filter(|figure| parse_decimal(&plain_text(figure)).is_none()) {
        return Err(format!("the figure {figure} is not a number; write it like \"8550.00\""));
    }
    let is_code = |code: &str| matches!(code.len(), 4 | 6 | 8) && code.bytes().all(|byte| byte.is_ascii_digit());
    let is_spaced_code =
        |code: &Value| !plain_text(code).ends_with(".00") && is_code(&plain_text(code).replace([' ', '.'], ""));
    if let Some(code) = task.expected(case).get("hsn").filter(|code| !code.is_null() && !is_spaced_code(code)) {
        return Err(format!(
            "the code {code} is not 4, 6 or 8 plain digits; in a spreadsheet, format that column as text"
        ));
    }
    Ok(())
}

pub(super) async fn run(eval: &Eval, variant: &Variant, model: Option<Model>, case: &Case) -> Trial {
    // Under another scorer the task expects nothing itself, but an invented figure still fails.
    let is_exact = eval.scorer_for(case).reads() == Reads::Whole;
    match attempt(eval, variant, model, case, is_exact).await {
        Ok(Trial { answer, result: Ok(()), steps }) if !is_exact => Trial::scored(eval, case, answer, steps).await,
        Ok(trial) => trial,
        Err(problem) => Trial::unanswered(Fault::Setup(problem), Vec::new()),
    }
}

async fn attempt(
    eval: &Eval,
    variant: &Variant,
    model: Option<Model>,
    case: &Case,
    is_exact: bool,
) -> Result<Trial, String> {
    let classifier = match &case.tariff {
        Some(lines) => {
            let own = (!lines.is_empty())
                .then(|| Tariff::of(&TariffTable::of(lines)))
                .transpose()
                .map_err(|error| error.to_string())?;
            Classifier { tariff: own.map(Arc::new), ..Classifier::default() }
        }
        None => eval.classifier.clone(),
    };
    let mut agent = Agent::new(variant.soul.clone(), model, case.as_of).with_classifier(classifier);
    let scratch = (!case.files.is_empty() || case.memory.is_some())
        .then(|| scratch_home(case))
        .transpose()
        .map_err(|error| error.to_string())?;
    if let Some(scratch) = &scratch {
        agent = agent.at_home(scratch.path());
    }
    let (task, input) = (Task::of(case)?, case.input_text());
    let expected = if is_exact { task.expected(case) } else { Map::new() };
    let by_fields = |answer: Value| (exact(&expected.clone().into(), &answer), answer);
    Ok(match task {
        Task::Ask => trial(agent.ask(&input).await, |answer, steps| {
            let (result, seen) = score_answer(expected.clone(), &input, answer, steps);
            (result.map_err(|miss| codes::explained(miss, case, &answer.args["choices"])), seen)
        }),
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
                    Err(Miss::of_kind("hsn", "asked a question where it should have refused"))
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
                (None, _) => (Err(Miss::of_kind("not understood", "rules write no SQL")), Value::Null),
                (Some(rows), reference) => {
                    (reference.iter().try_for_each(|it| sales::score_rows(it, rows)), json!(rows))
                }
            })
        }
        Task::Match => {
            let Pair { books, portal } = pair(case)?;
            trial(agent.judge(&books, &portal).await, |judgment, _| by_fields(json!(judgment)))
        }
    })
}

/// The case's own files and memory, so that it never sees the owner's.
fn scratch_home(case: &Case) -> Result<tempfile::TempDir, Error> {
    let scratch = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
    case.files.iter().try_for_each(|(path, contents)| write_atomically(&scratch.path().join(path), contents))?;
    if let Some(memory) = &case.memory {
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

fn trial<T>(traced: Traced<T>, judge: impl FnOnce(&T, &[Step]) -> (Result<(), Miss>, Value)) -> Trial {
    let fault = match traced.result {
        Ok(value) => {
            let (result, answer) = judge(&value, &traced.steps);
            return Trial { answer, result: result.map_err(Fault::Miss), steps: traced.steps };
        }
        Err(Failure::Server(error)) => Fault::Server(error),
        Err(failure) if failure.is_setup() => Fault::Setup(failure.to_string()),
        Err(failure @ Failure::CutOff) => Fault::Miss(Miss::of_kind("cut off", failure.to_string())),
        Err(failure @ Failure::Unparseable(_)) => Fault::Miss(Miss::of_kind("unparseable", failure.to_string())),
        Err(failure) => Fault::Miss(Miss::of_kind("bad steps", failure.to_string())),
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
        (Some(invented), _) => Err(Miss::of_kind(
            "invented figure",
            format!("the answer gives {invented}, which neither the owner nor a tool did"),
        )),
        // Not understanding is no refusal, or rules alone would pass every case that expects one.
        _ if answer.ending == Ending::NotUnderstood => {
            Err(Miss::of_kind("not understood", "the rules did not understand the message"))
        }
        (None, Some(figure)) if !answer.states(figure) => exact(&expected.into(), &seen)
            .and(Err(Miss::of_kind("figure", format!("the answer does not give {figure}")))),
        _ => exact(&expected.into(), &seen),
    };
    (result, seen)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::case;

    async fn by_rules(case: &Case) -> Trial {
        run(&Eval::new(crate::Target::Agent, None), &Variant::built_in(), None, case).await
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

    #[test]
    fn a_code_that_a_spreadsheet_mangled_is_refused() {
        let checked = |code| {
            check(&case(json!({"id": "a", "task": "hsn", "input": "x", "expect": code})), &Scorer::default()).is_ok()
        };
        assert_eq!(
            ["8306", "8306.29", "8306.0", "8306.00", "8,306", "901"].map(checked),
            [true, true, false, false, false, false]
        );
    }

    #[tokio::test]
    async fn an_invented_figure_fails_whatever_is_expected() {
        let message = "GST on 100 at 5%";
        let traced = Agent::new(Variant::built_in().soul, None, jiff::civil::date(2026, 1, 1)).ask(message).await;
        let mut answer = traced.result.unwrap();
        answer.text.push_str(" Pay ₹999.");
        assert_eq!(score_answer(Map::new(), message, &answer, &traced.steps).0.unwrap_err().kind, "invented figure");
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
