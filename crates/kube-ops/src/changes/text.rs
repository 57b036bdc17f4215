//! Puts the changes into words.

use std::collections::{BTreeMap, BTreeSet};

use super::{Changes, Entry, Fate, Field, Key, value_text::field_text};
use crate::diff::Detail;

const MOST_OBJECTS: usize = 200;
const MOST_FIELDS: usize = 50;
const SHARED_LABELS: &str = "Labels of several objects";
const POD_CONTROLLERS: [&str; 3] = ["DaemonSet ", "Deployment ", "StatefulSet "];

/// Replaces the secrets in a text.
pub(super) type Scrub<'a> = &'a dyn Fn(&str) -> String;

impl Changes {
    /// For each object, a line that begins with what happens to it, and then a line for each field.
    pub fn to_map(&self, scrub: Scrub) -> BTreeMap<String, String> {
        self.described(scrub).into_iter().collect()
    }

    /// Every line is indented, which keeps Terraform from wrapping it.
    pub fn to_text(&self, scrub: Scrub) -> String {
        let described = self.described(scrub);
        let shown = described.iter().take(MOST_OBJECTS);
        let mut lines: Vec<_> = shown
            .map(|(title, text)| format!("  {title}: {}", text.replace('\n', "\n      ")))
            .collect();
        if described.len() > MOST_OBJECTS {
            lines.push(format!("  and {} more", described.len() - MOST_OBJECTS));
        }
        lines.join("\n")
    }

    fn described(&self, scrub: Scrub) -> Vec<(String, String)> {
        let shared = self.shared_labels(scrub);
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|(_, entry)| &entry.fate);
        let mut described = Vec::new();
        for (key, entry) in entries {
            let is_listed = |field: &&Field| {
                self.detail != Detail::Off
                    && label_text(field, scrub).is_none_or(|text| !shared.contains_key(&text))
            };
            let fields: Vec<_> = entry.fields.iter().filter(is_listed).collect();
            let mut lines = vec![entry.headline(key)];
            lines.extend(field_lines(&fields, scrub));
            described.push((self.unique_title(key), lines.join("\n")));
        }
        if !shared.is_empty() && self.detail != Detail::Off {
            let lines = shared
                .iter()
                .map(|(text, count)| format!("\n{text} (in {count} objects)"));
            let text = format!("update{}", lines.collect::<String>());
            described.push((SHARED_LABELS.to_owned(), text));
        }
        described
    }

    /// The changes of labels that several objects have in common, such as a chart's version, and how many have each.
    fn shared_labels(&self, scrub: Scrub) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for entry in self.entries.values() {
            let labels = entry.fields.iter().filter_map(|it| label_text(it, scrub));
            for text in labels.collect::<BTreeSet<_>>() {
                *counts.entry(text).or_default() += 1;
            }
        }
        counts.retain(|_, count| *count > 1);
        counts
    }

    fn unique_title(&self, key: &Key) -> String {
        let alike = self.entries.range(Key::titled(&key.title)..);
        let is_shared = alike.take_while(|it| it.0.title == key.title).count() > 1;
        if is_shared && !key.group.is_empty() {
            key.title.replacen(' ', &format!(".{} ", key.group), 1)
        } else {
            key.title.clone()
        }
    }
}

impl Entry {
    fn headline(&self, key: &Key) -> String {
        let action = match &self.fate {
            Fate::Whole(text) | Fate::Other(text) => text,
            Fate::DeleteWithData => "delete (with the loss of its data)",
            Fate::ScaleDown => {
                "update (with the loss of its data, since scaling down deletes its claims)"
            }
            Fate::Recreate => "recreate (a field of it cannot change in place)",
            Fate::Keep => "keep (it stays in the cluster, and is no longer managed here)",
            Fate::KeepIfData => "keep (if it holds data; otherwise delete)",
            Fate::Delete => "delete",
            Fate::Update if self.may_lose_data => {
                "update (or recreate with the loss of its data, since allow_recreate lists it)"
            }
            Fate::Update => "update",
            Fate::Repair => "repair",
            Fate::Create => "create",
            Fate::CreateIfNeeded => "create (if the cluster calls for it)",
        };
        let is_in_template = |field: &Field| field.name.starts_with("spec.template.");
        let restarts = matches!(self.fate, Fate::Update | Fate::Repair)
            && POD_CONTROLLERS
                .iter()
                .any(|kind| key.title.starts_with(kind))
            && self.fields.iter().any(is_in_template)
            && !self.keeps_pods;
        if restarts {
            format!("{action} (restarts its pods)")
        } else {
            action.to_owned()
        }
    }
}

fn label_text(field: &Field, scrub: Scrub) -> Option<String> {
    let label = Field {
        name: field.label.clone()?,
        ..field.clone()
    };
    Some(field_text(&label, scrub))
}

fn field_lines(fields: &[&Field], scrub: Scrub) -> Vec<String> {
    let shown = (fields.iter().enumerate())
        .filter(|(index, field)| *index < MOST_FIELDS || field.is_prominent);
    let mut lines: Vec<_> = shown.map(|(_, field)| field_text(field, scrub)).collect();
    if lines.len() < fields.len() {
        lines.push(format!("and {} more", fields.len() - lines.len()));
    }
    lines
}
