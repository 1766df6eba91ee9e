//! Turns YAML into JSON text, so that one reader serves both. It works from the parser's events, because a loader
//! would already have made `007` into 7 and `1.10` into 1.1.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use munshi_agent::FileError;
use munshi_agent::internal::import::json_problem;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

const MAX_NESTING: usize = 100;
/// A few lines of aliases that repeat one another can stand for gigabytes.
const MAX_REPEATED_MB: usize = 50;

/// Several documents in one file become a list.
pub(crate) fn yaml_as_json(path: &Path, text: &str) -> Result<String, FileError> {
    let mut reader = Reader { parser: Parser::new_from_str(text), line: 1, anchors: HashMap::new(), repeated: 0 };
    reader.documents().map_err(|problem| FileError::at(path, reader.line, problem))
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
    /// The JSON of each anchored node.
    anchors: HashMap<usize, String>,
    /// The bytes copied for anchors and aliases so far.
    repeated: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>, String> {
        match self.parser.next_event().ok_or("ends too soon; finish its last entry")? {
            Ok((event, span)) => {
                self.line = span.start.line();
                Ok(event)
            }
            Err(error) => {
                self.line = error.marker().line();
                Err(format!("is not valid YAML ({}); check the indentation and quotation marks", error.info()))
            }
        }
    }

    fn documents(&mut self) -> Result<String, String> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd => break,
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                event => documents.extend(Some(self.node(event, 0)?).filter(|json| json != "null")),
            }
        }
        Ok(if documents.len() == 1 { documents.remove(0) } else { format!("[{}]", documents.join(",")) })
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<String, String> {
        if depth > MAX_NESTING {
            return Err(format!("is over the limit of {MAX_NESTING} levels of nesting; flatten it"));
        }
        let (json, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_string = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                (scalar(&text, is_string), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth)?, anchor),
            Event::Alias(anchor) => {
                let json = self.anchors.get(&anchor).ok_or("an alias lies inside its own anchor; write it out")?;
                return self.counted(json.clone());
            }
            _ => return Err("a value is missing; check the indentation".into()),
        };
        // The parser numbers anchors from 1.
        if anchor != 0 {
            let copy = self.counted(json.clone())?;
            self.anchors.insert(anchor, copy);
        }
        Ok(json)
    }

    fn counted(&mut self, copy: String) -> Result<String, String> {
        self.repeated += copy.len();
        if self.repeated > MAX_REPEATED_MB << 20 {
            return Err(format!("is over the limit of {MAX_REPEATED_MB} MB repeated through aliases; use fewer"));
        }
        Ok(copy)
    }

    fn sequence(&mut self, depth: usize) -> Result<String, String> {
        let mut json = String::from("[");
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(json + "]"),
                event => json.extend([if json.len() > 1 { "," } else { "" }, &self.node(event, depth + 1)?]),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<String, String> {
        let (mut merged, mut own, mut keys) = (Vec::new(), Vec::new(), HashSet::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, ..) => key.into_owned(),
                _ => {
                    return Err("a key is not plain text; put quotation marks round a value that starts with {{".into());
                }
            };
            if key != "<<" && !keys.insert(key.clone()) {
                return Err(format!("the key {key:?} is given twice; start each item of a list with `- `"));
            }
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            if key == "<<" {
                merged.extend(entries_to_merge(&value)?);
            } else {
                own.push(format!("{}:{value}", Value::from(key)));
            }
        }
        // In JSON the last of two equal keys wins. In YAML a mapping's own key does, and then the first one merged.
        merged.reverse();
        merged.append(&mut own);
        Ok(format!("{{{}}}", merged.join(",")))
    }
}

/// Only what JSON would also take for a number or a boolean is one, so `no`, `007` and dates stay text.
fn scalar(text: &str, is_string: bool) -> String {
    match text {
        "" | "~" | "null" if !is_string => "null".into(),
        "true" | "false" if !is_string => text.into(),
        _ if !is_string && text.parse::<Number>().is_ok() => text.into(),
        _ => Value::from(text).to_string(),
    }
}

/// What lies between the braces of each mapping that `<<` names.
fn entries_to_merge(json: &str) -> Result<Vec<String>, String> {
    let list = if json.starts_with('[') { json.to_owned() } else { format!("[{json}]") };
    let mappings: Vec<&RawValue> = serde_json::from_str(&list).map_err(|error| json_problem(&error))?;
    let inside = |mapping: &RawValue| Some(mapping.get().strip_prefix('{')?.strip_suffix('}')?.to_owned());
    let entries: Option<Vec<String>> = mappings.into_iter().map(inside).collect();
    let entries = entries.ok_or("`<<` can merge only mappings; name one, as in `<<: *defaults`")?;
    Ok(entries.into_iter().filter(|entries| !entries.is_empty()).collect())
}
