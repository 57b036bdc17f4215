//! Compares the body of an apply with a live object, value by value.
//!
//! `managedFields` tells how lists are keyed, which values are atomic, and who wrote a field. It never shows that a value
//! is right: a restored backup brings its own record along, and others can write under our name.

use kube_client::{
    LiveObject,
    json::{entries, is_empty, items},
};
use serde_json::{Value, json};

use super::spelling::same_value;
use crate::{
    digest::digest,
    field_path::{FieldPath, Step},
    managed_fields::{Holders, ListType},
    set::{Owner, Rewrite},
};

/// The server fills these in inside values that are held as a whole.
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

/// A field whose live value is not the one that we declare.
pub(crate) struct Mismatch {
    /// The path, and a digest of both values.
    pub(crate) rewrite: Rewrite,
    /// Whether another manager wrote the live value, so that it cannot be a webhook's rewrite of ours.
    pub(crate) is_by_another: bool,
}

pub(crate) struct Comparison {
    pub(crate) mismatches: Vec<Mismatch>,
    /// Whether we hold every field of `metadata` that we declare.
    pub(crate) holds_metadata: bool,
    /// Whether our entry is that of one apply, which records exactly the applied fields, zeros included.
    is_one_apply: bool,
    path: Vec<Step>,
}

impl Comparison {
    pub(crate) fn of(wanted: &Value, live: &LiveObject, owner: &Owner) -> Self {
        let holders = owner.holders(live);
        let is_one_apply =
            !owner.is_imported && matches!(&holders.ours[..], [only] if only.applied);
        let mut comparison = Self {
            mismatches: Vec::new(),
            holds_metadata: true,
            is_one_apply,
            path: Vec::new(),
        };
        comparison.fields(wanted, live.json(), &holders);
        comparison
    }

    fn fields(&mut self, wanted: &Value, live: &Value, holders: &Holders) {
        let undeclared = entries(live).filter(|(name, _)| wanted.get(name).is_none());
        for (name, _) in entries(wanted).chain(undeclared) {
            let is_skipped = match &self.path[..] {
                [] => matches!(name.as_str(), "apiVersion" | "kind" | "status"),
                [Step::Field(parent)] => {
                    parent == "metadata" && matches!(name.as_str(), "name" | "namespace")
                }
                _ => false,
            };
            if !is_skipped {
                self.at(Step::Field(name.clone()), |this| match wanted.get(name) {
                    Some(value) => this.value(value, &live[name], &holders.field(name)),
                    None => this.undeclared(&live[name], &holders.field(name)),
                });
            }
        }
    }

    fn value(&mut self, wanted: &Value, live: &Value, holders: &Holders) {
        match (wanted, holders.list_type()) {
            (Value::Null, _) => {}
            (Value::Object(_), _) if !holders.is_atomic() || is_empty(live) => {
                self.fields(wanted, live, holders);
            }
            (Value::Array(list), list_type @ (ListType::Map(_) | ListType::Set)) => {
                self.items(list, items(live), &list_type, holders);
            }
            (Value::Array(list), _) if list.is_empty() && is_empty(live) => {}
            _ => {
                let is_held = !holders.ours.is_empty();
                self.holds_metadata &=
                    is_held || self.path.first() != Some(&Step::Field("metadata".into()));
                // The server stores no zero of most fields, but an apply holds it until someone removes it.
                if self.is_one_apply && !is_held && live.is_null() {
                    self.mismatch(wanted, live, holders);
                } else {
                    self.atomic(wanted, live, holders);
                }
            }
        }
    }

