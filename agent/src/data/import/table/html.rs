//! The tables of a web page, as one table. Banks and the Reserve Bank save such a page under the name `.xls`.

use html5gum::{Token, Tokenizer};

use super::{Row, place};
use crate::data::import::Limit;

/// Rows are numbered as a spreadsheet would show them.
pub(super) fn rows(text: &str, limit: Limit) -> Result<Vec<Row>, String> {
    let (mut rows, mut held) = (Vec::<Row>::new(), 0);
    // The text of the cell that is open, and the columns at which it and the next one begin.
    let (mut cell, mut column, mut next) = (None::<String>, 0, 0);
    for token in Tokenizer::new(text).flatten() {
        let (name, start) = match &token {
            Token::StartTag(tag) => (tag.name.as_slice(), Some(tag)),
            Token::EndTag(tag) => (tag.name.as_slice(), None),
            Token::String(words) => {
                cell.iter_mut().for_each(|cell| *cell += &String::from_utf8_lossy(words));
                continue;
            }
            _ => continue,
        };
        // A cell's end tag may be left out, so any tag of a table ends it.
        if matches!(name, b"td" | b"th" | b"tr" | b"table")
            && let Some((text, row)) = cell.take().zip(rows.last_mut())
        {
            place(&mut row.cells, column, text.split_whitespace().collect::<Vec<_>>().join(" "), &mut held)?;
        }
        match (name, start) {
            (b"tr", Some(_)) => {
                limit.check_rows(rows.len() + 1)?;
                rows.push(Row { line: rows.len() + 1, cells: Vec::new() });
                next = 0;
            }
            (b"td" | b"th", Some(tag)) => {
                let span = |name: &[u8]| String::from_utf8_lossy(tag.attributes.get(name)?).trim().parse::<u16>().ok();
                if span(b"rowspan") > Some(1) {
                    return Err(
                        "is a web page with cells merged down its rows; open it in Excel and save it as xlsx".into()
                    );
                }
                (cell, column, next) =
                    (Some(String::new()), next, next + usize::from(span(b"colspan").unwrap_or(1).max(1)));
            }
            (b"br", _) => cell.iter_mut().for_each(|cell| cell.push(' ')),
            _ => {}
        }
    }
    rows.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
    match rows.is_empty() {
        true => Err("is a web page or XML, whatever its name says; open it in Excel and save it as xlsx or CSV".into()),
        false => Ok(rows),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_cells_as_a_browser_would() {
        let page = "<html><TABLE><tr><th colspan=2>Rates<td>x</tr><tr></tr><tr><td><b>A&amp;B</b>&nbsp;<td></td><td>1<br>2</table>";
        let found = Vec::from_iter(rows(page, Limit::LIST).unwrap().iter().map(|row| (row.line, row.cells.join("|"))));
        assert_eq!(found, [(1, "Rates||x".into()), (3, "A&B||1 2".into())]);
        assert!(rows("<table><tr><td rowspan=2>a", Limit::LIST).unwrap_err().contains("merged"));
    }
}
