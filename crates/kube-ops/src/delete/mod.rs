//! Deletes a set's objects, last stage first, and waits until they are gone.

mod finalizers;

use futures::{StreamExt, future::join_all, stream};
use kube_client::{
    Backoff, DeleteParams, Form, LiveObject, ObjectRef, Preconditions, PropagationPolicy, ReadFor,
    Session,
};

pub(crate) use finalizers::await_deletion;

use crate::{
    error::{Error, Result},
    set::{Action, Change, Entry, Inventory, Outcome, Owner, Ownership, Stage, locate_inventory},
};

/// The remaining objects are watched as these finish, and by then most need no watch.
pub(crate) const WATCHED_AT_ONCE: usize = 64;

/// An object to delete, with its metadata if that has been read.
type Candidate = (Entry, Option<LiveObject>);

enum Deletion {
    Done(Action),
    Terminating(LiveObject),
}

/// Deletes the objects that are still ours. The outcome's inventory holds those that could not be deleted.
pub async fn delete(session: &Session, inventory: &Inventory, owner: &Owner) -> Outcome {
    let candidates = match find_candidates(session, inventory).await {
        Ok(candidates) => candidates,
        Err(error) => return Outcome::failed(inventory, error),
    };
    let mut outcome = Outcome::default();
    outcome.inventory.manager.clone_from(&inventory.manager);
    for stage in Stage::group(candidates, |(entry, _)| Stage::of(&entry.object, false))
        .into_iter()
        .rev()
    {
        if outcome.error.is_none() {
            delete_stage(session, stage, owner, &mut outcome).await;
        } else {
            outcome
                .inventory
                .entries
                .extend(stage.into_iter().map(|(entry, _)| entry));
        }
    }
    outcome
}

/// Deletes an object, whoever owns it, and waits until it is gone.
pub async fn delete_and_wait(session: &Session, object: &ObjectRef) -> Result<()> {
    match session.delete(object, &DeleteParams::background()).await? {
        Some(terminating) => await_deletion(session, &terminating).await,
        None => Ok(()),
    }
}

/// The parameters of a request that deletes only the object with this UID, and only at this version if one is given.
pub(crate) fn guarded(
    uid: Option<&str>,
    version: Option<&str>,
    propagation: PropagationPolicy,
) -> DeleteParams {
    DeleteParams {
        preconditions: Some(Preconditions {
            uid: uid.map(str::to_owned),
            resource_version: version.map(str::to_owned),
        }),
        propagation_policy: Some(propagation),
        ..DeleteParams::default()
    }
}

/// Reads the objects whose deletion cannot be guarded by a remembered version, and drops those that are gone.
async fn find_candidates(session: &Session, inventory: &Inventory) -> Result<Vec<Candidate>> {
    let entries = locate_inventory(session, inventory).await?.entries;
    let (guarded, unknown): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|entry| entry.sole_version.is_some());
    let wanted: Vec<_> = unknown
        .iter()
        .map(|entry| (&entry.object, Form::Metadata))
        .collect();
    let states = session.get_many(&wanted, ReadFor::Delete).await;
    let mut candidates: Vec<_> = guarded.into_iter().map(|entry| (entry, None)).collect();
    for (entry, state) in unknown.into_iter().zip(states) {
        candidates.extend(state?.map(|live| (entry, Some(live))));
    }
    Ok(candidates)
}

async fn delete_stage(
    session: &Session,
    stage: Vec<Candidate>,
    owner: &Owner,
    outcome: &mut Outcome,
) {
    let deletions = join_all(
        stage
            .iter()
            .map(|candidate| delete_if_ours(session, candidate, owner)),
    )
    .await;
    let waits: Vec<_> = (stage.iter().zip(deletions))
        .map(|((entry, _), deletion)| finish(session, &entry.object, deletion))
        .collect();
    let results: Vec<_> = stream::iter(waits)
        .buffered(WATCHED_AT_ONCE)
        .collect()
        .await;
    let mut errors = Vec::new();
    for ((mut entry, _), result) in stage.into_iter().zip(results) {
        match result {
            Ok(action) => outcome.changes.push(Change {
                object: entry.object,
                action,
            }),
            Err(error) => {
                entry.forget_fingerprints();
                outcome.inventory.entries.push(entry);
                errors.push(error);
            }
        }
    }
    outcome.error = Error::combine(errors).err();
}

async fn delete_if_ours(
    session: &Session,
    (entry, read): &Candidate,
    owner: &Owner,
) -> Result<Deletion> {
    let mut live = read.clone();
    let mut backoff = Backoff::default();
    loop {
        let (uid, version) = match &live {
            None => (entry.uid.as_deref(), entry.sole_version.as_deref()),
            Some(live) if is_ours(entry, live, owner) && !owner.keeps(live) => {
                (Some(live.uid()), None)
            }
            Some(_) => return Ok(Deletion::Done(Action::Kept)),
        };
        match session
            .delete(
                &entry.object,
                &guarded(uid, version, PropagationPolicy::Background),
            )
            .await
        {
            Err(error)
                if error.is_conflict() && (live.is_none() || backoff.pause(session).await?) => {}
            answer => {
                return Ok(answer?.map_or(Deletion::Done(Action::Deleted), Deletion::Terminating));
            }
        }
        live = session.get_metadata(&entry.object).await?;
        if live.is_none() {
            return Ok(Deletion::Done(Action::Deleted));
        }
    }
}

async fn finish(
    session: &Session,
    object: &ObjectRef,
    deletion: Result<Deletion>,
) -> Result<Action> {
    let action = match deletion? {
        Deletion::Done(action) => action,
        Deletion::Terminating(live) => await_deletion(session, &live)
            .await
            .map(|()| Action::Deleted)?,
    };
    session.discovery().note_change(object, None);
    Ok(action)
}

/// An object without our mark is ours only if it is the very one that we made or imported.
fn is_ours(entry: &Entry, live: &LiveObject, owner: &Owner) -> bool {
    match owner.ownership(live) {
        Ownership::Ours => true,
        Ownership::Unmarked => !entry.is_unconfirmed && entry.uid.as_deref() == Some(live.uid()),
        Ownership::Foreign => false,
    }
}
