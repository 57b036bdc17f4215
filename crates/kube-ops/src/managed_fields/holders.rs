use kube_client::{LiveObject, json::spelling};
use serde_json::Value;

use super::{FieldSet, Manager};
use crate::field_path::Step;

/// The managers that hold anything at or below one point of a live object.
#[derive(Clone, Default)]
pub(crate) struct Holders<'a> {
    pub(crate) ours: Vec<Manager<'a>>,
    pub(crate) others: Vec<Manager<'a>>,
}

/// How the server tells the items of a list apart, as in `x-kubernetes-list-type`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ListType {
    Map(Vec<String>),
    Set,
    Atomic,
}

impl<'a> Holders<'a> {
    pub(crate) fn of(live: &'a LiveObject, is_ours: impl Fn(&Manager) -> bool) -> Self {
        let (ours, others) = Manager::all(live).partition(is_ours);
        Self { ours, others }
    }

    pub(crate) fn field(&self, name: &str) -> Self {
        self.descend(|fields| fields.field(name))
    }

    pub(crate) fn item(&self, item: &Value) -> Self {
        self.descend(|fields| fields.item(item))
    }

    fn descend(&self, child: impl Fn(FieldSet<'a>) -> Option<FieldSet<'a>>) -> Self {
        let narrow = |manager: &Manager<'a>| {
            child(manager.fields).map(|fields| Manager { fields, ..*manager })
        };
        Self {
            ours: self.ours.iter().filter_map(narrow).collect(),
            others: self.others.iter().filter_map(narrow).collect(),
        }
    }

    fn all(&self) -> impl Iterator<Item = FieldSet<'a>> {
        self.ours
            .iter()
            .chain(&self.others)
            .map(|manager| manager.fields)
    }

    /// Whether the value here is held as a whole, and not part by part.
    pub(crate) fn is_atomic(&self) -> bool {
        self.all().next().is_some() && self.all().all(FieldSet::is_leaf)
    }

    /// Whether something below this point is held apart from the rest.
    pub(crate) fn has_parts(&self) -> bool {
        self.all().any(|fields| fields.children().next().is_some())
    }

    pub(crate) fn list_type(&self) -> ListType {
        match self.all().find_map(|fields| fields.children().next()) {
            Some((Step::Item(keys), _)) if keys.iter().all(|(key, _)| key.is_empty()) => {
                ListType::Set
            }
            Some((Step::Item(keys), _)) => {
                ListType::Map(keys.into_iter().map(|(key, _)| key).collect())
            }
            _ => ListType::Atomic,
        }
    }
}

impl ListType {
    /// The step that leads to the live counterpart of `item`, which stands at `index` in a list of ours.
    pub(crate) fn step_to(&self, index: usize, item: &Value) -> Step {
        match self {
            Self::Atomic => Step::Index(index),
            Self::Set => Step::Item(vec![(String::new(), spelling(item))]),
            Self::Map(keys) => {
                let values = keys.iter().filter_map(|key| match &item[key] {
                    Value::Null => (key == "protocol").then(|| (key.clone(), "TCP".to_owned())),
                    value => Some((key.clone(), spelling(value))),
                });
                Step::Item(values.collect())
            }
        }
    }
}
