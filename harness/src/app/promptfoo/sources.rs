//! Reads a config and the files that it names. A file of code is refused, since promptfoo would run it.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use munshi_agent::FileError;
use munshi_agent::internal::import::{Limit, json_problem, read_text};
use serde_json::{Map, Value};

use crate::engine::case::{as_written, is_flat, restore_text, yaml_as_json};

const CODE_ENDINGS: [&str; 12] = ["js", "cjs", "mjs", "ts", "cts", "mts", "py", "rb", "go", "sh", "bat", "ps1"];
const MAX_DEPTH: usize = 100;
/// References that repeat one another can stand for gigabytes, as YAML's aliases can.
const MAX_REFERRED_MB: usize = 20;

/// The folder of a config, against which its paths are resolved.
pub(super) struct Sources {
    folder: PathBuf,
    referred_bytes: Cell<usize>,
}

/// The ending of a file, without the `:function` that may follow it.
pub(super) fn ending(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.split(':').next().unwrap_or_default();
    name.rsplit_once('.').map(|(_, ending)| ending.into()).unwrap_or_default()
}

pub(super) fn is_data(path: &Path) -> bool {
    ["yaml", "yml", "json"].contains(&ending(path).as_str())
}

/// Promptfoo takes a single item wherever it takes a list.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

/// Variables and the text of an assertion keep the spelling of their numbers.
pub(super) fn parse_json(json: &str) -> Result<Value, String> {
    let is_text = |object: &Map<String, Value>, key: &str| key == "vars" || key == "value" && is_flat(&object[key]);
    let invalid = |error| format!("is not valid JSON ({})", json_problem(&error));
    let mut value = serde_json::from_str(json).map_err(invalid)?;
    restore_text(&mut value, &as_written(json).map_err(invalid)?, is_text);
    Ok(value)
}

impl Sources {
    pub(super) fn beside(config: &Path) -> Self {
        Self { folder: config.parent().unwrap_or(Path::new("")).into(), referred_bytes: Cell::new(0) }
    }

    pub(super) fn path(&self, reference: &str) -> PathBuf {
        self.folder.join(reference.strip_prefix("file://").unwrap_or(reference))
    }

    /// The files that a path names, which may have wildcards.
    pub(super) fn paths(&self, reference: &str) -> Result<Vec<PathBuf>, String> {
        let name = reference.strip_prefix("file://").unwrap_or(reference);
        if let Some((scheme, _)) = name.split_once("://") {
            return Err(format!("nothing is fetched from {scheme}://; save it as a file, and name that"));
        }
        if !name.contains('*') {
            return Ok(vec![self.path(name)]);
        }
        let pattern = Path::new(&glob::Pattern::escape(&self.folder.to_string_lossy())).join(name);
        let found = glob::glob(&pattern.to_string_lossy()).map_err(|error| format!("{name}: {error}"))?;
        let files: Vec<PathBuf> = found.flatten().filter(|path| path.is_file()).collect();
        if files.is_empty() { Err(format!("no file matches {name}")) } else { Ok(files) }
    }

    pub(super) fn text(&self, path: &Path) -> Result<String, FileError> {
        if CODE_ENDINGS.contains(&ending(path).as_str()) {
            return Err(FileError::new(path, "is code, which is never run"));
        }
        read_text(path, Limit::LIST)
    }

    /// A YAML or JSON file, with each `$ref` replaced by what it names.
    pub(super) fn data(&self, path: &Path) -> Result<Value, FileError> {
        let root = self.parse(path)?;
        let mut resolved = root.clone();
        self.resolve(&mut resolved, &root, 0).map_err(|problem| FileError::new(path, problem))?;
        Ok(resolved)
    }

    /// `value` itself, or the data in the file that it names.
    pub(super) fn data_or_inline(&self, value: &Value) -> Result<Value, String> {
        match value.as_str().filter(|text| text.starts_with("file://") || is_data(Path::new(text))) {
            Some(reference) => self.data(&self.path(reference)).map_err(|error| error.to_string()),
            None => Ok(value.clone()),
        }
    }

    fn parse(&self, path: &Path) -> Result<Value, FileError> {
        let text = self.text(path)?;
        let json = if ending(path) == "json" { text } else { yaml_as_json(path, &text)? };
        parse_json(&json).map_err(|problem| FileError::new(path, problem))
    }

    fn resolve(&self, value: &mut Value, root: &Value, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("is over the limit of {MAX_DEPTH} levels; look for a $ref that leads back to itself"));
        }
        if let Some(reference) = value["$ref"].as_str() {
            let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
            let other = Some(file).filter(|file| !file.is_empty()).map(|file| self.parse(&self.path(file)).ok());
            let root = other.as_ref().map_or(Some(root), Option::as_ref);
            // One that leads nowhere is left, since it may belong to a JSON schema and point inside that.
            let Some((root, target)) = root.and_then(|root| Some((root, root.pointer(pointer)?))) else {
                return Ok(());
            };
            self.referred_bytes.set(self.referred_bytes.get() + target.to_string().len());
            if self.referred_bytes.get() > MAX_REFERRED_MB << 20 {
                return Err(format!("is over the limit of {MAX_REFERRED_MB} MB repeated through $ref; use fewer"));
            }
            let mut target = target.clone();
            self.resolve(&mut target, root, depth + 1)?;
            if let (Value::Object(fields), Value::Object(beside)) = (&mut target, value.take()) {
                fields.extend(beside.into_iter().filter(|(key, _)| key != "$ref"));
            }
            *value = target;
            return Ok(());
        }
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.resolve(item, root, depth + 1)),
            Value::Object(fields) => fields
                .iter_mut()
                // A schema's references are its own, and may well be recursive.
                .filter(|(key, _)| !["$defs", "properties", "items"].contains(&key.as_str()))
                .try_for_each(|(_, field)| self.resolve(field, root, depth + 1)),
            _ => Ok(()),
        }
    }
}
