//! `windlass_cluster_addons`: a catalogue of Helm releases, and the order among them.

mod apply;
mod arguments;
mod catalogue;
mod plan;
mod release;
mod schedule;
mod state;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;

use anyhow::Result;
use protocol::{Change, Diagnostic, Partial, Plan, Presence, Report, Resource, State};

use self::arguments::Arguments;
use self::schedule::at_once;
use self::state::{Installed, Outputs, Remembered};
use crate::kinds::object_set::failure_in_state;
use crate::provider::{Call, Windlass};

const SUBJECT: &str = "The cluster of the add-ons";

pub(crate) struct ClusterAddons;

impl Resource for ClusterAddons {
    type Provider = Windlass;
    type Arguments = Arguments;
    type Outputs = Outputs;
    type Private = Remembered;

    const NAME: &'static str = "windlass_cluster_addons";

    fn validate(config: &Partial<Arguments>, report: &Report) -> Result<()> {
        Arguments::validate(config, report);
        Ok(())
    }

    async fn plan(call: &Call, plan: &mut Plan<Self>) -> Result<()> {
        plan::plan(call, plan).await
    }

    async fn create(call: &Call, change: &Change<Self>) -> Result<(Outputs, Remembered)> {
        let session = change
            .arguments
            .policy
            .oversight
            .session(call)?
            .first_contact();
        let (mut outputs, mut private) = (Outputs::default(), Remembered::default());
        let mut installed = BTreeMap::new();
        let install = apply::converge(call, change, &change.arguments, &mut installed);
        if let Err(error) = private.home.learn(&session, install).await {
            warn_of_remains(call, &change.arguments, &installed);
            return Err(error);
        }
        Installed::store(installed, &mut outputs, &mut private);
        Ok((outputs, private))
    }

    /// An add-on whose release is gone leaves `releases`, so that the next plan installs it.
    async fn read(call: &Call, state: &mut State<Self>) -> Result<Presence> {
        let State {
            arguments,
            outputs,
            private,
        } = state;
        let session = arguments.policy.oversight.session(call)?;
        let mut reads = Vec::new();
        for (addon, mut known) in Installed::load(outputs, private) {
            let (call, target) = (call.clone(), known.target(addon, arguments));
            reads.push((addon, async move {
                let seen = target.refresh(&call, &mut known.details.tracked).await?;
                anyhow::Ok(seen.map(|seen| {
                    known.saw(seen);
                    known
                }))
            }));
        }
        let found = private.home.confirm(&session, at_once(reads)).await;
        let mut installed = BTreeMap::new();
        for (addon, outcome) in found.map_err(|error| failure_in_state(SUBJECT, &error))? {
            let known = outcome.map_err(|error| addon.blame(error))?;
            installed.extend(known.map(|known| (addon, known)));
        }
        Installed::store(installed, outputs, private);
        Ok(Presence::Present)
    }

    async fn update(call: &Call, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        check_home(call, &change.arguments, &mut state.private).await?;
        let mut installed = Installed::load(&state.outputs, &state.private);
        let outcome = apply::converge(call, change, &state.arguments, &mut installed).await;
        Installed::store(installed, &mut state.outputs, &mut state.private);
        outcome
    }

    async fn delete(call: &Call, state: &mut State<Self>) -> Result<()> {
        check_home(call, &state.arguments, &mut state.private).await?;
        let mut installed = Installed::load(&state.outputs, &state.private);
        let outcome = apply::remove(call, &state.arguments, &state.arguments, &mut installed).await;
        Installed::store(installed, &mut state.outputs, &mut state.private);
        outcome
    }
}

async fn check_home(call: &Call, arguments: &Arguments, private: &mut Remembered) -> Result<()> {
    let session = arguments.policy.oversight.session(call)?;
    private
        .home
        .check(&session)
        .await
        .map_err(|error| failure_in_state(SUBJECT, &error))
}

fn warn_of_remains(
    report: &Report,
    arguments: &Arguments,
    installed: &BTreeMap<catalogue::Addon, Installed>,
) {
    let commands: Vec<_> = installed
        .iter()
        .map(|(addon, known)| known.target(*addon, arguments))
        .map(|target| {
            format!(
                "  helm uninstall {} --namespace {}",
                target.name, target.namespace
            )
        })
        .collect();
    if !commands.is_empty() {
        report.warn(Diagnostic::new("Add-ons stay in the cluster, though not in state").detail(format!(
            "The next apply takes them up, if they are still enabled. To remove them instead:\n\n{}",
            commands.join("\n")
        )));
    }
}
