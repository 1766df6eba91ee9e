//! Times a search by words, over products from a file of cases.
//!
//! Usage: `cargo bench --bench tariff -- HOME CASES.jsonl`, where HOME has a tariff imported.

use std::sync::Arc;
use std::time::Instant;

use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::Classifier;
use munshi_agent::internal::tariff::Tariff;
use munshi_agent::{Agent, Soul};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [home, cases, ..] = &std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect::<Vec<_>>()[..]
    else {
        println!("tariff: skipped; give a home with a tariff, and a file of cases");
        return Ok(());
    };
    let tariff = Tariff::existing(home.as_ref())?.map(Arc::new);
    let agent = Agent::new(Soul::built_in(), None, jiff::civil::Date::ZERO)
        .with_classifier(Classifier { tariff, ..Classifier::default() });
    let mut times = Vec::new();
    for line in std::fs::read_to_string(cases)?.lines() {
        let (case, started) = (serde_json::from_str::<serde_json::Value>(line)?, Instant::now());
        agent.classify(case["input"].as_str().unwrap_or_default()).await.result?;
        times.push(started.elapsed());
    }
    times.sort();
    let [median, p95, worst] = [50, 95, 100].map(|share| times[(times.len() - 1) * share / 100]);
    println!("{} products: median {median:.1?}, 95th percentile {p95:.1?}, worst {worst:.1?}", times.len());
    Ok(())
}
