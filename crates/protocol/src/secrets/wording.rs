//! Places where a message has a small number or a boolean of its own.
//!
//! Write-only values nearly always hold a `1` or a `true`. Hiding those everywhere would cost a
//! message its position and its remedy.

use std::ops::Range;

/// Whether `range` of `text` is a position, a revision, or the value in advice such as `` `wait = true` ``.
pub(super) fn is_own(text: &str, range: &Range<usize>) -> bool {
    let (Some(before), Some(found), Some(after)) = (
        text.get(..range.start),
        text.get(range.clone()),
        text.get(range.end..),
    ) else {
        return false;
    };
    if matches!(found, "true" | "false") {
        return before.ends_with(" = ") && after.starts_with('`');
    }
    let is_counted = ["line ", "column ", "revision ", "Revision "]
        .iter()
        .any(|word| before.ends_with(word));
    is_number(found) && (is_counted || is_in_position(before, after))
}

/// Recognises either number in `templates/service.yaml:12:3`.
fn is_in_position(before: &str, after: &str) -> bool {
    let word = before
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default();
    let Some((file, line)) = word.split_once(':') else {
        return false;
    };
    let follows_file_or_line = line.is_empty() || line.strip_suffix(':').is_some_and(is_number);
    let ends_number = after
        .chars()
        .next()
        .is_none_or(|next| next == ':' || next.is_whitespace());
    file.contains('/') && follows_file_or_line && ends_number
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
