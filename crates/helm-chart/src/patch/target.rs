use regex::Regex;
use serde_json::Value;

use super::invalid;
use super::selector::Selector;
use crate::Error;

/// Which objects a patch applies to: those that meet all that is given. The first five fields are regular
/// expressions that must match whole, and the last two are Kubernetes label selectors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PatchTarget {
    pub group: Option<String>,
    pub version: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub label_selector: Option<String>,
    pub annotation_selector: Option<String>,
}

impl PatchTarget {
    /// The one object that a strategic merge patch names.
    pub(super) fn named_by(patch: &Value) -> Result<Self, Error> {
        let exactly = |value: &Value| value.as_str().map(regex::escape);
        let target = Self {
            group: patch["apiVersion"]
                .is_string()
                .then(|| regex::escape(group_and_version(patch).0)),
            kind: exactly(&patch["kind"]),
            name: exactly(&patch["metadata"]["name"]),
            namespace: exactly(&patch["metadata"]["namespace"]),
            ..Self::default()
        };
        if target.kind.is_none() || target.name.is_none() {
            return Err(invalid(
                "the patch needs a `target`, unless it is a map with `kind` and `metadata.name`",
            ));
        }
        Ok(target)
    }
}

pub(super) struct Matcher {
    /// For the group, version, kind, name and namespace.
    identity: [Option<Regex>; 5],
    labels: Selector,
    annotations: Selector,
}

impl Matcher {
    pub(super) fn new(target: &PatchTarget) -> Result<Self, Error> {
        let pattern = |field: &str, pattern: &Option<String>| {
            let regex = pattern
                .as_ref()
                .map(|pattern| Regex::new(&format!("^(?:{pattern})$")))
                .transpose();
            regex.map_err(|_| {
                invalid(format!(
                    "the target's {field} is not a regular expression; check its brackets and backslashes"
                ))
            })
        };
        let selector = |field: &str, text: &Option<String>| {
            Selector::parse(text.as_deref().unwrap_or_default()).ok_or_else(|| {
                invalid(format!("the target's {field} is not a selector such as \"app=web,tier in (a,b),!canary\""))
            })
        };
        Ok(Self {
            identity: [
                pattern("group", &target.group)?,
                pattern("version", &target.version)?,
                pattern("kind", &target.kind)?,
                pattern("name", &target.name)?,
                pattern("namespace", &target.namespace)?,
            ],
            labels: selector("label_selector", &target.label_selector)?,
            annotations: selector("annotation_selector", &target.annotation_selector)?,
        })
    }

    pub(super) fn matches(&self, object: &Value, default_namespace: &str) -> bool {
        let metadata = &object["metadata"];
        let (group, version) = group_and_version(object);
        let identity = [
            group,
            version,
            object["kind"].as_str().unwrap_or_default(),
            metadata["name"].as_str().unwrap_or_default(),
            metadata["namespace"]
                .as_str()
                .filter(|name| !name.is_empty())
                .unwrap_or(default_namespace),
        ];
        self.identity
            .iter()
            .zip(identity)
            .all(|(regex, text)| regex.as_ref().is_none_or(|regex| regex.is_match(text)))
            && self.labels.matches(&metadata["labels"])
            && self.annotations.matches(&metadata["annotations"])
    }
}

pub(super) fn group_and_version(object: &Value) -> (&str, &str) {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    api_version.split_once('/').unwrap_or(("", api_version))
}
