//! What remains of a text however it was quoted, escaped, indented or wrapped.
//!
//! JSON, YAML, Go, Rust and URLs each escape a different set of characters, and one may be applied on
//! top of another. Listing every spelling of a secret would never end, so the secret and the text are
//! both reduced to a form in which the spellings agree: escapes are undone at any depth, and the
//! characters that quoting adds or rewrites are left out.

use std::collections::BTreeMap;
use std::ops::Range;

pub(super) struct Skeleton<'a> {
    text: &'a [u8],
    bytes: Vec<u8>,
}

impl<'a> Skeleton<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut bytes = Vec::with_capacity(text.len());
        reduce(text.as_bytes(), |byte, _| bytes.push(byte));
        Self {
            text: text.as_bytes(),
            bytes,
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where in the text these non-empty ranges of the skeleton came from.
    pub(super) fn locate(&self, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
        if ranges.is_empty() {
            return Vec::new();
        }
        let ends = ranges.iter().flat_map(|range| [range.start, range.end - 1]);
        let mut origins: BTreeMap<_, _> = ends.map(|position| (position, 0..0)).collect();
        let mut position = 0;
        reduce(self.text, |_, origin| {
            origins
                .entry(position)
                .and_modify(|wanted| *wanted = origin);
            position += 1;
        });
        ranges
            .iter()
            .map(|range| origins[&range.start].start..origins[&(range.end - 1)].end)
            .collect()
    }
}

/// Gives each byte of the skeleton, with the part of `text` that spells it.
fn reduce(text: &[u8], mut emit: impl FnMut(u8, Range<usize>)) {
    let mut cursor = Cursor { text, position: 0 };
    loop {
        let start = cursor.position;
        let mut buffer = [0; 4];
        let bytes = match cursor.next() {
            None => return,
            Some(b'\\') => cursor.escape().encode_utf8(&mut buffer).as_bytes(),
            Some(byte) => &[byte],
        };
        for &byte in bytes {
            // YAML doubles an apostrophe, and a URL writes a space as a plus.
            if !(byte.is_ascii_control() || b" \\'+".contains(&byte)) {
                emit(byte, start..cursor.position);
            }
        }
    }
}

/// Reads bytes, undoing percent-encoding.
#[derive(Clone)]
struct Cursor<'a> {
    text: &'a [u8],
    position: usize,
}

impl Iterator for Cursor<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        let mut byte = [*self.text.get(self.position)?];
        self.position += 1;
        while byte == *b"%" {
            let digits = self.text.get(self.position..self.position + 2);
            let mut decoded = [0];
            if digits.is_none_or(|digits| hex::decode_to_slice(digits, &mut decoded).is_err()) {
                break;
            }
            byte = decoded;
            self.position += 2;
        }
        Some(byte[0])
    }
}

impl Cursor<'_> {
    /// The character that the escape after a backslash stands for, or the backslash if there is none.
    fn escape(&mut self) -> char {
        let mut ahead = self.clone();
        let escaped = match ahead.next() {
            Some(b'a' | b'b' | b'e' | b'f' | b'n' | b'r' | b't' | b'v' | b'0') => Some(' '),
            Some(b'x') => code_point(ahead.by_ref().take(2)),
            Some(b'u') if ahead.clone().next() == Some(b'{') => code_point(
                ahead
                    .by_ref()
                    .skip(1)
                    .take(7)
                    .take_while(|&byte| byte != b'}'),
            ),
            Some(b'u') => code_point(ahead.by_ref().take(4)),
            Some(b'U') => code_point(ahead.by_ref().take(8)),
            _ => None,
        };
        if escaped.is_some() {
            *self = ahead;
        }
        escaped.unwrap_or('\\')
    }
}

fn code_point(mut digits: impl Iterator<Item = u8>) -> Option<char> {
    let code = digits.try_fold(0, |code: u32, digit| {
        Some(code << 4 | char::from(digit).to_digit(16)?)
    })?;
    char::from_u32(code)
}
