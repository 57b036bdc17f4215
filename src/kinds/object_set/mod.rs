//! A set of objects that one resource owns: a manifest, or a component such as a project.

mod component;
mod converge;
mod desired;
mod import;
mod observe;
mod prerequisites;
mod preview;
mod remove;

use std::collections::BTreeMap;

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::{Changes, Inventory, Object};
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
    #[attribute(flatten)]
    pub(crate) component: C::Outputs,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Private<F> {
    pub(crate) facts: F,
    inventories: BTreeMap<Location, Inventory>,
    #[serde(rename = "remote_home")]
    remote_cluster: ClusterUid,
    /// The field managers to merge into ours at the first apply after an import.
    predecessors: Vec<String>,
    /// The Secrets whose data an import left unread. It stays as it is until the arguments give some.
    #[serde(default)]
    unread_secrets: Vec<ObjectRef>,
    /// Whether the stored arguments say only which objects are meant, as they do until a move is applied.
    #[serde(default)]
    is_outline: bool,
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

    async fn forecast(
        &self,
        context: &Context,
        (): &(),
        action: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Option<Changes>> {
        preview::forecast(self, context, action, prior).map(Some)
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
        converge::converge(
            self,
            context,
            action,
            previous.map(|previous| &previous.component),
            state,
        )
        .await
    }

    async fn observe(&self, context: &Context, state: StateMut<'_, Self>) -> Result<Presence> {
        observe::observe(self, context, state).await
    }

    fn objects(prior: Prior<'_, Self>) -> Vec<ObjectRef> {
        let inventories = prior.private.inventories.values();
        inventories.flat_map(Inventory::objects).cloned().collect()
    }

    async fn data_at_stake(context: &Context, prior: Prior<'_, Self>) -> Result<Vec<ObjectRef>> {
        remove::data_at_stake(context, prior).await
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

impl<C: Component> Objects<C> {
    /// The set's object, if it has exactly one.
    pub(crate) fn only_object(stored: Prior<'_, Self>) -> Option<ObjectRef> {
        let (component, private) = (&stored.arguments.component, stored.private);
        let mut objects: Vec<_> = if private.inventories.is_empty() {
            // Until the first refresh after an import or a move, the arguments hold the objects as they were found.
            let declared = component.objects(&private.facts).ok()?;
            declared.iter().map(Object::reference).collect()
        } else {
            let inventories = private.inventories.values();
            inventories
                .flat_map(Inventory::objects)
                .take(2)
                .cloned()
                .collect()
        };
        objects.pop().filter(|_| objects.is_empty())
    }
}

impl<F> Private<F> {
    /// Terraform drops the private state of a tainted resource, and of an update whose provider was killed.
    async fn recover_facts<C>(&mut self, component: &C, context: &Context) -> Result<()>
    where
        F: Facts<C>,
    {
        if self.inventories.is_empty() {
            self.facts.gather(component, &context.session()?).await?;
        }
        Ok(())
    }
}

impl<C: Component> Outputs<C> {
    fn new(component: &C) -> Result<Self> {
        Ok(Self {
            id: component.id()?,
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
            component: C::Outputs::default(),
        }
    }
}
