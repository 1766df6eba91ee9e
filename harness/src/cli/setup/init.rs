//! `init`: writes the starter files into a home.

use munshi_agent::Soul;
use munshi_agent::internal::import::{GST_RATES, SAMPLE_DUTIES};
use serde_json::json;

use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;
use crate::report::Page;

/// A file's name in the home, and its contents from that name in the repository, or from another.
macro_rules! starter {
    ($name:literal) => {
        starter!($name, from $name)
    };
    ($name:literal, from $source:literal) => {
        ($name, include_str!(concat!(env!("STARTER_FOLDER"), "/", $source)))
    };
}

const STARTERS: &[(&str, &str)] = &[
    ("munshi.toml", include_str!("starter.toml")),
    starter!("cases/ask.jsonl"),
    starter!("cases/hsn.jsonl"),
    starter!("cases/match.jsonl"),
    starter!("cases/trade.jsonl"),
    starter!("cases/sales.jsonl"),
    starter!("cases/questions.jsonl"),
    starter!("cases/questions-holdout.jsonl"),
    starter!("cases/questions-second.jsonl"),
    starter!("cases/questions-second-holdout.jsonl"),
    starter!("cases/questions-third-holdout.jsonl"),
    starter!("cases/questions-train.jsonl"),
    starter!("cases/questions-val.jsonl"),
    starter!("cases/messages.jsonl"),
    starter!("cases/messages-holdout.jsonl"),
    starter!("cases/bills.jsonl"),
    starter!("cases/bills-holdout.jsonl"),
    starter!("cases/clauses.jsonl"),
    starter!("cases/clauses-holdout.jsonl"),
    starter!("cases/documents.jsonl"),
    starter!("cases/suppliers.jsonl"),
    starter!("cases/suppliers-holdout.jsonl"),
    starter!("cases/books/data/gstr2b/2026-09/gstr2b.txt"),
    starter!("cases/books/data/gstr2b/2026-10/gstr2b.txt"),
    starter!("cases/books/data/invoices/2026-09/purchases.txt"),
    starter!("cases/books/data/invoices/2026-10/purchases.txt"),
    starter!("cases/books/data/rates.csv.txt"),
    starter!("cases/shop/data/sales/shopify/orders.txt"),
    starter!("cases/shop/data/sales/gokwik/payments.txt"),
    starter!("cases/shop/data/sales/nimbuspost/shipments.txt"),
    starter!("variants/terse.md"),
    starter!("variants/checklist.md"),
    starter!("variants/by-example.md"),
    GST_RATES,
    SAMPLE_DUTIES,
    // A home of its own, so that trying it puts nothing made up among her records.
    starter!("sample/data/gstr2b/2026-10/gstr2b.json", from "docs/sample/data/gstr2b/2026-10/gstr2b.json"),
    starter!("sample/data/invoices/2026-10/purchases.csv", from "docs/sample/data/invoices/2026-10/purchases.csv"),
    starter!("sample/data/sales/shopify/orders.csv", from "cases/shop/data/sales/shopify/orders.txt"),
    starter!("sample/data/sales/gokwik/payments.csv", from "cases/shop/data/sales/gokwik/payments.txt"),
    starter!("sample/data/sales/nimbuspost/shipments.csv", from "cases/shop/data/sales/nimbuspost/shipments.txt"),
];

const BLANK_STARTERS: [(&str, &str); 3] = [
    ("SOUL.md", include_str!("blank/prompt.md")),
    ("munshi.toml", include_str!("blank/settings.toml")),
    ("cases/examples.csv", include_str!("blank/examples.csv")),
];

pub(crate) fn init(context: &Context, with_launcher: bool) -> Result<Exit, Error> {
    let soul = Soul::built_in().text();
    let starters = [("SOUL.md", soul.as_str())].into_iter().chain(STARTERS.iter().copied());
    let hint = format!("To try a made-up shop: munshi serve --home {:?}", context.home.join("sample").display());
    write_starters(context, starters, with_launcher, hint)
}

pub(crate) fn init_blank(context: &Context) -> Result<Exit, Error> {
    // Settings that are kept may not name the target, and the default is the agent.
    let flag = if context.home.join("munshi.toml").exists() { " --target prompt" } else { "" };
    let hint = format!(
        "Then put your prompt in SOUL.md, replace the sample cases/examples.csv with your own cases, and run: munshi eval{flag}{}",
        home_flag(context)
    );
    write_starters(context, BLANK_STARTERS.into_iter(), false, hint)
}

fn home_flag(context: &Context) -> String {
    context.flags.home.as_ref().map(|home| format!(" --home {:?}", home.display())).unwrap_or_default()
}

fn write_starters<'a>(
    context: &Context,
    starters: impl Iterator<Item = (&'a str, &'a str)>,
    with_launcher: bool,
    hint: String,
) -> Result<Exit, Error> {
    let (mut written, mut kept, mut files) = (Vec::new(), Vec::new(), StagedFiles::default());
    for (name, contents) in starters {
        let path = context.home.join(name);
        if path.exists() {
            kept.push(name);
        } else {
            files.write(&path, contents)?;
            written.push(name);
        }
    }
    written.extend(with_launcher.then(|| super::launcher::stage(&context.home, &mut files)).transpose()?);
    files.commit()?;
    context.home.mark_changed();
    let lines =
        written.iter().map(|name| format!("wrote {name}")).chain(kept.iter().map(|name| format!("kept your {name}")));
    let mut page = Page::default();
    page.verbatim(lines.collect::<Vec<_>>().join("\n")).text(format!("Next: munshi doctor{}", home_flag(context)));
    page.text(hint);
    context.show(&json!({"written": written, "kept": kept}), &page)?;
    Ok(Exit::Done)
}
