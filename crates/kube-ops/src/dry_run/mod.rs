//! Finds out what an apply would do, without changing the cluster.

mod preview;

use std::time::Duration;

use futures::future::join_all;
use kube_client::{Error::UnknownKind, ObjectRef, Resource, Session, group_of, is_built_in_group};

pub use preview::Preview;

use crate::{
    apply::{Desired, Observed, Prepared},
    delete::Decision,
    diff::{Difference, Finding},
    error::{Error, Result},
    set::{Action, Inventory, ObjectSet, Rules},
};

/// A dry run does not wait longer than this for a webhook that is down.
const RETRY_TIMEOUT: Duration = Duration::from_secs(2);

/// What the cluster makes of a set.
#[derive(Debug, Default)]
pub struct DryRun {
    /// The objects that would be deleted and created again.
    pub recreated: Vec<ObjectRef>,
    /// The objects that leave the set and stay in the cluster.
    pub kept: Vec<ObjectRef>,
    /// The objects that leave the set and are deleted with their data, as `allow_delete` allows.
    pub deleted_data: Vec<ObjectRef>,
    /// The missing objects that would be created, and the live fields that would be overwritten, as far as they were read.
    pub differences: Vec<Finding>,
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
    let (mut prepared, mut errors) =
        Box::pin(Prepared::new(session, set, previous, &rules)).await?;
    prepared.writer.dry_run = true;
    let is_renamed = prepared.writer.is_renamed;
    (prepared.objects).retain(|desired| {
        is_renamed || desired.unchanged().is_none() || desired.untouched_uid().is_none()
    });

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
    let mut dry_run = DryRun::default();
    let (results, pruning) = tokio::join!(
        join_all(writes),
        Box::pin(sort_dropped(session, &prepared, &mut dry_run))
    );
    errors.extend(pruning.err());
    for (desired, result) in prepared.objects.iter().zip(results) {
        match result {
            Ok(written) if written.action == Action::Recreated => {
                dry_run.recreated.push(desired.reference.clone());
            }
            Ok(written) => {
                let missing = (written.action == Action::Created).then_some(Difference::Missing);
                let differences = written
                    .overwritten
                    .into_iter()
                    .map(Difference::Field)
                    .chain(missing);
                dry_run
                    .differences
                    .extend(differences.map(|difference| Finding {
                        object: desired.reference.clone(),
                        difference,
                    }));
            }
            Err(error) => errors.push(error),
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

/// Asks the gate what it would do with each object that leaves the set.
async fn sort_dropped(session: &Session, prepared: &Prepared, dry_run: &mut DryRun) -> Result<()> {
    let (gate, dropped) = (prepared.writer.pruning_gate(session), prepared.dropped());
    for (entry, candidate) in gate.read_candidates(&dropped.entries).await? {
        let Some(live) = &candidate.live else {
            continue;
        };
        match gate.decide(live, candidate.proof).await? {
            Decision::Release | Decision::Leave => dry_run.kept.push(entry.object.clone()),
            Decision::DeleteWithData => dry_run.deleted_data.push(entry.object.clone()),
            Decision::Delete => {}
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
