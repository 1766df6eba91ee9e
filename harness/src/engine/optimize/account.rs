//! Writes out a trial for the reflector: its input, every step of its trace, and the scorer's reason.

use munshi_agent::{Step, StepKind};

use crate::engine::case::Case;
use crate::engine::trial::Trial;

/// With less than this of each part, an account would tell nothing.
const FEWEST_BYTES: usize = 40;

/// The account is whole if it fits in `room` bytes. Otherwise its longest parts lose their middles, so that no step
/// is lost. `None` if even that does not fit.
pub(super) fn account(case: &Case, trial: &Trial, mistake: Option<&str>, room: usize) -> Option<String> {
    // What a target was asked is its input once more, in the form that the model read.
    let asked = trial.steps.iter().position(|step| step.kind == StepKind::Request).filter(|_| case.earlier.is_empty());
    let input = asked.map_or_else(|| case.input_text(), |at| trial.steps[at].text.clone());
    let steps = trial.steps.iter().enumerate().filter(|(at, _)| Some(*at) != asked);
    let mut parts = vec![("Input".to_owned(), input)];
    parts.extend(steps.map(|(_, step)| (name_of(step), in_full(step))));
    parts.extend(mistake.map(|reason| ("Mistake".into(), reason.into())));

    let written = |limit: usize| {
        parts.iter().map(|(name, text)| format!("{name}: {}\n", elided(text, limit))).collect::<String>() + "\n"
    };
    let limits = std::iter::successors(Some(room), |limit| Some(limit * 3 / 4).filter(|it| *it >= FEWEST_BYTES));
    limits.map(written).find(|text| text.len() <= room)
}

/// A step's text, with the arguments of its call if the text leaves them out.
pub(super) fn in_full(step: &Step) -> String {
    match step.arguments.as_ref().map(ToString::to_string).filter(|arguments| !step.text.contains(arguments)) {
        Some(arguments) => format!("{} (called with {arguments})", step.text),
        None => step.text.clone(),
    }
}

fn name_of(step: &Step) -> String {
    let name = match step.kind {
        StepKind::Model => "Reply",
        StepKind::Request => "Message",
        StepKind::Tool => "Tool",
        StepKind::Repair => "Sent back",
        _ => "Step",
    };
    step.section.as_ref().map_or(name.into(), |section| format!("{name} ({section})"))
}

/// The text on one line, without its middle if it has more than `limit` bytes.
fn elided(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= limit {
        return line;
    }
    let (head, tail) = (line.floor_char_boundary(limit / 2), line.ceil_char_boundary(line.len() - limit / 2));
    format!("{} … {}", &line[..head], &line[tail..])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::case::case;

    #[test]
    fn every_step_is_kept_and_only_the_longest_are_shortened() {
        let long = format!("first {}last", "₹ ".repeat(500));
        let steps = [(StepKind::Model, "call a"), (StepKind::Tool, &long), (StepKind::Model, "call b")];
        let trial = Trial::new("b".into(), Ok(()), steps.map(|(kind, text)| Step::new(kind, text)).to_vec());
        let within = |room| account(&case(json!({"id": 1, "input": "go", "expect": "c"})), &trial, Some("not c"), room);
        assert_eq!(
            within(5000).unwrap(),
            format!("Input: go\nReply: call a\nTool: {long}\nReply: call b\nMistake: not c\n\n")
        );
        let short = within(300).unwrap();
        assert!(
            short.len() <= 300
                && short.contains("Tool: first")
                && short.ends_with("last\nReply: call b\nMistake: not c\n\n")
        );
        assert_eq!(within(50), None);
    }
}
