//! The calls about a resource.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;

use super::{Encoded, apply, until_cancelled};
use crate::diagnostic::Diagnostic;
use crate::layout::{Layout, Stored};
use crate::list::List;
use crate::model::Model;
use crate::path::AttributePath;
use crate::plan::{Draft, Plan};
use crate::private::{self, Derived};
use crate::provider::{Call, Provider};
use crate::report::Report;
use crate::resource::{Moved, Presence, Resource, State};
use crate::schema::{apply_defaults, register_secrets};
use crate::value::Value;
use crate::wire::{self, messages};

#[async_trait]
pub(crate) trait ResourceCalls<P>: Send + Sync {
    fn schema(&self) -> Result<messages::Schema>;
    fn validate(&self, config: &[u8], supports_write_only: bool, report: &Report) -> Result<()>;
    fn upgrade(&self, version: i64, json: &[u8]) -> Result<Bytes>;
    fn move_from(&self, source: &Moved, report: &Report) -> Result<Encoded>;
    fn generate_config(&self, state: &[u8], report: &Report) -> Result<Bytes>;
    async fn import(&self, call: &Call<P>, id: &str) -> Result<Encoded>;
    async fn read(&self, call: &Call<P>, prior: &Encoded) -> Result<Encoded>;
    /// The planned state, the private state that the apply is to get, and the paths that force a replacement.
    async fn plan(
        &self,
        call: &Call<P>,
        prior: &Encoded,
        config: &[u8],
    ) -> Result<(Encoded, Vec<AttributePath>)>;
    /// The state to store. That of a failed change comes with an error in the call's report.
    async fn apply(
        &self,
        call: &Call<P>,
        prior: &Encoded,
        planned: Bytes,
        config: Bytes,
    ) -> Result<Encoded>;
}

pub(crate) struct ResourceHandler<R: Resource> {
    pub(super) layout: LazyLock<Arc<Layout>>,
    identify: fn(&State<R>) -> Option<Value>,
}

impl<R: Resource> ResourceHandler<R> {
    pub(crate) fn new() -> Self {
        Self {
            layout: LazyLock::new(|| Arc::new(Layout::of::<R::Arguments, R::Outputs>())),
            identify: |_| None,
        }
    }

    pub(crate) fn identified_by<L: List<Resource = R>>() -> Self {
        Self {
            identify: |state| L::identity(state).map(|identity| identity.encode()),
            ..Self::new()
        }
    }

    /// `object` holds the arguments and outputs of `state` as Terraform is to see them.
    pub(super) fn encode(
        &self,
        object: &Value,
        state: &State<R>,
        derived: Vec<String>,
    ) -> Result<Encoded> {
        let derived = Derived {
            stored: derived,
            planned: None,
        };
        let identity = (self.identify)(state).map(|identity| identity.to_msgpack());
        Ok(Encoded {
            state: object.to_msgpack()?.into(),
            private: private::seal(&state.private, derived)?.into(),
            identity: identity.transpose()?.map(Bytes::from),
        })
    }

    /// The outputs and private state of `state`, beside the arguments exactly as they were stored.
    pub(super) fn with_stored_arguments(
        &self,
        state: &State<R>,
        stored: Stored,
    ) -> Result<Encoded> {
        let object = self.layout.join(
            &stored.object,
            &stored.derived.stored,
            state.outputs.encode().into_members(),
        );
        self.encode(&object, state, stored.derived.stored)
    }

    /// Encodes a state that no configuration lies behind.
    fn adopt(&self, state: &State<R>, report: &Report) -> Result<Encoded> {
        let mut arguments = state.arguments.encode();
        apply_defaults(&self.layout.arguments, &mut arguments);
        register_secrets(&self.layout.arguments, &arguments, report);
        let derived = self.layout.derived(&arguments);
        let object = self
            .layout
            .join(&arguments, &derived, state.outputs.encode().into_members());
        self.encode(&object, state, derived)
    }
}

#[async_trait]
impl<R: Resource> ResourceCalls<R::Provider> for ResourceHandler<R> {
    fn schema(&self) -> Result<messages::Schema> {
        self.layout.check()?;
        Ok(wire::schema(&self.layout, R::VERSION, R::description()))
    }

    fn validate(&self, config: &[u8], supports_write_only: bool, report: &Report) -> Result<()> {
        super::validate(
            &self.layout,
            config,
            supports_write_only,
            R::validate,
            report,
        )
    }

