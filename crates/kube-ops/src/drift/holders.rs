use serde_json::Value;

use crate::{
    FieldSet, Manager, Owner, Step,
    field::ListShape,
    object::{items, spelling},
};

/// The managers that hold anything at or below one point of a live object.
#[derive(Clone, Default)]
pub(super) struct Holders<'a> {
    pub(super) ours: Vec<Manager<'a>>,
    pub(super) others: Vec<Manager<'a>>,
}

impl<'a> Holders<'a> {
    pub(super) fn of(live: &'a Value, owner: &Owner) -> Self {
        let (ours, others) = FieldSet::managers(live)
            .into_iter()
            .partition(|manager| owner.includes(manager));
        Self { ours, others }
    }

    pub(super) fn field(&self, name: &str) -> Self {
        self.descend(|fields| fields.field(name))
    }

    pub(super) fn item(&self, item: &Value) -> Self {
        self.descend(|fields| fields.item(item))
    }

    fn descend(&self, child: impl Fn(FieldSet<'a>) -> Option<FieldSet<'a>>) -> Self {
        let narrow = |managers: &[Manager<'a>]| {
            managers
                .iter()
                .filter_map(|manager| {
                    Some(Manager {
                        fields: child(manager.fields)?,
                        ..*manager
                    })
                })
                .collect()
        };
        Self {
            ours: narrow(&self.ours),
            others: narrow(&self.others),
        }
    }

    fn all(&self) -> impl Iterator<Item = FieldSet<'a>> {
        self.ours
            .iter()
            .chain(&self.others)
            .map(|manager| manager.fields)
    }

    /// Whether the value here is held as a whole, not part by part.
    pub(super) fn is_whole(&self) -> bool {
        self.all().next().is_some() && self.all().all(FieldSet::is_leaf)
    }

    pub(super) fn list_shape(&self) -> ListShape {
        self.all()
            .map(FieldSet::list_shape)
            .find(|shape| *shape != ListShape::Atomic)
            .unwrap_or(ListShape::Atomic)
    }
}

impl ListShape {
    /// The step that leads to the counterpart of `item`, which stands at `index` in a list of ours.
    pub(super) fn step_to(&self, index: usize, item: &Value) -> Step {
        match self {
            Self::Atomic => Step::Index(index),
            Self::Set => Step::Item(vec![(String::new(), spelling(item))]),
            Self::Keyed(keys) => {
                let values = keys.iter().filter_map(|key| match &item[key] {
                    Value::Null => (key == "protocol").then(|| (key.clone(), "TCP".to_owned())),
                    value => Some((key.clone(), spelling(value))),
                });
                Step::Item(values.collect())
            }
        }
    }
}

/// The item of a live list that `step` leads to.
pub(super) fn counterpart<'a>(step: &Step, live: &'a Value) -> Option<&'a Value> {
    items(live)
        .iter()
        .enumerate()
        .find(|(index, item)| step.selects(*index, item))
        .map(|(_, item)| item)
}