    fn items(&mut self, wanted: &[Value], live: &[Value], list_type: &ListType, holders: &Holders) {
        let keys: Vec<_> = wanted
            .iter()
            .map(|item| list_type.step_to(0, item))
            .collect();
        let mut positions = Vec::new();
        for (index, (item, key)) in wanted.iter().zip(&keys).enumerate() {
            // Items that share a key are paired from the end, since the last variable of a name is what counts.
            let later = keys[index + 1..]
                .iter()
                .filter(|other| *other == key)
                .count();
            let found = live
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, found)| key.selects(0, found))
                .nth(later);
            positions.extend(found.map(|(position, _)| position));
            self.at(key.clone(), |this| match found {
                Some((_, found)) => this.value(item, found, &holders.item(found)),
                None => this.mismatch(item, &Value::Null, &holders.item(item)),
            });
        }
        if *list_type != ListType::Set && !positions.is_sorted() {
            self.mismatch(&Value::Null, &json!(positions), holders);
        }
        for item in live
            .iter()
            .filter(|item| !keys.iter().any(|key| key.selects(0, item)))
        {
            self.at(list_type.step_to(0, item), |this| {
                this.undeclared(item, &holders.item(item));
            });
        }
    }

    /// A field that only we hold and do not declare is from an apply that was never recorded. The next one removes it.
    fn undeclared(&mut self, live: &Value, holders: &Holders) {
        match live {
            _ if !self.is_one_apply || holders.ours.is_empty() || is_empty(live) => {}
            _ if holders.others.is_empty() => self.mismatch(&Value::Null, live, holders),
            _ if holders.is_atomic() => {}
            Value::Array(list) => self.items(&[], list, &holders.list_type(), holders),
            _ => self.fields(&Value::Null, live, holders),
        }
    }

    /// Compares a value that is replaced as a whole, so that what was added inside it counts too.
    fn atomic(&mut self, wanted: &Value, live: &Value, holders: &Holders) {
        match wanted {
            Value::Null => {}
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.at(Step::Field(name.clone()), |this| {
                        this.atomic(value, &live[name], holders);
                    });
                }
                let is_added = |(name, value): &(&String, &Value)| {
                    wanted[name].is_null()
                        && !is_empty(value)
                        && !DEFAULTED.contains(&name.as_str())
                };
                // With no holder at all, nothing tells an atomic value from one that the server has defaulted.
                for (name, value) in entries(live)
                    .filter(|_| holders.is_atomic())
                    .filter(is_added)
                {
                    self.at(Step::Field(name.clone()), |this| {
                        this.mismatch(&Value::Null, value, holders);
                    });
                }
            }
            Value::Array(list) if list.len() == items(live).len() => {
                for (index, item) in list.iter().enumerate() {
                    self.at(Step::Index(index), |this| {
                        this.atomic(item, &live[index], holders);
                    });
                }
            }
            _ if same_value(&self.path, wanted, live) => {}
            _ => self.mismatch(wanted, live, holders),
        }
    }

    fn at(&mut self, step: Step, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn mismatch(&mut self, wanted: &Value, live: &Value, holders: &Holders) {
        let path: FieldPath = self.path.iter().cloned().collect();
        self.mismatches.push(Mismatch {
            rewrite: Rewrite {
                path,
                digest: digest(&json!([wanted, live])),
            },
            is_by_another: holders.ours.is_empty() && !holders.others.is_empty(),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(wanted: &Value, live: Value) -> Vec<String> {
        let comparison = Comparison::of(
            wanted,
            &LiveObject::new(live).unwrap(),
            &Owner::unmarked("us"),
        );
        comparison
            .mismatches
            .iter()
            .map(|mismatch| mismatch.rewrite.path.to_string())
            .collect()
    }

    #[test]
    fn without_holders_only_meaning_counts() {
        let wanted = json!({"spec": {"limits": {"cpu": "1000m"}, "hostNetwork": false, "labels": {"v": "1.10"}, "list": [], "none": null}});
        let live =
            json!({"spec": {"limits": {"cpu": "1"}, "labels": {"v": "1.1"}, "defaulted": 1}});
        assert_eq!(differences(&wanted, live), ["spec.labels.v"]);
    }

    #[test]
    fn holding_a_field_does_not_make_it_right() {
        let ours = json!({"manager": "us", "operation": "Apply", "fieldsV1": {"f:spec": {"f:image": {}, "f:mode": {}}}});
        let live = json!({"metadata": {"managedFields": [ours]}, "spec": {"image": "old", "mode": "on", "defaulted": 1}});
        assert_eq!(
            differences(&json!({"spec": {"image": "new"}}), live),
            ["spec.image", "spec.mode"]
        );
    }
}
