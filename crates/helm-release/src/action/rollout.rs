//! The steps that an install, an upgrade and a rollback have in common.

use futures::future::{join, try_join, try_join_all};
use helm_chart::HookEvent;
use kube_client::Session;
use kube_ops::{Inventory, Object, ObjectIndex, ObjectSet, Outcome, Readiness, Rules, Wait};

use super::preflight::Preflight;
use crate::assess::Assessment;
use crate::context::Context;
use crate::error::Error;
use crate::history::find_revision;
use crate::manifest::Manifest;
use crate::observe::{Inspection, Observation};
use crate::state::ObservedRevision;
use crate::status::Status;
use crate::storage::{History, Lease, Record, Revision, StringMap};
use crate::{crds, hooks};

/// One revision on its way into the cluster.
pub(crate) struct Rollout {
    pub record: Record,
    pub labels: StringMap,
    pub manifest: Manifest,
    pub crds: Vec<Object>,
    pub set: ObjectSet,
    /// The objects that earlier revisions may have left.
    pub previous: Inventory,
    pub rules: Rules,
    /// What became of the objects. Until they are applied, its inventory is `previous`.
    pub outcome: Outcome,
}

impl Rollout {
    /// Renders the next revision.
    pub(crate) async fn of_draft(
        cx: &Context<'_>,
        assessment: &Assessment<'_>,
    ) -> Result<Self, Error> {
        let (history, desired) = (&assessment.history, &assessment.desired);
        let draft = assessment.draft(cx).await?;
        let mut previous = cx.last_applied.inventory(history, cx.namespace());
        // A CRD that has moved from the templates to crds/ must not be pruned.
        let crds = ObjectIndex::new(&draft.crds, cx.namespace());
        previous.retain(|object| !crds.contains(object));
        let mut outcome = Outcome::default();
        outcome.inventory.clone_from(&previous);
        Ok(Self {
            labels: desired.labels(history.last(), cx.last_applied),
            set: cx.object_set(draft.manifest.objects()),
            rules: cx.options.rollout_rules(desired.mark.write_only),
            record: draft.record,
            manifest: draft.manifest,
            crds: draft.crds,
            previous,
            outcome,
        })
    }

    pub(crate) fn is_upgrade(&self) -> bool {
        self.record.info.status == Status::PendingUpgrade
    }

    /// The events whose hooks run before and after the objects are applied.
    pub(crate) fn hook_events(&self) -> [HookEvent; 2] {
        match self.record.info.status {
            Status::PendingInstall => [HookEvent::PreInstall, HookEvent::PostInstall],
            Status::PendingRollback => [HookEvent::PreRollback, HookEvent::PostRollback],
            _ => [HookEvent::PreUpgrade, HookEvent::PostUpgrade],
        }
    }

    /// Writes the revision to the cluster, and then deletes the hooks that the `earlier` revisions left.
    pub(super) async fn run(
        &mut self,
        cx: &Context<'_>,
        preflight: Preflight,
        earlier: &[Revision],
    ) -> Result<(), Error> {
        let [before, after] = self.hook_events();
        crds::apply(cx, preflight.crds).await?;
        hooks::run(cx, &mut self.record.hooks, before).await?;
        let session = cx.timed_session();
        self.outcome = match preflight.prepared {
            Some(prepared) => prepared.apply(&session).await,
            None => kube_ops::apply(&session, &self.set, &self.previous, &self.rules).await,
        };
        wait(cx, &session, &self.outcome).await?;
        hooks::run(cx, &mut self.record.hooks, after).await?;
        hooks::sweep(cx, earlier, &self.record.hooks).await
    }

    /// Gives the record the status `failed`. If the lock was lost, nothing more may be written and this fails.
    pub(super) fn fail(&mut self, error: Error) -> Result<Error, Error> {
        if error.is_lock_lost() {
            return Err(error);
        }
        // `helm history` prints the description, so it must not quote the error.
        let description = format!("Release {:?} {}", self.record.name, error.summary());
        self.record.set_status(Status::Failed, &description);
        Ok(error)
    }

    /// Ends a successful install or upgrade.
    pub(super) async fn complete(
        mut self,
        cx: &Context<'_>,
        lease: Lease,
        assessment: &Assessment<'_>,
    ) -> Result<Observation, Error> {
        let (history, desired) = (&assessment.history, &assessment.desired);
        let description = match &desired.spec.description {
            Some(description) => description,
            None if self.is_upgrade() => "Upgrade complete",
            None => "Install complete",
        };
        let revision = self.commit(cx, lease, history, description).await?;
        let applied = desired.applied_as(&revision)?;
        let mut observed = ObservedRevision::new(cx.store.driver, &revision, Some(&applied));
        observed.inventory = self.outcome.inventory;
        let inspection = Inspection::new(Some(applied), observed);
        inspection.with_outputs(cx, &revision).await
    }

    /// Stores the revision as deployed, supersedes the ones before it and applies `max_history`.
    pub(super) async fn commit(
        &mut self,
        cx: &Context<'_>,
        lease: Lease,
        history: &History,
        description: &str,
    ) -> Result<Revision, Error> {
        self.record.set_status(Status::Deployed, description);
        let excess = history.excess(cx.options.max_history, |_| false);
        // Until the success is stored, only the active records say which revision is serving.
        let is_active = |revision: &u32| history.active_revision(*revision).is_some();
        let (later, now): (Vec<_>, Vec<_>) = excess.iter().copied().partition(is_active);
        let session = cx.session();
        let retire = try_join(
            supersede(cx, history, &excess),
            cx.store.delete(&session, now),
        );
        let (stored, retired) = join(self.store(lease), retire).await;
        let stored = stored?;
        if let Err(error) = retired.and(cx.store.delete(&session, later).await) {
            cx.warn(format!("Older revisions could not be superseded or deleted. The next upgrade tries again: {error}"));
        }
        Ok(stored)
    }

    /// Stores the record with its final status, which releases the lock.
    pub(super) async fn store(&self, lease: Lease) -> Result<Revision, Error> {
        Ok(Revision {
            meta: lease.finish(&self.record).await?,
            record: self.record.clone(),
            manifest: self.manifest.clone(),
        })
    }
}

/// Marks the deployed revisions as superseded, apart from those in `except`.
pub(super) async fn supersede(
    cx: &Context<'_>,
    history: &History,
    except: &[u32],
) -> Result<(), Error> {
    let mut writes = Vec::new();
    for meta in &history.records {
        if meta.status == Status::Deployed && !except.contains(&meta.revision) {
            writes.push(async move {
                if let Some(mut revision) = find_revision(cx, &history.active, meta).await? {
                    revision.record.info.status = Status::Superseded;
                    cx.store.close(&cx.session(), &revision).await?;
                }
                Ok(())
            });
        }
    }
    try_join_all(writes).await.map(drop)
}

/// Waits until the applied objects are ready, if the options ask for that.
pub(super) async fn wait(
    cx: &Context<'_>,
    session: &Session,
    outcome: &Outcome,
) -> Result<(), Error> {
    outcome.result()?;
    let readiness = match cx.options {
        options if !options.wait && !options.atomic => return Ok(()),
        options if options.wait_for_jobs => Readiness::JobsComplete,
        _ => Readiness::Ready,
    };
    let wait = Wait {
        readiness,
        ..Wait::default()
    };
    Ok(kube_ops::wait(session, outcome, &wait).await?)
}

pub(super) async fn remove(cx: &Context<'_>, objects: &Inventory) -> Result<(), Error> {
    Ok(kube_ops::delete(&cx.timed_session(), objects, &cx.owner())
        .await
        .result()?)
}
