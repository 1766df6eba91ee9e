//! The files that a case puts in its agent's home.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use munshi_agent::FileError;
use munshi_agent::internal::import::{Limit, read_text};
use serde_json::Value;

use crate::engine::files::files_under;
use crate::engine::text::plain_text;

/// Reads a case's `files`, which is an object or the name of a folder beside `case_file`.
pub(super) fn own_files(value: Value, case_file: &Path) -> Result<BTreeMap<String, String>, String> {
    let files = match value {
        Value::String(name) => return in_folder(&name, case_file),
        Value::Object(files) => files,
        _ => return Err("files must be an object, from a path such as data/rates.csv to its contents".into()),
    };
    match files.keys().find(|path| !is_inside(path)) {
        Some(path) => Err(format!("the file {path:?} is outside the case's home; give a relative path with no `..`")),
        None => Ok(files.iter().map(|(path, contents)| (path.clone(), plain_text(contents))).collect()),
    }
}

/// Many cases can share one home, by naming a folder. It is read now, so that a case's hash covers what is in it.
fn in_folder(name: &str, case_file: &Path) -> Result<BTreeMap<String, String>, String> {
    let folder = case_file.with_file_name(name);
    if !is_inside(name) || !folder.is_dir() {
        return Err(format!("files is {name:?}, which is not a folder beside the cases; name one, or give an object"));
    }
    let read = |path: PathBuf| {
        let parts: Vec<_> =
            path.strip_prefix(&folder).unwrap_or(&path).iter().map(|part| part.to_string_lossy()).collect();
        Ok((parts.join("/"), read_text(&path, Limit::LIST)?.replace("\r\n", "\n")))
    };
    let files: Result<_, FileError> =
        files_under(&folder, &["txt"]).and_then(|paths| paths.into_iter().map(read).collect());
    files.map_err(|error| error.to_string())
}

fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
