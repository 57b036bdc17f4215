//! The names of objects, which stay whole even where a secret has the same text.
//!
//! To hide `shop` in `Secret shop/db` would tell the reader what the secret is. A match is spared
//! only if it lies within a name that was registered, and the text uses that name as a name. So no
//! secret gets through by looking like a name, and `password=shop` is still hidden.

use std::collections::BTreeSet;
use std::ops::Range;

/// Words that introduce a name although no object of that kind was registered. Pods and their
/// containers are named after their workloads.
const INTRODUCTIONS: [&str; 4] = ["namespace", "pod", "container", "replicaset"];

#[derive(Clone, Default)]
pub(super) struct Names {
    kinds: BTreeSet<String>,
    /// Namespaces too.
    names: BTreeSet<String>,
}

impl Names {
    pub(super) const fn new() -> Self {
        Self {
            kinds: BTreeSet::new(),
            names: BTreeSet::new(),
        }
    }

    pub(super) fn insert(&mut self, kind: &str, namespace: Option<&str>, name: &str) {
        self.kinds
            .extend((!kind.is_empty()).then(|| kind.to_owned()));
        let names = namespace
            .into_iter()
            .chain([name])
            .filter(|name| !name.is_empty());
        self.names.extend(names.map(str::to_owned));
    }

    /// Whether `range` of `text` is within an object's name, or within the kind before it.
    pub(super) fn cover(&self, text: &str, range: &Range<usize>) -> bool {
        surroundings(&self.names, text, range)
            .any(|(before, after)| self.is_place_of_name(before, after))
            || surroundings(&self.kinds, text, range).any(|(_, after)| self.starts_with_name(after))
    }

    fn starts_with_name(&self, text: &str) -> bool {
        let rest = text.strip_prefix([' ', '/']);
        rest.is_some_and(|rest| self.names.iter().any(|name| rest.starts_with(name)))
    }

    /// Recognises `shop/db`, `Secret db`, `-n shop` and the API server's `deployments.apps "db"`.
    fn is_place_of_name(&self, before: &str, after: &str) -> bool {
        let follows_namespace = before
            .strip_suffix('/')
            .is_some_and(|before| self.names.iter().any(|name| before.ends_with(name)));
        if follows_namespace || after.starts_with('/') {
            return true;
        }
        let Some(before) = before.trim_end_matches(['"', '`']).strip_suffix([' ', '/']) else {
            return false;
        };
        let word = before
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))
            .next()
            .unwrap_or_default();
        word == "-n" || self.is_kind(word)
    }

    fn is_kind(&self, word: &str) -> bool {
        let word = word.trim_start_matches('-').to_ascii_lowercase();
        let word = word.split('.').next().unwrap_or_default();
        let singulars = [
            word.to_owned(),
            word.trim_end_matches('s').to_owned(),
            word.trim_end_matches("es").to_owned(),
            word.replace("ies", "y"),
        ];
        let mut kinds = self.kinds.iter().map(String::as_str).chain(INTRODUCTIONS);
        kinds.any(|kind| {
            singulars
                .iter()
                .any(|singular| kind.eq_ignore_ascii_case(singular))
        })
    }
}

/// For each of `words` that stands in `text` around `range`, the text before it and after it.
fn surroundings<'a>(
    words: &'a BTreeSet<String>,
    text: &'a str,
    range: &'a Range<usize>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    words.iter().flat_map(move |word| {
        (range.end.saturating_sub(word.len())..=range.start).filter_map(move |start| {
            let (before, rest) = text.split_at_checked(start)?;
            Some((before, rest.strip_prefix(word)?))
        })
    })
}
