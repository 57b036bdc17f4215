//! Writes a component's objects, waits for them, and says what a failure leaves.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::future::{OptionFuture, try_join_all};
use kube_client::Session;
use kube_ops::{Difference, Error, Inventory, Outcome, Readiness, Wait};

use super::desired::{Desired, Location, Part};
use super::observe::{PROVIDER_VERSION, find_drift};
use super::{Component, Facts, Objects, Outputs, Settings, prerequisites};
use crate::kinds::marks;
use crate::lifecycle::{Action, Context, StateMut, explain, list_under};

/// Another resource of the same apply may be creating the namespace or the CRD.
const PREREQUISITE_TIMEOUT: Duration = Duration::from_secs(30);
/// Ctrl-C has to end the run within two seconds.
const HINT_TIMEOUT: Duration = Duration::from_millis(1500);

/// One cluster's objects, as far as they have been written.
struct Written<'a> {
    part: &'a Part,
    session: Session,
    outcome: Outcome,
}

pub(super) async fn converge<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    action: Action,
    previous: Option<&C>,
    state: StateMut<'_, Objects<C>>,
) -> Result<()> {
    let (component, session) = (&arguments.component, context.session()?);
    let is_create = previous.is_none();
    if is_create {
        *state.outputs = Outputs::new(component)?;
        PROVIDER_VERSION.clone_into(&mut state.private.compared_by);
    }
    state.private.facts.gather(component, &session).await?;
    let mut desired = Desired::new(context, state.as_prior(arguments))?;
    desired.rules.unfinished_label = is_create.then_some(marks::INCOMPLETE);
    desired.rules.prerequisite_timeout = PREREQUISITE_TIMEOUT;
    let private = state.private;
    desired.check_remote(&mut private.remote_cluster).await?;

    if let Some(previous) = previous {
        desired.note_shrunk(previous, &private.facts)?;
    }
    if let Some(is_prerequisite) = previous.and_then(|previous| component.prerequisites(previous)) {
        prerequisites::apply(&mut desired, is_prerequisite, &mut private.inventories).await?;
    }
    let mut untouched = Vec::new();
    if action == Action::Repair && desired.rules.confidential {
        untouched = narrow_to_drifted(&mut desired).await?;
    } else if let Some(previous) = previous.filter(|_| state.drift.is_empty()) {
        desired.keep_write_only_data(&previous.settings()?);
    }
    let mut written = Vec::new();
    let result = apply(arguments, &desired, &private.facts, &mut written).await;
    for each in &written {
        private
            .inventories
            .insert(each.part.location, each.outcome.inventory.clone());
        let heading = "An earlier apply left these objects, which this resource now manages:";
        let resumed = list_under(heading, each.outcome.objects(kube_ops::Action::Resumed));
        let heading = "It also left these, which are not declared here and were deleted:";
        let pruned = list_under(heading, each.outcome.objects(kube_ops::Action::Deleted));
        let paragraphs = resumed.into_iter().chain(pruned.filter(|_| is_create));
        desired.warn("was resumed", &paragraphs.collect::<Vec<_>>());
        desired.warn_of_survivors(&each.outcome);
        let warnings = each.session.take_warnings();
        desired.warn("got warnings from the cluster", &warnings);
    }
    for (each, rest) in written.iter().zip(untouched) {
        private
            .inventories
            .entry(each.part.location)
            .or_default()
            .merge(rest);
    }
    state.outputs.component = match result {
        Ok(outputs) => outputs,
        Err(error) => return Err(give_up(component, &desired, &written, error).await),
    };
    private.facts.settle(component);
    private.predecessors.clear();
    private.is_outline = false;
    private
        .unread_secrets
        .retain(|secret| desired.lacks_data(secret));
    state.drift.clear();
    Ok(())
}

