//! Shows the values of a changed field: short ones side by side, and long ones as a difference of lines.

use kube_client::json::items;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{
    field::{Field, Values},
    text::Scrub,
};

const LONGEST_VALUE: usize = 200;
const LONGEST_LINE: usize = 500;
const MOST_LINES: usize = 200;
const CONTEXT_LINES: usize = 1;

pub(super) fn field_text(field: &Field, scrub: Scrub) -> String {
    let Field { sign, name, .. } = field;
    let (old, new) = match &field.values {
        Values::Hidden => return scrub(&format!("{sign} {name}")),
        Values::KnownAfterApply => return scrub(&format!("{sign} {name}: (known after apply)")),
        Values::Shown { old, new } => (old, new),
    };
    let sides: Vec<_> = [old, new].into_iter().filter(|it| !it.is_null()).collect();
    let texts: Vec<_> = sides.iter().map(ToString::to_string).collect();
    let has_lines = |value: &&Value| {
        value.as_str().is_some_and(|text| text.contains('\n'))
            || items(value).iter().any(Value::is_object)
    };
    if texts.iter().all(|text| text.len() <= LONGEST_VALUE) && !sides.iter().any(has_lines) {
        return scrub(&format!("{sign} {name}: {}", texts.join(" -> ")));
    }
    // One line of a secret would no longer be recognised, so each side is scrubbed whole.
    let [old, new] = [old, new].map(|value| scrub(&as_lines(value)));
    let heading = scrub(&format!("{sign} {name}:"));
    if old == new {
        return format!("{heading} (only a secret differs)");
    }
    [vec![heading], line_diff(&old, &new)].concat().join("\n")
}

fn as_lines(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(|item| item.to_string() + "\n").collect(),
        other => go_yaml::to_string(other),
    }
}

fn line_diff(old: &str, new: &str) -> Vec<String> {
    let (diff, mut lines) = (TextDiff::from_lines(old, new), Vec::new());
    for (index, hunk) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        lines.extend((index > 0).then(|| "    ...".to_owned()));
        for change in hunk
            .iter()
            .flat_map(|operation| diff.iter_changes(operation))
        {
            let sign = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            let line = change.value().trim_end_matches(['\r', '\n']);
            let start = &line[..line.floor_char_boundary(LONGEST_LINE)];
            let rest = if start.len() < line.len() { "..." } else { "" };
            lines.push(format!("  {sign} {start}{rest}"));
        }
    }
    if lines.len() > MOST_LINES {
        let rest = lines.drain(MOST_LINES..).count();
        lines.push(format!("    and {rest} more lines"));
    }
    lines
}
