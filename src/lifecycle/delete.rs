//! Destroys a resource. A failure stores what is left of it.

use anyhow::Result;
use kube_ops::Detail;
use protocol::State;

use super::context::Operation;
use super::{Context, Kind, Managed, Prior, StateMut, list_under, warn};
use crate::provider::Call;

pub(super) async fn delete<K: Kind>(call: &Call, state: &mut State<Managed<K>>) -> Result<()> {
    let context = Context::new(call, Operation::Delete, state.arguments.common, Some(state))?;
    let subject = K::subject(Prior::of(state))?;
    let checked = state.private.cluster.check(&context.session()?).await;
    checked.map_err(|error| context.failure(subject, error))?;

    let remaining = StateMut::of(&mut state.outputs, &mut state.private.kind);
    state.arguments.kind.remove(&context, remaining).await
}

/// Names, in the plan of a destroy or a replacement, the objects and the data that it deletes. A destroy has to be
/// possible whatever state the cluster is in, so a failure to find out is only a warning.
pub(super) async fn warn_of_deletions<K: Kind>(
    call: &Call,
    state: &State<Managed<K>>,
) -> Result<()> {
    if !call.provider().has_cluster() {
        return Ok(());
    }
    let context = Context::new(call, Operation::Plan, state.arguments.common, Some(state))?;
    let subject = K::subject(Prior::of(state))?;
    K::warn_of_removal(&context, Prior::of(state)).await;
    match K::data_at_stake(&context, Prior::of(state)).await {
        Ok(data) => {
            let mut others = K::objects(Prior::of(state));
            // The plan itself names a resource's only object.
            let is_listed = others.len() > 1 && context.detail() != Detail::Off;
            others.retain(|other| is_listed && !data.iter().any(|it| it.key() == other.key()));
            let predicate = if data.is_empty() {
                "will be destroyed"
            } else {
                "will delete data"
            };
            let paragraphs = [
                list_under(
                    "Destroying it deletes these objects, with all that they hold:",
                    data,
                ),
                list_under(
                    "These are deleted, unless they are marked to be kept:",
                    others,
                ),
            ];
            let paragraphs: Vec<_> = paragraphs.into_iter().flatten().collect();
            warn(call, subject, predicate, &paragraphs);
        }
        Err(error) => warn(call, subject, "could not be checked for data", &[error]),
    }
    Ok(())
}
