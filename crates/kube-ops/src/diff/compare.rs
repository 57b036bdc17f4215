//! Compares what was applied with a live object, by meaning.
//!
//! A field that we still hold is as our apply left it, whatever its value: the server's defaulting and the mutating
//! webhooks run after holders are recorded, while any later writer takes the field from us.

use kube_client::{
    LiveObject,
    json::{entries, is_empty, items},
};
use serde_json::Value;

use super::spelling::same_value;
use crate::{
    field_path::{FieldPath, Step},
    managed_fields::{Holders, ListType},
    set::Owner,
};

/// What the server fills in inside values that are held as a whole.
const DEFAULTED: [&str; 9] = [
    "apiGroup",
    "apiVersion",
    "defaultMode",
    "divisor",
    "kind",
    "protocol",
    "scope",
    "status",
    "volumeMode",
];

pub(super) struct Comparison {
    pub(super) differences: Vec<FieldPath>,
    /// Whether we hold every applied field, so that a change to any would show in our entry.
    pub(super) is_covered: bool,
    /// This is false once someone else has applied under our name.
    trusts_holding: bool,
    /// Whether our entry is that of one apply, which records even the zeros that the server does not store.
    records_zeros: bool,
    path: Vec<Step>,
}

/// Whether a live object has the content of `wanted`, whoever wrote it.
pub(crate) fn has_content(wanted: &Value, live: &LiveObject) -> bool {
    let differences = Comparison::of(wanted, live, &Owner::default(), false).differences;
    let metadata = [Step::Field("metadata".into())];
    differences
        .iter()
        .all(|path| path.steps().starts_with(&metadata))
        && entries(&live["data"]).all(|(key, _)| wanted["data"].get(key).is_some())
}

impl Comparison {
    pub(super) fn of(
        wanted: &Value,
        live: &LiveObject,
        owner: &Owner,
        trusts_holding: bool,
    ) -> Self {
        let holders = owner.holders(live);
        let records_zeros = trusts_holding && matches!(&holders.ours[..], [only] if only.applied);
        let mut comparison = Self {
            differences: Vec::new(),
            is_covered: true,
            trusts_holding,
            records_zeros,
            path: Vec::new(),
        };
        comparison.fields(wanted, live.json(), &holders);
        comparison
    }

    fn fields(&mut self, wanted: &Value, live: &Value, holders: &Holders) {
        for (name, value) in entries(wanted) {
            let is_identity = match &self.path[..] {
                [] => matches!(name.as_str(), "apiVersion" | "kind" | "status"),
                [Step::Field(parent)] => {
                    parent == "metadata" && matches!(name.as_str(), "name" | "namespace")
                }
                _ => false,
            };
            if !is_identity {
                self.at(Step::Field(name.clone()), |this| {
                    this.value(value, &live[name], &holders.field(name));
                });
            }
        }
    }

    fn value(&mut self, wanted: &Value, live: &Value, holders: &Holders) {
        let is_held = !holders.ours.is_empty();
        // An update's entry looks the same for a whole value as for a map whose keys have all gone.
        let is_intact = holders
            .ours
            .iter()
            .any(|manager| manager.applied || !is_empty(live));
        if wanted.is_null() || self.trusts_holding && is_intact && holders.is_atomic() {
            return;
        }
        match (wanted, holders.list_type()) {
            (Value::Object(_), _) if !holders.is_atomic() || is_empty(live) => {
                self.fields(wanted, live, holders);
            }
            (Value::Array(list), list_type @ (ListType::Map(_) | ListType::Set)) => {
                for (index, item) in list.iter().enumerate() {
                    let step = list_type.step_to(index, item);
                    let found = step.find(live);
                    let holders = holders.item(found.unwrap_or(item));
                    self.at(step, |this| match found {
                        None if holders.ours.is_empty() || !this.trusts_holding => this.differs(),
                        _ => this.value(item, found.unwrap_or(&Value::Null), &holders),
                    });
                }
            }
            (Value::Array(list), _) if list.is_empty() && is_empty(live) => {}
            _ => {
                self.is_covered &= is_held;
                if self.records_zeros && !is_held && live.is_null() {
                    self.differs();
                } else {
                    self.whole(wanted, live, self.records_zeros && !is_held);
                }
            }
        }
    }

    /// Compares a value that is replaced as a whole. If someone `took` it from us, what they added counts too.
    fn whole(&mut self, wanted: &Value, live: &Value, took: bool) {
        match wanted {
            Value::Null => {}
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.at(Step::Field(name.clone()), |this| {
                        this.whole(value, &live[name], took);
                    });
                }
                let is_added = |(name, value): &(&String, &Value)| {
                    took && wanted[name].is_null()
                        && !is_empty(value)
                        && !DEFAULTED.contains(&name.as_str())
                };
                for (name, _) in entries(live).filter(is_added) {
                    self.at(Step::Field(name.clone()), Self::differs);
                }
            }
            Value::Array(list) if list.len() == items(live).len() => {
                for (index, item) in list.iter().enumerate() {
                    self.at(Step::Index(index), |this| {
                        this.whole(item, &live[index], took);
                    });
                }
            }
            _ if same_value(&self.path, wanted, live) => {}
            _ => self.differs(),
        }
    }

    fn at(&mut self, step: Step, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn differs(&mut self) {
        self.differences.push(self.path.iter().cloned().collect());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differences(wanted: &Value, live: &Value) -> Vec<String> {
        let comparison = Comparison::of(
            wanted,
            &LiveObject::new(live.clone()).unwrap(),
            &Owner::unmarked("us"),
            true,
        );
        comparison
            .differences
            .iter()
            .map(FieldPath::to_string)
            .collect()
    }

    #[test]
    fn without_holders_only_meaning_counts() {
        let wanted = json!({"spec": {"cpu": "1000m", "hostNetwork": false, "labels": {"v": "1.10"}, "list": [], "none": null}});
        let live =
            json!({"metadata": {}, "spec": {"cpu": "1", "labels": {"v": "1.1"}, "defaulted": 1}});
        assert_eq!(differences(&wanted, &live), ["spec.labels.v"]);
    }

    #[test]
    fn a_field_that_we_still_hold_was_rewritten_on_admission() {
        let entry = |manager, fields| json!({"manager": manager, "operation": "Apply", "fieldsV1": {"f:spec": fields}});
        let managers = [
            entry("us", json!({"f:image": {}})),
            entry("them", json!({"f:size": {}})),
        ];
        let live = json!({"metadata": {"managedFields": managers}, "spec": {"image": "mirror/app", "size": 2}});
        assert_eq!(
            differences(&json!({"spec": {"image": "app", "size": 1}}), &live),
            ["spec.size"]
        );
    }
}
