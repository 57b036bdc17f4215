//! `windlass_cluster_auth`.

mod arguments;
mod config_map;
mod entry;
mod import;
mod listing;
mod membership;

use anyhow::Result;
use kube_ops::Detail;
use protocol::{Change, Model, Object, Partial, Plan, Presence, Report, Resource, State};

use self::arguments::Principals;
use self::config_map::{AwsAuth, Difference};
use self::membership::{Membership, read_map};
use crate::kinds::object_set::{Oversight, failure_in_state, warn};
use crate::provider::{Call, Windlass};

const NAMESPACE: &str = "kube-system";
const NAME: &str = "aws-auth";
const SUBJECT: &str = "ConfigMap kube-system/aws-auth";

pub(crate) struct ClusterAuth;

#[derive(Model)]
pub(crate) struct Arguments {
    #[attribute(flatten)]
    principals: Principals,
    /// Takes over entries that someone else has made for the same principals, except those of nodes.
    /// Without it, an equal entry is used and left in place, and a different one is an error.
    #[attribute(default)]
    take_ownership: bool,
    #[attribute(flatten)]
    oversight: Oversight,
}

#[derive(Model)]
pub(crate) struct Outputs {
    /// What an annotation of the ConfigMap marks this resource's entries with.
    #[attribute(stable)]
    id: String,
    /// The entries that differ from the configuration, as the last refresh found them.
    drift: Vec<String>,
}

impl Resource for ClusterAuth {
    type Provider = Windlass;
    type Arguments = Arguments;
    type Outputs = Outputs;
    type Private = Membership;

    const NAME: &'static str = "windlass_cluster_auth";

    fn description() -> String {
        Principals::DESCRIPTION.to_owned()
    }

    fn validate(config: &Partial<Arguments>, _: &Report) -> Result<()> {
        config
            .get(Arguments::PRINCIPALS)
            .map_or(Ok(()), |principals| principals.entries().map(drop))
    }

    async fn plan(call: &Call, plan: &mut Plan<Self>) -> Result<()> {
        let prior = plan.prior();
        let drift = prior.as_ref().map_or(&[][..], |prior| &prior.outputs.drift);
        if plan
            .config()
            .get(Arguments::OVERSIGHT)
            .is_some_and(|oversight| oversight.plan_drift(call, SUBJECT, drift))
        {
            plan.update();
        }
        if !plan.is_changed() {
            return Ok(());
        }
        plan.set(Outputs::DRIFT, Vec::new());
        match plan.arguments().filter(|_| !plan.is_for_apply()) {
            Some(arguments) => preview(call, &arguments, prior.as_deref()).await,
            None => Ok(()),
        }
    }

    async fn create(call: &Call, change: &Change<Self>) -> Result<(Outputs, Membership)> {
        let Arguments {
            principals,
            take_ownership,
            oversight,
        } = &*change.arguments;
        let (session, mut membership, mut id) = (
            oversight.session(call)?.first_contact(),
            Membership::default(),
            String::new(),
        );
        membership
            .converge(
                call,
                &session,
                &mut id,
                &principals.entries()?,
                *take_ownership,
            )
            .await?;
        Ok((
            Outputs {
                id,
                drift: Vec::new(),
            },
            membership,
        ))
    }

    async fn read(call: &Call, state: &mut State<Self>) -> Result<Presence> {
        let session = state.arguments.oversight.session(call)?;
        let live = state
            .private
            .home
            .confirm(&session, read_map(&session))
            .await
            .flatten();
        let Some(live) = live.map_err(|error| failure_in_state(SUBJECT, &error))? else {
            return Ok(Presence::Gone);
        };
        let map = AwsAuth::new(Some(live))?.remembering(&state.outputs.id, &state.private.keys);
        let differences =
            map.differences(&state.outputs.id, &state.arguments.principals.entries()?);
        let describe = |(entry, difference)| match difference {
            Difference::Missing => format!("{SUBJECT}: {entry} missing"),
            Difference::Changed | Difference::Surplus => format!("{SUBJECT}: {entry}"),
        };
        state.outputs.drift = differences.into_iter().map(describe).collect();
        Ok(Presence::Present)
    }

    async fn update(call: &Call, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        let Arguments {
            principals,
            take_ownership,
            oversight,
        } = &*change.arguments;
        let (session, wanted) = (oversight.session(call)?, principals.entries()?);
        state
            .private
            .converge(
                call,
                &session,
                &mut state.outputs.id,
                &wanted,
                *take_ownership,
            )
            .await?;
        state.outputs.drift.clear();
        Ok(())
    }

    async fn delete(call: &Call, state: &mut State<Self>) -> Result<()> {
        let session = state.arguments.oversight.session(call)?;
        state
            .private
            .converge(call, &session, &mut state.outputs.id, &[], false)
            .await
    }

    async fn import(call: &Call, id: &str) -> Result<State<Self>> {
        import::entries(call, id).await
    }
}

async fn preview(
    call: &Call,
    arguments: &Arguments,
    prior: Option<&State<ClusterAuth>>,
) -> Result<()> {
    let wanted = arguments.principals.entries()?;
    let mut live = None;
    if call.provider().has_cluster() {
        // The same apply may yet start the cluster, or grant access to it.
        live = read_map(&arguments.oversight.session(call)?)
            .await
            .unwrap_or_else(|error| {
                warn(call, SUBJECT, "could not be read", &[error]);
                None
            });
    }
    let mut map = AwsAuth::new(live)?;
    let id = prior.map_or_else(|| map.new_holder(&wanted), |prior| prior.outputs.id.clone());
    if let Some(prior) = prior {
        map = map.remembering(&id, &prior.private.keys);
    }
    let changes: Vec<_> = map
        .differences(&id, &wanted)
        .into_iter()
        .map(|(entry, difference)| match difference {
            Difference::Missing => format!("+ {entry}"),
            Difference::Changed => format!("~ {entry}"),
            Difference::Surplus => format!("- {entry}"),
        })
        .collect();
    if !changes.is_empty() && !matches!(arguments.oversight.detail(), Detail::Off) {
        warn(
            call,
            SUBJECT,
            &format!("will change ({id})"),
            &[changes.join("\n")],
        );
    }
    warn(
        call,
        SUBJECT,
        "has a conflicting entry",
        map.hold(&id, &wanted, arguments.take_ownership)
            .err()
            .as_slice(),
    );
    Ok(())
}

#[cfg(test)]
mod tests;
