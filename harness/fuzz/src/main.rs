//! Feeds libFuzzer's bytes to the parser that `PARSER` names, and what was read to the code behind it.
//! A refusal is fine; a panic, an overflow, a hang or a gigabyte is a finding. `scripts/fuzz` runs this.
#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::civil::{Date, date};
use munshi::{Eval, Target, Variant, load_cases, run_eval};
use munshi_agent::internal::desk::{Inputs, reconcile};
use munshi_agent::internal::gst::{Gstin, Period};
use munshi_agent::internal::import::{
    rates_as_csv, read_books, read_duties, read_gst_rates, read_rate_file, read_statement, read_tariff,
};
use munshi_agent::internal::matching::Name;
use munshi_agent::internal::money::Money;
use munshi_agent::internal::sales::{Source, Warehouse};
use munshi_agent::internal::tariff::Tariff;
use munshi_agent::internal::{AgentInternals, Session};
use munshi_agent::model::Endpoint;
use munshi_agent::{Agent, Soul};

const TODAY: Date = date(2026, 11, 16);
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/sample/data");

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("set PARSER"));
static HOME: LazyLock<PathBuf> = LazyLock::new(|| std::env::var("FUZZ_HOME").expect("set FUZZ_HOME").into());
static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, text) = (HOME.join("input"), String::from_utf8_lossy(bytes));
    std::fs::write(&file, bytes).unwrap();
    // Matching is far slower than reading, so only some inputs go on to it.
    let goes_on = bytes.len().is_multiple_of(8);
    match PARSER.as_str() {
        "statement" if goes_on => month(file, Path::new(SAMPLE).join("invoices/2026-10/purchases.csv")),
        "statement" => drop(read_statement(&[file])),
        "register" if goes_on => month(Path::new(SAMPLE).join("gstr2b/2026-10/gstr2b.json"), file),
        "register" => drop(read_books(&[file], &Default::default())),
        "rates" => rates(&file),
        "tariff" => drop(read_tariff(&file).and_then(|table| Tariff::of(&table))),
        "sales" => Source::ALL.into_iter().for_each(|source| sales(source, &file)),
        "cases" => cases(&file, &text),
        "message" => message(&text),
        "values" => values(&text),
        other => panic!("there is no parser {other}"),
    }
});

fn month(statement: PathBuf, register: PathBuf) {
    let inputs = Inputs { statements: vec![statement], registers: vec![register] };
    if let Ok(month) = reconcile(None, &inputs, &Default::default(), TODAY) {
        let counts = &month.summary.counts;
        assert!(month.rows().count() >= counts.matched + counts.review);
    }
}

fn agent() -> Agent {
    Agent::new(Soul::built_in(), None, TODAY)
}

fn rates(file: &Path) {
    if let Ok(rates) = read_rate_file(file) {
        let stored = rates_as_csv(rates);
        std::fs::write(HOME.join("stored"), &stored).unwrap();
        assert_eq!(rates_as_csv(read_rate_file(&HOME.join("stored")).unwrap()), stored, "what is stored reads back");
    }
    std::fs::create_dir_all(HOME.join("data")).unwrap();
    ["duties", "gst-rates"].iter().for_each(|name| _ = std::fs::copy(file, HOME.join(format!("data/{name}.csv"))));
    drop((read_duties(Some(&HOME)), read_gst_rates(Some(&HOME))));
}

fn sales(source: Source, file: &Path) {
    thread_local! {
        static WAREHOUSE: Warehouse = Warehouse::open(&HOME, Default::default(), TODAY).unwrap();
    }
    // The missing second file undoes the import, so that no input depends on those before it.
    let files = [(source, file.into()), (source, HOME.join("missing"))];
    WAREHOUSE.with(|warehouse| assert!(warehouse.import(&files).is_err()));
}

fn cases(file: &Path, text: &str) {
    let named = file.with_extension(match text.chars().next() {
        Some('{' | '[') => "jsonl",
        Some('-') => "yaml",
        _ if text.contains('\t') => "tsv",
        _ => "csv",
    });
    std::fs::rename(file, &named).unwrap();
    if let Ok(cases) = load_cases(&[named]) {
        drop(RUNTIME.block_on(run_eval(&Eval::new(Target::Agent, None), &Variant::built_in(), &cases)));
    }
}

/// A question, and on a second line the reply to its answer.
fn message(text: &str) {
    let (question, reply) = text.split_once('\n').unwrap_or((text, ""));
    let mut session = Session::default();
    for message in [question, reply] {
        drop(RUNTIME.block_on(agent().reply(&mut session, message, None)));
    }
    drop(RUNTIME.block_on(agent().classify(reply)));
}

fn values(text: &str) {
    if let Ok(money) = text.parse::<Money>() {
        money.rupees();
    }
    let soul = Soul::parse(text);
    assert_eq!(Soul::parse(&soul.text()), soul);
    soul.with_body(0, text);
    let (one, other) = text.split_once('\n').unwrap_or((text, ""));
    assert!((0.0..=1.0).contains(&Name::new(one).similarity(&Name::new(other))));
    drop((Gstin::parse(text).map(Gstin::is_valid), Period::parse(text), Endpoint::local(text)));
}
