//! Refreshes a resource. A failure keeps the state as it was.

use anyhow::Result;
use protocol::{Presence, State};

use super::context::Operation;
use super::{Context, Kind, Managed, OnDrift, Prior, StateMut};
use crate::provider::Call;

pub(super) async fn read<K: Kind>(call: &Call, state: &mut State<Managed<K>>) -> Result<Presence> {
    let context = Context::new(call, Operation::Read, state.arguments.common);
    let (subject, session) = (K::subject(Prior::of(state))?, context.session()?);
    let State {
        arguments,
        outputs,
        private,
    } = state;

    let observing = arguments
        .kind
        .observe(&context, StateMut::of(outputs, &mut private.kind));
    let (checked, presence) = private.cluster.check_beside(&session, observing).await;
    checked.map_err(|error| context.failure(subject, error))?;
    if context.on_drift() == OnDrift::Ignore {
        outputs.drift.clear();
    }
    presence
}