async fn apply<'a, C: Component>(
    arguments: &Objects<C>,
    desired: &'a Desired<'_>,
    facts: &C::Facts,
    written: &mut Vec<Written<'a>>,
) -> Result<C::Outputs> {
    for part in &desired.parts {
        let session = desired.session(part.location)?;
        let outcome = kube_ops::apply(&session, &part.set, &part.inventory, &desired.rules).await;
        let result = outcome.result();
        written.push(Written {
            part,
            session,
            outcome,
        });
        result?;
    }
    wait(written, &desired.settings, arguments.options.wait).await?;
    let session = desired.context.session()?;
    let outputs = arguments.component.outputs(&session, facts).await?;
    // Nothing that can fail may follow, since a create that has finished is never resumed.
    for each in written {
        kube_ops::finish(
            &each.session,
            &mut each.outcome,
            &each.part.set,
            &desired.rules,
        )
        .await?;
    }
    Ok(outputs)
}

async fn wait(written: &[Written<'_>], settings: &Settings, waits: bool) -> Result<(), Error> {
    let mut wait = Wait {
        readiness: Readiness::Skip,
        conditions: settings.wait_for.clone(),
    };
    if waits {
        wait.readiness = Readiness::Ready;
        wait.conditions.extend(settings.readiness.clone());
    }
    for each in written {
        let is_watched = waits && each.part.location == Location::Local;
        let watch = settings.early_failure.as_ref().filter(|_| is_watched);
        let early_failure = OptionFuture::from(watch.map(|watch| watch(each.session.clone())));
        tokio::select! {
            waited = kube_ops::wait(&each.session, &each.outcome, &wait) => waited?,
            Some(Some(error)) = early_failure => return Err(error),
        };
    }
    Ok(())
}

/// Adds to `error` what the failure has left in the cluster, and what to do about it.
async fn give_up<C: Component>(
    component: &C,
    desired: &Desired<'_>,
    written: &[Written<'_>],
    error: anyhow::Error,
) -> anyhow::Error {
    let (Some(cause), Some((last, earlier))) =
        (error.downcast_ref::<Error>(), written.split_last())
    else {
        return error;
    };
    let session = last.session.with_timeout(HINT_TIMEOUT);
    let mut advice = Vec::from_iter(component.hint(&session, cause).await);
    let existing = cause.foreign_objects();
    if !existing.is_empty() {
        let id = component.import_id(&existing).ok();
        advice.push(desired.context.advice_on_taken(id.as_deref()));
    }
    if desired.rules.unfinished_label.is_some() {
        // One cluster's objects may have been finished before those of the next failed.
        for each in earlier {
            let owner = &each.part.set.owner;
            kube_ops::mark_unfinished(&each.session, &each.outcome, owner, &desired.rules).await;
        }
        let heading = "These objects stay in the cluster. Fix the cause and apply again, which resumes \
                       them, or remove them with `kubectl delete`:";
        let inventories = written.iter().map(|each| &each.outcome.inventory);
        advice.extend(list_under(
            heading,
            inventories.flat_map(Inventory::objects),
        ));
    }
    explain(&desired.subject, cause.summary(), cause, advice)
}

/// Write-only objects are sent again only with a new version, so a repair leaves out those that have
/// not drifted. This returns their share of each part's inventory.
async fn narrow_to_drifted(desired: &mut Desired<'_>) -> Result<Vec<Inventory>> {
    let found = try_join_all(desired.parts.iter().map(|part| find_drift(desired, part))).await?;
    let mut untouched = Vec::new();
    for (part, drift) in desired.parts.iter_mut().zip(found) {
        let (declared, mut chosen) = (part.set.index(), BTreeMap::new());
        for finding in drift.findings {
            let object = declared.get(&finding.object).cloned();
            if object.is_some() || finding.difference == Difference::LeftOver {
                chosen.insert(finding.object.key(), object);
            }
        }
        let mut rest = drift.inventory.clone();
        rest.retain(|object| !chosen.contains_key(&object.key()));
        untouched.push(rest);
        part.inventory = drift.inventory;
        part.inventory
            .retain(|object| chosen.contains_key(&object.key()));
        part.set.objects = chosen.into_values().flatten().collect();
    }
    Ok(untouched)
}
