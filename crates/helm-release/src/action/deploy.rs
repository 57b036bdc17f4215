//! Installs or upgrades: makes the next revision and rolls it out.

use futures::future::{join, try_join, try_join_all};
use helm_chart::HookEvent;
use kube_ops::{Inventory, ObjectSet, Outcome, Prepared, Rules};

use super::assess::Assessment;
use super::begin::Groundwork;
use crate::draft::{Draft, Purpose};
use crate::operation::Operation;
use crate::storage::{Head, History, Lease, Record, Revision};
use crate::{Error, Failure, Observation, Status};

/// One revision on its way into the cluster.
pub(super) struct Rollout {
    pub record: Record,
    pub set: ObjectSet,
    /// What earlier revisions may have left.
    pub previous: Inventory,
    pub rules: Rules,
    /// What became of the objects, once they have been applied.
    pub outcome: Option<Outcome>,
}

impl Rollout {
    pub(super) fn events(status: Status) -> [HookEvent; 2] {
        match status {
            Status::PendingInstall => [HookEvent::PreInstall, HookEvent::PostInstall],
            Status::PendingRollback => [HookEvent::PreRollback, HookEvent::PostRollback],
            _ => [HookEvent::PreUpgrade, HookEvent::PostUpgrade],
        }
    }
}

impl Operation<'_> {
    pub(super) fn rollout(&self, assessment: &Assessment<'_>, draft: &Draft) -> Rollout {
        let mut previous = self.inventory(&assessment.history, assessment.memo);
        // A CRD that has moved from the templates to crds/ is still wanted.
        previous.retain(|old| {
            !draft
                .crds
                .iter()
                .any(|crd| crd.kind() == old.kind && crd.name() == old.name)
        });
        let rules = self
            .options
            .rollout_rules(assessment.target.mark.write_only);
        Rollout {
            record: draft.record.clone(),
            set: self.set(&draft.manifest),
            previous,
            rules,
            outcome: None,
        }
    }

    /// `None` if another operation took the lock first.
    pub(super) async fn deploy(
        &self,
        assessment: &Assessment<'_>,
    ) -> Result<Option<Observation>, Failure> {
        let Assessment {
            memo,
            history,
            target,
            ..
        } = assessment;
        let draft = self.draft(target, history, Purpose::Apply).await?;
        let mut rollout = self.rollout(assessment, &draft);

        let labels = target.labels(history.last().map(|last| &last.head), *memo);
        let begun = self.begin(&rollout, &draft, history, labels.clone());
        let Some((mut lease, Groundwork { prepared, crds })) = Box::pin(begun).await? else {
            return Ok(None);
        };
        let work = async {
            self.write_crds(&crds).await?;
            self.roll_out(&mut rollout, prepared).await?;
            self.sweep_hooks(history, &rollout.record.hooks).await
        };
        if let Err(error) = lease.hold(work).await {
            return Err(Box::pin(self.undo(error, lease, rollout, labels, assessment)).await);
        }

        let done = if draft.is_install() {
            "Install complete"
        } else {
            "Upgrade complete"
        };
        let record = rollout.record.with_status(
            Status::Deployed,
            target.spec.description.as_deref().unwrap_or(done),
        );
        let revision = Revision {
            head: self.commit(lease, &record, history).await?,
            record,
            manifest: draft.manifest,
        };
        let applied = target.applied_as(&revision)?;
        let mut seen = self.seen(&revision.head, &revision.record, Some(&applied));
        seen.inventory = rollout
            .outcome
            .map(|outcome| outcome.inventory)
            .unwrap_or_default();
        Ok(Some(
            self.observation(Some(applied), seen, &revision, Vec::new())
                .await?,
        ))
    }

    /// Hooks, objects, waiting and hooks again.
    pub(super) async fn roll_out(
        &self,
        rollout: &mut Rollout,
        prepared: Option<Prepared>,
    ) -> Result<(), Error> {
        let [before, after] = Rollout::events(rollout.record.info.status);
        self.run_hooks(&mut rollout.record.hooks, before).await?;
        let session = self.timed();
        let outcome = match prepared {
            Some(prepared) => prepared.apply(&session).await,
            None => {
                session
                    .apply(&rollout.set, &rollout.previous, &rollout.rules)
                    .await
            }
        };
        self.wait(&session, rollout.outcome.insert(outcome)).await?;
        self.run_hooks(&mut rollout.record.hooks, after).await
    }

    /// Stores a success, and retires the revisions before it.
    pub(super) async fn commit(
        &self,
        lease: Lease,
        record: &Record,
        history: &History,
    ) -> Result<Head, Error> {
        // Until the success is stored, the standing records are all that says which revision is serving.
        let surplus = history.surplus(self.options.max_history, |_| false);
        let stands = |revision: &u32| {
            history
                .standing
                .iter()
                .any(|standing| standing.head.revision == *revision)
        };
        let (later, now): (Vec<_>, Vec<_>) = surplus.iter().copied().partition(stands);
        let deployed = history
            .heads
            .iter()
            .filter(|head| head.status == Status::Deployed && !surplus.contains(&head.revision));
        let deployed = deployed.map(|head| head.revision).collect();

        let session = self.session();
        let retiring = try_join(
            self.supersede(deployed, history),
            self.store.delete(&session, now),
        );
        let (head, retired) = join(lease.finish(record), retiring).await;
        let head = head?;
        if let Err(error) = retired.and(self.store.delete(&session, later).await) {
            self.warn(format!(
                "Older revisions could not be retired, which the next upgrade will do: {error}"
            ));
        }
        Ok(head)
    }

    pub(super) async fn supersede(
        &self,
        revisions: Vec<u32>,
        history: &History,
    ) -> Result<(), Error> {
        let superseding = revisions.into_iter().map(|number| async move {
            let standing = history
                .standing
                .iter()
                .find(|standing| standing.head.revision == number);
            let older = if standing.is_none() {
                self.read(number).await?
            } else {
                None
            };
            if let Some(revision) = standing.or(older.as_ref()) {
                self.store
                    .close(
                        &self.session(),
                        revision,
                        Status::Superseded,
                        &revision.record.info.description,
                    )
                    .await?;
            }
            Ok::<_, Error>(())
        });
        try_join_all(superseding).await.map(drop)
    }
}
