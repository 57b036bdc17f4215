use std::{fmt, str::FromStr};

use kube_client::json::{entries, items, spelling};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The path to a field, as in `spec.containers[name=app].args[0]` or `metadata.labels["a.b/c"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FieldPath(Vec<Step>);

/// One step of a [`FieldPath`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Field(String),
    Index(usize),
    /// The item whose fields have these values. The empty name stands for the item itself.
    Item(Vec<(String, String)>),
    /// `[*]` selects every item or entry.
    Every,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected a field path such as spec.replicas, spec.containers[name=app].image or \
     metadata.annotations[\"example.com/key\"], but character {0} does not fit"
)]
pub struct InvalidPath(usize);

impl Step {
    /// Whether this step leads to `item`, which stands at `index` in its list.
    pub(crate) fn selects(&self, index: usize, item: &Value) -> bool {
        match self {
            Self::Field(_) => false,
            Self::Index(wanted) => *wanted == index,
            Self::Every => true,
            Self::Item(keys) => keys.iter().all(|(key, wanted)| {
                match if key.is_empty() { item } else { &item[key] } {
                    // This is the only list key that has a default.
                    Value::Null => key == "protocol" && wanted == "TCP",
                    value => spelling(value) == *wanted,
                }
            }),
        }
    }

    /// The first item of `list` that this step leads to.
    pub(crate) fn find<'a>(&self, list: &'a Value) -> Option<&'a Value> {
        let mut items = items(list).iter().enumerate();
        items
            .find(|(index, item)| self.selects(*index, item))
            .map(|(_, item)| item)
    }

    /// What this step leads to from `parent`.
    pub(crate) fn children<'a>(&self, parent: &'a Value) -> Vec<&'a Value> {
        match self {
            Self::Field(name) => parent.get(name).into_iter().collect(),
            Self::Every if parent.is_object() => entries(parent).map(|(_, value)| value).collect(),
            _ => {
                let selected = items(parent)
                    .iter()
                    .enumerate()
                    .filter(|(index, item)| self.selects(*index, item));
                selected.map(|(_, item)| item).collect()
            }
        }
    }
}

impl FieldPath {
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    #[must_use]
    pub(crate) fn then(&self, step: Step) -> Self {
        self.0.iter().cloned().chain([step]).collect()
    }

    /// The first value at this path.
    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.all(root).into_iter().next()
    }

    /// Every value at this path.
    pub fn all<'a>(&self, root: &'a Value) -> Vec<&'a Value> {
        self.0.iter().fold(vec![root], |found, step| {
            found
                .into_iter()
                .flat_map(|value| step.children(value))
                .collect()
        })
    }

    /// Whether `path` is this path or lies below it.
    pub(crate) fn covers(&self, path: &Self) -> bool {
        let mut steps = self.0.iter().zip(&path.0);
        self.0.len() <= path.0.len()
            && steps.all(|(ours, theirs)| ours == theirs || *ours == Step::Every)
    }

    /// The names of the fields along the path, without the steps into lists.
    pub(crate) fn names(&self) -> Vec<&str> {
        let names = self.0.iter().filter_map(|step| match step {
            Step::Field(name) => Some(name.as_str()),
            _ => None,
        });
        names.collect()
    }

    pub fn of_fields(names: &[&str]) -> Self {
        names
            .iter()
            .map(|name| Step::Field((*name).to_owned()))
            .collect()
    }
}

impl FromIterator<Step> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '$')
}

fn is_value_character(c: char) -> bool {
    is_word_character(c) || matches!(c, '.' | '/' | ':')
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare =
            |text: &str, allowed: fn(char) -> bool| !text.is_empty() && text.chars().all(allowed);
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if !is_bare(name, is_word_character) => {
                    write!(f, "[{}]", Value::from(&**name))?;
                }
                Step::Field(name) if position == 0 => f.write_str(name)?,
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Every => f.write_str("[*]")?,
                Step::Item(keys) => {
                    let keys = keys.iter().map(|(key, value)| {
                        if is_bare(value, is_value_character) {
                            format!("{key}={value}")
                        } else {
                            format!("{key}={}", Value::from(&**value))
                        }
                    });
                    write!(f, "[{}]", keys.collect::<Vec<_>>().join(","))?;
                }
            }
        }
        Ok(())
    }
}

impl FromStr for FieldPath {
    type Err = InvalidPath;

    fn from_str(text: &str) -> Result<Self, InvalidPath> {
        let mut scanner = Scanner(text);
        let mut steps = Vec::new();
        while !scanner.0.is_empty() || steps.is_empty() {
            let step = scanner.step(steps.is_empty());
            steps.push(step.ok_or_else(|| {
                InvalidPath(text.chars().count() - scanner.0.chars().count() + 1)
            })?);
        }
        Ok(Self(steps))
    }
}

impl TryFrom<String> for FieldPath {
    type Error = InvalidPath;

    fn try_from(text: String) -> Result<Self, InvalidPath> {
        text.parse()
    }
}

impl From<FieldPath> for String {
    fn from(path: FieldPath) -> Self {
        path.to_string()
    }
}

/// The text that is still to be read.
struct Scanner<'a>(&'a str);

impl Scanner<'_> {
    fn step(&mut self, is_first: bool) -> Option<Step> {
        if self.skip('[') {
            let step = self.selector()?;
            self.skip(']').then_some(step)
        } else if self.skip('.') || is_first {
            self.run(is_word_character).map(Step::Field)
        } else {
            None
        }
    }

    fn selector(&mut self) -> Option<Step> {
        if self.skip('*') {
            return Some(Step::Every);
        }
        if let Some(name) = self.quoted() {
            return Some(Step::Field(name));
        }
        let mut keys = Vec::new();
        loop {
            let key = self.run(is_word_character).unwrap_or_default();
            if !self.skip('=') {
                return key
                    .parse()
                    .ok()
                    .filter(|_| keys.is_empty())
                    .map(Step::Index);
            }
            keys.push((key, self.quoted().or_else(|| self.run(is_value_character))?));
            if !self.skip(',') {
                return Some(Step::Item(keys));
            }
        }
    }

    fn skip(&mut self, wanted: char) -> bool {
        self.0
            .strip_prefix(wanted)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn run(&mut self, allowed: fn(char) -> bool) -> Option<String> {
        let (run, rest) = self
            .0
            .split_at(self.0.find(|c| !allowed(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        (!run.is_empty()).then(|| run.to_owned())
    }

    fn quoted(&mut self) -> Option<String> {
        let mut strings = serde_json::Deserializer::from_str(self.0).into_iter::<String>();
        let text = strings.next()?.ok()?;
        self.0 = self.0.get(strings.byte_offset()..)?;
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn finds_values() {
        let pod = json!({"labels": {"a.b/c": "x"}, "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "name": "dns"}]});
        let get = |path: &str| path.parse::<FieldPath>().unwrap().get(&pod).cloned();
        assert_eq!(get(r#"labels["a.b/c"]"#), Some(json!("x")));
        assert_eq!(get("ports[port=53,protocol=TCP].name"), Some(json!("dns")));
        assert_eq!(get(".ports[*].name"), Some(json!("dns")));
        assert_eq!(get("ports[0].name"), None);
    }

    #[test]
    fn refuses_malformed_paths() {
        for text in ["", "a..b", "a[", "a[b]", "a[0]b", "labels.a/b", "a[b=]"] {
            assert!(text.parse::<FieldPath>().is_err(), "{text}");
        }
    }

    fn step() -> impl Strategy<Value = Step> {
        prop_oneof![
            any::<String>().prop_map(Step::Field),
            any::<usize>().prop_map(Step::Index),
            vec(("[a-z]{0,4}", any::<String>()), 1..3).prop_map(Step::Item),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn reads_what_it_prints(steps in vec(step(), 1..5)) {
            let path = FieldPath(steps);
            prop_assert_eq!(path.to_string().parse(), Ok(path));
        }
    }
}
