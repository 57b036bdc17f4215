//! Finds what has changed in a set's objects since they were applied.

use std::{collections::HashMap, fmt};

use futures::future::try_join_all;
use kube_client::{Form, LiveObject, ObjectRef, ReadFor, Session};

use super::{Autoscalers, compare::Comparison, without_foreign_fields};
use crate::{
    error::Result,
    field_path::FieldPath,
    managed_fields::Manager,
    object::Object,
    set::{Entry, Inventory, ObjectSet, Owner, Ownership, Rules, apply_body, locate_inventory},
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

/// The drift that the objects' metadata shows. A caller needs the declared objects only if it leaves some doubt.
#[must_use]
pub struct PartialDrift {
    drift: Drift,
    /// The entries whose fields may have changed, by index, each with the resource version that was read.
    maybe_changed: HashMap<usize, String>,
}

impl Drift {
    /// One line for each finding. The lines name fields, never values.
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

/// Reads every object's metadata, in one wave of requests.
pub async fn read_metadata(
    session: &Session,
    inventory: &Inventory,
    owner: &Owner,
) -> Result<PartialDrift> {
    let mut inventory = locate_inventory(session, inventory).await?;
    let wanted: Vec<_> = inventory
        .objects()
        .map(|object| (object, Form::Metadata))
        .collect();
    let states = session.get_many(&wanted, ReadFor::Refresh).await;

    let (mut findings, mut maybe_changed) = (Vec::new(), HashMap::new());
    for (index, (entry, live)) in inventory.entries.iter_mut().zip(states).enumerate() {
        let difference = match live? {
            Some(live) if entry.is_untouched(&live, owner) => {
                entry.observe_version(&live, owner);
                continue;
            }
            live if entry.expires && live.as_ref().is_none_or(LiveObject::is_terminating) => {
                continue;
            }
            None => Difference::Missing,
            Some(live) if live.is_terminating() => Difference::BeingDeleted,
            Some(live) if owner.ownership(&live) == Ownership::Foreign => {
                Difference::Taken(owner.describe_other(&live))
            }
            Some(live) => {
                maybe_changed.insert(index, live.resource_version().to_owned());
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
    let all_missing = missing > 0 && missing == inventory.entries.len();
    Ok(PartialDrift {
        drift: Drift {
            findings,
            inventory,
            all_missing,
        },
        maybe_changed,
    })
}

impl PartialDrift {
    /// Whether some object has to be compared with what was applied.
    pub fn needs_objects(&self) -> bool {
        !self.maybe_changed.is_empty()
    }

    /// Returns what is known without comparing any object.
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
        let (declared, autoscalers) = (set.index(), Autoscalers::new(set, &Inventory::default()));
        let inspector = Inspector {
            session,
            owner: &set.owner,
            rules,
            autoscalers,
        };
        let mut inspections = Vec::new();
        for (index, entry) in self.drift.inventory.entries.iter_mut().enumerate() {
            if let Some((version, object)) = self
                .maybe_changed
                .get(&index)
                .zip(declared.get(&entry.object))
            {
                inspections.push(inspector.inspect(entry, object, version));
            }
        }
        let findings = try_join_all(inspections).await?.concat();
        self.drift.findings.extend(findings);
        Ok(self.finish())
    }
}

struct Inspector<'a> {
    session: &'a Session,
    owner: &'a Owner,
    rules: &'a Rules,
    autoscalers: Autoscalers,
}

impl Inspector<'_> {
    async fn inspect(
        &self,
        entry: &mut Entry,
        object: &Object,
        version: &str,
    ) -> Result<Vec<Finding>> {
        let reference = ObjectRef {
            api_version: object.api_version().to_owned(),
            ..entry.object.clone()
        };
        let differences = match self
            .session
            .cache()
            .get_at_version(&reference, version)
            .await?
        {
            None if entry.expires => Vec::new(),
            None => vec![Difference::Missing],
            // The API version that we applied is no longer served, and the fields of another cannot be compared.
            Some(live) if live.reference().api_version != reference.api_version => Vec::new(),
            Some(live) => self.changed_fields(entry, object, &live).await?,
        };
        if !differences.is_empty() {
            entry.forget_fingerprints();
        }
        Ok(differences
            .into_iter()
            .map(|difference| Finding {
                object: reference.clone(),
                difference,
            })
            .collect())
    }

    async fn changed_fields(
        &self,
        entry: &mut Entry,
        object: &Object,
        live: &LiveObject,
    ) -> Result<Vec<Difference>> {
        let Self {
            session,
            owner,
            rules,
            autoscalers,
        } = self;
        // An imported object gets its marks with its first apply, so their absence is no drift.
        let is_imported =
            entry.applied_at.is_none() && Manager::applier(live, &owner.manager).is_none();
        let nobody = Owner::default();
        let body = apply_body(
            object,
            &entry.object,
            if is_imported { &nobody } else { owner },
        );
        let foreign = autoscalers
            .foreign_paths(session, &body, live, owner, rules)
            .await?;
        let ours = without_foreign_fields(&body, live, owner, &foreign);

        let last_write = owner
            .holders(live)
            .ours
            .iter()
            .filter_map(|manager| manager.time)
            .max();
        let last_known = entry.applied_at.max(rules.complete_at);
        let comparison = Comparison::of(
            &ours,
            live,
            owner,
            last_known.is_none() || last_write <= last_known,
        );
        if comparison.differences.is_empty() {
            entry.observe(live, owner, rules, comparison.is_covered && ours == body);
        }
        Ok(comparison
            .differences
            .into_iter()
            .map(Difference::Field)
            .collect())
    }
}
