//! Characters as Go reads and classifies them.

use std::borrow::Cow;

use unicode_general_category::{GeneralCategory, get_general_category};

use crate::limits;

/// The first character and its length. Each byte of invalid UTF-8 is one replacement character;
/// the length is 0 at the end.
pub(crate) fn decode(bytes: &[u8]) -> (char, usize) {
    match bstr::decode_utf8(bytes) {
        (Some(c), length) => (c, length),
        (None, length) => (char::REPLACEMENT_CHARACTER, length.min(1)),
    }
}

/// Each character with the bytes that it was read from.
pub(crate) fn pieces(mut bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> + Clone {
    std::iter::from_fn(move || {
        limits::spend(1);
        let (c, length) = decode(bytes);
        (length > 0).then(|| (c, bytes.split_off(..length).unwrap_or_default()))
    })
}

pub(crate) fn runes(bytes: &[u8]) -> impl Iterator<Item = char> + Clone {
    pieces(bytes).map(|(c, _)| c)
}

/// The first `count` characters.
pub(crate) fn prefix(bytes: &[u8], count: usize) -> &[u8] {
    &bytes[..pieces(bytes)
        .take(count)
        .map(|(_, piece)| piece.len())
        .sum()]
}

pub(crate) fn to_valid(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| runes(bytes).collect(), Cow::Borrowed)
}

fn is_in_class(c: char, class: char) -> bool {
    get_general_category(c).abbreviation().starts_with(class)
}

pub(crate) fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphabetic()
    } else {
        is_in_class(c, 'L')
    }
}

fn is_digit(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_digit()
    } else {
        get_general_category(c) == GeneralCategory::DecimalNumber
    }
}

pub(crate) fn is_punctuation(c: char) -> bool {
    is_in_class(c, 'P')
}

pub(crate) fn is_upper(c: char) -> bool {
    get_general_category(c) == GeneralCategory::UppercaseLetter
}

pub(crate) fn is_lower(c: char) -> bool {
    get_general_category(c) == GeneralCategory::LowercaseLetter
}

pub(crate) fn is_title(c: char) -> bool {
    get_general_category(c) == GeneralCategory::TitlecaseLetter
}

pub(crate) fn is_print(c: char) -> bool {
    c == ' ' || !(is_in_class(c, 'C') || is_in_class(c, 'Z'))
}

/// Go maps one character to one, so `ß` stays as it is.
pub(crate) fn to_upper(c: char) -> char {
    let shifted = |offset| char::from_u32(u32::from(c) + offset).unwrap_or(c);
    let mut upper = c.to_uppercase();
    match c {
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => shifted(8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(9),
        _ if upper.len() == 1 => upper.next().unwrap_or(c),
        _ => c,
    }
}

pub(crate) fn to_lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

pub(crate) fn to_title(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => c,
        _ => to_upper(c),
    }
}

/// A letter, a digit or an underscore.
pub(crate) fn is_word(c: char) -> bool {
    c == '_' || is_letter(c) || is_digit(c)
}
