//! Says in a few lines what an apply will do.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
};

use kube_client::{ObjectKey, ObjectRef};
use serde_json::Value;

use super::DryRun;
use crate::{
    diff::{Detail, FieldChange, changes, may_show},
    field_path::FieldPath,
    object::{Object, ObjectIndex},
    set::{Inventory, Owner, Rules, apply_body},
};

const MOST_OBJECTS: usize = 200;
const MOST_FIELDS: usize = 20;
const LONGEST_VALUE: usize = 200;

/// The objects that an apply adds, changes and removes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Preview {
    detail: Detail,
    objects: BTreeMap<ObjectKey, (ObjectRef, Fate, Vec<String>)>,
    repairs: Vec<String>,
    versions: [ObjectIndex; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    RemovedWithData,
    Recreated,
    Kept,
    Removed,
    Changed,
    Added,
}

impl Preview {
    /// Compares two versions of a set.
    pub fn between(old: &ObjectIndex, new: &ObjectIndex, detail: Detail, rules: &Rules) -> Self {
        let mut preview = Self {
            detail,
            ..Self::default()
        };
        if detail == Detail::Off {
            return preview;
        }
        for (reference, object) in new.iter() {
            match old
                .get(reference)
                .map(|before| preview.describe(reference, before, object, rules))
            {
                None => preview.add(reference, Fate::Added, Vec::new()),
                Some(fields) if fields.is_empty() => {}
                Some(fields) => preview.add(reference, Fate::Changed, fields),
            }
        }
        for (reference, _) in old.iter().filter(|(reference, _)| !new.contains(reference)) {
            preview.add(reference, Fate::Removed, Vec::new());
        }
        preview.versions = [old.clone(), new.clone()];
        preview
    }

    fn add(&mut self, object: &ObjectRef, fate: Fate, fields: Vec<String>) {
        self.objects
            .insert(object.key(), (object.clone(), fate, fields));
    }

    /// Takes in the objects that are ours although the old version lacks them, as after a failed apply.
    pub fn with_inventory(mut self, inventory: &Inventory) -> Self {
        let is_on = self.detail != Detail::Off;
        for object in inventory.objects().filter(|_| is_on) {
            if let Some((_, fate @ Fate::Added, _)) = self.objects.get_mut(&object.key()) {
                *fate = Fate::Changed;
            } else if !self.versions.iter().any(|version| version.contains(object)) {
                self.add(object, Fate::Removed, Vec::new());
            }
        }
        self
    }

    /// Says which objects are recreated, and what becomes of those that leave the set and hold data.
    pub fn with_dry_run(mut self, dry_run: &DryRun) -> Self {
        let fates = [
            (&dry_run.recreated, Fate::Recreated),
            (&dry_run.kept, Fate::Kept),
            (&dry_run.deleted_data, Fate::RemovedWithData),
        ];
        for (objects, fate) in fates.into_iter().filter(|_| self.detail != Detail::Off) {
            for object in objects {
                let listed = self
                    .objects
                    .extract_if(.., |_, (listed, ..)| is_same(listed, object))
                    .next();
                let fields = listed.map(|(_, (.., fields))| fields).unwrap_or_default();
                self.objects
                    .insert(object.key(), (object.clone(), fate, fields));
            }
        }
        self
    }

    /// What the apply does to objects whose definitions are the same, in the words of drift. A refresh misses some of
    /// it, such as a field that is no longer ignored.
    pub fn unlisted(&self, dry_run: &DryRun) -> Vec<String> {
        let is_listed = |object: &ObjectRef| {
            self.objects
                .values()
                .any(|(listed, ..)| is_same(listed, object))
        };
        let unlisted = dry_run
            .differences
            .iter()
            .filter(|finding| !is_listed(&finding.object));
        unlisted.map(ToString::to_string).collect()
    }

