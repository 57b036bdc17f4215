//! The steps that an install, an upgrade and a rollback have in common.

use std::iter::once;

use futures::future::{join, try_join, try_join_all};
use helm_chart::HookEvent;
use kube_client::Session;
use kube_ops::{
    Action, Inventory, Object, ObjectIndex, ObjectSet, Outcome, Readiness, Reason, Rules, Wait,
    listing,
};

use super::preflight::Preflight;
use crate::assess::Assessment;
use crate::context::Context;
use crate::error::Error;
use crate::history::find_revision;
use crate::manifest::Manifest;
use crate::observe::{Inspection, Observation};
use crate::state::{ObservedRevision, RenderInputs};
use crate::status::Status;
use crate::storage::{History, Lease, Record, RecordMeta, Revision, StringMap};
use crate::{adoption, crds, hooks, ownership};

/// One revision on its way into the cluster.
pub(crate) struct Rollout {
    pub record: Record,
    pub labels: StringMap,
    pub manifest: Manifest,
    pub crds: Vec<Object>,
    /// The fingerprints of those of `crds` that we have written.
    pub written_crds: Inventory,
    /// A rollback renders nothing.
    pub render_inputs: Option<RenderInputs>,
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
        let in_crds = ObjectIndex::new(&draft.crds, cx.namespace());
        previous.retain(|object| !in_crds.contains(object));
        let former_hooks = hooks::former_hooks(cx, &history.active, &draft.manifest).await?;
        previous.retain(|object| !former_hooks.contains(object));
        let former_hooks: Vec<_> = former_hooks.iter().map(|(_, hook)| hook.clone()).collect();
        previous.assume(&former_hooks, cx.namespace());
        let mut labels = desired.labels(history.last(), cx.last_applied);
        labels.extend(ownership::inherited_labels(&history.records));
        let mut outcome = Outcome::default();
        outcome.inventory.clone_from(&previous);
        let mut rules = cx.rollout_rules(desired.mark.write_only, draft.is_random);
        if let Some(serving) = history.serving() {
            let [old, new] =
                [&serving.manifest, &draft.manifest].map(|it| it.index(cx.namespace()));
            rules.shrunk = kube_ops::shrunk_claims(&old, &new);
        }
        Ok(Self {
            labels,
            set: cx.object_set(draft.manifest.objects()),
            rules,
            written_crds: crds::unchanged(cx, &draft.crds),
            record: draft.record,
            manifest: draft.manifest,
            crds: draft.crds,
            render_inputs: Some(draft.inputs),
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

    /// The event of the chart's tests, which follow an install or an upgrade but no rollback.
    pub(crate) fn test_event(&self) -> Option<HookEvent> {
        (self.record.info.status != Status::PendingRollback).then_some(HookEvent::Test)
    }

    /// Writes the revision to the cluster. The hooks that the `earlier` revisions left go first, since they may still be running.
    pub(super) async fn run(
        &mut self,
        cx: &Context<'_>,
        preflight: Preflight,
        earlier: &[Revision],
    ) -> Result<(), Error> {
        let [before, after] = self.hook_events();
        if cx.options.keeps_adopted {
            adoption::keep_existing(cx, self, earlier).await?;
        }
        self.written_crds
            .merge(crds::apply(cx, preflight.crds).await?);
        hooks::sweep(cx, earlier, &self.record.hooks).await?;
        if !hooks::of_event(cx.options, &self.record.hooks, before).is_empty() {
            let run = Box::pin(hooks::run(cx, &mut self.record.hooks, before));
            kube_ops::past_own_webhooks(&cx.session(), &self.set, &self.previous, &self.rules, run)
                .await?;
        }
        let session = cx.timed_session();
        self.outcome = match preflight.prepared {
            Some(prepared) => prepared.apply(&session).await,
            None => kube_ops::apply(&session, &self.set, &self.previous, &self.rules).await,
        };
        wait(cx, &session, &mut self.outcome, &self.set, &self.rules).await?;
        for event in once(after).chain(self.test_event()) {
            hooks::run(cx, &mut self.record.hooks, event).await?;
        }
        Ok(())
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
        let labels = ownership::own_labels(cx, &history.records);
        let revision = self
            .commit(cx, lease, history, description, &labels)
            .await?;
        if let Err(error) = ownership::replace_other_tokens(cx, &history.records).await {
            cx.warn(format!("The older revisions still name their previous owner, so a rollback would return the release to it: {error}"));
        }
        let applied = desired.applied_as(&revision, self.written_crds, self.render_inputs);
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
        labels: &StringMap,
    ) -> Result<Revision, Error> {
        self.record.set_status(Status::Deployed, description);
        let excess = history.excess(cx.options.max_history, |_| false);
        // Until the success is stored, the serving revision has to stay on record.
        let serving = history.serving().map(|serving| serving.meta.revision);
        let is_active = |meta: &RecordMeta| serving.is_some_and(|serving| meta.revision >= serving);
        let (later, now): (Vec<_>, Vec<_>) = excess.iter().cloned().partition(is_active);
        let retire = try_join(supersede(cx, history, &excess), delete_excess(cx, &now));
        let store = self.store_with(lease, labels);
        let (retired, stored) = match serving {
            Some(_) => join(retire, store).await,
            // A create is resumable until it is stored as deployed, so that has to be its last write.
            None => (retire.await, store.await),
        };
        let stored = stored?;
        if let Err(error) = retired.and(delete_excess(cx, &later).await) {
            cx.warn(format!("Older revisions could not be superseded or deleted. The next upgrade tries again: {error}"));
        }
        Ok(stored)
    }

    /// Stores the record with its final status, which releases the lock.
    pub(super) async fn store(&self, lease: Lease) -> Result<Revision, Error> {
        self.store_with(lease, &StringMap::new()).await
    }

    async fn store_with(&self, lease: Lease, labels: &StringMap) -> Result<Revision, Error> {
        Ok(Revision {
            meta: lease.finish(&self.record, labels).await?,
            record: self.record.clone(),
            manifest: self.manifest.clone(),
        })
    }
}

/// Marks the deployed revisions as superseded, apart from those in `except`.
pub(super) async fn supersede(
    cx: &Context<'_>,
    history: &History,
    except: &[RecordMeta],
) -> Result<(), Error> {
    let mut writes = Vec::new();
    for meta in &history.records {
        if meta.status == Status::Deployed && !except.contains(meta) {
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

/// Deletes the records beyond `max_history`. A record holds no data that the gate would have to look for.
pub(super) async fn delete_excess(cx: &Context<'_>, records: &[RecordMeta]) -> Result<(), Error> {
    cx.store
        .delete(&cx.session(), records, Reason::Destroy)
        .await
}

/// Ends an apply: says what it kept, and waits until its objects are ready if the options ask for that.
pub(super) async fn wait(
    cx: &Context<'_>,
    session: &Session,
    outcome: &mut Outcome,
    set: &ObjectSet,
    rules: &Rules,
) -> Result<(), Error> {
    let kept: Vec<_> = outcome.objects(Action::Released).collect();
    if !kept.is_empty() {
        cx.warn(format!("These objects have left the release but stay in the cluster, because they hold data or are marked to be kept:\n{}", listing(kept)));
    }
    outcome.result()?;
    let readiness = match cx.options {
        options if !options.waits() => Readiness::Skip,
        options if options.wait_for_jobs => Readiness::JobsComplete,
        _ => Readiness::Ready,
    };
    let wait = Wait {
        readiness,
        ..Wait::default()
    };
    kube_ops::wait(session, outcome, &wait).await?;
    Ok(kube_ops::finish(session, outcome, set, rules).await?)
}

/// Deletes objects that this very run has created.
pub(super) async fn delete_added(cx: &Context<'_>, objects: &Inventory) -> Result<(), Error> {
    let (session, rules) = (cx.timed_session(), cx.options.rules(false));
    let outcome = kube_ops::delete(&session, objects, &cx.owner(), &rules, Reason::Undo).await;
    Ok(outcome.result()?)
}
