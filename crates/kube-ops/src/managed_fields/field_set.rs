use kube_client::{
    LiveObject,
    json::{entries, is_empty},
};
use serde_json::Value;

use super::path::{ManagedPath, step_of};
use crate::field_path::{FieldPath, Step};

/// The fields that one manager holds at and below some point of an object. It is a node of `fieldsV1`.
#[derive(Clone, Copy, Debug)]
pub struct FieldSet<'a>(pub(crate) &'a Value);

impl<'a> FieldSet<'a> {
    /// The paths to the fields that have none below them.
    pub fn paths(self) -> Vec<FieldPath> {
        self.leaves().iter().map(ManagedPath::field_path).collect()
    }

    /// Whether the set holds the field at `path`, a field below it, or an atomic value around it.
    pub fn owns(self, path: &FieldPath, live: &LiveObject) -> bool {
        let (mut node, mut value) = (self, live.json());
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

    pub(crate) fn leaves(self) -> Vec<ManagedPath> {
        let mut leaves = Vec::new();
        let mut pending = vec![(Vec::new(), self.0)];
        while let Some((keys, node)) = pending.pop() {
            for (key, child) in entries(node).filter(|(key, _)| *key != ManagedPath::ITSELF) {
                let keys = [&keys[..], std::slice::from_ref(key)].concat();
                if is_empty(child) {
                    leaves.push(ManagedPath(keys));
                } else {
                    pending.push((keys, child));
                }
            }
        }
        leaves.sort();
        leaves
    }

    /// The paths of the fields below the field `name`, relative to it.
    pub(crate) fn within(self, name: &str) -> Vec<FieldPath> {
        self.field(name).map(Self::paths).unwrap_or_default()
    }

    pub(crate) fn is_leaf(self) -> bool {
        is_empty(self.0)
    }

    pub(crate) fn at(self, path: &ManagedPath) -> Option<Self> {
        path.0
            .iter()
            .try_fold(self.0, |node, key| node.get(key))
            .map(Self)
    }

    pub(super) fn field(self, name: &str) -> Option<Self> {
        self.0.get(format!("f:{name}")).map(Self)
    }

    pub(super) fn item(self, item: &Value) -> Option<Self> {
        let is_item = |step: &Step| matches!(step, Step::Item(_)) && step.selects(0, item);
        self.children()
            .find(|(step, _)| is_item(step))
            .map(|(_, child)| child)
    }

    pub(super) fn children(self) -> impl Iterator<Item = (Step, FieldSet<'a>)> {
        entries(self.0).filter_map(|(key, child)| Some((step_of(key)?, FieldSet(child))))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_the_servers_notation() {
        let live = json!({"metadata": {}, "args": ["a"], "env": [{"name": "A", "value": "1"}, {"name": "B"}], "finalizers": ["x/y"]});
        let live = LiveObject::new(live).unwrap();
        let fields = json!({
            "f:args": {},
            "f:env": {r#"k:{"name":"A"}"#: {".": {}, "f:value": {}}},
            "f:finalizers": {r#"v:"x/y""#: {}},
        });
        let set = FieldSet(&fields);
        let paths: Vec<_> = set.paths().iter().map(FieldPath::to_string).collect();
        assert_eq!(paths, ["args", "env[name=A].value", "finalizers[=x/y]"]);
        let owns = |path: &str| set.owns(&path.parse().unwrap(), &live);
        assert!(owns("args[0]") && owns("env[0].value") && owns("env"));
        assert!(!owns("env[name=B]") && !owns("env[name=A].valueFrom"));
    }
}