    /// Adds the drift that the apply repairs.
    pub fn repairing(mut self, drift: &[String]) -> Self {
        if self.detail != Detail::Off {
            let mut seen: HashSet<_> = self.repairs.iter().cloned().collect();
            self.repairs.extend(
                drift
                    .iter()
                    .filter(|line| seen.insert((*line).clone()))
                    .cloned(),
            );
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.repairs.is_empty()
    }

    fn describe(
        &self,
        reference: &ObjectRef,
        old: &Object,
        new: &Object,
        rules: &Rules,
    ) -> Vec<String> {
        if old == new {
            return Vec::new();
        }
        let [old_body, new_body] =
            [old, new].map(|object| apply_body(object, reference, &Owner::default()));
        let is_ignored = |change: &FieldChange| {
            rules.ignored_in(reference).any(|ignored| {
                let within = change
                    .path
                    .steps()
                    .iter()
                    .take(ignored.steps().len())
                    .cloned()
                    .collect::<FieldPath>();
                // Two spellings of a path agree if they lead to the very same value.
                let leads_there = |body| {
                    within.get(body).is_some_and(|value| {
                        ignored
                            .all(body)
                            .into_iter()
                            .any(|other| std::ptr::eq(value, other))
                    })
                };
                leads_there(&old_body) || leads_there(&new_body)
            })
        };
        let shows = |change: &FieldChange| {
            !rules.confidential
                && [change.old, change.new]
                    .iter()
                    .all(|value| may_show(reference, &change.path, value, self.detail))
        };
        let changes = changes(&old_body, &new_body);
        let lines = changes
            .iter()
            .filter(|change| !is_ignored(change))
            .map(|change| {
                let FieldChange { path, old, new } = change;
                match (old.is_null(), new.is_null(), shows(change)) {
                    (true, _, true) => format!("+ {path}: {}", abridged(new)),
                    (true, _, false) => format!("+ {path}"),
                    (_, true, _) => format!("- {path}"),
                    (.., true) => format!("~ {path}: {} -> {}", abridged(old), abridged(new)),
                    (.., false) => format!("~ {path}"),
                }
            });
        lines.collect()
    }
}

/// A custom resource that turns out to be cluster-scoped is listed with a namespace at first.
fn is_same(listed: &ObjectRef, object: &ObjectRef) -> bool {
    listed.key() == object.key() || listed.without_namespace().key() == object.key()
}

/// A long value is not cut short, since part of a secret would no longer be recognised and hidden.
fn abridged(value: &Value) -> String {
    let text = value.to_string();
    if text.len() > LONGEST_VALUE {
        format!("({} bytes)", text.len())
    } else {
        text
    }
}

fn write_at_most(f: &mut fmt::Formatter<'_>, lines: &[String], most: usize) -> fmt::Result {
    lines
        .iter()
        .take(most)
        .try_for_each(|line| write!(f, "\n      {line}"))?;
    if lines.len() > most {
        write!(f, "\n      and {} more", lines.len() - most)
    } else {
        Ok(())
    }
}

/// Every line but the first is indented, which keeps Terraform from wrapping it.
impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut objects: Vec<_> = self.objects.values().collect();
        objects.sort_by_key(|(_, fate, _)| *fate);
        let count = |fate| objects.iter().filter(|object| object.1 == fate).count();
        if objects.is_empty() {
            f.write_str("No object's definition changes.")?;
        } else {
            let changed = count(Fate::Changed) + count(Fate::Recreated);
            write!(
                f,
                "Objects: {} added, {changed} changed, {} removed.",
                count(Fate::Added),
                count(Fate::Removed) + count(Fate::RemovedWithData)
            )?;
        }
        for (object, fate, fields) in objects.iter().take(MOST_OBJECTS) {
            match fate {
                Fate::Added => write!(f, "\n  + {object}")?,
                Fate::Changed => write!(f, "\n  ~ {object}")?,
                Fate::Removed => write!(f, "\n  - {object}")?,
                Fate::RemovedWithData => write!(
                    f,
                    "\n  - {object} is deleted with its data, since allow_delete lists it"
                )?,
                Fate::Kept => write!(
                    f,
                    "\n  = {object} is kept in the cluster, and is no longer managed here"
                )?,
                Fate::Recreated => write!(
                    f,
                    "\n  ! {object} is recreated: a field of it cannot change in place"
                )?,
            }
            write_at_most(f, fields, MOST_FIELDS)?;
        }
        if objects.len() > MOST_OBJECTS {
            write!(f, "\n  and {} more", objects.len() - MOST_OBJECTS)?;
        }
        if !self.repairs.is_empty() {
            f.write_str("\n  Drift that is repaired:")?;
            write_at_most(f, &self.repairs, MOST_OBJECTS)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{object::parse_objects, set::IgnoredField};

    fn preview(detail: Detail, rules: &Rules) -> String {
        let set = |version: &str, extra: &str| {
            parse_objects(&format!(
                "{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, stringData: {{image: secret-{version}}}}}\n---\n\
                 {{apiVersion: v1, kind: Pod, metadata: {{name: web}}, spec: {{containers: \
                 [{{name: app, image: 'app:{version}', env: [{{name: KEY, value: env-{version}}}]}}]}}}}\n---\n\
                 {{apiVersion: v1, kind: Namespace, metadata: {{name: {extra}}}}}"
            ))
            .unwrap()
        };
        let [old, new] =
            [set("1", "old"), set("2", "new")].map(|objects| ObjectIndex::new(&objects, "shop"));
        Preview::between(&old, &new, detail, rules).to_string()
    }

    #[test]
    fn shows_values_only_where_they_cannot_be_secret() {
        let expected = r#"Objects: 1 added, 2 changed, 1 removed.
  - Namespace old
  ~ Pod shop/web
      ~ spec.containers[name=app].env[name=KEY].value
      ~ spec.containers[name=app].image: "app:1" -> "app:2"
  ~ Secret shop/key
      ~ data.image
  + Namespace new"#;
        assert_eq!(preview(Detail::Fields, &Rules::default()), expected);
    }

    #[test]
    fn in_full_hides_only_secrets() {
        let full = preview(Detail::Full, &Rules::default());
        assert!(
            full.contains(r#""env-1" -> "env-2""#) && full.contains("~ data.image\n"),
            "{full}"
        );
        assert!(
            !preview(
                Detail::Full,
                &Rules {
                    confidential: true,
                    ..Rules::default()
                }
            )
            .contains("->")
        );
    }

    #[test]
    fn leaves_ignored_fields_out() {
        let ignored = IgnoredField {
            kind: Some("pod".into()),
            name: None,
            path: "spec.containers[*].env".parse().unwrap(),
        };
        assert!(
            !preview(
                Detail::Fields,
                &Rules {
                    ignore_fields: vec![ignored],
                    ..Rules::default()
                }
            )
            .contains("KEY")
        );
    }
}
