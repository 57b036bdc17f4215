//! Says what converging a release would do.

mod changes;
mod dry_run;
mod forecast;
mod warnings;

use helm_chart::{Chart, Values};
use kube_ops::{Changes, Fate, Inventory, ObjectIndex, ObjectSet, Owner};

pub use forecast::forecast_install;
pub(crate) use forecast::forecast_upgrade;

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
    /// What happens to the release and to each of its objects, as the cluster is now.
    pub changes: Changes,
    /// Whether the dry run was skipped, because the user may not write.
    pub is_read_only: bool,
    pub warnings: Vec<String>,
}

impl Plan {
    fn new(action: Action, changes: Changes) -> Self {
        Self {
            action,
            changes,
            is_read_only: false,
            warnings: Vec::new(),
        }
    }

    /// A render that failed on the cluster's answers only gives a warning, since the same apply may change them.
    fn after_failed_render(action: Action, error: Error) -> Result<Self, Error> {
        if !matches!(&error, Error::Render(failure) if failure.consulted.any()) {
            return Err(error);
        }
        let mut plan = Self::new(action, Changes::default());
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
    let (title, nothing) = (
        assessment.desired.title(),
        Changes::none(cx.options.preview),
    );
    let (action, fate) = match &assessment.state {
        State::Current => {
            return Ok(Plan::new(
                Action::Keep,
                nothing.with_entry(title, changes::keep()),
            ));
        }
        State::Outdated(reason) => (Action::Upgrade, changes::upgrade(revision, reason)),
        State::Foreign if !cx.is_create => return Ok(Plan::new(Action::Upgrade, nothing)),
        State::Incomplete => {
            let resumed = format!("install ({chart}, resuming an earlier attempt)");
            (Action::Install, Fate::Whole(resumed))
        }
        State::Absent | State::Foreign => (Action::Install, changes::install(&chart)),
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
    let mut changes = declared_changes(cx, &assessment.history, &rollout);
    if assessment.state != State::Foreign {
        changes = changes.with_dry_run(&dry_run.objects);
    }
    let (crds, objects) = (
        ObjectIndex::new(&rollout.crds, cx.namespace()),
        rollout.set.index(),
    );
    let written = kube_ops::references(&dry_run.crds, cx.namespace());
    changes::add_crds(&mut changes, written, [&crds, &objects], cx.last_applied);
    let changes = changes.with_autoscalers(&cx.session()).await;
    Ok(Plan {
        is_read_only: dry_run.objects.is_read_only,
        ..Plan::new(action, changes.with_entry(title, fate))
    })
}

fn declared_changes(cx: &Context<'_>, history: &History, rollout: &Rollout) -> Changes {
    let mut rules = rollout.rules.clone();
    rules.confidential |= cx.last_applied.has_write_only()
        || history.active.iter().any(|old| old.record.has_write_only());
    let detail = changes::detail_after(&history.active, cx.last_applied, cx.options.preview);
    let old = history.baseline(&rollout.set.index(), cx.namespace());
    let changes = Changes::between(&old, &rollout.set, &rollout.previous, &rules, detail);
    changes::with_hooks(
        changes,
        &rollout.record.hooks,
        rollout.is_upgrade(),
        cx.options,
    )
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
    let set = ObjectSet {
        objects: draft.manifest.objects(),
        namespace: namespace.to_owned(),
        owner: Owner::default(),
    };
    let (nothing, rules) = (
        ObjectIndex::default(),
        options.rules(draft.record.has_write_only()),
    );
    let changes = Changes::between(
        &nothing,
        &set,
        &Inventory::default(),
        &rules,
        options.preview,
    );
    let changes = changes::with_hooks(changes, &draft.record.hooks, false, options).with_entry(
        desired.title(),
        changes::install(&draft.record.chart_title()),
    );
    Ok(Plan::new(Action::Install, changes))
}

/// Whether the cluster is at fault, and not the settings that name it.
fn may_become_reachable(error: &kube_client::Error) -> bool {
    use kube_client::Error::{NoCluster, Settings};
    error.is_access_failure() && !matches!(error, NoCluster | Settings(_))
}
