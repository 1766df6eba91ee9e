//! Gives cases the split that their file is named after, as in `train.csv` and `test/mail.jsonl`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Case, Split};

/// A file that gave cases, with those of its rows that named no split.
pub(super) struct CaseFile<'a> {
    pub(super) path: &'a Path,
    pub(super) unsplit: Vec<UnsplitRow>,
}

pub(super) struct UnsplitRow {
    /// Its place among all the cases.
    pub(super) case: usize,
    /// Version 0.1.0 loaded such a row and split it by a hash. Moving it would outdate baselines and proposals.
    pub(super) keeps_its_split: bool,
}

/// One name alone says nothing, since `test.csv` may well be all the cases that there are. `given` are the files
/// and folders that the user named. Returns a warning for each file whose cases stay where its name does not say.
pub(super) fn split_by_file_names(cases: &mut [Case], files: &[CaseFile], given: &[PathBuf]) -> Vec<String> {
    let named: Vec<(&CaseFile, Split)> =
        files.iter().filter_map(|file| Some((file, split_of_file(file.path, files, given)?))).collect();
    if named.iter().map(|(_, split)| split).collect::<BTreeSet<_>>().len() < 2 {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    for (file, split) in named {
        let mut elsewhere = 0;
        for row in &file.unsplit {
            if row.keeps_its_split {
                elsewhere += usize::from(cases[row.case].split != split);
            } else {
                cases[row.case].split = split;
            }
        }
        if elsewhere > 0 {
            warnings.push(format!(
                "{} is named after the {split} split, but a hash of the id puts {elsewhere} of its cases in another; give each a split",
                file.path.display()
            ));
        }
    }
    warnings
}

/// A whole name beats a word in one, so `train/test_login.jsonl` is for training.
fn split_of_file(file: &Path, files: &[CaseFile], given: &[PathBuf]) -> Option<Split> {
    // A folder that holds every file, or lies above what the user named, may be `/home/dev` and mean nothing.
    let sets_it_apart = |folder: &&Path| {
        let is_given = Some(*folder) == file.parent() || given.iter().any(|path| folder.starts_with(path));
        is_given && !files.iter().all(|other| other.path.starts_with(folder))
    };
    let stem = file.file_stem()?.to_string_lossy();
    let mut folders = file.ancestors().skip(1).filter(sets_it_apart);
    let whole = Split::named(&stem).or_else(|| folders.find_map(|folder| Split::named(folder.file_name()?.to_str()?)));
    let words: BTreeSet<Split> = stem.split(|letter: char| !letter.is_alphabetic()).filter_map(Split::named).collect();
    whole.or(words.first().copied().filter(|_| words.len() == 1))
}