    fn upgrade(&self, version: i64, json: &[u8]) -> Result<Bytes> {
        let json = private::upgrade(
            str::from_utf8(json)?,
            version.try_into()?,
            R::VERSION,
            R::upgrade,
        )?;
        let mut object = Value::from_state(&json, &self.layout.object_type)
            .context("Cannot read the stored state")?;
        // An argument that is newer than the state would otherwise show as a change to its default.
        apply_defaults(&self.layout.arguments, &mut object);
        Ok(object.to_msgpack()?.into())
    }

    fn move_from(&self, source: &Moved, report: &Report) -> Result<Encoded> {
        let state = R::move_from(source, report)?.ok_or_else(|| {
            Diagnostic::new(format!(
                "Cannot move a {} to a {}",
                source.type_name,
                R::NAME
            ))
            .detail(format!(
                "{} does not take over this type of resource from {}. \
                 Forget the old resource with `state rm`, and import the new one.",
                R::NAME,
                source.provider,
            ))
        })?;
        self.adopt(&state, report)
    }

    fn generate_config(&self, state: &[u8], report: &Report) -> Result<Bytes> {
        let state = self.layout.read(state, report)?;
        Ok(self.layout.configuration_of(state).to_msgpack()?.into())
    }

    async fn import(&self, call: &Call<R::Provider>, id: &str) -> Result<Encoded> {
        self.adopt(&until_cancelled(call, R::import(call, id)).await?, call)
    }

    async fn read(&self, call: &Call<R::Provider>, prior: &Encoded) -> Result<Encoded> {
        if !call.provider().can_refresh() {
            return Ok(prior.clone());
        }
        let Some((mut state, stored)) = self.layout.load(&prior.state, &prior.private, call)?
        else {
            return Ok(Encoded::ABSENT);
        };
        match until_cancelled(call, R::read(call, &mut state)).await? {
            Presence::Present => self.with_stored_arguments(&state, stored),
            Presence::Gone => Ok(Encoded::ABSENT),
        }
    }

    async fn plan(
        &self,
        call: &Call<R::Provider>,
        prior: &Encoded,
        config: &[u8],
    ) -> Result<(Encoded, Vec<AttributePath>)> {
        if config == wire::NULL {
            if let Some((state, _)) = self.layout.load(&prior.state, &prior.private, call)? {
                until_cancelled(call, R::plan_destroy(call, &state)).await?;
            }
            let planned = Encoded {
                private: prior.private.clone(),
                ..Encoded::ABSENT
            };
            return Ok((planned, Vec::new()));
        }
        let config = self.layout.configuration(config, call)?;
        // Even the plan of a create passes on the prior private state, because in a replacement that
        // is what the delete receives.
        let mut planned = prior.clone();
        // The create of a replacement is sent the identity of what it replaces.
        planned.identity.take_if(|_| prior.state == wire::NULL);
        if call.has_errors() {
            planned.state = wire::NULL;
            return Ok((planned, Vec::new()));
        }
        let (state, stored) = self
            .layout
            .load(&prior.state, &prior.private, call)?
            .unzip();
        let derived = stored.as_ref().map(|stored| Derived {
            stored: stored.derived.stored.clone(),
            planned: Some(self.layout.derived(&config.value)),
        });
        let mut draft = Draft::new(Arc::clone(&self.layout), Arc::clone(&config.value), stored);
        let mut plan = Plan::new(&mut draft, config);
        until_cancelled(call, R::plan(call, &mut plan, state.as_ref())).await?;
        if !draft.is_changed() {
            return Ok((planned, Vec::new()));
        }
        let (object, replacing_paths) = draft.finish();
        if let Some(warning) = draft
            .possible_replacement()
            .filter(|_| replacing_paths.is_empty())
        {
            call.warn(warning);
        }
        planned.state = object.to_msgpack()?.into();
        if let Some((state, derived)) = state.zip(derived) {
            planned.private = private::seal(&state.private, derived)?.into();
        }
        Ok((planned, replacing_paths))
    }

    async fn apply(
        &self,
        call: &Call<R::Provider>,
        prior: &Encoded,
        planned: Bytes,
        config: Bytes,
    ) -> Result<Encoded> {
        apply::apply(self, call, prior, planned, config).await
    }
}
