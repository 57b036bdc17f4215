use std::borrow::Cow;

use serde_json::Value;

use crate::error::{Error, Stage};
use crate::reader::Reader;

/// A Unicode noncharacter, so no text for interchange holds it.
pub(crate) const COLON_STAND_IN: &str = "\u{FDD0}";

/// Each respelling starts the parse again, so their total cost is bounded.
const MAX_REPARSED_BYTES: usize = 32 << 20;

/// One document of a YAML stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Null for an empty document.
    pub value: Value,
    /// Where its content starts, counted from 1.
    pub line: usize,
}

/// The first document, or null when there is none. As in Go, what follows it is not read.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Value, Error> {
    read(text.as_ref(), |reader| {
        if !reader.next_document()? {
            return Ok(Value::Null);
        }
        let value = reader.value()?;
        reader.peek()?;
        Ok(value)
    })
}

/// Every document.
pub fn parse_all(text: impl AsRef<[u8]>) -> Result<Vec<Document>, Error> {
    read(text.as_ref(), |reader| {
        let mut documents = Vec::new();
        while reader.next_document()? {
            let line = reader.peek()?.mark.line + 1;
            documents.push(Document {
                value: reader.node(0)?,
                line,
            });
        }
        Ok(documents)
    })
}

/// Go accepts two things that libyaml stops at: the escape `\'`, and a colon that ends a word within brackets, as
/// in `[host:, b]`. Only the parser can tell where they are, so each is respelled where it stopped.
fn read<T>(text: &[u8], build: fn(&mut Reader) -> Result<T, Error>) -> Result<T, Error> {
    let mut text = Cow::Borrowed(text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text));
    let mut restore_colons = false;
    let mut reparsed = 0;
    loop {
        let mut reader = Reader::new(&*text);
        reader.restore_colons = restore_colons;
        let error = match build(&mut reader) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };
        drop(reader);
        reparsed += error.offset;
        let respelling = match (error.problem.as_str(), text.get(error.offset..)) {
            _ if reparsed > MAX_REPARSED_BYTES => return Err(explain(error, &text)),
            ("found unknown escape character", Some([b'\\', b'\'', ..])) => "",
            ("found unexpected ':'", Some([b':', ..])) => COLON_STAND_IN,
            _ => return Err(explain(error, &text)),
        };
        restore_colons |= !respelling.is_empty();
        text.to_mut()
            .splice(error.offset..=error.offset, respelling.bytes());
    }
}

fn explain(mut error: Error, text: &[u8]) -> Error {
    // libyaml gives only the offset of a bad character.
    if error.stage == Stage::Characters {
        let before = String::from_utf8_lossy(text.get(..error.offset).unwrap_or(text));
        error.line = before.split('\n').count();
        error.column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    }
    error.hint = hint(&String::from_utf8_lossy(text), &error);
    error
}

/// Names the usual causes that the parser's own words do not.
fn hint(text: &str, error: &Error) -> &'static str {
    let line = text
        .lines()
        .nth(error.line - 1)
        .unwrap_or_default()
        .trim_start_matches(' ');
    let mut recent_lines = text
        .lines()
        .take(error.line)
        .skip(error.line.saturating_sub(3));
    if error.stage == Stage::Characters {
        "; save the file as UTF-8 text"
    } else if error.is_limit() {
        ""
    } else if line.starts_with('\t') {
        "; indent with spaces, not tabs"
    } else if line.starts_with("```") {
        "; remove the Markdown code fence"
    } else if line.starts_with('\u{FEFF}') {
        "; remove the byte-order mark (U+FEFF) that starts this line"
    } else if recent_lines.any(|line| line.contains('\u{A0}')) {
        "; replace the no-break space (U+00A0) on or just above this line with a plain one"
    } else {
        ""
    }
}
