//! Finds out what an apply would do, without changing the cluster.

use std::{collections::HashSet, time::Duration};

use futures::future::join_all;
use kube_client::{
    Error::UnknownKind, ObjectRef, Resource, Session, Status, group_of, is_built_in_group,
};

use crate::{
    apply::{Desired, Observed, Prepared, Written},
    changes::Field,
    delete::Decision,
    error::{Error, Result},
    set::{Action, Inventory, ObjectSet, Rules},
};

/// A dry run does not wait longer than this for a webhook that is down.
const RETRY_TIMEOUT: Duration = Duration::from_secs(2);

/// What the cluster makes of a set.
#[derive(Debug, Default)]
pub struct DryRun {
    /// The objects that would be created.
    pub(crate) created: Vec<ObjectRef>,
    /// The objects that were read and would be written over, with the fields that would change.
    pub(crate) written: Vec<(ObjectRef, Vec<Field>)>,
    /// The objects that would be deleted and created again.
    pub recreated: Vec<ObjectRef>,
    /// The objects that are as they should be, and those that leave the set and are gone already.
    pub(crate) unaffected: Vec<ObjectRef>,
    /// The objects that leave the set and stay in the cluster.
    pub kept: Vec<ObjectRef>,
    /// The objects that leave the set and hold no data.
    pub(crate) deleted: Vec<ObjectRef>,
    /// The objects that leave the set and are deleted with their data, as `allow_delete` allows.
    pub deleted_data: Vec<ObjectRef>,
    /// Whether nothing could be tried, because the user may not write.
    pub is_read_only: bool,
    /// What the cluster refuses now. Something else may fix that before the apply.
    pub refusals: Vec<Error>,
    /// What the apply itself would refuse, because data would be lost.
    pub blocked: Vec<Error>,
}

/// Sends every write that an apply would, as a dry run. What needs a namespace or a CRD yet to come is skipped.
pub async fn dry_run(
    session: &Session,
    set: &ObjectSet,
    previous: &Inventory,
    rules: &Rules,
) -> Result<DryRun> {
    let rules = Rules {
        prerequisite_timeout: Duration::ZERO,
        ..rules.clone()
    };
    let mut previous = previous.clone();
    // Without fingerprints every object is read. No refresh has read ignored ones, and only a read shows which fields
    // of an earlier manager the first apply removes.
    if rules.ignores_drift || !previous.was_applied() {
        previous.forget_fingerprints();
    }
    let (mut prepared, mut errors) =
        Box::pin(Prepared::new(session, set, &previous, &rules)).await?;
    prepared.writer.dry_run = true;
    let is_renamed = prepared.writer.is_renamed;
    let mut dry_run = DryRun::default();
    let unaffected = prepared.objects.extract_if(.., |desired| {
        !is_renamed && desired.unchanged().is_some() && desired.untouched_uid().is_some()
    });
    dry_run.unaffected = unaffected.map(|desired| desired.reference).collect();

    // The cluster would judge a custom resource by the CRD that it has, and not by the one that it is getting.
    let changing = (prepared.objects.iter())
        .filter(|desired| desired.reference.is_crd() && desired.unchanged().is_none());
    let redefined: Vec<_> = changing
        .flat_map(|desired| Resource::defined_by(&desired.body))
        .collect();
    let is_redefined = |object: &ObjectRef| {
        redefined
            .iter()
            .any(|resource| object.is(resource.group(), &resource.kind))
    };
    // An object that gets no dry run has to be read to show whose it is.
    let is_due =
        |desired: &Desired| needs_read(desired, &rules) || is_redefined(&desired.reference);
    errors.extend(prepared.read_before_writing(session, is_due).await);

    let is_new_namespace = |desired: &&Desired| {
        desired.reference.is("", "Namespace") && matches!(desired.observed, Observed::Absent)
    };
    let new_namespaces: Vec<_> = (prepared.objects.iter().filter(is_new_namespace))
        .map(|desired| Some(desired.reference.name.clone()))
        .collect();
    (prepared.objects).retain(|Desired { reference, .. }| {
        !new_namespaces.contains(&reference.namespace) && !is_redefined(reference)
    });

    let hasty = session.with_timeout(RETRY_TIMEOUT.min(session.remaining()));
    let writes: Vec<_> = (prepared.objects.iter())
        .map(|desired| Box::pin(prepared.writer.write(&hasty, desired)))
        .collect();
    let (results, pruning) = tokio::join!(
        join_all(writes),
        Box::pin(sort_dropped(session, &prepared, &mut dry_run))
    );
    errors.extend(pruning.err());
    let is_denied = |error: &Error| error.status().is_some_and(Status::lacks_permission);
    dry_run.is_read_only = results.iter().any(|it| it.as_ref().is_err_and(is_denied))
        && !results.iter().flatten().any(|written| written.was_sent);
    for (desired, result) in prepared.objects.iter().zip(results) {
        match result {
            Ok(written) => dry_run.record(desired, written),
            Err(error) if dry_run.is_read_only && is_denied(&error) => {}
            Err(error) => errors.push(error),
        }
    }
    for change in prepared
        .writer
        .pruned_peers
        .into_inner()
        .into_values()
        .flatten()
    {
        match change.action {
            Action::Deleted => dry_run.deleted.push(change.object),
            _ => dry_run.kept.push(change.object),
        }
    }
    for error in errors {
        match (&error, error.status()) {
            (Error::HoldsData { .. } | Error::ClaimTemplate { .. }, _) => {
                dry_run.blocked.push(error);
            }
            (_, Some(status)) if status.lacks_namespace() || status.code == 404 => {}
            (Error::Client(UnknownKind { api_version, .. }), _)
                if !has_group(session, group_of(api_version)).await? => {}
            (Error::Client(UnknownKind { .. }) | Error::NotOurs { .. }, _) | (_, Some(_)) => {
                dry_run.refusals.push(error);
            }
            _ => return Err(error),
        }
    }
    Ok(dry_run)
}

