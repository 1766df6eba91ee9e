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

pub(super) fn read_bytes(path: &Path, limit: Limit) -> Result<Vec<u8>, FileError> {
    let (file, size) = open_within(path, limit)?;
    // A pipe reports no size, so the limit is also enforced while reading. The buffer is allocated once, because
    // growing it would hold the old and the new allocation in memory together.
    let mut bytes = Vec::new();
    let room = if path.is_file() { size } else { limit.bytes() };
    bytes.try_reserve_exact(room as usize + 1).map_err(|error| unreadable(path)(error.into()))?;
    file.take(limit.bytes() + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    limit.check_size(bytes.len() as u64).map(|()| bytes).map_err(FileError::of(path))
}

pub(super) fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, FileError> {
    text_of(bytes).map_err(FileError::of(path))
}

fn text_of(mut bytes: Vec<u8>) -> Result<String, String> {
    const NOT_TEXT: &str = "is not a text file; save it as UTF-8 text";
    let (marked, mark_length) =
        Encoding::for_bom(&bytes).map_or((None, 0), |(encoding, length)| (Some(encoding), length));
    bytes.drain(..mark_length);
    let wide = marked.filter(|encoding| *encoding != UTF_8).or(match bytes.as_slice() {
        [1..=255, 0, _, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, 0, _, ..] => Some(UTF_16BE),
        _ => None,
    });
    // Decoding another encoding allocates up to three times the file's size, so such files have a lower limit.
    if bytes.len() > Limit::NOT_UTF_8_MB << 20 && (wide.is_some() || std::str::from_utf8(&bytes).is_err()) {
        return Err(format!(
            "is over the limit of {} MB for text that is not UTF-8; save it as UTF-8",
            Limit::NOT_UTF_8_MB
        ));
    }
    let mut text = match wide {
        Some(encoding) => {
            encoding.decode_without_bom_handling_and_without_replacement(&bytes).ok_or(NOT_TEXT)?.into_owned()
        }
        None => String::from_utf8(bytes).or_else(|error| from_windows(error.as_bytes()))?,
    };
    // Old DOS tools end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches(['\u{1a}', '\0']).len());
    if text.contains('\0') { Err(NOT_TEXT.into()) } else { Ok(text) }
}

/// Decodes the encoding of Excel's "CSV" on Windows. A file that is partly UTF-8 is refused as damaged, since it would
/// be garbled here.
fn from_windows(bytes: &[u8]) -> Result<String, &'static str> {
    if !bytes.contains(&0) && bytes.utf8_chunks().any(|chunk| chunk.valid().chars().any(|c| c.len_utf8() > 2)) {
        return Err("mixes UTF-8 with another encoding; save it again as UTF-8");
    }
    Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned())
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
    fn refuses_binary_damaged_and_oversized_files() {
        assert!(text_of(b"PK\x03\x04\x14\0\x06\0ab".to_vec()).unwrap_err().contains("not a text file"));
        assert!(text_of(["₹5 ".as_bytes(), b"\xe9"].concat()).unwrap_err().contains("mixes"));
        assert!(text_of(vec![0xe9; (Limit::NOT_UTF_8_MB << 20) + 1]).unwrap_err().contains("not UTF-8"));
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(2 << 20).unwrap();
        assert!(read_text(file.path(), Limit::PAGE).unwrap_err().problem.contains("limit of 1 MB"));
    }
}
