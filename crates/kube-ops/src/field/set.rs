use jiff::Timestamp;
use serde_json::Value;

use super::{FieldPath, Step};
use crate::object::{entries, is_empty, items, spelling, text};

/// A field manager whose name starts with this belongs to a Windlass patch.
pub const PATCH_MANAGER_PREFIX: &str = "windlass-patch";

/// The fields that one manager holds at and below some point of an object: a node of `fieldsV1`.
#[derive(Clone, Copy, Debug)]
pub struct FieldSet<'a>(&'a Value);

/// An entry of `metadata.managedFields`.
#[derive(Clone, Copy, Debug)]
pub struct Manager<'a> {
    pub name: &'a str,
    /// Whether it wrote by server-side apply.
    pub applied: bool,
    pub subresource: Option<&'a str>,
    /// When it last changed anything, to the second.
    pub time: &'a str,
    pub fields: FieldSet<'a>,
}

/// How the server tells the items of a list apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ListShape {
    Keyed(Vec<String>),
    Set,
    Atomic,
}

impl<'a> Manager<'a> {
    pub(crate) fn of(entry: &'a Value) -> Self {
        Self {
            name: text(&entry["manager"]),
            applied: entry["operation"] == "Apply",
            subresource: entry["subresource"]
                .as_str()
                .filter(|name| !name.is_empty()),
            time: text(&entry["time"]),
            fields: FieldSet(&entry["fieldsV1"]),
        }
    }

    pub fn written(&self) -> Option<Timestamp> {
        self.time.parse().ok()
    }

    /// Whether this is the manager of a Windlass patch.
    pub fn is_patch(&self) -> bool {
        self.name.starts_with(PATCH_MANAGER_PREFIX)
    }
}

impl<'a> FieldSet<'a> {
    /// Everyone who holds fields of a live object.
    pub fn managers(live: &'a Value) -> Vec<Manager<'a>> {
        items(&live["metadata"]["managedFields"])
            .iter()
            .map(Manager::of)
            .collect()
    }

    /// The paths to the fields that have none below them.
    pub fn leaves(self) -> Vec<FieldPath> {
        let mut leaves = Vec::new();
        let mut pending = vec![(FieldPath::default(), self)];
        while let Some((path, node)) = pending.pop() {
            if node.is_leaf() && !path.steps().is_empty() {
                leaves.push(path);
            } else {
                pending.extend(
                    node.children()
                        .map(|(step, child)| (path.then(step), child)),
                );
            }
        }
        leaves.sort();
        leaves
    }

    /// Whether the set holds the field at `path`, one below it, or an indivisible value around it.
    pub fn owns(self, path: &FieldPath, live: &Value) -> bool {
        let (mut node, mut value) = (self, live);
        for step in path.steps() {
            value = step
                .children(value)
                .first()
                .copied()
                .unwrap_or(&Value::Null);
            let child = match step {
                Step::Field(name) => node.field(name),
                _ => node.item(value),
            };
            match child {
                Some(child) if child.is_leaf() => return true,
                Some(child) => node = child,
                None => return false,
            }
        }
        true
    }

    pub(crate) fn json(self) -> &'a Value {
        self.0
    }

    pub(crate) fn is_leaf(self) -> bool {
        is_empty(self.0)
    }

    pub(crate) fn field(self, name: &str) -> Option<Self> {
        self.0.get(format!("f:{name}")).map(Self)
    }

    pub(crate) fn item(self, item: &Value) -> Option<Self> {
        self.children()
            .find(|(step, _)| matches!(step, Step::Item(_)) && step.selects(0, item))
            .map(|(_, child)| child)
    }

    /// What this node, if it is a list's, tells of the list.
    pub(crate) fn list_shape(self) -> ListShape {
        match self.children().next() {
            Some((Step::Item(keys), _)) if keys.iter().all(|(key, _)| key.is_empty()) => {
                ListShape::Set
            }
            Some((Step::Item(keys), _)) => {
                ListShape::Keyed(keys.into_iter().map(|(key, _)| key).collect())
            }
            _ => ListShape::Atomic,
        }
    }

    pub(crate) fn children(self) -> impl Iterator<Item = (Step, FieldSet<'a>)> {
        entries(self.0).filter_map(|(key, child)| Some((step_of(key)?, FieldSet(child))))
    }
}

pub(crate) fn step_of(key: &str) -> Option<Step> {
    Some(match key.split_once(':')? {
        ("f", name) => Step::Field(name.to_owned()),
        ("i", index) => Step::Index(index.parse().ok()?),
        ("v", value) => Step::Item(vec![(
            String::new(),
            spelling(&serde_json::from_str(value).ok()?),
        )]),
        ("k", keys) => {
            let keys: Value = serde_json::from_str(keys).ok()?;
            Step::Item(
                entries(&keys)
                    .map(|(key, value)| (key.clone(), spelling(value)))
                    .collect(),
            )
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_the_servers_notation() {
        let live = json!({"args": ["a"], "env": [{"name": "A", "value": "1"}, {"name": "B"}], "finalizers": ["x/y"]});
        let fields = json!({
            "f:args": {},
            "f:env": {r#"k:{"name":"A"}"#: {".": {}, "f:value": {}}},
            "f:finalizers": {r#"v:"x/y""#: {}},
        });
        let set = FieldSet(&fields);
        let leaves: Vec<_> = set.leaves().iter().map(FieldPath::to_string).collect();
        assert_eq!(leaves, ["args", "env[name=A].value", "finalizers[=x/y]"]);
        let owns = |path: &str| set.owns(&path.parse().unwrap(), &live);
        assert!(owns("args[0]") && owns("env[0].value") && owns("env"));
        assert!(!owns("env[name=B]") && !owns("env[name=A].valueFrom"));
    }
}
