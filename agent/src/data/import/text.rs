//! Reads a text file in whichever encoding its program saved it.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Limit;
use crate::support::file_error::FileError;

/// Refuses a file that is too large without reading it.
pub fn read_text(path: &Path, limit: Limit) -> Result<String, FileError> {
    let text = decode(path, read_bytes(path, limit)?)?;
    limit.check_lines(&text).map(|()| text).map_err(FileError::of(path))
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> FileError {
    move |error| FileError::new(path, format!("cannot be read: {error}"))
}

/// Opens a file and returns it with its size, or refuses it if it is over `limit`.
pub(super) fn open_within(path: &Path, limit: Limit) -> Result<(std::fs::File, u64), FileError> {
    let file = std::fs::File::open(path).map_err(unreadable(path))?;
    let size = file.metadata().map_err(unreadable(path))?.len();
    limit.check_size(size).map(|()| (file, size)).map_err(FileError::of(path))
}

pub fn read_bytes(path: &Path, limit: Limit) -> Result<Vec<u8>, FileError> {
    let (file, size) = open_within(path, limit)?;
    // A pipe reports no size, so the limit is also enforced while reading. The buffer is allocated once, because
    // growing it would hold the old and the new allocation in memory together.
    let mut bytes = Vec::new();
    let room = if path.is_file() { size } else { limit.bytes() };
    bytes.try_reserve_exact(room as usize + 1).map_err(|error| unreadable(path)(error.into()))?;
    file.take(limit.bytes() + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    limit.check_size(bytes.len() as u64).map(|()| bytes).map_err(FileError::of(path))
}

pub(crate) fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, FileError> {
    text_of(bytes).map_err(FileError::of(path))
}

fn text_of(bytes: Vec<u8>) -> Result<String, String> {
    // Nearly every file is plain UTF-8, and is taken as it is, since a copy of a large one would not fit in memory.
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => return Ok(trimmed(text)),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    if bytes.len() > Limit::NOT_UTF_8_MB << 20 {
        return Err(format!(
            "is over the limit of {} MB for text that is not UTF-8; save it as UTF-8",
            Limit::NOT_UTF_8_MB
        ));
    }
    let (text, _, is_damaged) = encoding_if_unmarked(&bytes).decode(&bytes);
    if is_damaged {
        return Err("is damaged, or mixes UTF-8 with another encoding; save it again as UTF-8".into());
    }
    // Real exports have had a stray NUL in a field. Only a binary file is full of them.
    let text = text.trim_end_matches('\0');
    match text.matches('\0').count() * 20 > text.len() {
        true => Err("is not a text file; save it as UTF-8 text".into()),
        false => Ok(trimmed(text.replace('\0', ""))),
    }
}

/// A byte order mark overrules this. Windows-1252 is what Excel saves as "CSV".
fn encoding_if_unmarked(bytes: &[u8]) -> &'static Encoding {
    let has_utf_8 = || bytes.utf8_chunks().any(|chunk| chunk.valid().chars().any(|c| c.len_utf8() > 2));
    match bytes {
        [1..=255, 0, _, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, _, ..] => UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() || has_utf_8() => UTF_8,
        _ => WINDOWS_1252,
    }
}

/// Removes a byte order mark, and the Ctrl-Z with which old DOS tools end a file.
fn trimmed(mut text: String) -> String {
    text.truncate(text.trim_end_matches('\u{1a}').len());
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_encodings() {
        let wide: Vec<u8> = "Café".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [
            b"Caf\xc3\xa9".to_vec(),
            b"\xef\xbb\xbfCaf\xc3\xa9".to_vec(),
            b"Caf\xe9".to_vec(),
            [&[0xff, 0xfe], &wide[..]].concat(),
            wide,
        ] {
            assert_eq!(text_of(bytes).as_deref(), Ok("Café"));
        }
    }

    #[test]
    fn a_stray_nul_is_dropped() {
        let address = "12 Made-up Lane, behind the old water tank, Jaipur";
        assert_eq!(text_of(format!("{address}\0\0,₹5").into()), Ok(format!("{address},₹5")));
    }

    #[test]
    fn refuses_binary_damaged_and_oversized_files() {
        assert!(text_of(b"PK\x03\x04\x14\0\x06\0ab".to_vec()).unwrap_err().contains("not a text file"));
        assert!(text_of(["₹5 ".as_bytes(), b"\xe9"].concat()).unwrap_err().contains("mixes"));
        assert!(text_of(vec![0xe9; (Limit::NOT_UTF_8_MB << 20) + 1]).unwrap_err().contains("not UTF-8"));
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(2 << 20).unwrap();
        assert!(read_text(file.path(), Limit::PAGE).unwrap_err().problem.contains("limit of 1 MB"));
    }
}
