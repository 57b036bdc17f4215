//! Says what converging a release would do.

mod dry_run;
mod preview;
mod warnings;

use helm_chart::{Chart, Values};

use crate::action::Rollout;
use crate::assess::Assessment;
use crate::call::Call;
use crate::context::Context;
use crate::error::Error;
use crate::history::read_history;
use crate::render::{Draft, Purpose};
use crate::spec::{Options, Spec};
use crate::state::{Desired, State};
use crate::storage::{History, Payload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Install,
    Upgrade,
    /// The release keeps its last revision.
    Keep,
}

#[derive(Debug)]
pub struct Plan {
    pub action: Action,
    /// Why there is a new revision, and the objects and fields that it changes.
    pub preview: Option<String>,
    /// What the new revision puts right in objects that the preview does not list.
    pub repairs: Vec<String>,
    pub warnings: Vec<String>,
}

impl Plan {
    fn new(action: Action, preview: Option<String>) -> Self {
        Self {
            action,
            preview,
            repairs: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// A render that failed on the cluster's answers only gives a warning, since the same apply may change them.
    fn after_failed_render(action: Action, error: Error) -> Result<Self, Error> {
        if !matches!(&error, Error::Render(failure) if failure.consulted.any()) {
            return Err(error);
        }
        let mut plan = Self::new(action, None);
        plan.warnings.push(format!(
            "The chart cannot be rendered against the cluster as it is now, so there is no preview. The apply will fail unless another change in it fixes this.\n\n{error}"
        ));
        Ok(plan)
    }
}

pub(crate) async fn plan(cx: &Context<'_>, chart: &Chart, spec: &Spec) -> Result<Plan, Error> {
    let assessed = Assessment::new(cx, read_history(cx), chart, spec, Purpose::Plan).await;
    let mut assessment = match assessed {
        // The same apply may start the cluster, or grant access to it.
        Err(error) if cx.is_create && error.cluster_is(may_become_reachable) => {
            cx.warn(format!(
                "The install was planned without the cluster: {error}"
            ));
            let name = &cx.store.name;
            return plan_offline(cx.namespace(), name, chart, spec, cx.options, cx.call).await;
        }
        assessed => assessed?,
    };
    warnings::about_history(cx, &assessment).await?;
    let chart = assessment.desired.record.chart_title();
    let revision = assessment.history.next_revision();
    let (action, heading) = match &assessment.state {
        State::Current => return Ok(Plan::new(Action::Keep, None)),
        State::Outdated(reason) => (
            Action::Upgrade,
            format!("Upgrades to revision {revision}: {reason}."),
        ),
        State::Foreign if !cx.is_create => return Ok(Plan::new(Action::Upgrade, None)),
        State::Incomplete => (Action::Install, format!("Resumes the install of {chart}.")),
        State::Absent | State::Foreign => (Action::Install, format!("Installs {chart}.")),
    };
    if assessment.state == State::Foreign {
        // The install can only happen once the other release is gone.
        assessment.history = History::default();
    }
    let rollout = match Rollout::of_draft(cx, &assessment).await {
        Ok(rollout) => rollout,
        Err(error) => return Plan::after_failed_render(action, error),
    };
    let dry_run = dry_run::run(cx, &rollout).await?;
    let (preview, repairs) =
        preview::of_rollout(cx, heading, &assessment.history, rollout, &dry_run);
    Ok(Plan {
        repairs,
        ..Plan::new(action, preview)
    })
}

/// Plans an install into a cluster that cannot be contacted yet.
pub async fn plan_offline(
    namespace: &str,
    name: &str,
    chart: &Chart,
    spec: &Spec,
    options: &Options,
    call: &Call,
) -> Result<Plan, Error> {
    let desired = Desired::new(namespace, name, chart, spec, Values::default(), None)?;
    let history = History::default();
    let draft = match Box::pin(Draft::render(&desired, &history, None, call, Purpose::Plan)).await {
        Ok(draft) => draft,
        Err(error) => return Plan::after_failed_render(Action::Install, error),
    };
    Payload::of_new(&draft.record).await?;
    Ok(Plan::new(
        Action::Install,
        preview::of_install(&draft, options),
    ))
}

/// Whether the cluster is at fault, and not the settings that name it.
fn may_become_reachable(error: &kube_client::Error) -> bool {
    use kube_client::Error::{NoCluster, Settings};
    error.is_access_failure() && !matches!(error, NoCluster | Settings(_))
}
