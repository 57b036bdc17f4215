//! Finds what has changed in a set's objects since they were applied.

use std::{collections::HashMap, fmt, time::Duration};

use futures::future::try_join_all;
use kube_client::{Form, LiveObject, ObjectRef, ReadFor, Session};

use serde_json::Value;

use super::{
    Autoscalers, Detail, Expected,
    compare::{Comparison, Mismatch},
    find_strays, journal, may_show, patched_paths,
    strays::find_nearby,
    write_only,
};
use crate::{
    error::Result,
    field_path::FieldPath,
    managed_fields::Manager,
    object::Object,
    set::{Entry, Inventory, ObjectSet, Owner, Ownership, Rules, apply_body, locate_inventory},
    write,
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
    /// An update created it and was killed before it saved state.
    LeftOver,
    Field(FieldPath),
    /// A write-only object was replaced, or applied under our name, by something that state does not know.
    Rewritten,
    /// A write-only object has lost fields, and nobody holds them now.
    FieldsRemoved,
}

/// The drift that the objects' metadata shows. A caller needs the declared objects only if that leaves some doubt.
#[must_use]
pub struct PartialDrift {
    drift: Drift,
    /// The metadata of the objects whose fields may have changed, by the index of their entries.
    maybe_changed: HashMap<usize, LiveObject>,
    may_have_lost_note: bool,
}

impl Difference {
    pub(crate) const MISSING: &str = "missing";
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
            Difference::Missing => f.write_str(Difference::MISSING),
            Difference::BeingDeleted => f.write_str("being deleted"),
            Difference::Taken(owner) => write!(f, "now belongs to {owner}"),
            Difference::LeftOver => f.write_str("left by an apply that did not finish"),
            Difference::Field(path) => path.fmt(f),
            Difference::Rewritten => f.write_str("written by another run"),
            Difference::FieldsRemoved => f.write_str("fields were removed"),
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
    let mut states: Vec<_> = session
        .get_many(&wanted, ReadFor::Refresh)
        .await
        .into_iter()
        .collect::<Result<_, _>>()?;
    let mut pairs = inventory.entries.iter().zip(&states);
    let may_have_lost_note =
        pairs.any(|(entry, live)| journal::may_be_lost(entry, live.as_ref(), owner));
    for stray in find_left_overs(session, &mut inventory, &states, owner).await? {
        inventory.entries.push(Entry::left_over(&stray));
        states.push(Some(stray));
    }

    let (mut findings, mut maybe_changed) = (Vec::new(), HashMap::new());
    for (index, (entry, live)) in inventory.entries.iter_mut().zip(states).enumerate() {
        entry.left_to_others = live.as_ref().map(patched_paths).unwrap_or_default();
        entry.drifted_values.clear();
        let difference = match live {
            None if entry.is_left_over => continue,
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
            Some(_) if entry.is_left_over => Difference::LeftOver,
            Some(live) => {
                if owner.is_imported {
                    entry.uid.get_or_insert_with(|| live.uid().to_owned());
                }
                maybe_changed.insert(index, live);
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
        may_have_lost_note,
    })
}

/// Follows the notes that are new to the inventory, and remembers that it has.
async fn find_left_overs(
    session: &Session,
    inventory: &mut Inventory,
    states: &[Option<LiveObject>],
    owner: &Owner,
) -> Result<Vec<LiveObject>> {
    let mut queries = Vec::new();
    for (entry, live) in inventory.entries.iter_mut().zip(states) {
        if let Some(live) = live
            && entry.observe_journal(live)
        {
            queries.extend(journal::noted_on(live));
        }
    }
    if queries.is_empty() || owner.annotations.is_empty() {
        return Ok(Vec::new());
    }
    let known = inventory.objects().map(ObjectRef::key).collect();
    Ok(find_strays(session, queries, known, |live| {
        owner.ownership(live) == Ownership::Ours
    })
    .await?)
}

impl PartialDrift {
    /// If a note of additions may have gone with its object, searches for what the note would have led to.
    ///
    /// This is only for an owner whose mark is on nothing but `set` and the objects `elsewhere`.
    pub async fn find_unnoted(
        mut self,
        session: &Session,
        set: &ObjectSet,
        elsewhere: &[&ObjectRef],
    ) -> Result<Self> {
        if !self.may_have_lost_note {
            return Ok(self);
        }
        let inventory = &mut self.drift.inventory;
        let known: Vec<_> = inventory
            .objects()
            .chain(elsewhere.iter().copied())
            .collect();
        for stray in find_nearby(session, set, &known).await? {
            inventory.entries.push(Entry::left_over(&stray));
            self.drift.findings.push(Finding {
                object: stray.reference().clone(),
                difference: Difference::LeftOver,
            });
            self.drift.all_missing = false;
        }
        Ok(self)
    }

