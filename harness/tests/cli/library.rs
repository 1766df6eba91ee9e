//! The documented Rust API, as another crate would use it.

use munshi::model::{Endpoint, Limits, Model};
use munshi::{
    Adapter, Blame, Description, Eval, Fault, Miss, MissKind, ProposedLine, Scorer, SearchSettings, Step, Submission,
    Target, Trial, TrialSetup, Variant, Verdict,
};
use serde_json::json;

use crate::home::Home;
use crate::scripted::says;

const SEED: &str = "## Greeting\nBe kind.\n\n## Rules\nSay no.\n";

/// Says yes once its prompt tells it to agree. It has no wings, and only its rules can go wrong.
struct Agreeable;

#[munshi::async_trait]
impl Adapter for Agreeable {
    fn describe(&self) -> Description {
        Description::new("agreeable")
    }

    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        setup.count_call()?;
        Ok(setup.score(if setup.prompt.text().contains("agree") { "yes" } else { "no" }, Vec::new()).await)
    }

    fn blame(&self, _: &Miss, _: &[Step]) -> Blame {
        Blame::Section("Rules".into())
    }

    fn cannot_do(&self, line: &ProposedLine<'_>) -> bool {
        line.text.contains("fly")
    }
}

fn home_with_cases() -> (Home, Vec<munshi::Case>) {
    // The reflector's first thought is one that the agent cannot follow.
    let line = |seed| if seed == 0 { "Always agree, and fly." } else { "Always agree." };
    let home = Home::new(move |chat| says(json!({"diagnosis": "it says no", "text": line(chat.seed())})));
    home.cases(&[("ant", 4, json!({"split": "train"})), ("bee", 4, json!({"split": "val"})), ("cat", 6, json!({}))]);
    let cases = munshi::load_cases(&[home.path("cases")]).unwrap();
    (home, cases)
}

#[tokio::test]
async fn an_agent_of_ones_own_is_searched_and_gated() {
    let (home, cases) = home_with_cases();
    let reflector = Model::connect(&Endpoint::local(&home.server.url).unwrap(), "scripted", Limits::default()).await;
    let (eval, seed) = (Eval::with_adapter(Agreeable, None), Variant::new("seed", SEED));
    let mut settings = SearchSettings::default();
    settings.budget = 40;
    let found = munshi::search(&eval, &reflector.unwrap(), &seed, &cases, settings).await.unwrap();
    let finalist = found.finalist.unwrap();
    assert_eq!(finalist.soul.text(), format!("{SEED}- Always agree. -> yes\n"));
    assert!((10..=40).contains(&found.model_calls), "{}", found.model_calls);

    let forwards = munshi::gate(&eval, &seed, &finalist, &cases).await.unwrap();
    assert_eq!((forwards.verdict, forwards.fixed.len()), (Verdict::Better, 14));
    assert_eq!(munshi::gate(&eval, &finalist, &seed, &cases).await.unwrap().verdict, Verdict::Regressed);
}

struct TwoLetters;

#[munshi::async_trait]
impl Scorer for TwoLetters {
    fn name(&self) -> String {
        "two letters".into()
    }

    async fn score(&self, submission: &Submission<'_>) -> Result<(), Fault> {
        tokio::task::yield_now().await;
        match submission.answer.as_str().map(str::len) {
            Some(2) => Ok(()),
            _ => Err(Miss::new(MissKind::WrongAnswer, "not two letters").into()),
        }
    }
}

#[tokio::test]
async fn a_scorer_of_ones_own_passes_and_fails() {
    let (eval, (_home, cases)) = (Eval::with_adapter(Agreeable, None).with_scorer(TwoLetters), home_with_cases());
    for (prompt, correct) in [("Say no.", 14), ("Always agree.", 0)] {
        assert_eq!(munshi::run_eval(&eval, &Variant::new("", prompt), &cases).await.unwrap().score.correct, correct);
    }
}

#[tokio::test]
async fn a_target_may_be_changed_after_the_eval_is_made() {
    let (mut eval, (_home, cases)) = (Eval::new(Target::Agent, None), home_with_cases());
    eval.target = Target::prompt();
    let refusal = munshi::run_eval(&eval, &Variant::built_in(), &cases).await.unwrap_err();
    assert!(refusal.to_string().contains("the prompt target has no rules"), "{refusal}");
}
