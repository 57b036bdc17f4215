//! The two kinds of file pattern in Helm, translated to regular expressions.

use std::iter::Peekable;
use std::str::Chars;

use regex::Regex;

/// Go's `filepath.Match`, as in `.helmignore` and `--show-only`. `None` for a malformed pattern.
pub(crate) fn path_pattern(pattern: &str) -> Option<Regex> {
    translate(pattern, Syntax::Path)
}

/// The pattern of `.Files.Glob`, which adds `**` and `{a,b}`. `None` for a malformed pattern.
pub(crate) fn files_pattern(pattern: &str) -> Option<Regex> {
    // With plain text around its one `**`, Go checks each end apart, so `a/**/b` matches `a/b`.
    let plain = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
    let Some((start, end)) = pattern
        .split_once("**")
        .filter(|(start, end)| plain(start) && plain(end))
    else {
        return translate(pattern, Syntax::Files);
    };
    let overlaps = end
        .char_indices()
        .take(256)
        .map(|(at, c)| end.split_at(at + c.len_utf8()));
    let overlapped = overlaps
        .filter(|(shared, _)| start.ends_with(shared))
        .map(|(_, rest)| regex::escape(rest));
    let endings: Vec<_> = overlapped
        .chain([format!(".*{}", regex::escape(end))])
        .collect();
    Regex::new(&format!(
        "(?s)^{}(?:{})$",
        regex::escape(start),
        endings.join("|")
    ))
    .ok()
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Path,
    Files,
}

fn translate(pattern: &str, syntax: Syntax) -> Option<Regex> {
    let mut chars = pattern.chars().peekable();
    let mut open_braces = 0;
    let mut regex = String::new();
    while let Some(c) = chars.next() {
        match c {
            '*' if syntax == Syntax::Files && chars.next_if_eq(&'*').is_some() => {
                regex.push_str(".*");
            }
            '*' => regex.push_str("[^/]*"),
            '?' => regex.push_str("[^/]"),
            '[' => regex.push_str(&class(&mut chars, syntax)?),
            '{' if syntax == Syntax::Files => {
                open_braces += 1;
                regex.push_str("(?:");
            }
            ',' if open_braces > 0 => regex.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                regex.push(')');
            }
            '\\' => regex.push_str(&literal(chars.next()?)),
            _ => regex.push_str(&literal(c)),
        }
    }
    Regex::new(&format!("(?s)^{regex}{}$", ")".repeat(open_braces))).ok()
}

fn class(chars: &mut Peekable<Chars>, syntax: Syntax) -> Option<String> {
    let negation = if syntax == Syntax::Files { '!' } else { '^' };
    let mut class = String::from(if chars.next_if_eq(&negation).is_some() {
        "[^"
    } else {
        "["
    });
    let mut members = 0;
    loop {
        match chars.next()? {
            ']' => return (members > 0).then(|| class + "]"),
            // In `.Files.Glob` a class is either one range or a list of characters.
            '-' if syntax == Syntax::Files && members == 1 => {
                let last = literal(chars.next()?);
                return chars.next_if_eq(&']').map(|_| format!("{class}-{last}]"));
            }
            '-' if syntax == Syntax::Path => class.push('-'),
            '\\' => class.push_str(&literal(chars.next()?)),
            c => class.push_str(&literal(c)),
        }
        members += 1;
    }
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
