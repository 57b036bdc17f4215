//! Reads a set's objects and checks that they may be written. Nothing here writes.

use std::collections::HashSet;

use kube_client::{Form, ReadFor, Session};
use tokio::sync::Mutex;

use super::{Desired, Observed, writer::Writer};
use crate::{
    diff::Autoscalers,
    error::{Error, Result},
    set::{Inventory, ObjectSet, Rules, locate, locate_inventory},
};

/// A set that has been read and checked, and not yet written.
#[must_use]
pub struct Prepared {
    pub(crate) objects: Vec<Desired>,
    pub(super) previous: Inventory,
    pub(crate) writer: Writer,
}

/// Finds the set's kinds, and checks that no object belongs to someone else.
pub async fn prepare(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    rules: &Rules,
) -> Result<Prepared> {
    read_and_check(session, set, previous, rules, Desired::form_to_write).await
}

/// Makes the same checks as [`prepare`], and reads less of each object.
pub async fn check(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    rules: &Rules,
) -> Result<()> {
    read_and_check(session, set, previous, rules, |_| Form::Metadata)
        .await
        .map(drop)
}

async fn read_and_check(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    rules: &Rules,
    form: fn(&Desired) -> Form,
) -> Result<Prepared> {
    let (mut prepared, unknown_kinds) = Prepared::new(session, set, previous, rules).await?;
    // The caller may yet install the unknown kinds, so any other error comes first.
    Error::combine(prepared.read(session, |desired| Some(form(desired))).await)?;
    Error::combine(unknown_kinds)?;
    Ok(prepared)
}

impl Prepared {
    /// Leaves out the objects whose kinds cannot be found, and returns an error for each such kind.
    pub(crate) async fn new(
        session: &Session,
        set: &ObjectSet,
        previous: &Inventory,
        rules: &Rules,
    ) -> Result<(Self, Vec<Error>)> {
        let (previous, (located, unknown_kinds)) = tokio::join!(
            locate_inventory(session, previous),
            locate(session, set, previous, rules.prerequisite_timeout)
        );
        let previous = previous?;
        let mut owner = set.owner.clone();
        owner.predecessors.extend(previous.manager.clone());
        let remembered = previous.by_key();
        let objects = located.into_iter().map(|located| {
            let entry = remembered.get(&located.reference.key()).copied();
            Desired::new(located, entry, &owner, rules, set.objects.len() == 1)
        });
        let objects: Vec<_> = objects.collect();
        let writer = Writer {
            is_renamed: previous
                .manager
                .as_ref()
                .is_some_and(|manager| *manager != owner.manager),
            owner,
            rules: rules.clone(),
            autoscalers: Autoscalers::new(set, &previous),
            members: objects.iter().map(Desired::entry).collect(),
            abandoned: HashSet::new(),
            pruned_peers: Mutex::default(),
            dry_run: false,
        };
        Ok((
            Self {
                objects,
                previous,
                writer,
            },
            unknown_kinds.into_iter().map(Error::from).collect(),
        ))
    }

    /// The objects that have left the set.
    pub(crate) fn dropped(&self) -> Inventory {
        let members: HashSet<_> = self
            .writer
            .members
            .iter()
            .map(|entry| entry.object.key())
            .collect();
        let mut dropped = self.previous.clone();
        dropped.retain(|object| !members.contains(&object.key()));
        dropped
    }

    /// A set of one object cannot be left half written, so the guard of its write is check enough.
    pub(crate) async fn read_before_writing(
        &mut self,
        session: &Session,
        is_due: impl Fn(&Desired) -> bool,
    ) -> Vec<Error> {
        let is_single = self.objects.len() == 1;
        self.read(session, |desired| {
            (!is_single && is_due(desired)).then(|| desired.form_to_write())
        })
        .await
    }

    /// Reads the objects for which `form` gives one, and drops those that cannot be read or are not ours.
    async fn read(
        &mut self,
        session: &Session,
        form: impl Fn(&Desired) -> Option<Form>,
    ) -> Vec<Error> {
        let due: Vec<_> = self
            .objects
            .extract_if(.., |desired| form(desired).is_some())
            .collect();
        let forms: Vec<_> = due.iter().filter_map(form).collect();
        let wanted: Vec<_> = due
            .iter()
            .map(|desired| &desired.reference)
            .zip(forms.iter().copied())
            .collect();
        let states = session.get_many(&wanted, ReadFor::GuardedWrite).await;
        self.writer
            .note_abandoned(states.iter().flatten().flatten());

        let mut errors = Vec::new();
        for ((mut desired, form), state) in due.into_iter().zip(forms).zip(states) {
            let observed = state.map_err(Error::from).and_then(|live| match live {
                Some(live) => self
                    .writer
                    .authorize(&desired, &live)
                    .map(|_| Observed::Present(live, form)),
                None => Ok(Observed::Absent),
            });
            match observed {
                Ok(observed) => {
                    desired.observed = observed;
                    self.objects.push(desired);
                }
                Err(error) => errors.push(error),
            }
        }
        errors
    }
}
