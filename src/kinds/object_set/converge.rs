//! Writes a component's objects, waits for them, and says what a failure leaves.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::future::OptionFuture;
use kube_client::Session;
use kube_ops::{Difference, Error, Inventory, ObjectSet, Outcome, Readiness, Rules, Wait, WaitFor};

use super::desired::{Desired, Location};
use super::observe::PROVIDER_VERSION;
use super::{Component, Facts, Objects, Outputs};
use crate::kinds::marks;
use crate::lifecycle::{Action, Context, StateMut, explain, list_under, warn};

/// Another resource of the same apply may be creating the namespace or the CRD.
const PREREQUISITE_TIMEOUT: Duration = Duration::from_secs(30);
/// Ctrl-C has to end the run within two seconds.
const CLEANUP_TIMEOUT: Duration = Duration::from_millis(1500);

/// One cluster's objects, as far as they have been written.
struct Written<'a> {
    location: Location,
    set: &'a ObjectSet,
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
    let StateMut {
        outputs,
        drift,
        private,
    } = state;
    if is_create {
        *outputs = Outputs::new(&arguments.component)?;
        PROVIDER_VERSION.clone_into(&mut private.compared_by);
    }
    private
        .facts
        .gather(&arguments.component, &context.session()?)
        .await?;
    let mut desired = Desired::new(arguments, context, outputs, private)?;
    desired.rules.unfinished_label = is_create.then_some(marks::INCOMPLETE);
    desired.rules.prerequisite_timeout = PREREQUISITE_TIMEOUT;
    desired
        .check_remote(context, &mut private.remote_cluster)
        .await?;

    if action == Action::Repair && desired.rules.confidential {
        for (location, set) in &desired.sets {
            let (session, inventory) = (
                desired.session(context, *location)?,
                private.inventories.entry(*location).or_default(),
            );
            let restored = restore_missing(&session, set, inventory, &desired.rules).await;
            restored.map_err(|error| context.failure(&desired.subject, error))?;
        }
    } else {
        apply(arguments, context, &desired, &mut private.inventories).await?;
        private.predecessors.clear();
    }
    drift.clear();
    outputs.component = arguments
        .component
        .outputs(&context.session()?, &private.facts)
        .await?;
    Ok(())
}

async fn apply<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    desired: &Desired,
    inventories: &mut BTreeMap<Location, Inventory>,
) -> Result<()> {
    let (mut written, mut result) = (Vec::new(), Ok(()));
    for &(location, ref set) in &desired.sets {
        let session = desired.session(context, location)?;
        let outcome = kube_ops::apply(
            &session,
            set,
            inventories.entry(location).or_default(),
            &desired.rules,
        )
        .await;
        result = outcome.result();
        written.push(Written {
            location,
            set,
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
    for Written {
        location,
        session,
        outcome,
        ..
    } in &written
    {
        inventories.insert(*location, outcome.inventory.clone());
        let resumed = list_under(
            "An earlier apply left these objects, which are now taken up:",
            outcome.objects(kube_ops::Action::Resumed),
        );
        warn(context, &desired.subject, "was resumed", resumed.as_slice());
        warn(
            context,
            &desired.subject,
            "got warnings from the cluster",
            &session.take_warnings(),
        );
    }
    let Err(error) = result else { return Ok(()) };

    let mut advice = Vec::new();
    if let Some(last) = written.last() {
        advice.extend(
            arguments
                .component
                .hint(&last.session.with_timeout(CLEANUP_TIMEOUT), &error)
                .await,
        );
    }
    if desired.rules.unfinished_label.is_some() {
        advice.extend(leave_for_next_create(&written, &desired.rules).await);
    }
    Err(explain(&desired.subject, error.summary(), &error, advice))
}

async fn wait_and_finish(
    written: &mut [Written<'_>],
    desired: &Desired,
    waits: bool,
) -> Result<(), Error> {
    let settings = &desired.settings;
    let readiness = settings
        .readiness
        .clone()
        .filter(|_| waits)
        .map(|condition| WaitFor {
            kind: None,
            name: None,
            condition,
        });
    let wait = Wait {
        readiness: if waits {
            Readiness::Ready
        } else {
            Readiness::Skip
        },
        conditions: settings.wait_for.iter().cloned().chain(readiness).collect(),
    };
    for Written {
        location,
        session,
        outcome,
        ..
    } in &*written
    {
        let watch = settings
            .early_failure
            .as_ref()
            .filter(|_| waits && *location == Location::Local);
        tokio::select! {
            waited = kube_ops::wait(session, outcome, &wait) => waited?,
            Some(Some(error)) = OptionFuture::from(watch.map(|watch| watch(session.clone()))) => return Err(error),
        };
    }
    for Written {
        set,
        session,
        outcome,
        ..
    } in written
    {
        kube_ops::mark_finished(session, outcome, &set.owner, &desired.rules).await?;
    }
    Ok(())
}

/// A failed create stores nothing, so its objects are marked for the next one to find.
async fn leave_for_next_create(written: &[Written<'_>], rules: &Rules) -> Option<String> {
    for Written {
        set,
        session,
        outcome,
        ..
    } in written
    {
        kube_ops::mark_unfinished(
            &session.detached(CLEANUP_TIMEOUT),
            outcome,
            &set.owner,
            rules,
        )
        .await;
    }
    list_under(
        "These objects stay in the cluster. Fix the cause and apply again, which resumes them, or remove them with `kubectl delete`:",
        written
            .iter()
            .flat_map(|written| written.outcome.inventory.objects()),
    )
}

/// Write-only objects are sent again only with a new version, so those that exist are left as they are.
async fn restore_missing(
    session: &Session,
    set: &ObjectSet,
    inventory: &Inventory,
    rules: &Rules,
) -> Result<(), Error> {
    let findings = kube_ops::read_metadata(session, inventory, &set.owner)
        .await?
        .finish()
        .findings;
    let (lost, index) = (
        findings
            .iter()
            .filter(|finding| !matches!(finding.difference, Difference::Field(_))),
        set.index(),
    );
    let objects = lost
        .filter_map(|finding| index.get(&finding.object).cloned())
        .collect();
    let missing = ObjectSet {
        objects,
        namespace: set.namespace.clone(),
        owner: set.owner.clone(),
    };
    kube_ops::apply(session, &missing, &Inventory::default(), rules)
        .await
        .result()
}
