//! Which of YAML's four ways to write a string Go picks.

use super::Dialect;
use crate::resolve::resembles_another_type;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

pub(super) fn choose(text: &str, dialect: Dialect) -> Style {
    let multiline = text.contains('\n');
    let tabs_allowed = multiline && dialect == Dialect::V3;
    let unprintable = text.contains(|c| !(is_printable(c) || c == '\t' && tabs_allowed));
    let mut breaks = text
        .match_indices(is_break)
        .map(|(at, found)| (&text[..at], &text[at + found.len()..]));
    if unprintable || breaks.clone().any(|(before, _)| before.ends_with(' ')) {
        Style::DoubleQuoted
    } else if multiline {
        if text.ends_with(' ') {
            Style::DoubleQuoted
        } else {
            Style::Literal
        }
    } else if resembles_another_type(text) || breaks.any(|(_, after)| after.starts_with(' ')) {
        Style::DoubleQuoted
    } else if clashes_with_syntax(text) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

fn clashes_with_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || text.ends_with([' ', ':'])
        || matches!(text, "-" | "?")
        || ["---", "...", "- ", "? "]
            .iter()
            .any(|start| text.starts_with(start))
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(is_break)
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Go counts nothing beyond the basic plane as printable, so it escapes emoji.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}') && c != '\u{FEFF}'
}