    /// Whether some object has to be compared with what was applied.
    pub fn needs_objects(&self) -> bool {
        !self.maybe_changed.is_empty()
    }

    /// Returns what is known without comparing any object.
    pub fn finish(mut self) -> Drift {
        self.drift.findings.sort();
        self.drift.findings.dedup();
        self.drift
    }

    /// Adds what other managers have taken from objects whose declared values are not at hand.
    pub async fn finish_write_only(
        mut self,
        session: &Session,
        owner: &Owner,
        rules: &Rules,
    ) -> Result<Drift> {
        for (index, entry) in self.drift.inventory.entries.iter().enumerate() {
            if let Some(live) = self.maybe_changed.get(&index) {
                let differences =
                    write_only::differences(session, entry, live, owner, rules).await?;
                self.drift
                    .findings
                    .extend(differences.into_iter().map(|difference| Finding {
                        object: entry.object.clone(),
                        difference,
                    }));
            }
        }
        Ok(self.finish())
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
            if let Some((metadata, object)) = self
                .maybe_changed
                .get(&index)
                .zip(declared.get(&entry.object))
            {
                inspections.push(inspector.inspect(entry, object, metadata.resource_version()));
            }
        }
        let findings = try_join_all(inspections).await?.concat();
        self.drift.findings.extend(findings);
        Ok(self.finish())
    }
}

/// The live and the declared value at `path`, if neither can be secret.
fn plain_values(
    path: &FieldPath,
    live: &LiveObject,
    declared: &Value,
) -> Option<(FieldPath, Value, Value)> {
    let [found, declared] = [live.json(), declared].map(|body| {
        let value = path.get(body).unwrap_or(&Value::Null);
        may_show(live.reference(), path, value, Detail::Fields).then(|| value.clone())
    });
    Some((path.clone(), found?, declared?))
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
            Some(live) => Box::pin(self.changed_fields(entry, object, &live)).await?,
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
            rules,
            autoscalers,
            ..
        } = self;
        let owner = &self.owner.as_writer_of(live);
        // An imported object gets its marks with its first apply, so their absence is no drift.
        let is_imported = owner.is_imported
            || entry.uid.is_none() && Manager::applier(live, &owner.manager).is_none();
        let nobody = Owner::default();
        let body = apply_body(
            object,
            &entry.object,
            if is_imported { &nobody } else { owner },
        );
        let expected = Expected::of(session, &body, live, owner, rules, autoscalers, false).await?;

        let mut mismatches = expected.check(entry, live, owner, rules);
        if mismatches.iter().any(|mismatch| !mismatch.is_by_another) {
            let lasting = self.lasting_mismatches(&expected, live, owner).await;
            let known = entry.rewrites.len();
            let confirmed = mismatches.into_iter().filter(|mismatch| {
                lasting
                    .iter()
                    .any(|other| other.rewrite == mismatch.rewrite)
            });
            entry
                .rewrites
                .extend(confirmed.map(|mismatch| mismatch.rewrite));
            mismatches = expected.check(entry, live, owner, rules);
            if rules.confidential {
                entry.rewrites.truncate(known);
            }
        }
        let paths = mismatches.into_iter().map(|mismatch| mismatch.rewrite.path);
        let paths: Vec<_> = paths.collect();
        if !rules.confidential {
            let plain = |path| plain_values(path, live, &expected.body);
            entry.drifted_values = paths.iter().filter_map(plain).collect();
        }
        Ok(paths.into_iter().map(Difference::Field).collect())
    }

    /// What a dry run shows that an apply would leave different too. We remember the rewrites of our own writes, but not
    /// those of Helm's or an earlier provider's. If the dry run is refused, every mismatch counts as drift.
    async fn lasting_mismatches(
        &self,
        expected: &Expected,
        live: &LiveObject,
        owner: &Owner,
    ) -> Vec<Mismatch> {
        let (hasty, options) = (
            self.session.with_timeout(Duration::ZERO),
            self.rules.write_options(owner, true),
        );
        let tried = write::overwrite(
            &hasty,
            &expected.body,
            live,
            owner,
            self.rules,
            false,
            options,
        )
        .await;
        tried
            .map(|tried| Comparison::of(&expected.body, &tried, owner).mismatches)
            .unwrap_or_default()
    }
}
