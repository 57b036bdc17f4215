//! Moves code sideways. The lines of a heredoc are data, so they never move.

pub(crate) fn line_start(source: &str, at: usize) -> usize {
    source[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The white space that opens the line which holds the position `at`.
pub(crate) fn indentation_at(source: &str, at: usize) -> &str {
    let line = &source[line_start(source, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Replaces the indentation `old` of each line after the first with `new`.
pub(super) fn shift(code: &str, old: &str, new: &str) -> String {
    let mut shifted = String::new();
    for (index, (line, is_heredoc)) in lines(code).enumerate() {
        if index == 0 || is_heredoc || line.trim().is_empty() {
            shifted.push_str(line);
        } else {
            shifted.push_str(new);
            shifted.push_str(line.strip_prefix(old).unwrap_or(line));
        }
    }
    shifted
}

/// Nothing may follow a heredoc's last line on that line.
pub(super) fn ends_in_heredoc(code: &str) -> bool {
    lines(code).last().is_some_and(|(_, is_heredoc)| is_heredoc)
}

/// Each line with its ending, and whether it continues or ends a heredoc.
fn lines(code: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut delimiter = None;
    code.split_inclusive('\n').map(move |line| {
        let is_heredoc = delimiter.is_some();
        delimiter = match delimiter {
            Some(end) => Some(end).filter(|end| line.trim() != *end),
            None => opened_heredoc(line),
        };
        (line, is_heredoc)
    })
}

fn opened_heredoc(line: &str) -> Option<&str> {
    let (before, rest) = line.trim_end().rsplit_once("<<")?;
    let delimiter = rest.strip_prefix('-').unwrap_or(rest);
    let is_name = delimiter
        .chars()
        .all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    let is_comment = before.trim_start().starts_with(['#', '/']);
    (is_name && !delimiter.is_empty() && !is_comment).then_some(delimiter)
}
