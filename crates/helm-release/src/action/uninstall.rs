//! Removes a release's objects, and then its records.

use std::collections::HashMap;

use futures::future::try_join;
use helm_chart::HookEvent;
use jiff::Timestamp;
use kube_ops::{Action, Inventory, listing};

use crate::manifest::is_kept;
use crate::operation::{Operation, RESOURCE_POLICY};
use crate::storage::{History, Lease, Revision, StoredHook, Strings};
use crate::{Error, Memo, Status};

/// How far an uninstall got. Once objects have begun to go, pre-delete hooks may lack what they need to run again.
const STAGE: &str = "windlass.dev/uninstall-stage";
const HOOKS: &str = "hooks";
const OBJECTS: &str = "objects";

impl Operation<'_> {
    pub(crate) async fn uninstall(&self, memo: &Memo) -> Result<(), Error> {
        loop {
            let history = self.unlocked_history(Some(memo)).await?;
            let Some(last) = history.last() else {
                return self.purge(&history).await;
            };
            let stage = last.head.annotations.get(STAGE);
            let hooks_due = stage.is_none_or(|stage| stage == HOOKS)
                && !self
                    .hooks_of(&last.record.hooks, HookEvent::PreDelete)
                    .is_empty();

            // Helm marks the last record instead, which would not keep out an upgrade that has just read it.
            let mut record = last
                .record
                .with_status(Status::Uninstalling, "Deletion in progress")
                .renumbered(history.next_revision());
            record.info.deleted = Timestamp::now().to_string();
            let annotations = Strings::from([(
                STAGE.to_owned(),
                if hooks_due { HOOKS } else { OBJECTS }.to_owned(),
            )]);
            let lease = match self
                .lock(&record, last.head.user_labels(), annotations)
                .await
            {
                Ok(None) => continue,
                // Where no record can be created, as under a full quota, no other operation can begin either.
                Err(error) if error.cluster_is(kube_ops::Error::is_forbidden) => None,
                other => other?,
            };
            if lease.is_some() && stage.is_some() {
                // The lock of an earlier attempt, which the new one copies.
                self.store
                    .delete(&self.session(), [last.head.revision])
                    .await
                    .ok();
            }
            return self
                .dismantle(lease, &history, record.hooks, hooks_due, memo)
                .await;
        }
    }

    async fn dismantle(
        &self,
        mut lease: Option<Lease>,
        history: &History,
        mut hooks: Vec<StoredHook>,
        hooks_due: bool,
        memo: &Memo,
    ) -> Result<(), Error> {
        if hooks_due && let Err(error) = self.run_pre_delete(&mut lease, &mut hooks).await {
            if let Some(lease) = lease.filter(|_| !matches!(error, Error::LockLost { .. })) {
                lease.discard().await?;
            }
            return Err(error.leaving("Nothing was deleted. Destroy again when the cause is fixed, or first apply disable_hooks = true.".to_owned()));
        }
        let work = async {
            try_join(
                self.remove_objects(history, memo),
                self.sweep_hooks(history, &[]),
            )
            .await?;
            self.run_hooks(&mut hooks, HookEvent::PostDelete).await?;
            self.purge(history).await
        };
        match (hold(&mut lease, work).await, lease) {
            (Ok(()), Some(lease)) => lease.discard().await,
            (Ok(()), None) => Ok(()),
            (Err(error @ Error::LockLost { .. }), _) => Err(error),
            (Err(error), lease) => {
                if let Some(lease) = lease {
                    // Should this fail too, the heartbeat runs out by itself.
                    lease.suspend().await.ok();
                }
                Err(error.leaving(
                    "The release stays in state, and the next destroy goes on from here."
                        .to_owned(),
                ))
            }
        }
    }

    async fn run_pre_delete(
        &self,
        lease: &mut Option<Lease>,
        hooks: &mut [StoredHook],
    ) -> Result<(), Error> {
        hold(lease, self.run_hooks(hooks, HookEvent::PreDelete)).await?;
        match lease {
            Some(lease) => lease.annotate(STAGE, OBJECTS).await,
            None => Ok(()),
        }
    }

    async fn remove_objects(&self, history: &History, memo: &Memo) -> Result<(), Error> {
        let mut doomed = self.inventory(history, Some(memo));
        let mut kept = self.spare_kept(&mut doomed, &history.standing);
        let outcome = self.timed().remove(&doomed, &self.owner()).await;
        kept.extend(
            outcome
                .changes
                .iter()
                .filter(|change| matches!(change.action, Action::Kept))
                .map(|change| change.object.to_string()),
        );
        if !kept.is_empty() {
            self.warn(format!("These objects stay, by their {RESOURCE_POLICY} or because they now belong to another:\n{}", listing(kept)));
        }
        Ok(outcome.result()?)
    }

    /// The engine reads the policy from live objects. Helm's uninstall reads it from the manifest, so that counts too.
    fn spare_kept(&self, doomed: &mut Inventory, standing: &[Revision]) -> Vec<String> {
        let mut policies = HashMap::new();
        for object in standing
            .iter()
            .flat_map(|revision| revision.manifest.iter())
        {
            let keep = is_kept(object);
            policies.insert(
                (
                    object.kind(),
                    object.name(),
                    object.namespace().unwrap_or(&self.store.namespace),
                ),
                keep,
            );
        }
        let stays = |object: &kube_ops::ObjectRef| {
            let namespace = object.namespace.as_deref().unwrap_or(&self.store.namespace);
            policies.get(&(object.kind.as_str(), object.name.as_str(), namespace)) == Some(&true)
        };
        let kept = doomed
            .objects()
            .filter(|object| stays(object))
            .map(ToString::to_string)
            .collect();
        doomed.retain(|object| !stays(object));
        kept
    }

    async fn purge(&self, history: &History) -> Result<(), Error> {
        let revisions: Vec<_> = history.heads.iter().map(|head| head.revision).collect();
        self.store.delete(&self.session(), revisions).await
    }
}

async fn hold(
    lease: &mut Option<Lease>,
    work: impl Future<Output = Result<(), Error>>,
) -> Result<(), Error> {
    match lease {
        Some(lease) => lease.hold(work).await,
        None => work.await,
    }
}
