//! Edits one of the lists in `aws-auth`, and leaves the text of other entries as it was typed.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::entry::{Entry, List};

/// What the authenticator reads as an empty list, though YAML does not.
const BLANKS: [&str; 3] = ["``", "\"\"", "''"];

pub(super) fn read(list: List, text: &str) -> Result<Vec<Entry>> {
    let unreadable = || {
        format!(
            "`{}` in aws-auth is not a YAML list\nCorrect it with `kubectl edit`.",
            list.name()
        )
    };
    if BLANKS.contains(&text.trim()) {
        return Ok(Vec::new());
    }
    let mut values = match go_yaml::parse(text).with_context(unreadable)? {
        Value::Null => Vec::new(),
        Value::Array(values) => values,
        _ => bail!(unreadable()),
    };
    // The authenticator reads a bare account as text, where YAML sees a number, or an octal one.
    if list == List::Accounts && values.iter().any(Value::is_number) {
        let code = text.lines().filter_map(|line| line.split('#').next());
        let digits = code.flat_map(|line| line.split(|letter: char| !letter.is_ascii_digit()));
        values = digits
            .filter(|digits| !digits.is_empty())
            .map(Value::from)
            .collect();
    }
    Ok(values
        .into_iter()
        .map(|value| Entry { list, value })
        .collect())
}

/// The list `text` without the entries that `drops` picks, and with `added` at its end.
pub(super) fn edit(
    list: List,
    text: &str,
    drops: impl Fn(&Entry) -> bool,
    added: &[&Entry],
) -> Result<String> {
    let entries = read(list, text)?;
    let dropped: Vec<_> = entries.iter().map(&drops).collect();
    if added.is_empty() && !dropped.contains(&true) {
        return Ok(text.to_owned());
    }
    let kept = entries.iter().filter(|entry| !drops(entry));
    let wanted: Vec<_> = kept
        .chain(added.iter().copied())
        .map(|entry| entry.value.clone())
        .collect();
    let spliced = splice(text, &dropped, added);
    // Flow style and anchors defeat an edit by lines, and are written out anew.
    let is_right = go_yaml::parse_all(&spliced).is_ok()
        && read(list, &spliced)
            .is_ok_and(|found| found.iter().map(|entry| &entry.value).eq(&wanted));
    Ok(if is_right {
        spliced
    } else {
        go_yaml::to_string(&wanted.into())
    })
}

fn splice(text: &str, dropped: &[bool], added: &[&Entry]) -> String {
    let indent = text.lines().find_map(item_indent).unwrap_or_default();
    let (mut spliced, mut dropped, mut is_dropped) = (String::new(), dropped.iter(), false);
    for line in text.lines() {
        if item_indent(line) == Some(indent) {
            is_dropped = dropped.next() == Some(&true);
        }
        if !is_dropped || line.trim_start().starts_with('#') {
            spliced.extend([line, "\n"]);
        }
    }
    for entry in added {
        for line in go_yaml::to_string(&vec![entry.value.clone()].into()).lines() {
            spliced.extend([indent, line, "\n"]);
        }
    }
    spliced
}

/// The indentation of a line that starts an item of a block list.
fn item_indent(line: &str) -> Option<&str> {
    let (indent, rest) = line.split_once('-')?;
    (indent.trim().is_empty() && (rest.is_empty() || rest.starts_with(' '))).then_some(indent)
}
