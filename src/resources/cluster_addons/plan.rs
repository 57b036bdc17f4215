//! Planning every add-on at once.

use std::collections::BTreeMap;

use anyhow::Result;
use protocol::Plan;

use super::ClusterAddons;
use super::schedule::at_once;
use super::state::{Installed, Outputs};
use crate::kinds::object_set::warn;
use crate::kinds::release::{Held, Prior, Step};
use crate::provider::Call;

pub(super) async fn plan(call: &Call, plan: &mut Plan<ClusterAddons>) -> Result<()> {
    let Some(arguments) = plan.arguments().filter(|_| call.provider().has_charts()) else {
        plan.update();
        return Ok(());
    };
    let wanted = arguments.wanted()?;
    let installed = plan
        .prior()
        .map(|state| Installed::load(&state.outputs, &state.private))
        .unwrap_or_default();
    let (mut staying, leaving) = Installed::divide(installed, &wanted);
    for (addon, old) in &leaving {
        let reason = if wanted.contains_key(addon) {
            "has a new name or namespace"
        } else {
            "is off"
        };
        warn(
            call,
            old.target(*addon, &arguments),
            "will be uninstalled",
            &[format!("Add-on {addon} {reason}.")],
        );
    }

    let is_for_apply = plan.is_for_apply();
    let mut plans = Vec::new();
    for (addon, wanted) in wanted {
        let (call, known) = (call.clone(), staying.remove(&addon));
        plans.push((addon, async move {
            let known = known.as_ref();
            let held = known.map_or(Held::Nothing, |known| known.held(&wanted.chart));
            let prior = known.map(|known| Prior {
                tracked: &known.details.tracked,
                drift: &known.details.drift,
            });
            wanted.plan(&call, held, prior, is_for_apply).await
        }));
    }
    let (mut versions, mut digests, mut steps) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (addon, outcome) in at_once(plans).await {
        match outcome {
            Ok((pin, step)) => {
                versions.insert(addon, pin.version);
                digests.insert(addon, pin.digest);
                steps.push(step);
            }
            Err(error) => call.error(addon.blame(error)),
        }
    }

    plan.set(Outputs::ID, arguments.cluster_name.to_string());
    plan.set(Outputs::CHART_VERSIONS, versions);
    plan.set(Outputs::CHART_DIGESTS, digests);
    if !leaving.is_empty() || steps.iter().any(|step| *step != Step::Nothing) {
        plan.update();
    } else {
        plan.keep(Outputs::DRIFT);
    }
    if leaving.is_empty() && !steps.contains(&Step::Converge) {
        plan.keep(Outputs::RELEASES);
    }
    Ok(())
}
