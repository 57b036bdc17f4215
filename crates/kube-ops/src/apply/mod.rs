//! Brings a set's objects into the cluster, stage by stage, and takes out those that have left the set.

mod alternatives;
mod fold;
mod interception;
mod item;
mod nulls;
mod provisional;
mod recreate;
mod rehearse;
mod right;
mod write;

use std::collections::{BTreeMap, HashSet};

use futures::future::join_all;

use item::{Item, Seen};
pub use rehearse::Rehearsal;
use write::{Writer, Written};

use crate::{
    Change, Error, Inventory, ObjectSet, Outcome, Owner, Readiness, Result, Rules, Session,
    drift::Cession,
    object::Key,
    request::Form,
    set::{Entry, Purpose, Stage},
};

/// A set that has been read and checked, and not yet written.
#[must_use]
pub struct Prepared {
    items: Vec<Item>,
    previous: Inventory,
    writer: Writer,
}

impl Session {
    /// Finds the set's kinds and checks that no object belongs to someone else. It writes nothing.
    pub async fn prepare(
        &self,
        set: &ObjectSet,
        previous: &Inventory,
        rules: &Rules,
    ) -> Result<Prepared> {
        self.vet(set, previous, rules, Item::form_to_write).await
    }

    /// The checks of [`Session::prepare`] alone, which need less of each object.
    pub async fn check(&self, set: &ObjectSet, previous: &Inventory, rules: &Rules) -> Result<()> {
        let vetted = self.vet(set, previous, rules, Item::form_to_check).await;
        vetted.map(drop)
    }

    async fn vet(
        &self,
        set: &ObjectSet,
        previous: &Inventory,
        rules: &Rules,
        form: fn(&Item) -> Form,
    ) -> Result<Prepared> {
        let (mut prepared, unknown_kinds) = self.gather(set, previous, rules).await?;
        // A caller may yet bring the unknown kinds, so it has to hear of anything else first.
        Error::gather(prepared.read(self, |item| Some(form(item))).await)?;
        Error::gather(unknown_kinds)?;
        Ok(prepared)
    }

    /// [`Session::prepare`] and [`Prepared::apply`] in one.
    pub async fn apply(&self, set: &ObjectSet, previous: &Inventory, rules: &Rules) -> Outcome {
        let prepare = async {
            let (mut prepared, unknown_kinds) = self.gather(set, previous, rules).await?;
            Error::gather(unknown_kinds)?;
            Error::gather(prepared.read_to_write(self, |_| true).await)?;
            Ok(prepared)
        };
        match Box::pin(prepare).await {
            Ok(prepared) => prepared.apply(self).await,
            Err(error) => Outcome::failed(previous, error),
        }
    }

    async fn gather(
        &self,
        set: &ObjectSet,
        previous: &Inventory,
        rules: &Rules,
    ) -> Result<(Prepared, Vec<Error>)> {
        let (previous, (located, unknown_kinds)) = tokio::join!(
            self.locate_inventory(previous),
            self.locate(set, previous, rules.patience)
        );
        let previous = previous?;
        let mut owner = set.owner.clone();
        owner.predecessors.extend(previous.manager.clone());
        let remembered = previous.by_key();
        let items = located.into_iter().map(|located| {
            let entry = remembered.get(&located.place.key()).copied();
            Item::new(located, entry, &owner, rules)
        });
        let items = items.collect();
        let is_renamed = previous
            .manager
            .as_ref()
            .is_some_and(|manager| *manager != owner.manager);
        let cession = Cession::new(set, &previous);
        let writer = Writer {
            owner,
            rules: rules.clone(),
            cession,
            abandoned: HashSet::new(),
            is_renamed,
            dry_run: false,
        };
        Ok((
            Prepared {
                items,
                previous,
                writer,
            },
            unknown_kinds,
        ))
    }
}

impl Prepared {
    /// One object cannot be left half written, so its write checks for itself.
    async fn read_to_write(
        &mut self,
        session: &Session,
        is_due: impl Fn(&Item) -> bool,
    ) -> Vec<Error> {
        let is_single = self.items.len() == 1;
        let form = |item: &Item| (!is_single && is_due(item)).then(|| item.form_to_write());
        self.read(session, form).await
    }

