//! What follows a failed rollout: marking it, cleaning up, and with `atomic` going back.

use std::collections::HashSet;

use helm_chart::HookEvent;
use jiff::Timestamp;
use kube_ops::{Action, Inventory, Outcome, listing};

use super::assess::Assessment;
use super::deploy::Rollout;
use crate::manifest::identity;
use crate::operation::Operation;
use crate::storage::{Head, History, Lease, Record, Revision, Strings};
use crate::{Error, Failure, Observation, Status};

/// The release's last revision once the failure has been dealt with, and what to tell the user of it.
struct Aftermath {
    last: Option<(Head, Record)>,
    story: String,
}

impl Operation<'_> {
    pub(super) async fn undo(
        &self,
        error: Error,
        lease: Lease,
        mut rollout: Rollout,
        labels: Strings,
        assessment: &Assessment<'_>,
    ) -> Failure {
        if matches!(error, Error::LockLost { .. }) {
            return error.into();
        }
        let Assessment { memo, history, .. } = assessment;
        // The description is printed by `helm history`, so it quotes nothing.
        rollout.record = rollout.record.with_status(
            Status::Failed,
            format!("Release {:?} {}", self.store.name, error.summary()),
        );
        let undoing = self.options.atomic && !error.is_cancelled();
        let aftermath = match history.serving() {
            Some(serving) if undoing => {
                self.roll_back(lease, rollout, labels, serving, history)
                    .await
            }
            Some(serving) => self.fail_upgrade(lease, rollout, serving, assessment).await,
            None if undoing => self.take_back_install(lease, rollout, assessment).await,
            None => self.fail_install(lease, rollout, assessment).await,
        };
        let Aftermath { last, story } = aftermath.unwrap_or_else(|second| Aftermath {
            last: None,
            story: format!("The failure could not be recorded: {second}\nApply again: that closes the revision and goes on."),
        });
        let observation = last.map(|(head, record)| {
            let applied = memo.and_then(|memo| memo.applied.clone());
            let mut seen = self.seen(&head, &record, applied.as_ref());
            // The next refresh has to read it all afresh.
            seen.resource_version.clear();
            seen.diverged = true;
            Box::new(Observation::new(applied, seen, Vec::new(), None))
        });
        Failure {
            error: error.leaving(story),
            observation,
            warnings: Vec::new(),
        }
    }

    async fn fail_install(
        &self,
        lease: Lease,
        rollout: Rollout,
        assessment: &Assessment<'_>,
    ) -> Result<Aftermath, Error> {
        let head = self.record_failure(lease, &rollout, assessment).await?;
        let left = rollout
            .outcome
            .as_ref()
            .map_or(&rollout.previous, |outcome| &outcome.inventory);
        let objects = if left.is_empty() {
            String::new()
        } else {
            format!(
                " These objects stay in the cluster:\n{}",
                listing(left.objects())
            )
        };
        let story = format!(
            "Revision {} is marked failed, and the next apply resumes the install.{objects}\n\nTo remove the release instead:\n  helm uninstall {} --namespace {}",
            head.revision, self.store.name, self.store.namespace,
        );
        Ok(Aftermath {
            last: Some((head, rollout.record)),
            story,
        })
    }

    async fn fail_upgrade(
        &self,
        mut lease: Lease,
        rollout: Rollout,
        serving: &Revision,
        assessment: &Assessment<'_>,
    ) -> Result<Aftermath, Error> {
        if self.options.cleanup_on_fail && !self.call.cancel.is_cancelled() {
            let mut added = created(&rollout);
            let restored: HashSet<_> = serving
                .manifest
                .iter()
                .map(|object| (object.kind(), object.name()))
                .collect();
            added
                .retain(|object| !restored.contains(&(object.kind.as_str(), object.name.as_str())));
            if let Err(error) = lease.hold(self.remove(&added)).await {
                self.warn(format!(
                    "What the upgrade added could not be cleaned up: {error}"
                ));
            }
        }
        let head = self.record_failure(lease, &rollout, assessment).await?;
        let story = format!(
            "Revision {} is marked failed; revision {} is the last that succeeded. Fix the cause and apply again.",
            head.revision, serving.head.revision
        );
        Ok(Aftermath {
            last: Some((head, rollout.record)),
            story,
        })
    }

    /// Stores the failure, and prunes those revisions that are not the only trace of some object.
    async fn record_failure(
        &self,
        lease: Lease,
        rollout: &Rollout,
        Assessment { history, memo, .. }: &Assessment<'_>,
    ) -> Result<Head, Error> {
        let head = lease.finish(&rollout.record).await?;
        let namespace = &self.store.namespace;
        let serving = history.serving();
        let traced: HashSet<_> = rollout
            .set
            .objects
            .iter()
            .chain(
                serving
                    .into_iter()
                    .flat_map(|serving| serving.manifest.iter()),
            )
            .map(|object| identity(object, namespace))
            .collect();
        let needed = |revision: &&Revision| {
            revision.head.status != Status::Failed
                || revision
                    .manifest
                    .iter()
                    .any(|object| !traced.contains(&identity(object, namespace)))
        };
        let mut spared: Vec<_> = history
            .standing
            .iter()
            .filter(needed)
            .map(|revision| &revision.head.uid)
            .collect();
        spared.extend(
            memo.and_then(|memo| memo.applied.as_ref())
                .map(|applied| &applied.record_uid),
        );
        let surplus = history.surplus(self.options.max_history, |head| spared.contains(&&head.uid));
        if let Err(error) = self.store.delete(&self.session(), surplus).await {
            tracing::warn!(%error, "old revisions were not pruned");
        }
        Ok(head)
    }

    /// Removes what this run created, and nothing that was there before it.
    async fn take_back_install(
        &self,
        mut lease: Lease,
        mut rollout: Rollout,
        assessment: &Assessment<'_>,
    ) -> Result<Aftermath, Error> {
        let changes = rollout.outcome.iter().flat_map(|outcome| &outcome.changes);
        let older: Vec<_> = changes
            .filter(|change| !matches!(change.action, Action::Created | Action::Deleted))
            .map(|change| change.object.clone())
            .collect();
        let first_attempt = assessment.history.last().is_none();
        let mut added = created(&rollout);
        if let Some(outcome) = rollout.outcome.as_ref().filter(|_| first_attempt) {
            // This also covers a create that went unanswered.
            added.clone_from(&outcome.inventory);
            added.retain(|object| !older.contains(object));
        }
        // A delete hook may destroy anything of the release's, adopted objects included.
        let mut hooks = if first_attempt && older.is_empty() && !added.is_empty() {
            rollout.record.hooks.clone()
        } else {
            Vec::new()
        };
        let work = async {
            if let Err(error) = self.run_hooks(&mut hooks, HookEvent::PreDelete).await {
                self.warn(error.to_string());
            }
            self.remove(&added).await?;
            self.run_hooks(&mut hooks, HookEvent::PostDelete).await
        };
        if let Err(error) = lease.hold(work).await {
            self.warn(format!("The install could not be undone: {error}"));
        } else if first_attempt {
            lease.discard().await?;
            let kept = if older.is_empty() {
                String::new()
            } else {
                format!(
                    " These objects were there before, and stay:\n{}",
                    listing(&older)
                )
            };
            return Ok(Aftermath {
                last: None,
                story: format!("The install was undone, since atomic is set.{kept}"),
            });
        } else if let Some(outcome) = &mut rollout.outcome {
            outcome
                .inventory
                .retain(|object| added.objects().all(|removed| removed != object));
        }
        self.fail_install(lease, rollout, assessment).await
    }

    async fn roll_back(
        &self,
        failed_lease: Lease,
        failed: Rollout,
        labels: Strings,
        serving: &Revision,
        history: &History,
    ) -> Result<Aftermath, Error> {
        let (from, to) = (failed.record.version, serving.head.revision);
        let description = format!("Rollback to {to}");
        let mut record = serving
            .record
            .with_status(Status::PendingRollback, &description)
            .renumbered(from.saturating_add(1));
        record.info.last_deployed = Timestamp::now().to_string();
        record.apply_method.clone_from(&failed.record.apply_method);
        // The new lock is taken before the old one is given up, so that no one slips in between.
        let lease = self.lock(&record, labels, Strings::new()).await;
        let failed_head = failed_lease.finish(&failed.record).await?;
        let mut lease = lease?.ok_or(Error::Busy {
            revision: record.version,
            status: Status::PendingRollback,
        })?;

        let mut previous = created(&failed);
        previous.assume(&serving.manifest.objects(), &self.store.namespace);
        // Earlier failures' objects go too, unless those may have been adopted.
        if !self.options.take_ownership {
            previous = history.inventory(previous, &self.store.namespace);
        }
        let mut rollout = Rollout {
            record,
            set: self.set(&serving.manifest),
            previous,
            rules: self.options.rollout_rules(true),
            outcome: None,
        };
        if let Err(error) = lease.hold(self.roll_out(&mut rollout, None)).await {
            let record = rollout
                .record
                .with_status(Status::Failed, format!("{description} {}", error.summary()));
            let story = format!(
                "Rolling back to revision {to} failed too: {error}\n\nFix the cause and apply again."
            );
            return Ok(Aftermath {
                last: Some((lease.finish(&record).await?, record)),
                story,
            });
        }
        let record = rollout.record.with_status(Status::Deployed, description);
        let history = History {
            heads: [history.heads.as_slice(), &[failed_head]].concat(),
            standing: history.standing.clone(),
            read_at: None,
        };
        let head = self.commit(lease, &record, &history).await?;
        let story = format!(
            "Revision {from} is marked failed. Since atomic is set, revision {} restored revision {to}.",
            head.revision
        );
        Ok(Aftermath {
            last: Some((head, record)),
            story,
        })
    }

    async fn remove(&self, objects: &Inventory) -> Result<(), Error> {
        Ok(self.timed().remove(objects, &self.owner()).await.result()?)
    }
}

fn created(rollout: &Rollout) -> Inventory {
    rollout
        .outcome
        .as_ref()
        .map(Outcome::created)
        .unwrap_or_default()
}
