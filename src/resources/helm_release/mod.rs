//! `windlass_helm_release`.

mod arguments;
mod moved;
mod outputs;
mod plan;

use anyhow::{Context, Result};
use helm_source::Pin;
use protocol::{Change, Moved, Object, Plan, Presence, Report, Resource, State};
use serde::{Deserialize, Serialize};
use serde_json::json;

use arguments::Arguments;
use outputs::Outputs;

use crate::kinds::object_set::{Home, failure, failure_in_state};
use crate::kinds::release::{Failed, Tracked};
use crate::provider::{Call, Windlass};

pub(crate) struct HelmRelease;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Remembered {
    home: Home,
    release: Tracked,
}

impl protocol::Private for Remembered {
    const VERSION: u32 = 1;
}

impl Resource for HelmRelease {
    type Provider = Windlass;
    type Arguments = Arguments;
    type Outputs = Outputs;
    type Private = Remembered;

    const NAME: &'static str = "windlass_helm_release";

    async fn plan(call: &Call, plan: &mut Plan<Self>) -> Result<()> {
        plan::plan(call, plan).await
    }

    async fn create(call: &Call, change: &Change<Self>) -> Result<(Outputs, Remembered)> {
        let arguments = &change.arguments;
        let (wanted, pin) = (arguments.wanted(None, call)?, planned_chart(change)?);
        let session = arguments.policy.oversight.session(call)?.first_contact();
        let mut memory = Remembered::default();
        let install = wanted.apply(call, &pin, &mut memory.release, true);
        let seen = memory.home.learn(&session, install).await;

        let mut outputs = Outputs::of(&arguments.naming);
        outputs.record(seen.map_err(|failed| failed.error)?, &memory.release, call);
        Ok((outputs, memory))
    }

    async fn read(call: &Call, state: &mut State<Self>) -> Result<Presence> {
        let State {
            arguments,
            outputs,
            private: memory,
        } = state;
        let (target, session) = (
            arguments.target(),
            arguments.policy.oversight.session(call)?,
        );
        let refresh = target.refresh(call, &mut memory.release);
        let seen = memory.home.confirm(&session, refresh).await;
        let Some(seen) = seen.map_err(|error| failure_in_state(&target, &error))?? else {
            return Ok(Presence::Gone);
        };
        outputs.record(seen, &memory.release, call);
        Ok(Presence::Present)
    }

    async fn update(call: &Call, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        let State {
            arguments: prior,
            outputs,
            private: memory,
        } = state;
        let wanted = change
            .arguments
            .wanted(Some((prior, &memory.release)), call)?;
        let session = change.arguments.policy.oversight.session(call)?;
        let checked = memory.home.check(&session).await;
        checked.map_err(|error| failure(&wanted.target, &error))?;

        let pin = planned_chart(change)?;
        let (seen, result) = match wanted.apply(call, &pin, &mut memory.release, false).await {
            Ok(seen) => (Some(seen), Ok(())),
            Err(Failed { error, observation }) => (observation.map(|seen| *seen), Err(error)),
        };
        if let Some(seen) = seen {
            outputs.record(seen, &memory.release, call);
        }
        result
    }

    async fn delete(call: &Call, state: &mut State<Self>) -> Result<()> {
        let State {
            arguments,
            private: memory,
            ..
        } = state;
        let (target, session) = (
            arguments.target(),
            arguments.policy.oversight.session(call)?,
        );
        let reading = target.read_ahead(call, &memory.release);
        let checked = memory.home.confirm(&session, reading).await;
        checked.map_err(|error| failure_in_state(&target, &error))?;
        target.destroy(call, &memory.release).await
    }

    async fn import(_: &Call, id: &str) -> Result<State<Self>> {
        let (namespace, name) = id.split_once('/').with_context(|| {
            format!(
                "Cannot import {id:?}\nA release's ID is `namespace/name`, such as `default/{id}`."
            )
        })?;
        // A record says neither where its chart came from nor which of its values are secret.
        let arguments = json!({"namespace": namespace, "name": name, "chart": ""});
        Ok(adopted(Arguments::from_json(arguments)?))
    }

    fn move_from(source: &Moved, _: &Report) -> Result<Option<State<Self>>> {
        source
            .is("hashicorp/helm", "helm_release")
            .then(|| moved::arguments(&source.state).map(adopted))
            .transpose()
    }
}

fn adopted(arguments: Arguments) -> State<HelmRelease> {
    let outputs = Outputs::of(&arguments.naming);
    State::new(arguments, outputs, Remembered::default())
}

fn planned_chart(change: &Change<HelmRelease>) -> Result<Pin> {
    let version = change.planned.get(Outputs::CHART_VERSION);
    let digest = change.planned.get(Outputs::CHART_DIGEST).flatten();
    let (version, digest) = version
        .zip(digest)
        .context("The plan names no chart\nPlan again.")?;
    Ok(Pin { version, digest })
}
