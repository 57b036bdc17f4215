//! A [`Component`] as a Terraform resource.

use std::marker::PhantomData;

use anyhow::Result;
use protocol::{Change, Model, Moved, Object, Partial, Plan, Presence, Report, Resource, State};
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::site::Sites;
use super::{Adopted, Component, Policy, apply, plan, refresh};
use crate::provider::{Call, Windlass};

pub(crate) struct Deployed<C>(PhantomData<C>);

#[derive(Model)]
pub(crate) struct Arguments<C: Component> {
    #[attribute(flatten)]
    pub(crate) own: C,
    #[attribute(flatten)]
    pub(crate) policy: Policy,
}

#[derive(Model)]
pub(crate) struct Outputs<C: Component> {
    #[attribute(flatten)]
    pub(super) identity: Identity,
    /// The objects and fields that differ from what was applied, as the last refresh found them.
    pub(crate) drift: Vec<String>,
    #[attribute(flatten)]
    pub(crate) own: C::Outputs,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Remembered<F> {
    pub(super) facts: F,
    pub(super) sites: Sites,
    /// Whether an apply is owed whatever the arguments are: after a failed update, or an import.
    pub(super) is_unfinished: bool,
    /// The field managers to fold into ours at the first apply after an import.
    pub(super) predecessors: Vec<String>,
    /// The release of the provider that last compared the objects. Another may build them differently.
    pub(super) compared_by: String,
}

impl<F> protocol::Private for Remembered<F>
where
    F: Serialize + for<'de> Deserialize<'de> + Default + Send + Sync + 'static,
{
    const VERSION: u32 = 1;
}

impl<C: Component> Resource for Deployed<C> {
    type Provider = Windlass;
    type Arguments = Arguments<C>;
    type Outputs = Outputs<C>;
    type Private = Remembered<C::Facts>;

    const NAME: &'static str = C::NAME;

    fn description() -> String {
        C::DESCRIPTION.to_owned()
    }

    fn validate(config: &Partial<Arguments<C>>, report: &Report) -> Result<()> {
        C::validate(&config.part(Arguments::OWN), report)
    }

    async fn plan(call: &Call, plan: &mut Plan<Self>) -> Result<()> {
        plan::plan(call, plan).await
    }

    async fn create(call: &Call, change: &Change<Self>) -> Result<(Outputs<C>, Self::Private)> {
        apply::create(call, &change.arguments).await
    }

    async fn read(call: &Call, state: &mut State<Self>) -> Result<Presence> {
        refresh::refresh(call, state).await
    }

    async fn update(call: &Call, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        apply::update(call, &change.arguments, state).await
    }

    async fn delete(call: &Call, state: &mut State<Self>) -> Result<()> {
        apply::destroy(call, state).await
    }

    async fn import(call: &Call, id: &str) -> Result<State<Self>> {
        let session = default_policy()?.oversight.session(call)?;
        let adopted = C::import(&session, id).await?;
        let facts = adopted
            .arguments
            .gather(&session, C::Facts::default())
            .await?;
        let mut state = adopted.into_state(facts)?;
        let objects = state.arguments.own.objects(&state.private.facts)?;
        state
            .outputs
            .identity
            .inherit::<C>(&session, &objects)
            .await?;
        Ok(state)
    }

    fn move_from(source: &Moved, report: &Report) -> Result<Option<State<Self>>> {
        C::move_from(source, report)?
            .map(|adopted| adopted.into_state(C::Facts::default()))
            .transpose()
    }
}

impl<C: Component> Adopted<C> {
    fn into_state(self, facts: C::Facts) -> Result<State<Deployed<C>>> {
        let outputs = Outputs {
            identity: Identity::of(&self.arguments)?,
            drift: Vec::new(),
            own: C::Outputs::default(),
        };
        let arguments = Arguments {
            own: self.arguments,
            policy: default_policy()?,
        };
        let private = Remembered {
            facts,
            is_unfinished: true,
            predecessors: self.managers,
            ..Remembered::default()
        };
        Ok(State::new(arguments, outputs, private))
    }
}

fn default_policy() -> Result<Policy> {
    Policy::from_json(serde_json::json!({}))
}
