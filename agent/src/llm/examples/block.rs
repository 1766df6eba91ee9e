//! How examples are written in a prompt: a fenced block, with one JSON object to a line.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Example, Examples};

/// What follows the opening fence. No prompt has this by accident.
pub(in crate::llm) const NAME: &str = "munshi-examples";
const HINTS: &str = "hints";
const FENCE: &str = "```";
const SHAPE: &str = r#"write each example on one line, like {"input": "…", "reply": "…"}"#;

/// The starts of a template's tags and of comments. In JSON they can only be inside a string, where an escape hides them.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static MARKUP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\{+)([{%#])|(<)(\s*[-–—!\\])|(&)(lt;)").unwrap());

/// Splits a section's text into its instructions and its examples. An error has its line, counted from 0.
pub(in crate::llm) fn read(text: &str) -> Result<Option<(String, Examples)>, (usize, String)> {
    if !text.contains(NAME) {
        return Ok(None);
    }
    let (mut lines, mut instructions, mut found) = (text.lines().enumerate(), Vec::new(), None);
    while let Some((at, line)) = lines.next() {
        let options = line.trim().strip_prefix(FENCE).and_then(|rest| rest.trim_start().strip_prefix(NAME));
        match options {
            None => instructions.push(line),
            Some(_) if found.is_some() => {
                return Err((at, "a section may have only one block of examples; join this to the first".into()));
            }
            Some(options) => {
                let list =
                    list(&mut lines).unwrap_or(Err((at, format!("this block is not closed; end it with {FENCE}"))));
                found = Some(with_options(list?, options).map_err(|problem| (at, problem))?);
            }
        }
    }
    Ok(found.map(|examples| (instructions.join("\n").trim().to_owned(), examples)))
}

/// Reads up to the closing fence. `None` if there is none.
fn list<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Option<Result<Vec<Example>, (usize, String)>> {
    let mut list = Vec::new();
    for (at, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(example) => list.push(example),
            Err(_) if line.trim() == FENCE => return Some(Ok(list)),
            Err(error) => {
                let cause = error.to_string().replace(" at line 1 ", " at ");
                return Some(Err((at, format!("this example cannot be read ({cause}); {SHAPE}"))));
            }
        }
    }
    None
}

fn with_options(list: Vec<Example>, options: &str) -> Result<Examples, String> {
    let (mut fixed, mut nearest, mut hints) = (None, None, false);
    for option in options.split_whitespace() {
        match option.split_once('=').map(|(name, count)| (name, count.parse::<usize>())) {
            Some(("fixed", Ok(count))) => fixed = Some(count),
            Some(("nearest", Ok(count))) => nearest = Some(count),
            None if option == HINTS => hints = true,
            _ => return Err(format!("{option:?} is no option of {NAME}; it has fixed=N, nearest=N and {HINTS}")),
        }
    }
    let fixed = fixed.unwrap_or(if nearest.is_some() || hints { 0 } else { list.len() }).min(list.len());
    let examples = Examples { list, fixed, nearest: nearest.unwrap_or(0), hints };
    if fixed == 0 && !examples.uses_all() && !examples.list.is_empty() {
        return Err("this block would show no example; delete it or its options".into());
    }
    Ok(examples)
}

/// The block as it stands in a prompt, which is nothing if there are no examples.
impl fmt::Display for Examples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fixed = self.fixed.min(self.list.len());
        if self.list.is_empty() || fixed == 0 && !self.uses_all() {
            return Ok(());
        }
        let shows_all = fixed == self.list.len() && !self.uses_all();
        let options = [
            (fixed > 0 && !shows_all).then(|| format!(" fixed={fixed}")),
            (self.nearest > 0).then(|| format!(" nearest={}", self.nearest)),
            self.hints.then(|| format!(" {HINTS}")),
        ];
        writeln!(f, "{FENCE}{NAME}{}", options.into_iter().flatten().collect::<String>())?;
        let escaped = |found: &Captures| -> String {
            let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
            let marks = parts.next().unwrap_or("").chars().map(|mark| format!("\\u{:04x}", u32::from(mark)));
            marks.chain(parts.map(String::from)).collect()
        };
        for example in &self.list {
            let line = serde_json::to_string(example).map_err(|_| fmt::Error)?;
            writeln!(f, "{}", MARKUP.replace_all(&line, escaped))?;
        }
        f.write_str(FENCE)
    }
}
