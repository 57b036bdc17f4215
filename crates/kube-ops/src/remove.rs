//! Deletes a set's objects, last stage first, and waits until they are gone.

use futures::{StreamExt, future::join_all, stream};
use serde_json::{Value, json};

use crate::{
    Action, Change, Error, Inventory, ObjectRef, Outcome, Owner, Query, Result, Session,
    object::{items, text},
    request::{Backoff, Form},
    set::{Claim, Entry, Purpose, Stage},
    wait::WATCHED_AT_ONCE,
};

/// An object to delete, with its metadata if that has been read.
struct Doomed {
    entry: Entry,
    read: Option<Value>,
}

/// What a request to delete has come to.
enum Deletion {
    Done(Action),
    Lingering(Value),
}

impl Session {
    /// Deletes the objects that are still ours. The outcome's inventory holds those that could not be deleted.
    pub async fn remove(&self, inventory: &Inventory, owner: &Owner) -> Outcome {
        self.cluster.read_ahead.clear();
        let doomed = match self.find_doomed(inventory).await {
            Ok(doomed) => doomed,
            Err(error) => return Outcome::failed(inventory, error),
        };
        let mut outcome = Outcome::default();
        outcome.inventory.manager.clone_from(&inventory.manager);
        for stage in Stage::group(doomed, |doomed| Stage::of(&doomed.entry.object, false))
            .into_iter()
            .rev()
        {
            if outcome.error.is_none() {
                self.remove_stage(stage, owner, &mut outcome).await;
            } else {
                outcome
                    .inventory
                    .entries
                    .extend(stage.into_iter().map(|doomed| doomed.entry));
            }
        }
        outcome
    }

    /// Deletes an object, whoever's it is, and waits until it is gone.
    pub async fn delete_and_wait(&self, object: &ObjectRef) -> Result<()> {
        match self.delete_with(object, &json!({}), "Background").await? {
            Some(lingering) => self.await_gone(object, &lingering).await,
            None => Ok(()),
        }
    }

    /// Reads the objects whose deletion cannot be guarded by a remembered version, and drops those that are gone.
    async fn find_doomed(&self, inventory: &Inventory) -> Result<Vec<Doomed>> {
        let entries = self.locate_inventory(inventory).await?.entries;
        let (guarded, unknown): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|entry| entry.sole_version.is_some());
        let wanted: Vec<_> = unknown
            .iter()
            .map(|entry| (&entry.object, Form::Metadata))
            .collect();
        let states = self.read_all(&wanted, Purpose::Remove).await;
        let mut doomed: Vec<_> = guarded
            .into_iter()
            .map(|entry| Doomed { entry, read: None })
            .collect();
        for (entry, state) in unknown.into_iter().zip(states) {
            doomed.extend(state?.map(|live| Doomed {
                entry,
                read: Some(live),
            }));
        }
        Ok(doomed)
    }

    async fn remove_stage(&self, stage: Vec<Doomed>, owner: &Owner, outcome: &mut Outcome) {
        let requests: Vec<_> = stage
            .iter()
            .map(|doomed| self.delete_if_ours(doomed, owner))
            .collect();
        let deletions = join_all(requests).await;
        let waits: Vec<_> = stage
            .iter()
            .zip(deletions)
            .map(|(doomed, deletion)| self.see_out(&doomed.entry.object, deletion))
            .collect();
        let results: Vec<_> = stream::iter(waits)
            .buffered(WATCHED_AT_ONCE)
            .collect()
            .await;
        let mut errors = Vec::new();
        for (Doomed { mut entry, .. }, result) in stage.into_iter().zip(results) {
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
        outcome.error = Error::gather(errors).err();
    }

    async fn delete_if_ours(
        &self,
        Doomed { entry, read }: &Doomed,
        owner: &Owner,
    ) -> Result<Deletion> {
        let mut live = read.clone();
        let mut backoff = Backoff::default();
        loop {
            let preconditions = match &live {
                None => json!({"uid": entry.uid, "resourceVersion": entry.sole_version}),
                Some(live) if is_ours(entry, live, owner) && !owner.keeps(live) => {
                    json!({"uid": live["metadata"]["uid"]})
                }
                Some(_) => return Ok(Deletion::Done(Action::Kept)),
            };
            match self
                .delete_with(&entry.object, &preconditions, "Background")
                .await
            {
                Err(error)
                    if error.is_conflict() && (live.is_none() || backoff.pause(self).await?) => {}
                lingering => {
                    return Ok(
                        lingering?.map_or(Deletion::Done(Action::Deleted), Deletion::Lingering)
                    );
                }
            }
            live = self.get_metadata(&entry.object).await?;
            if live.is_none() {
                return Ok(Deletion::Done(Action::Deleted));
            }
        }
    }

    async fn see_out(&self, object: &ObjectRef, deletion: Result<Deletion>) -> Result<Action> {
        let action = match deletion? {
            Deletion::Done(action) => action,
            Deletion::Lingering(live) => self
                .await_gone(object, &live)
                .await
                .map(|()| Action::Deleted)?,
        };
        self.cluster.discovery.note_change(object, None);
        Ok(action)
    }

    /// Waits until the object that `lingering` was read from no longer exists.
    pub(crate) async fn await_gone(&self, object: &ObjectRef, lingering: &Value) -> Result<()> {
        let is_same = |live: &Value| live["metadata"]["uid"] == lingering["metadata"]["uid"];
        let mut states = self.follow(Query::beside(object).name(&object.name).metadata_only());
        while let Some(state) = states.next().await {
            match state {
                Ok(found) if !found.iter().any(is_same) => return Ok(()),
                Err(error) if !error.is_timeout() => return Err(error),
                _ => {}
            }
        }
        match self.get(object).await?.filter(is_same) {
            Some(live) => Err(Error::Stuck {
                object: object.clone().into(),
                obstacle: obstacle(&live),
            }),
            None => Ok(()),
        }
    }
}

/// An object without our mark is ours only if it is the very one that we made or imported.
fn is_ours(entry: &Entry, live: &Value, owner: &Owner) -> bool {
    match owner.claim(live) {
        Claim::Ours => true,
        Claim::Unmarked => {
            !entry.is_unconfirmed
                && entry
                    .uid
                    .as_ref()
                    .is_some_and(|uid| live["metadata"]["uid"] == *uid)
        }
        Claim::Foreign => false,
    }
}

fn obstacle(live: &Value) -> String {
    // A namespace's conditions say what is left in it, and which finalizers that waits for.
    let conditions = items(&live["status"]["conditions"])
        .iter()
        .filter(|condition| condition["status"] == "True");
    let remains = conditions
        .filter(|_| live["kind"] == "Namespace")
        .map(|condition| text(&condition["message"]).to_owned());
    let finalizers = items(&live["metadata"]["finalizers"])
        .iter()
        .map(|name| format!("it waits for the finalizer {}", text(name)));
    let obstacles: Vec<_> = finalizers.chain(remains).collect();
    if obstacles.is_empty() {
        "it has not finished terminating".to_owned()
    } else {
        obstacles.join("; ")
    }
}
