//! Finds secrets in text, in whichever encoding they got there.

mod names;
mod numbers;
mod skeleton;
mod wording;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use memchr::memmem;

use names::Names;
use skeleton::Skeleton;

const REPLACEMENT: &str = "(sensitive value)";

/// Anything shorter also occurs by chance, so it counts only where it stands as a word.
const DISTINCTIVE_LENGTH: usize = 6;

type Patterns = Vec<Vec<u8>>;

#[derive(Clone, Default)]
pub(crate) struct Secrets {
    /// Most calls report nothing, so a secret's patterns are made on first use.
    patterns: BTreeMap<Arc<str>, Arc<OnceLock<Patterns>>>,
    names: Names,
}

impl Secrets {
    pub(crate) const fn new() -> Self {
        Self {
            patterns: BTreeMap::new(),
            names: Names::new(),
        }
    }

    pub(crate) fn insert(&mut self, secret: Arc<str>) {
        if !secret.trim().is_empty() {
            self.patterns.entry(secret).or_default();
        }
    }

    pub(crate) fn spare_object(&mut self, kind: &str, namespace: Option<&str>, name: &str) {
        self.names.insert(kind, namespace, name);
    }

    pub(crate) fn scrub(&self, text: &str) -> String {
        if self.patterns.is_empty() {
            return text.to_owned();
        }
        let skeleton = Skeleton::of(text);
        let (mut verbatim, mut encoded) = (Vec::new(), Vec::new());
        for (secret, patterns) in &self.patterns {
            verbatim.extend(occurrences(text.as_bytes(), secret.trim().as_bytes()));
            if could_fit(secret, text) {
                for pattern in patterns.get_or_init(|| patterns_of(secret)) {
                    encoded.extend(occurrences(skeleton.bytes(), pattern));
                }
            }
        }
        let mut found = [verbatim, skeleton.locate(&encoded)].concat();
        found.retain(|range| {
            range.len() >= DISTINCTIVE_LENGTH
                || (stands_alone(text, range) && !wording::is_own(text, range))
        });
        found.retain(|range| !self.names.cover(text, range));
        replace(text, found)
    }
}

/// Spares encoding a whole document only to look for it in one line.
fn could_fit(secret: &str, text: &str) -> bool {
    // Twice the room, as an escape in the secret may be shorter in the text.
    secret
        .bytes()
        .filter(u8::is_ascii_alphanumeric)
        .nth(text.len() * 2)
        .is_none()
}

/// The skeletons of the secret and of its encodings. Quoting and escaping need none of their own.
fn patterns_of(secret: &str) -> Patterns {
    let quoted = serde_json::Value::from(secret).to_string();
    let mut forms = vec![
        secret.to_owned(),
        STANDARD.encode(secret),
        hex::encode(secret),
    ];
    forms.push(STANDARD.encode(STANDARD.encode(secret)));
    for spelling in numbers::spellings(secret) {
        forms.extend([STANDARD.encode(&spelling), spelling]);
    }
    for text in [secret.trim(), &quoted[1..quoted.len() - 1]] {
        forms.extend(base64_fragments(text.as_bytes()));
    }
    let mut patterns: Vec<_> = forms
        .iter()
        .map(|form| Skeleton::of(form).bytes().to_vec())
        .collect();
    patterns.sort();
    patterns.dedup();
    patterns
}

/// What the secret turns into inside a longer text that is then encoded, such as `user:password`.
/// That depends on where it starts among base64's groups of three bytes.
fn base64_fragments(secret: &[u8]) -> impl Iterator<Item = String> {
    (0..3)
        .filter_map(|skipped| secret.get(skipped..))
        .map(|rest| &rest[..rest.len() / 3 * 3])
        .filter(|groups| groups.len() >= DISTINCTIVE_LENGTH)
        .flat_map(|groups| {
            [
                STANDARD_NO_PAD.encode(groups),
                URL_SAFE_NO_PAD.encode(groups),
            ]
        })
}

fn occurrences(text: &[u8], pattern: &[u8]) -> Vec<Range<usize>> {
    if pattern.is_empty() || pattern.len() > text.len() {
        return Vec::new();
    }
    memmem::find_iter(text, pattern)
        .map(|start| start..start + pattern.len())
        .collect()
}

fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let before = text.as_bytes()[..range.start].last();
    let after = text.as_bytes().get(range.end);
    // The letter of an escape such as `\n` is no part of the word that follows it.
    let escaped = text.as_bytes()[..range.start.saturating_sub(1)].ends_with(b"\\");
    // A unit or a prefix does not disguise a number, as in `4711Mi`.
    let is_number = range.len() >= numbers::TELLING_DIGITS
        && text.as_bytes()[range.clone()]
            .iter()
            .all(u8::is_ascii_digit);
    let continues = if is_number {
        u8::is_ascii_digit
    } else {
        u8::is_ascii_alphanumeric
    };
    (escaped || !before.is_some_and(continues)) && !after.is_some_and(continues)
}

fn replace(text: &str, mut found: Vec<Range<usize>>) -> String {
    found.sort_by_key(|range| range.start);
    let mut scrubbed = String::new();
    let mut done = 0;
    for range in found {
        let start = text.floor_char_boundary(range.start);
        if start >= done {
            scrubbed.push_str(&text[done..start]);
            scrubbed.push_str(REPLACEMENT);
        }
        done = done.max(text.ceil_char_boundary(range.end));
    }
    scrubbed + &text[done..]
}

#[cfg(test)]
mod tests;
