//! The calls about a resource.

use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;

use super::{Encoded, apply, until_cancelled};
use crate::diagnostic::Diagnostic;
use crate::layout::Layout;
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
        planned: &[u8],
        config: &[u8],
    ) -> Result<Encoded>;
}

pub(crate) struct ResourceHandler<R> {
    layout: LazyLock<Arc<Layout>>,
    resource: PhantomData<fn(R)>,
}

impl<R: Resource> ResourceHandler<R> {
    pub(crate) fn new() -> Self {
        Self {
            layout: LazyLock::new(|| Arc::new(Layout::of::<R::Arguments, R::Outputs>())),
            resource: PhantomData,
        }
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
        Encoded::new(&object, &state.private, derived)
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
                 Forget the old resource with a `removed` block, and import the new one.",
                R::NAME,
                source.provider,
            ))
        })?;
        self.adopt(&state, report)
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
            Presence::Present => Encoded::with_stored_arguments(&self.layout, &state, stored),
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
            let (state, private) = (wire::NULL, prior.private.clone());
            return Ok((Encoded { state, private }, Vec::new()));
        }
        let config = self.layout.configuration(config, call)?;
        // Even the plan of a create passes on the prior private state, because in a replacement that
        // is what the delete receives.
        let mut planned = prior.clone();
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
        planned: &[u8],
        config: &[u8],
    ) -> Result<Encoded> {
        apply::apply::<R>(&self.layout, call, prior, planned, config).await
    }
}
