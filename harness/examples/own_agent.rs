// Plugs in an agent of its own, searches for a better prompt, and gates it. Run it with:
// cargo run --example own_agent -- URL MODEL PROMPT_FILE CASES

use munshi::model::{Endpoint, Limits, Message, Model, Request};
use munshi::{Adapter, Description, Eval, Fault, SearchSettings, Step, StepKind, Trial, TrialSetup, Variant};

/// Asks the model where a message belongs, and takes the last word of its reply as the answer.
struct Router;

#[munshi::async_trait]
impl Adapter for Router {
    fn describe(&self) -> Description {
        Description::new("router")
    }

    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        let model = setup.model.as_ref().ok_or_else(|| Fault::Setup("the router needs a model".into()))?;
        let input = setup.case.input.as_str().ok_or_else(|| Fault::Setup("the input must be text".into()))?;
        let messages = vec![Message::System(setup.prompt.text()), Message::User(input.into())];
        let reply = model.chat(&Request::new(messages, 40)).await?;
        let mut words = reply.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let answer = words.rfind(|word| !word.is_empty()).unwrap_or_default();
        Ok(setup.score(answer, vec![Step::new(StepKind::Model, &reply.text)]).await)
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [url, model, prompt, cases] = arguments.as_slice() else {
        return Err("give a server's URL, a model's name, a prompt file, and a file or folder of cases".into());
    };
    let model = Model::connect(&Endpoint::local(url)?, model, Limits::default()).await?;
    let (seed, cases) = (Variant::read(prompt.as_ref())?, munshi::load_cases(&[cases.into()])?);
    let eval = Eval::with_adapter(Router, Some(model.clone()));

    let mut settings = SearchSettings::default();
    settings.budget = 100;
    let found = munshi::search(&eval, &model, &seed, &cases, settings).await?;
    let Some(finalist) = found.finalist else {
        println!("Nothing beat the seed in {} calls.", found.model_calls);
        return Ok(());
    };

    let evidence = munshi::gate(&eval, &seed, &finalist, &cases).await?;
    println!("{}\n{}: {}", finalist.soul.text(), evidence.verdict, evidence.reason);
    Ok(())
}
