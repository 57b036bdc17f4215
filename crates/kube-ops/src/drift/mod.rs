//! Finds what has changed in a set's objects since they were applied.

mod cession;
mod compare;
mod declared;
mod holders;
mod leave;

use std::{collections::HashMap, fmt};

use futures::future::join_all;
use serde_json::Value;

pub(crate) use cession::Cession;
use compare::Comparison;
pub(crate) use compare::has_content;
pub use declared::Declared;

use crate::{
    FieldPath, FieldSet, Inventory, Manager, Object, ObjectRef, ObjectSet, Owner, Result, Rules,
    Session,
    request::Form,
    set::{Claim, Entry, Purpose, payload, placed_offline},
};

/// How a set's objects differ from what was applied.
#[derive(Clone, Debug)]
pub struct Drift {
    pub findings: Vec<Finding>,
    /// The inventory to remember from now on.
    pub inventory: Inventory,
    /// Whether there were objects and none is left.
    pub all_missing: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub object: ObjectRef,
    pub difference: Difference,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Missing,
    BeingDeleted,
    /// It carries the mark of the owner described.
    Taken(String),
    Field(FieldPath),
}

/// The first look at a set, which reads only metadata.
#[must_use]
pub struct Survey {
    drift: Drift,
    /// The entries whose fields may have changed, by index, with the version that showed it.
    suspects: HashMap<usize, Value>,
}

impl Drift {
    /// One line for each finding. They name fields, never values.
    pub fn lines(&self) -> Vec<String> {
        self.findings.iter().map(Finding::to_string).collect()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.object)?;
        match &self.difference {
            Difference::Missing => f.write_str("missing"),
            Difference::BeingDeleted => f.write_str("being deleted"),
            Difference::Taken(owner) => write!(f, "now belongs to {owner}"),
            Difference::Field(path) => path.fmt(f),
        }
    }
}

impl Session {
    /// Looks at every object's metadata in one wave of requests.
    pub async fn survey(&self, inventory: &Inventory, owner: &Owner) -> Result<Survey> {
        let mut inventory = self.locate_inventory(inventory).await?;
        let wanted: Vec<_> = inventory
            .objects()
            .map(|object| (object, Form::Metadata))
            .collect();
        let states: Vec<_> = self
            .read_all(&wanted, Purpose::Refresh)
            .await
            .into_iter()
            .collect::<Result<_>>()?;

        let (mut findings, mut suspects) = (Vec::new(), HashMap::new());
        for (index, (entry, live)) in inventory.entries.iter_mut().zip(&states).enumerate() {
            let difference = match live {
                None if entry.expires => continue,
                None => Difference::Missing,
                Some(live) if entry.is_untouched(live, owner) => {
                    entry.observe_version(live, owner);
                    continue;
                }
                Some(live) if live["metadata"]["deletionTimestamp"].is_string() => {
                    if entry.expires {
                        continue;
                    }
                    Difference::BeingDeleted
                }
                Some(live) if matches!(owner.claim(live), Claim::Foreign) => {
                    Difference::Taken(Owner::describe(live))
                }
                Some(live) => {
                    suspects.insert(index, live["metadata"]["resourceVersion"].clone());
                    continue;
                }
            };
            entry.forget_fingerprints();
            findings.push(Finding {
                object: entry.object.clone(),
                difference,
            });
        }
        let missing = findings
            .iter()
            .filter(|finding| finding.difference == Difference::Missing)
            .count();
        let all_missing = missing > 0 && missing == states.len();
        Ok(Survey {
            drift: Drift {
                findings,
                inventory,
                all_missing,
            },
            suspects,
        })
    }
}

impl Survey {
    /// Whether some object has to be compared with what was applied.
    pub fn needs_objects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// What is known without comparing any object.
    pub fn finish(mut self) -> Drift {
        self.drift.findings.sort();
        self.drift
    }

    /// Reads the objects that may have changed, and compares them with those of `set`.
    pub async fn compare(
        mut self,
        session: &Session,
        set: &ObjectSet,
        rules: &Rules,
    ) -> Result<Drift> {
        let mut objects = HashMap::new();
        for (place, object) in placed_offline(&set.objects, &set.namespace) {
            // A custom kind may turn out to belong to the whole cluster.
            objects.insert(place.unplaced().key(), object);
            objects.insert(place.key(), object);
        }
        let inspection = Inspection {
            session,
            set,
            rules,
            cession: Cession::new(set, &Inventory::default()),
        };
        let mut inspections = Vec::new();
        for (index, entry) in self.drift.inventory.entries.iter_mut().enumerate() {
            if let (Some(version), Some(object)) =
                (self.suspects.get(&index), objects.get(&entry.object.key()))
            {
                inspections.push(inspection.inspect(entry, object, version));
            }
        }
        for findings in join_all(inspections).await {
            self.drift.findings.extend(findings?);
        }
        Ok(self.finish())
    }
}

struct Inspection<'a> {
    session: &'a Session,
    set: &'a ObjectSet,
    rules: &'a Rules,
    cession: Cession,
}

impl Inspection<'_> {
    async fn inspect(
        &self,
        entry: &mut Entry,
        object: &Object,
        version: &Value,
    ) -> Result<Vec<Finding>> {
        let place = ObjectRef {
            api_version: object.api_version().to_owned(),
            ..entry.object.clone()
        };
        let differences = match self.session.get_seen(&place, version).await? {
            None if entry.expires => Vec::new(),
            None => vec![Difference::Missing],
            // The version that we applied is no longer served, and another's fields are not comparable.
            Some(live) if live["apiVersion"] != place.api_version => Vec::new(),
            Some(live) => self
                .fields(entry, object, &live)
                .await?
                .into_iter()
                .map(Difference::Field)
                .collect(),
        };
        if !differences.is_empty() {
            entry.forget_fingerprints();
        }
        Ok(differences
            .into_iter()
            .map(|difference| Finding {
                object: place.clone(),
                difference,
            })
            .collect())
    }

    async fn fields(
        &self,
        entry: &mut Entry,
        object: &Object,
        live: &Value,
    ) -> Result<Vec<FieldPath>> {
        let owner = &self.set.owner;
        let managers = FieldSet::managers(live);
        // An imported object gets its marks with its first apply, which their absence is no reason for.
        let is_imported =
            entry.applied_at.is_none() && !managers.iter().any(|manager| owner.is(manager));
        let nobody = Owner::default();
        let body = payload(
            object,
            &entry.object,
            if is_imported { &nobody } else { owner },
        );
        let remainder = self
            .cession
            .remainder(self.session, &body, live, owner, self.rules)
            .await?;
        let ours = managers.iter().filter(|manager| owner.includes(manager));
        let last_write = ours.filter_map(Manager::written).max();
        let applied_at = entry.applied_at.as_ref().and_then(|time| time.parse().ok());
        let last_known = applied_at.max(self.rules.complete_at);
        let trusts_holding = last_known.is_none() || last_write <= last_known;
        let comparison = Comparison::of(&remainder, live, owner, trusts_holding);
        if comparison.differences.is_empty() {
            entry.observe(
                live,
                owner,
                self.rules,
                comparison.is_covered && remainder == body,
            );
        }
        Ok(comparison.differences)
    }
}
