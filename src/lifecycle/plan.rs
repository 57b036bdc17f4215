//! Plans a resource: whether its apply writes, and a preview of what it writes.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::future::{OptionFuture, join};
use protocol::{Plan, State};

use super::classify::Status;
use super::context::Operation;
use super::delete::warn_of_deletions;
use super::{
    Arguments, Context, Findings, Kind, Managed, OnDrift, Outputs, Prior, classify, cluster_guard,
    preview, warn,
};
use crate::provider::Call;

pub(super) async fn plan<K: Kind>(
    call: &Call,
    plan: &mut Plan<'_, Arguments<K>, Outputs<K>>,
    state: Option<&State<Managed<K>>>,
) -> Result<()> {
    let (config, prior) = (plan.config().clone(), state.map(Prior::of));
    K::plan(call, &mut plan.part(Arguments::KIND, Outputs::KIND), prior).await?;
    if let Some(state) = state.filter(|_| plan.is_replacement()) {
        return warn_of_deletions(call, state).await;
    }
    let Some(common) = config.get(Arguments::COMMON) else {
        return Ok(());
    };
    let context = Context::new(call, Operation::Plan, common, state)?;

    let mut desired = None;
    if let Some(Arguments { kind, .. }) = config.known() {
        let Some(resolved) = kind.resolve(&context, prior, None).await? else {
            plan.update();
            return preview::explain_absence(&context, prior, "the provider's settings");
        };
        desired = Some((kind, resolved));
    }
    let is_outdated = match desired.as_ref().zip(prior) {
        Some(((kind, resolved), prior)) => kind.is_outdated(resolved, prior)?,
        // Any argument that is unknown may turn out to bear on the objects.
        None => plan.is_changed(),
    };
    let status = classify(state.map(|state| Findings::of(state, is_outdated, plan.is_changed())));
    let action = status.action(common.on_drift);
    let resolved = desired.as_ref().map(|(_, resolved)| resolved);
    let mut own_plan = plan.part(Arguments::KIND, Outputs::KIND);
    K::promise(&mut own_plan, resolved, action.and(prior));

    let Some(action) = action else {
        plan.keep(Outputs::DRIFT);
        if plan.is_changed() {
            plan.set(Outputs::CHANGES, Some(BTreeMap::new()));
        }
        return match prior {
            Some(prior) if common.on_drift == OnDrift::Warn => warn_of_drift(&context, prior),
            _ => Ok(()),
        };
    };
    plan.update();
    // Terraform calls for an update only if it sees a difference. An unknown `drift` provides one.
    let unfinished = state.filter(|state| state.private.unfinished.is_some());
    if status == Status::Absent || (common.on_drift == OnDrift::Repair && unfinished.is_none()) {
        plan.set(Outputs::DRIFT, Vec::new());
    }
    if let Some((kind, resolved)) = &desired {
        let showing = preview::show(&context, plan, (*kind, resolved), action, state);
        let reading = OptionFuture::from(state.map(|_| cluster_guard::read_ahead(&context)));
        return join(showing, reading).await.0;
    }
    let unknown = format!("`{}`", plan.unknown_arguments().join("` and `"));
    preview::explain_absence(&context, prior, &unknown)
}

fn warn_of_drift<K: Kind>(context: &Context, prior: Prior<'_, K>) -> Result<()> {
    if !prior.drift.is_empty() {
        let paragraphs = [
            &prior.drift.join("\n"),
            "It stays as it is, since on_drift is \"warn\".",
        ];
        warn(context, K::subject(prior)?, "has drifted", &paragraphs);
    }
    Ok(())
}

impl Findings {
    pub(super) fn of<K: Kind>(
        state: &State<Managed<K>>,
        is_outdated: bool,
        is_reconfigured: bool,
    ) -> Self {
        Self {
            unfinished: state.private.unfinished,
            is_outdated,
            has_drifted: !state.outputs.drift.is_empty(),
            is_reconfigured,
        }
    }
}
