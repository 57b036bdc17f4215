//! Installing, changing and removing add-ons in their order.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use helm_source::Pin;
use protocol::{Change, Diagnostic};

use super::ClusterAddons;
use super::arguments::Arguments;
use super::catalogue::Addon;
use super::schedule::in_order;
use super::state::{Installed, Outputs};
use crate::kinds::release::{Failed, Wanted};
use crate::provider::Call;

/// Brings `installed` to what was planned, and leaves it true whatever happens.
pub(super) async fn converge(
    call: &Call,
    change: &Change<ClusterAddons>,
    before: &Arguments,
    installed: &mut BTreeMap<Addon, Installed>,
) -> Result<()> {
    let arguments = &*change.arguments;
    let wanted = arguments.wanted()?;
    let mut pins = planned_pins(change).context("The plan holds no chart versions\nPlan again.")?;

    // The old release goes first, since it owns cluster-wide objects that a renamed one needs.
    let (staying, mut leaving) = Installed::divide(std::mem::take(installed), &wanted);
    *installed = staying;
    let removal = remove(call, arguments, before, &mut leaving).await;
    installed.extend(leaving);
    removal?;

    let all: Vec<_> = wanted.keys().copied().collect();
    let mut tasks = BTreeMap::new();
    for (addon, wanted) in wanted {
        let pin = pins
            .remove(&addon)
            .with_context(|| format!("The plan lacks add-on {addon}\nPlan again."))?;
        tasks.insert(
            addon,
            converge_one(call.clone(), wanted, pin, installed.get(&addon).cloned()),
        );
    }
    let mut outcomes = BTreeMap::new();
    for (addon, outcome) in in_order(tasks, |addon, other| addon.follows(other, arguments)).await {
        let (left, outcome) = match outcome {
            Ok(current) => (Some(current), Ok(())),
            Err(Setback { left, error }) => (left.map(|left| *left), Err(error)),
        };
        installed.extend(left.map(|left| (addon, left)));
        outcomes.insert(addon, outcome);
    }
    conclude(call, "applied", &all, outcomes)
}

/// Uninstalls in the reverse of the order that `before` gave, leaving in `installed` what remains.
pub(super) async fn remove(
    call: &Call,
    arguments: &Arguments,
    before: &Arguments,
    installed: &mut BTreeMap<Addon, Installed>,
) -> Result<()> {
    let all: Vec<_> = installed.keys().copied().collect();
    let mut tasks = BTreeMap::new();
    for (addon, old) in &*installed {
        let mut target = old.target(*addon, arguments);
        // Its load balancer has to be gone before the controller is, whatever `wait` says.
        target.options.wait = true;
        let (call, tracked) = (call.clone(), old.details.tracked.clone());
        tasks.insert(*addon, async move { target.destroy(&call, &tracked).await });
    }
    let outcomes = in_order(tasks, |addon, other| other.follows(addon, before)).await;
    installed.retain(|addon, _| !matches!(outcomes.get(addon), Some(Ok(()))));
    conclude(call, "removed", &all, outcomes)
}

struct Setback {
    left: Option<Box<Installed>>,
    error: anyhow::Error,
}

async fn converge_one(
    call: Call,
    wanted: Wanted,
    pin: Pin,
    known: Option<Installed>,
) -> Result<Installed, Setback> {
    let is_new = known.is_none();
    let mut current = known.unwrap_or_else(|| Installed::new(&wanted.target));
    let details = &mut current.details;
    let is_settled = !is_new
        && details.tracked.memo.is_current(&pin.digest, &wanted.spec)
        && (details.drift.is_empty() || !wanted.target.options.repair_drift);
    if !is_settled {
        let outcome = wanted
            .apply(&call, &pin, &mut details.tracked, is_new)
            .await;
        match outcome {
            Ok(seen) => current.saw(seen),
            Err(Failed { error, observation }) => {
                // A new one that made no revision may be a stranger's, which a destroy must not take.
                let is_ours = !is_new || observation.is_some();
                if let Some(seen) = observation {
                    current.saw(*seen);
                }
                return Err(Setback {
                    left: is_ours.then(|| Box::new(current)),
                    error,
                });
            }
        }
    }
    current.chose(&wanted.chart);
    Ok(current)
}

fn planned_pins(change: &Change<ClusterAddons>) -> Option<BTreeMap<Addon, Pin>> {
    let versions = change.planned.get(Outputs::CHART_VERSIONS)?;
    let mut digests = change.planned.get(Outputs::CHART_DIGESTS)?;
    versions
        .into_iter()
        .map(|(addon, version)| {
            Some((
                addon,
                Pin {
                    version,
                    digest: digests.remove(&addon)?,
                },
            ))
        })
        .collect()
}

/// Reports each failure, and then fails with where every add-on stands.
fn conclude(
    call: &Call,
    done: &str,
    all: &[Addon],
    mut outcomes: BTreeMap<Addon, Result<()>>,
) -> Result<()> {
    let (mut finished, mut failed, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for addon in all {
        match outcomes.remove(addon) {
            Some(Ok(())) => finished.push(addon.as_str()),
            Some(Err(error)) => {
                call.error(addon.blame(error));
                failed.push(addon.as_str());
            }
            None => skipped.push(addon.as_str()),
        }
    }
    if failed.is_empty() && skipped.is_empty() {
        return Ok(());
    }
    let lines = [
        ("Failed", failed),
        ("Not started, as they wait for those", skipped),
        ("Finished", finished),
    ]
    .into_iter()
    .filter(|(_, addons)| !addons.is_empty())
    .map(|(label, addons)| format!("{label}: {}.\n", addons.join(", ")));
    let advice = "\nFix the cause and run the command again: it leaves what is finished as it is.";
    let detail = lines.collect::<String>() + advice;
    Err(anyhow!(
        Diagnostic::new(format!("Not every add-on was {done}")).detail(detail)
    ))
}