    /// Reads the objects that `form` asks for, and sets those aside that cannot be read or are not ours.
    async fn read(
        &mut self,
        session: &Session,
        form: impl Fn(&Item) -> Option<Form>,
    ) -> Vec<Error> {
        let mut due = Vec::new();
        for item in std::mem::take(&mut self.items) {
            match form(&item) {
                Some(form) => due.push((item, form)),
                None => self.items.push(item),
            }
        }
        let wanted: Vec<_> = due
            .iter()
            .map(|(item, form)| (&item.object, *form))
            .collect();
        let states = session.read_all(&wanted, Purpose::Apply).await;
        if self.writer.rules.provisional {
            self.writer.abandoned = states
                .iter()
                .flatten()
                .flatten()
                .filter_map(provisional::abandoned_id)
                .collect();
        }

        let mut errors = Vec::new();
        for ((mut item, form), state) in due.into_iter().zip(states) {
            let checked = state.and_then(|live| {
                live.as_ref()
                    .map(|live| self.writer.right_to(&item, live))
                    .transpose()?;
                Ok(live)
            });
            match checked {
                Ok(live) => {
                    item.seen = live.map_or(Seen::Absent, |live| Seen::Live(live, form));
                    self.items.push(item);
                }
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    /// Writes the set. After a failure no later stage starts and nothing is pruned.
    pub async fn apply(self, session: &Session) -> Outcome {
        let Self {
            items,
            previous,
            writer,
        } = self;
        session.cluster.read_ahead.clear();
        let current: HashSet<_> = items.iter().map(|item| item.object.key()).collect();
        let mut entries: BTreeMap<_, _> = previous
            .entries
            .into_iter()
            .map(|entry| (entry.object.key(), entry))
            .collect();
        let mut outcome = Outcome::default();
        for stage in stages(items) {
            interception::let_pods_in_before(&stage, session, &outcome).await;
            let results = join_all(
                stage
                    .iter()
                    .map(|item| write_and_establish(&writer, session, item)),
            )
            .await;
            let errors = stage
                .iter()
                .zip(results)
                .filter_map(|(item, result)| record(&mut outcome, &mut entries, item, result));
            outcome.error = Error::gather(errors.collect()).err();
            if outcome.error.is_some() {
                outcome.inventory = Inventory {
                    manager: previous.manager,
                    entries: entries.into_values().collect(),
                };
                return outcome;
            }
        }

        let (kept, dropped): (Vec<_>, _) = entries
            .into_values()
            .partition(|entry| current.contains(&entry.object.key()));
        outcome.inventory = Inventory {
            manager: Some(writer.owner.manager.clone()),
            entries: kept,
        };
        prune(session, dropped, &writer.owner, &mut outcome).await;
        outcome
    }
}

fn stages(items: Vec<Item>) -> Vec<Vec<Item>> {
    let intercepts = items.iter().any(|item| item.stage() == Stage::Admission);
    Stage::group(items, |item| match item.stage() {
        Stage::CustomResources if !intercepts => Stage::Workloads,
        stage => stage,
    })
}

/// The result of the write, and of waiting for a CRD to be served.
async fn write_and_establish(
    writer: &Writer,
    session: &Session,
    item: &Item,
) -> Result<(Written, Result<()>)> {
    let written = Box::pin(writer.write(session, item)).await?;
    if item.object.is_definition() && written.was_sent {
        let known = written
            .live
            .as_ref()
            .filter(|_| written.form == Form::Whole);
        if let Err(error) =
            Box::pin(session.await_ready(&item.object, known, Readiness::Ready, &[])).await
        {
            return Ok((written, Err(error)));
        }
    }
    session
        .cluster
        .discovery
        .note_change(&item.object, Some(&item.body));
    Ok((written, Ok(())))
}

fn record(
    outcome: &mut Outcome,
    entries: &mut BTreeMap<Key, Entry>,
    item: &Item,
    result: Result<(Written, Result<()>)>,
) -> Option<Error> {
    let error = match result {
        Ok((written, established)) => {
            outcome.changes.push(Change {
                object: item.object.clone(),
                action: written.action,
            });
            entries.insert(item.object.key(), written.entry.clone());
            outcome.applied.extend(written.into_applied(item));
            established.err()?
        }
        // Without a refusal, the write may have arrived.
        Err(
            error @ (Error::Cancelled
            | Error::Unreachable { .. }
            | Error::NotKubernetes { .. }
            | Error::TimedOut(_)),
        ) => {
            if item.previous.is_none() {
                entries
                    .entry(item.object.key())
                    .or_insert_with(|| item.entry())
                    .doubt();
            }
            error
        }
        Err(error) => error,
    };
    if let Some(entry) = entries.get_mut(&item.object.key()) {
        entry.forget_fingerprints();
        // A changed Job that was not written must not pass for one that has run.
        entry.expires = false;
    }
    Some(error)
}

async fn prune(session: &Session, entries: Vec<Entry>, owner: &Owner, outcome: &mut Outcome) {
    let removal = Box::pin(session.remove(
        &Inventory {
            manager: None,
            entries,
        },
        owner,
    ))
    .await;
    outcome.changes.extend(removal.changes);
    outcome.inventory.entries.extend(removal.inventory.entries);
    outcome.error = removal.error;
}
