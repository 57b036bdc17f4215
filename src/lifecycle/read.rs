//! Refreshes a resource. A failure keeps the state as it was.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::future::join;
use protocol::{Presence, State};

use super::context::Operation;
use super::{Context, Kind, Managed, OnDrift, Prior, StateMut};
use crate::provider::Call;

pub(super) async fn read<K: Kind>(call: &Call, state: &mut State<Managed<K>>) -> Result<Presence> {
    let context = Context::new(call, Operation::Read, state.arguments.common, Some(state))?;
    let (subject, session) = (K::subject(Prior::of(state))?, context.session()?);
    let kind = &state.arguments.kind;
    let observing = kind.observe(
        &context,
        StateMut::of(&mut state.outputs, &mut state.private.kind),
    );
    // The cluster is checked beside the reads, so that the check costs no round trip.
    let (checked, presence) = join(state.private.cluster.check(&session), observing).await;
    checked.map_err(|error| context.failure(subject, error))?;
    state.outputs.changes = Some(BTreeMap::new());
    if context.on_drift() == OnDrift::Ignore {
        state.outputs.drift.clear();
    }
    presence
}
