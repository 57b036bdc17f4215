//! Creates, updates or deletes, and works out the state that is true afterwards.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Encoded;
use crate::layout::{Layout, Stored};
use crate::model::{Decoder, Model, Partial};
use crate::private::{self, Derived, Private};
use crate::provider::Call;
use crate::resource::{Change, Resource, State};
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

    let config = layout.read(config, call)?;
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
                None => return Encoded::with_stored_arguments(layout, &state, stored),
            }
        }
    };
    let applied = layout.join(&arguments, &derived, outputs.encode().into_members());
    Encoded::new(&Layout::keep_promises(&planned, applied), &private, derived)
}

impl Encoded {
    pub(super) fn new(
        object: &Value,
        private: &impl Private,
        derived: Vec<String>,
    ) -> Result<Self> {
        Ok(Self {
            state: object.to_msgpack()?.into(),
            private: private::seal(
                private,
                Derived {
                    stored: derived,
                    planned: None,
                },
            )?
            .into(),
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
            &stored.derived.stored,
            state.outputs.encode().into_members(),
        );
        Self::new(&object, &state.private, stored.derived.stored)
    }
}
