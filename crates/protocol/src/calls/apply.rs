//! Creates, updates or deletes, and works out the state that is true afterwards.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Encoded;
use crate::layout::{Layout, Stored};
use crate::model::{Decoder, Model, Partial};
use crate::private::{self, Private};
use crate::provider::Call;
use crate::resource::{Change, Resource, State};
use crate::schema::apply_defaults;
use crate::value::Value;

pub(super) async fn apply<R: Resource>(
    layout: &Layout,
    call: &Call<R::Provider>,
    prior: &Encoded,
    planned: &[u8],
    config: &[u8],
) -> Result<Encoded> {
    ensure!(!call.cancel().is_cancelled(), "Interrupted");
    let prior = layout.load::<R>(&prior.state, &prior.private, call)?;
    let planned = Arc::new(layout.read(planned, call)?);

    if planned.is_null() {
        if let Some((mut state, stored)) = prior
            && call.settle(R::delete(call, &mut state).await).is_none()
        {
            return Encoded::with_stored_arguments(layout, &state, stored);
        }
        return Ok(Encoded::ABSENT);
    }

    // Only the configuration has the write-only arguments.
    let mut config = layout.read(config, call)?;
    apply_defaults(&layout.arguments, &mut config);
    let change = Change {
        arguments: Arc::new(Decoder::for_configuration().whole(&config)?),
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
                None => return Encoded::with_stored_arguments(layout, &state, stored),
            }
        }
    };
    let derived = layout.derived(&config);
    let object = layout.join(&config, &derived, Layout::keep_promises(&planned, &outputs));
    Encoded::new(&object, &private, derived)
}

impl Encoded {
    pub(super) fn new(
        object: &Value,
        private: &impl Private,
        derived: Vec<String>,
    ) -> Result<Self> {
        Ok(Self {
            state: object.to_msgpack()?.into(),
            private: private::seal(private, derived)?.into(),
        })
    }

    /// The outputs and private state of `state`, beside the arguments exactly as they were stored.
    pub(super) fn with_stored_arguments<R: Resource>(
        layout: &Layout,
        state: &State<R>,
        stored: Stored,
    ) -> Result<Self> {
        let object = layout.join(
            &stored.object,
            &stored.derived,
            state.outputs.encode().into_members(),
        );
        Self::new(&object, &state.private, stored.derived)
    }
}
