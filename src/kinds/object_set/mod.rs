//! A set of objects that one resource owns: a manifest, or a component such as a project.

mod component;
mod converge;
mod desired;
mod import;
mod observe;
mod preview;
mod remove;

use std::collections::BTreeMap;

use anyhow::Result;
use kube_ops::Inventory;
use protocol::{Model, Moved, Partial, Plan, Presence, Report};
use serde::{Deserialize, Serialize};

pub(crate) use component::{Adopted, Component, Facts, FailureWatch, Remote, Settings};

use self::desired::Location;
use crate::arguments::ApplyOptions;
use crate::lifecycle::{Action, ClusterUid, Context, Imported, Kind, Preview, Prior, StateMut};
use crate::provider::Call;

#[derive(Model)]
pub(crate) struct Objects<C: Component> {
    #[attribute(flatten)]
    pub(crate) component: C,
    #[attribute(flatten)]
    options: ApplyOptions,
}

#[derive(Model)]
pub(crate) struct Outputs<C: Component> {
    /// The name by which warnings and errors call the resource.
    #[attribute(stable)]
    id: String,
    /// The value of the annotation `windlass.dev/owner`, which marks the resource's objects as its own.
    #[attribute(stable)]
    owner: String,
    #[attribute(flatten)]
    pub(crate) component: C::Outputs,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Private<F> {
    facts: F,
    inventories: BTreeMap<Location, Inventory>,
    #[serde(rename = "remote_home")]
    remote_cluster: ClusterUid,
    /// The field managers to merge into ours at the first apply after an import.
    predecessors: Vec<String>,
    /// The version of the provider that last compared the objects. Another may build them differently.
    compared_by: String,
}

impl<C: Component> Kind for Objects<C> {
    const TYPE_NAME: &'static str = C::NAME;
    const TYPE_DESCRIPTION: &'static str = C::DESCRIPTION;
    const OBSERVES_FAILURE: bool = false;

    type Outputs = Outputs<C>;
    type Private = Private<C::Facts>;
    type Resolved = ();

    fn subject(prior: Prior<'_, Self>) -> Result<String> {
        Ok(prior.outputs.subject())
    }

    fn validate(config: &Partial<Self>, report: &Report) -> Result<()> {
        C::validate(&config.part(Self::COMPONENT), report)
    }

    async fn plan(
        call: &Call,
        plan: &mut Plan<'_, Self, Outputs<C>>,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<()> {
        C::plan(
            &mut plan.part(Self::COMPONENT, Outputs::COMPONENT),
            prior,
            call,
        )
    }

    fn is_outdated(&self, (): &(), prior: Prior<'_, Self>) -> Result<bool> {
        desired::differs(
            &self.component,
            &prior.arguments.component,
            &prior.private.facts,
        )
    }

    async fn preview(
        &self,
        context: &Context,
        (): &(),
        action: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Vec<Preview>> {
        Ok(vec![preview::preview(self, context, action, prior).await?])
    }

    async fn converge(
        &self,
        context: &Context,
        (): &(),
        action: Action,
        previous: Option<&Self>,
        state: StateMut<'_, Self>,
    ) -> Result<()> {
        converge::converge(self, context, action, previous.is_none(), state).await
    }

    async fn observe(&self, context: &Context, state: StateMut<'_, Self>) -> Result<Presence> {
        observe::observe(self, context, state).await
    }

    async fn remove(&self, context: &Context, state: StateMut<'_, Self>) -> Result<()> {
        remove::remove(self, context, state).await
    }

    async fn import(context: &Context, id: &str) -> Result<Imported<Self>> {
        import::import(context, id).await
    }

    fn move_from(source: &Moved, report: &Report) -> Result<Option<Imported<Self>>> {
        C::move_from(source, report)?.map(import::adopt).transpose()
    }
}

impl<C: Component> Outputs<C> {
    /// A killed create stores nothing, so the owner's mark follows from the arguments: the same ones find
    /// their objects again, and others do not take them silently. Anyone may read it, so no secret goes in.
    fn new(component: &C) -> Result<Self> {
        let (id, settings) = (component.id()?, component.settings()?);
        let objects = component.objects(&C::Facts::default())?;
        let public = objects.iter().map(|object| {
            if settings.write_only_version.is_some() || object.is_secret() {
                serde_json::json!(object.reference())
            } else {
                object.value().clone()
            }
        });
        let content = serde_json::json!([settings.namespace, public.collect::<Vec<_>>()]);
        let owner = format!("{}/{id}/{:.12}", C::NAME, kube_ops::digest(&content));
        Ok(Self {
            id,
            owner,
            component: C::Outputs::default(),
        })
    }

    fn subject(&self) -> String {
        format!("{} {}", C::NOUN, self.id)
    }
}

impl<C: Component> Default for Outputs<C> {
    fn default() -> Self {
        Self {
            id: String::new(),
            owner: String::new(),
            component: C::Outputs::default(),
        }
    }
}
