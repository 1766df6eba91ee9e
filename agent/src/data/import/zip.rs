//! Opens zip files. Limits are checked against the sizes that the zip states, which is safe because the zip crate
//! refuses a file that unpacks to more than its stated size.

use std::io::{Cursor, Read};
use std::path::Path;

use super::Limit;
use super::limit::within;
use crate::support::file_error::FileError;

pub(super) struct Zip<'a> {
    path: &'a Path,
    archive: zip::ZipArchive<Cursor<&'a [u8]>>,
}

/// A file from a zip, with its name there.
pub(super) type Member = (String, Vec<u8>);

pub(super) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

fn damaged(path: &Path, error: impl std::fmt::Display) -> FileError {
    FileError::new(path, format!("cannot be unzipped ({error}); download or save it again"))
}

/// The XML of a Word document's header, body and footer. `None` for any other kind of file.
pub(crate) fn word_parts(path: &Path, bytes: &[u8]) -> Result<Option<Vec<Vec<u8>>>, FileError> {
    let Some(mut zip) = Zip::open(path, bytes)?.filter(|zip| zip.has("word/document.xml")) else {
        return Ok(None);
    };
    let kinds = ["word/header", "word/document.xml", "word/footer"];
    let members = zip.members(Limit::LIST, &mut 0, &|name| kinds.iter().any(|kind| name.starts_with(kind)))?;
    // Word keeps up to three headers, for first, odd and even pages. Those that are not used are nearly empty.
    let fullest =
        |kind: &str| members.iter().filter(|(name, _)| name.starts_with(kind)).max_by_key(|(_, xml)| xml.len());
    Ok(Some(kinds.into_iter().filter_map(fullest).map(|(_, xml)| xml.clone()).collect()))
}

impl<'a> Zip<'a> {
    /// Opens `bytes` as a zip. Returns `None` if they are any other kind of file.
    pub(super) fn open(path: &'a Path, bytes: &'a [u8]) -> Result<Option<Self>, FileError> {
        if !is_zip(bytes) {
            return Ok(None);
        }
        // Entries are counted by searching for their signatures first, because opening the zip loads every entry into
        // memory.
        let fits = memchr::memmem::find_iter(bytes, b"PK\x01\x02").nth(Limit::ZIP_ENTRIES).is_none();
        within(fits, format_args!("{} files in a zip", Limit::ZIP_ENTRIES)).map_err(FileError::of(path))?;
        let archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(path, error))?;
        Ok(Some(Self { path, archive }))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.archive.index_for_name(name).is_some()
    }

    pub(super) fn is_workbook(&self) -> bool {
        self.has("[Content_Types].xml") || self.has("content.xml")
    }

    /// Unpacks the files whose lower-case names satisfy `is_wanted`. A zip inside this one is searched too, but only
    /// one level deep.
    pub(super) fn files(&mut self, limit: Limit, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Member>, FileError> {
        let (mut used, mut files) = (0, Vec::new());
        for (name, bytes) in self.members(limit, &mut used, &|name| is_wanted(name) || name.ends_with(".zip"))? {
            if name.to_lowercase().ends_with(".zip") {
                let path = self.path.join(&name);
                let inner = Zip::open(&path, &bytes)?.ok_or_else(|| damaged(&path, "it is not a zip"));
                let inner = inner?.members(limit, &mut used, is_wanted)?;
                files.extend(inner.into_iter().map(|(own, bytes)| (format!("{name}/{own}"), bytes)));
            } else {
                files.push((name, bytes));
            }
            let fits = files.len() <= Limit::ZIP_PARTS;
            within(fits, format_args!("{} data files in a zip", Limit::ZIP_PARTS)).map_err(FileError::of(self.path))?;
        }
        Ok(files)
    }

    /// Checks the total size of all the files. A workbook needs this, because its reader unpacks whatever it finds.
    pub(super) fn check_whole(&mut self, limit: Limit) -> Result<(), FileError> {
        self.listed(limit, &mut 0, &|_| true).map(drop)
    }

    fn members(
        &mut self,
        limit: Limit,
        used: &mut u64,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Member>, FileError> {
        let is_data = |name: &str| is_wanted(name) && !name.starts_with("__macosx");
        let listed = self.listed(limit, used, &is_data)?;
        let read = |(index, name, size): (usize, String, u64)| {
            let mut bytes = Vec::with_capacity(size as usize);
            let mut file = self.archive.by_index(index).map_err(|error| damaged(self.path, error))?;
            file.read_to_end(&mut bytes).map(|_| (name, bytes)).map_err(|error| damaged(self.path, error))
        };
        listed.into_iter().map(read).collect()
    }

    /// Each wanted file's place, name and stated size. Those sizes are added to `used`.
    fn listed(
        &mut self,
        limit: Limit,
        used: &mut u64,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<(usize, String, u64)>, FileError> {
        let mut listed = Vec::new();
        for index in 0..self.archive.len() {
            let file = self.archive.by_index_raw(index).map_err(|error| damaged(self.path, error))?;
            let name = String::from_utf8_lossy(file.name_raw()).trim_start_matches('/').to_owned();
            if is_wanted(&name.to_lowercase()) {
                *used = used.saturating_add(file.size());
                listed.push((index, name, file.size()));
            }
        }
        limit.check_unpacked(*used).map_err(FileError::of(self.path))?;
        Ok(listed)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const SMALL: Limit = Limit { mb: 1, rows: 10 };

    fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, contents) in files {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(contents).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn names(bytes: &[u8]) -> Result<Vec<String>, String> {
        let files = Zip::open(Path::new("a.zip"), bytes)
            .and_then(|zip| zip.unwrap().files(SMALL, &|name| name.ends_with(".txt")));
        files.map(|files| files.into_iter().map(|(name, _)| name).collect()).map_err(|error| error.problem)
    }

    #[test]
    fn only_what_is_read_counts_and_a_zip_inside_shares_the_limit() {
        let half = vec![b' '; 600_000];
        let inner = zipped(&[("b.txt", &half), ("deeper.zip", &zipped(&[("c.txt", b"c")]))]);
        assert_eq!(names(&zipped(&[("photo.jpg", &half), ("in.zip", &inner)])).unwrap(), ["in.zip/b.txt"]);
        assert!(names(&zipped(&[("a.txt", &half), ("in.zip", &inner)])).unwrap_err().contains("1 MB once unzipped"));
    }

    #[test]
    fn a_false_size_is_found_out() {
        let mut bytes = zipped(&[("a.txt", &[b' '; 2_000_000])]);
        let directory = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap();
        for stated_size in [22, directory + 24] {
            bytes[stated_size..][..4].copy_from_slice(&9u32.to_le_bytes());
        }
        assert!(names(&bytes).unwrap_err().contains("cannot be unzipped"));
    }

    #[test]
    fn too_many_files_are_refused() {
        let many: Vec<String> = (0..=Limit::ZIP_PARTS).map(|number| format!("{number}.txt")).collect();
        let files: Vec<(&str, &[u8])> = many.iter().map(|name| (name.as_str(), [].as_slice())).collect();
        assert!(names(&zipped(&files)).unwrap_err().contains("1000 data files"));
        let marks = [b"PK\x03\x04".to_vec(), b"PK\x01\x02".repeat(Limit::ZIP_ENTRIES + 1)].concat();
        assert!(names(&marks).unwrap_err().contains("100000 files"));
    }
}
