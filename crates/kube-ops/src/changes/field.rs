//! One changed field of an object.

use kube_client::{
    ObjectRef,
    json::{entries, items},
};
use serde_json::Value;

use crate::{
    diff::{Detail, FieldChange, field_changes, is_prominent, may_show},
    field_path::{FieldPath, Step},
};

/// A field that is added (`+`), changed (`~`), removed (`-`), put right (`!`) or left as it is (`=`).
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub(super) sign: char,
    pub(super) name: String,
    pub(super) values: Values,
    /// The key, if the field is a label of the object or of its pods.
    pub(super) label: Option<String>,
    /// Whether it is never left out of a long list.
    pub(super) is_prominent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Values {
    Hidden,
    KnownAfterApply,
    /// The side on which the field is absent is null.
    Shown {
        old: Value,
        new: Value,
    },
}

impl Field {
    /// A line that has no values.
    pub fn named(sign: char, name: impl Into<String>) -> Self {
        Self {
            sign,
            name: name.into(),
            values: Values::Hidden,
            label: None,
            is_prominent: false,
        }
    }

    /// The fields in which two bodies of `object` differ, among those that are `wanted`.
    pub(crate) fn between(
        object: &ObjectRef,
        [old, new]: [&Value; 2],
        detail: Detail,
        wanted: impl Fn(&FieldChange) -> bool,
    ) -> Vec<Self> {
        let mut fields = Vec::new();
        for change in field_changes(old, new).into_iter().filter(wanted) {
            // A rule's verbs say nothing without its resources, so RBAC's lists are compared whole.
            let top: FieldPath = change.path.steps().iter().take(1).cloned().collect();
            let is_in_list =
                is_prominent(object, &top) && !top.get(new).is_some_and(Value::is_object);
            let change = if is_in_list {
                FieldChange {
                    old: top.get(old).unwrap_or(&Value::Null),
                    new: top.get(new).unwrap_or(&Value::Null),
                    path: top,
                }
            } else {
                change
            };
            let field = Self::of(object, &change, detail);
            let is_hidden_addition = field.values == Values::Hidden && change.old.is_null();
            fields.push(field);
            if is_hidden_addition {
                Self::find_prominent(object, &change.path, change.new, detail, &mut fields);
            }
        }
        fields.dedup();
        fields
    }

    /// What a reviewer has to see of a new object.
    pub(super) fn of_new(object: &ObjectRef, body: &Value, detail: Detail) -> Vec<Self> {
        let mut fields = Vec::new();
        Self::find_prominent(object, &FieldPath::default(), body, detail, &mut fields);
        fields
    }

    fn find_prominent(
        object: &ObjectRef,
        path: &FieldPath,
        value: &Value,
        detail: Detail,
        found: &mut Vec<Self>,
    ) {
        if object.is_crd() {
            return;
        }
        let named = entries(value).map(|(name, child)| (Step::Field(name.clone()), child));
        let listed = items(value).iter().enumerate().map(|(index, item)| {
            let by_name = |name: &str| Step::Item(vec![("name".into(), name.into())]);
            let step = item["name"].as_str().map_or(Step::Index(index), by_name);
            (step, item)
        });
        for (step, new) in named.chain(listed) {
            let (path, old) = (path.then(step), &Value::Null);
            if !is_prominent(object, &path) {
                Self::find_prominent(object, &path, new, detail, found);
            } else if !kube_client::json::is_empty(new) {
                found.push(Self::of(object, &FieldChange { path, old, new }, detail));
            }
        }
    }

    pub(crate) fn of(object: &ObjectRef, change: &FieldChange, detail: Detail) -> Self {
        let FieldChange { path, old, new } = change;
        let is_shown = |value| may_show(object, path, value, detail);
        Self {
            sign: match (old.is_null(), new.is_null()) {
                (true, _) => '+',
                (_, true) => '-',
                _ => '~',
            },
            name: path.to_string(),
            values: if detail != Detail::Off && is_shown(old) && is_shown(new) {
                Values::Shown {
                    old: (*old).clone(),
                    new: (*new).clone(),
                }
            } else {
                Values::Hidden
            },
            label: match path.names()[..] {
                [.., "metadata", "labels", key] => Some(key.to_owned()),
                _ => None,
            },
            is_prominent: is_prominent(object, path),
        }
    }

    /// Whether the two are the same field, or one lies within the other.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let is_within = |inner: &str, outer: &str| {
            let rest = inner.strip_prefix(outer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        is_within(&self.name, &other.name) || is_within(&other.name, &self.name)
    }
}
