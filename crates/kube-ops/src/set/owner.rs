//! Whose an object is.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    FieldPath, FieldSet, Manager,
    object::{items, text},
};

pub(crate) const WINDLASS_MARK: &str = "windlass.dev/owner";
const RELEASE_NAME_MARK: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE_MARK: &str = "meta.helm.sh/release-namespace";
/// Annotations by which the tools that we know claim an object.
const KNOWN_MARKS: [&str; 3] = [WINDLASS_MARK, RELEASE_NAME_MARK, RELEASE_NAMESPACE_MARK];

/// Who applies a set, and how its objects are recognised.
#[derive(Clone, Debug, Default)]
pub struct Owner {
    /// The field manager.
    pub manager: String,
    /// Put on every object.
    pub labels: BTreeMap<String, String>,
    /// Put on every object. One that has them all is ours.
    pub annotations: BTreeMap<String, String>,
    /// Earlier field managers, whose fields become ours. A final `*` stands for any ending.
    pub predecessors: Vec<String>,
    /// An annotation and its value that keep an object from being deleted.
    pub keep: Option<(String, String)>,
}

/// What a live object's marks say.
pub(crate) enum Claim {
    Ours,
    Unmarked,
    Foreign,
}

impl Owner {
    /// An owner that leaves no mark, and so applies over whatever exists.
    pub fn unmarked(manager: &str) -> Self {
        Self {
            manager: manager.to_owned(),
            ..Self::default()
        }
    }

    /// An owner that leaves Windlass's own mark.
    pub fn windlass(manager: &str, id: &str) -> Self {
        Self {
            annotations: [(WINDLASS_MARK.to_owned(), id.to_owned())].into(),
            ..Self::unmarked(manager)
        }
    }

    /// The `id` in a live object's Windlass mark.
    pub fn windlass_id(live: &Value) -> Option<&str> {
        live["metadata"]["annotations"][WINDLASS_MARK].as_str()
    }

    pub(crate) fn claim(&self, live: &Value) -> Claim {
        let annotations = &live["metadata"]["annotations"];
        if self
            .annotations
            .iter()
            .all(|(key, value)| annotations[key] == *value)
        {
            Claim::Ours
        } else if self.foreign_marks(live).next().is_some() {
            Claim::Foreign
        } else {
            Claim::Unmarked
        }
    }

    fn foreign_marks(&self, live: &Value) -> impl Iterator<Item = &'static str> {
        KNOWN_MARKS.into_iter().filter(|mark| {
            let found = live["metadata"]["annotations"][mark].as_str();
            found.is_some() && found != self.annotations.get(*mark).map(String::as_str)
        })
    }

    /// Whether a manager's fields are ours, or will be once they are folded in.
    pub(crate) fn includes(&self, manager: &Manager) -> bool {
        let fits = |pattern: &String| match pattern.strip_suffix('*') {
            Some(prefix) => manager.name.starts_with(prefix),
            None => manager.name == pattern,
        };
        manager.subresource.is_none()
            && (manager.name == self.manager || self.predecessors.iter().any(fits))
    }

    /// Whether a manager is the one that our own applies leave.
    pub(crate) fn is(&self, manager: &Manager) -> bool {
        manager.applied && manager.subresource.is_none() && manager.name == self.manager
    }

    /// This owner as the successor of whoever declared the object before.
    pub(crate) fn succeeding(&self, live: &Value) -> Self {
        let marks: Vec<_> = self
            .foreign_marks(live)
            .map(|mark| FieldPath::of_fields(&["metadata", "annotations", mark]))
            .collect();
        let markers = FieldSet::managers(live).into_iter().filter(|manager| {
            manager.name == "kubectl-client-side-apply"
                || marks.iter().any(|mark| manager.fields.owns(mark, live))
        });
        let mut successor = self.clone();
        successor
            .predecessors
            .extend(markers.map(|manager| manager.name.to_owned()));
        successor
    }

    pub(crate) fn keeps(&self, live: &Value) -> bool {
        self.keep.as_ref().is_some_and(|(key, value)| {
            text(&live["metadata"]["annotations"][key])
                .trim()
                .eq_ignore_ascii_case(value)
        })
    }

    /// Names the owner of an object that is not ours.
    pub(crate) fn describe(live: &Value) -> String {
        let metadata = &live["metadata"];
        let annotations = &metadata["annotations"];
        if let Some(release) = annotations[RELEASE_NAME_MARK].as_str() {
            format!(
                "the Helm release {}/{release}",
                text(&annotations[RELEASE_NAMESPACE_MARK])
            )
        } else if let Some(id) = Self::windlass_id(live) {
            format!("another Windlass resource ({id})")
        } else if let Some(parent) = items(&metadata["ownerReferences"]).first() {
            format!("{} {}", text(&parent["kind"]), text(&parent["name"]))
        } else if let Some(manager) = FieldSet::managers(live)
            .iter()
            .find(|manager| manager.subresource.is_none())
        {
            format!("the field manager {:?}", manager.name)
        } else {
            "someone else".to_owned()
        }
    }
}
