//! Creates, updates or deletes, and works out the state that is true afterwards.

use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;

use super::{Encoded, ResourceHandler};
use crate::layout::Layout;
use crate::model::{Decoder, Model, Partial};
use crate::provider::Call;
use crate::resource::{Change, Resource, State};

pub(super) async fn apply<R: Resource>(
    handler: &ResourceHandler<R>,
    call: &Call<R::Provider>,
    prior: &Encoded,
    planned: Bytes,
    config: Bytes,
) -> Result<Encoded> {
    ensure!(!call.cancel().is_cancelled(), "Interrupted");
    let layout = &**handler.layout;
    let prior = layout.load::<R>(&prior.state, &prior.private, call)?;
    let read = |msgpack: Bytes| layout.read(&msgpack, call);
    let (planned, config) = (Arc::new(read(planned)?), read(config)?);

    if planned.is_null() {
        if let Some((mut state, stored)) = prior
            && call.settle(R::delete(call, &mut state).await).is_none()
        {
            return handler.with_stored_arguments(&state, stored);
        }
        return Ok(Encoded::ABSENT);
    }

    let derived = prior
        .as_ref()
        .and_then(|(_, stored)| stored.derived.planned.clone());
    let derived = derived.unwrap_or_else(|| layout.derived(&config));
    let arguments = layout.planned_arguments(&planned, &config, &derived);
    let change = Change {
        arguments: Arc::new(Decoder::for_configuration().whole(&arguments)?),
        planned: Partial::new(Arc::clone(&planned)),
    };
    let (outputs, private) = match prior {
        None => match call.settle(R::create(call, &change).await) {
            Some(created) => created,
            None => return Ok(Encoded::ABSENT),
        },
        Some((mut state, stored)) => {
            match call.settle(R::update(call, &change, &mut state).await) {
                Some(()) => (state.outputs, state.private),
                None => return handler.with_stored_arguments(&state, stored),
            }
        }
    };
    let applied = layout.join(&arguments, &derived, outputs.encode().into_members());
    let state = State {
        arguments: change.arguments,
        outputs,
        private,
    };
    handler.encode(&Layout::keep_promises(&planned, applied), &state, derived)
}
