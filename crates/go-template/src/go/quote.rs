//! Go's string and character literals, written and read.

use bstr::ByteSlice;

use super::unicode;
use crate::buffer::Buffer;
use crate::{Str, limits};

const ESCAPES: [(u8, u8); 8] = [
    (0x07, b'a'),
    (0x08, b'b'),
    (0x0c, b'f'),
    (b'\n', b'n'),
    (b'\r', b'r'),
    (b'\t', b't'),
    (0x0b, b'v'),
    (b'\\', b'\\'),
];

#[derive(Clone, Copy)]
pub(crate) struct Quoting {
    pub(crate) mark: u8,
    pub(crate) ascii_only: bool,
}

impl Quoting {
    /// `%q`.
    pub(crate) const STRING: Self = Self {
        mark: b'"',
        ascii_only: false,
    };
}

pub(crate) fn write(out: &mut Buffer, mut text: &[u8], quoting: Quoting) {
    let is_plain =
        |&&byte: &&u8| (b' '..=b'~').contains(&byte) && byte != quoting.mark && byte != b'\\';
    out.push([quoting.mark]);
    loop {
        let (plain, rest) = text.split_at(text.iter().take_while(is_plain).count());
        out.push(plain);
        limits::spend(1 + plain.len() / 16);
        let Some(&byte) = rest.first() else {
            return out.push([quoting.mark]);
        };
        let (c, length) = unicode::decode(rest);
        match ESCAPES.iter().find(|(escaped, _)| *escaped == byte) {
            Some(&(_, letter)) => out.push([b'\\', letter]),
            None if byte == quoting.mark => out.push([b'\\', byte]),
            None if length == 1 => write!(out, "\\x{byte:02x}"),
            None if !quoting.ascii_only && unicode::is_print(c) => out.push_char(c),
            None if length < 4 => write!(out, "\\u{:04x}", u32::from(c)),
            None => write!(out, "\\U{:08x}", u32::from(c)),
        }
        text = &rest[length..];
    }
}

/// `%q`, for an error's message.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    let mut out = Buffer::default();
    write(&mut out, text.as_ref(), Quoting::STRING);
    out.to_str_lossy().into_owned()
}

/// `%#U`.
pub(crate) fn code_point(c: char) -> String {
    let code = format!("U+{:04X}", u32::from(c));
    if unicode::is_print(c) {
        format!("{code} '{c}'")
    } else {
        code
    }
}

pub(crate) fn can_backquote(text: &[u8]) -> bool {
    let is_unfit = |c: char| matches!(c, '`' | '\u{feff}') || (c.is_ascii_control() && c != '\t');
    str::from_utf8(text).is_ok_and(|text| !text.contains(is_unfit))
}

/// What one character or escape of a literal stands for.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Byte(u8),
    Char(char),
}

impl Unit {
    pub(crate) fn value(self) -> u32 {
        match self {
            Self::Byte(byte) => byte.into(),
            Self::Char(c) => c.into(),
        }
    }
}

/// The value of a string literal, given with its double quotes or backquotes.
pub(crate) fn unquote(literal: &[u8]) -> Option<Str> {
    let [mark, inner @ .., _] = literal else {
        return None;
    };
    if *mark == b'`' {
        return Some(inner.replace("\r", "").into());
    }
    if !inner.contains(&b'\\') && inner.is_utf8() {
        return Some(inner.into());
    }
    let (mut text, mut rest) = (Vec::new(), inner);
    while !rest.is_empty() {
        let (unit, tail) = unquote_char(rest, *mark)?;
        match unit {
            Unit::Byte(byte) => text.push(byte),
            Unit::Char(c) => text.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
        rest = tail;
    }
    Some(text.into())
}

/// Takes one character or escape off the front of a literal enclosed in `mark`.
pub(crate) fn unquote_char(text: &[u8], mark: u8) -> Option<(Unit, &[u8])> {
    fn digits(text: &[u8], count: usize, radix: u32) -> Option<(u32, &[u8])> {
        let (digits, rest) = text.split_at_checked(count)?;
        let value = digits.iter().try_fold(0, |value, &digit| {
            Some(value * radix + char::from(digit).to_digit(radix)?)
        });
        Some((value?, rest))
    }
    fn byte((value, rest): (u32, &[u8])) -> Option<(Unit, &[u8])> {
        Some((Unit::Byte(value.try_into().ok()?), rest))
    }
    fn character((value, rest): (u32, &[u8])) -> Option<(Unit, &[u8])> {
        Some((Unit::Char(char::from_u32(value)?), rest))
    }
    match text {
        [b'\\', b'x', rest @ ..] => byte(digits(rest, 2, 16)?),
        [b'\\', b'0'..=b'7', ..] => byte(digits(&text[1..], 3, 8)?),
        [b'\\', b'u', rest @ ..] => character(digits(rest, 4, 16)?),
        [b'\\', b'U', rest @ ..] => character(digits(rest, 8, 16)?),
        [b'\\', letter, rest @ ..] => {
            let (byte, _) = ESCAPES
                .into_iter()
                .chain([(mark, mark)])
                .find(|(_, name)| name == letter)?;
            Some((Unit::Byte(byte), rest))
        }
        [first, ..] if *first != mark => {
            let (c, length) = unicode::decode(text);
            Some((Unit::Char(c), &text[length..]))
        }
        _ => None,
    }
}