impl DryRun {
    fn record(&mut self, desired: &Desired, written: Written) {
        let object = desired.reference.clone();
        match (written.action, written.changed_fields) {
            (Action::Created, _) => self.created.push(object),
            (Action::Recreated, _) => self.recreated.push(object),
            (Action::Unchanged, _) => self.unaffected.push(object),
            // A create that meets its own mark is resumed, or follows the destroy of what it replaces.
            (Action::Resumed, _) | (_, None) => {}
            (_, Some(fields)) => self.written.push((object, fields)),
        }
    }
}

/// Asks the gate what it would do with each object that leaves the set.
async fn sort_dropped(session: &Session, prepared: &Prepared, dry_run: &mut DryRun) -> Result<()> {
    let (gate, dropped) = (prepared.writer.pruning_gate(session), prepared.dropped());
    let candidates = gate.read_candidates(&dropped.entries).await?;
    let present: HashSet<_> = candidates.iter().map(|it| it.0.object.key()).collect();
    let gone = dropped.objects().filter(|it| !present.contains(&it.key()));
    dry_run.unaffected.extend(gone.cloned());
    for (entry, candidate) in candidates {
        let Some(live) = &candidate.live else {
            continue;
        };
        match gate.decide(live, candidate.proof).await? {
            Decision::Release | Decision::Leave => dry_run.kept.push(entry.object.clone()),
            Decision::DeleteWithData => dry_run.deleted_data.push(entry.object.clone()),
            Decision::Delete => dry_run.deleted.push(entry.object.clone()),
        }
    }
    Ok(())
}

/// Whether an object has to be read before its dry run. The others are read only if theirs is refused.
fn needs_read(desired: &Desired, rules: &Rules) -> bool {
    match desired.previous {
        Some(_) => desired.untouched_uid().is_none(),
        // One object's label may show that the others were abandoned, and what is in a missing namespace is skipped.
        None => rules.is_first_apply() || desired.reference.is("", "Namespace"),
    }
}

async fn has_group(session: &Session, group: &str) -> Result<bool> {
    Ok(is_built_in_group(group) || session.discovery().serves_group(group).await?)
}
