//! Updates a resource. A failure stores its progress with the old arguments.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use protocol::{Change, State};

use super::context::Operation;
use super::{Context, Findings, Kind, Managed, Outputs, Prior, StateMut, classify};
use crate::provider::Call;

pub(super) async fn update<K: Kind>(
    call: &Call,
    change: &Change<Managed<K>>,
    state: &mut State<Managed<K>>,
) -> Result<()> {
    let context = Context::new(
        call,
        Operation::Update,
        change.arguments.common,
        Some(state),
    )?;
    let (kind, prior) = (&change.arguments.kind, Prior::of(state));
    let subject = K::subject(prior)?;
    let resolved = resolve_as_planned(&context, change, Some(prior)).await?;
    let findings = Findings::of(state, kind.is_outdated(&resolved, prior)?, true);

    let previous = Some(&state.arguments.kind);
    let (outputs, private) = (&mut state.outputs, &mut state.private);
    if let Some(action) = classify(Some(findings)).action(context.on_drift()) {
        let checked = private.cluster.check(&context.session()?).await;
        checked.map_err(|error| context.failure(subject, error))?;
        private.unfinished = Some(action).filter(|_| !K::OBSERVES_FAILURE);
        let state = StateMut::of(outputs, &mut private.kind);
        kind.converge(&context, &resolved, action, previous, state)
            .await?;
        private.is_imported = false;
    }
    private.unfinished = None;
    outputs.changes = Some(planned_changes(change));
    kind.record(&resolved, StateMut::of(outputs, &mut private.kind));
    Ok(())
}

/// What the plan could not know stays empty.
pub(super) fn planned_changes<K: Kind>(change: &Change<Managed<K>>) -> BTreeMap<String, String> {
    let planned = change.planned.get(Outputs::CHANGES);
    planned.flatten().unwrap_or_default()
}

pub(super) async fn resolve_as_planned<K: Kind>(
    context: &Context,
    change: &Change<Managed<K>>,
    prior: Option<Prior<'_, K>>,
) -> Result<K::Resolved> {
    let (kind, planned) = (&change.arguments.kind, change.planned.part(Outputs::KIND));
    let resolved = kind.resolve(context, prior, Some(&planned)).await?;
    resolved.context("The plan does not say what to apply\nPlan again.")
}
