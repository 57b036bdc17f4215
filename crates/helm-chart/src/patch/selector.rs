//! Kubernetes' label selectors, in their written form.

use serde_json::Value;

pub(super) struct Selector(Vec<Requirement>);

struct Requirement {
    key: String,
    /// `None` asks only that the key be present.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selector {
    pub(super) fn parse(text: &str) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self(Vec::new()));
        }
        let mut in_set = false;
        let requirements = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        requirements
            .map(|text| Requirement::parse(text.trim()))
            .collect::<Option<_>>()
            .map(Self)
    }

    pub(super) fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(
            |Requirement {
                 key,
                 values,
                 negated,
             }| {
                let label = go_yaml::scalar_text(&labels[key]);
                label.is_some_and(|label| {
                    values.as_ref().is_none_or(|values| values.contains(&label))
                }) != *negated
            },
        )
    }
}

impl Requirement {
    fn parse(text: &str) -> Option<Self> {
        let (key, values, negated) = if let Some((head, set)) = text.split_once('(') {
            let (key, operator) = head.trim_end().rsplit_once(' ')?;
            let values = set
                .strip_suffix(')')?
                .split(',')
                .map(word)
                .collect::<Option<_>>()?;
            (
                key,
                Some(values),
                ["in", "notin"]
                    .iter()
                    .position(|known| *known == operator)?
                    == 1,
            )
        } else if let Some((key, value)) = text.split_once("!=") {
            (key, Some(vec![word(value)?]), true)
        } else if let Some((key, value)) = text.split_once("==").or(text.split_once('=')) {
            (key, Some(vec![word(value)?]), false)
        } else {
            (
                text.strip_prefix('!').unwrap_or(text),
                None,
                text.starts_with('!'),
            )
        };
        Some(Self {
            key: word(key).filter(|key| !key.is_empty())?,
            values,
            negated,
        })
    }
}

fn word(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.contains(|c: char| c.is_whitespace() || "=!(),<>".contains(c))).then(|| text.to_owned())
}
