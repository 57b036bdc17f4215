//! Writes a component's objects, waits for them, and says what a failure leaves.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::future::OptionFuture;
use kube_client::Session;
use kube_ops::{Difference, Error, Inventory, Outcome, Readiness, Rules, Wait};

use super::desired::{Desired, Location, Part};
use super::observe::PROVIDER_VERSION;
use super::{Component, Facts, Objects, Outputs};
use crate::kinds::marks;
use crate::lifecycle::{Action, Context, StateMut, explain, list_under};

/// Another resource of the same apply may be creating the namespace or the CRD.
const PREREQUISITE_TIMEOUT: Duration = Duration::from_secs(30);
/// Ctrl-C has to end the run within two seconds.
const CLEANUP_TIMEOUT: Duration = Duration::from_millis(1500);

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
    is_create: bool,
    state: StateMut<'_, Objects<C>>,
) -> Result<()> {
    let (component, session) = (&arguments.component, context.session()?);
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

    if action == Action::Repair && desired.rules.confidential {
        for part in &desired.parts {
            let restored =
                restore_missing(&desired.session(part.location)?, part, &desired.rules).await;
            restored.map_err(|error| desired.failure(error))?;
        }
    } else {
        apply(arguments, &desired, &mut private.inventories).await?;
        private.predecessors.clear();
    }
    state.drift.clear();
    let session = context.session()?;
    state.outputs.component = component.outputs(&session, &private.facts).await?;
    Ok(())
}

async fn apply<C: Component>(
    arguments: &Objects<C>,
    desired: &Desired<'_>,
    inventories: &mut BTreeMap<Location, Inventory>,
) -> Result<()> {
    let (mut written, mut result) = (Vec::new(), Ok(()));
    for part in &desired.parts {
        let session = desired.session(part.location)?;
        let outcome = kube_ops::apply(&session, &part.set, &part.inventory, &desired.rules).await;
        result = outcome.result();
        written.push(Written {
            part,
            session,
            outcome,
        });
        if result.is_err() {
            break;
        }
    }
    if result.is_ok() {
        result = wait_and_finish(&mut written, desired, arguments.options.wait).await;
    }
    for each in &written {
        inventories.insert(each.part.location, each.outcome.inventory.clone());
        let heading = "An earlier apply left these objects, which are now taken up:";
        let resumed = list_under(heading, each.outcome.objects(kube_ops::Action::Resumed));
        desired.warn("was resumed", resumed.as_slice());
        let warnings = each.session.take_warnings();
        desired.warn("got warnings from the cluster", &warnings);
    }
    let Err(error) = result else { return Ok(()) };

    let session = desired.context.session()?.with_timeout(CLEANUP_TIMEOUT);
    let mut advice = Vec::from_iter(arguments.component.hint(&session, &error).await);
    if desired.rules.unfinished_label.is_some() {
        advice.extend(leave_for_next_create(&written, &desired.rules).await);
    }
    Err(explain(&desired.subject, error.summary(), &error, advice))
}

async fn wait_and_finish(
    written: &mut [Written<'_>],
    desired: &Desired<'_>,
    waits: bool,
) -> Result<(), Error> {
    let settings = &desired.settings;
    let mut wait = Wait {
        readiness: Readiness::Skip,
        conditions: settings.wait_for.clone(),
    };
    if waits {
        wait.readiness = Readiness::Ready;
        wait.conditions.extend(settings.readiness.clone());
    }
    for each in &*written {
        let is_watched = waits && each.part.location == Location::Local;
        let watch = settings.early_failure.as_ref().filter(|_| is_watched);
        let early_failure = OptionFuture::from(watch.map(|watch| watch(each.session.clone())));
        tokio::select! {
            waited = kube_ops::wait(&each.session, &each.outcome, &wait) => waited?,
            Some(Some(error)) = early_failure => return Err(error),
        };
    }
    for each in written {
        let owner = &each.part.set.owner;
        kube_ops::mark_finished(&each.session, &mut each.outcome, owner, &desired.rules).await?;
    }
    Ok(())
}

/// A failed create stores nothing, so its objects are marked for the next one to find.
async fn leave_for_next_create(written: &[Written<'_>], rules: &Rules) -> Option<String> {
    let mut left = Vec::new();
    for each in written {
        let session = each.session.detached(CLEANUP_TIMEOUT);
        kube_ops::mark_unfinished(&session, &each.outcome, &each.part.set.owner, rules).await;
        left.extend(each.outcome.inventory.objects());
    }
    let heading = "These objects stay in the cluster. Fix the cause and apply again, which resumes \
                   them, or remove them with `kubectl delete`:";
    list_under(heading, left)
}

/// Write-only objects are sent again only with a new version, so those that exist are left as they are.
async fn restore_missing(session: &Session, part: &Part, rules: &Rules) -> Result<(), Error> {
    let found = kube_ops::read_metadata(session, &part.inventory, &part.set.owner).await?;
    let (index, mut missing) = (part.set.index(), part.set.clone());
    missing.objects = (found.finish().findings.iter())
        .filter(|finding| !matches!(finding.difference, Difference::Field(_)))
        .filter_map(|finding| index.get(&finding.object).cloned())
        .collect();
    let outcome = kube_ops::apply(session, &missing, &Inventory::default(), rules).await;
    outcome.result()
}
