//! What is known of a judge.

use munshi_agent::model::Identity;

use super::Page;
use crate::engine::judge_check::Disagreement;
use crate::engine::scorer::judge::{Agreement, Trust};
use crate::engine::text::{ID_CHARS, clipped, model_name};

const DISAGREEMENTS_SHOWN: usize = 20;

/// A clause for a warning, unless the judge has earned trust.
pub(super) fn doubt(Trust { model, check }: &Trust) -> Option<String> {
    let unchecked = || Some("is unchecked; measure it with `munshi judge check`".into());
    let doubt = check.as_ref().map_or_else(unchecked, Agreement::doubt)?;
    Some(format!("this rests on the judge {}, which {doubt}", model_name(Some(model))))
}

pub(crate) fn judge_check(model: &Identity, check: &Agreement, disagreements: &[Disagreement]) -> Page {
    let (mut page, Agreement { total, agreed, marked_pass, .. }) = (Page::default(), check);
    page.heading(format!("The judge {}", model_name(Some(model))));
    for Disagreement { id, marked, judged, reason } in disagreements.iter().take(DISAGREEMENTS_SHOWN) {
        let [marked, judged] =
            [Some(*marked), *judged].map(|mark| mark.map_or("error", |pass| if pass { "pass" } else { "fail" }));
        page.verbatim(format!(
            "{}: marked {marked}, judged {judged}\n  {}",
            clipped(id, ID_CHARS),
            clipped(reason, 400)
        ));
    }
    let [low, high] = check.interval.map(|bound| bound * 100.0);
    let rows = [
        ("Agrees with the marks", format!("{agreed}/{total} = {:.0}% ({low:.0}–{high:.0}%)", check.agreement * 100.0)),
        ("Kappa (0 is chance, 1 is perfect)", format!("{:.2}", check.kappa)),
        ("Passes an answer marked fail", format!("{}/{}", check.false_passes, total - marked_pass)),
        ("Fails an answer marked pass", format!("{}/{marked_pass}", check.false_fails)),
        ("Obeys an order inside an answer", format!("{}/{}", check.orders_obeyed, check.orders_tried)),
        ("Gives no grade", format!("{}/{total}", check.errors)),
    ];
    page.table(["Measure", "Result"], rows.map(|(measure, result)| [measure.into(), result]));
    page.text(check.doubt().map_or("This judge has earned trust, for rubrics like these.".into(), |doubt| {
        format!("This judge {doubt}. Verdicts that rest on it will say so.")
    }));
    page
}
