//! Destroys a resource. A failure stores what is left of it.

use anyhow::Result;
use protocol::State;

use super::context::Operation;
use super::{Context, Kind, Managed, Prior, StateMut};
use crate::provider::Call;

pub(super) async fn delete<K: Kind>(call: &Call, state: &mut State<Managed<K>>) -> Result<()> {
    let context = Context::new(call, Operation::Delete, state.arguments.common, Some(state))?;
    let subject = K::subject(Prior::of(state))?;
    let checked = state.private.cluster.check(&context.session()?).await;
    checked.map_err(|error| context.failure(subject, error))?;

    let remaining = StateMut::of(&mut state.outputs, &mut state.private.kind);
    state.arguments.kind.remove(&context, remaining).await
}
