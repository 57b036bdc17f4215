//! Some fields of an object that something else owns.

mod converge;
mod fields;
mod preview;

use anyhow::{Context as _, Result};
use kube_client::{LiveObject, ObjectRef};
use kube_ops::patch::PatchState;
use kube_ops::{Changes, PATCH_MANAGER_PREFIX};
use protocol::{Model, Moved, Object, Partial, Plan, Presence, Report};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use fields::{Fields, OnDestroy, PatchOptions};

use crate::lifecycle::{
    Action, Context, Imported, Kind, Preview, Prior, StateMut, nothing_to_import,
};

#[derive(Model)]
pub(crate) struct Patch<F: Fields> {
    #[attribute(flatten)]
    fields: F,
    #[attribute(flatten)]
    options: PatchOptions,
}

#[derive(Model)]
pub(crate) struct Outputs<F: Fields> {
    /// The patch's ID.
    id: String,
    /// The name under which the fields are held.
    field_manager: String,
    #[attribute(flatten)]
    observed: F::Observed,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Private {
    #[serde(rename = "hold")]
    patch: PatchState,
    /// The object that was last written to. After a failed update, the stored arguments may name another.
    target: Option<ObjectRef>,
}

impl<F: Fields> Kind for Patch<F> {
    const TYPE_NAME: &'static str = F::NAME;
    const TYPE_DESCRIPTION: &'static str = F::DESCRIPTION;
    const OBSERVES_FAILURE: bool = false;

    type Outputs = Outputs<F>;
    type Private = Private;
    type Resolved = ();

    fn subject(prior: Prior<'_, Self>) -> Result<String> {
        Ok(subject(&prior.arguments.patched_object(prior.private)?))
    }

    fn validate(config: &Partial<Self>, _: &Report) -> Result<()> {
        let fields = config.part(Self::FIELDS);
        F::validate(&fields)?;
        fields
            .known()
            .map_or(Ok(()), |fields| fields.object().map(drop))
    }

    /// A patch gets a new field manager when it moves to another object, and at its first write after
    /// it was imported from the manager of another tool.
    fn promise(
        plan: &mut Plan<'_, Self, Outputs<F>>,
        _: Option<&()>,
        written: Option<Prior<'_, Self>>,
    ) {
        let Some(prior) = written else { return };
        let stays = || {
            let target = plan.config().get(Self::FIELDS)?.object().ok()?.reference();
            Some(is_same_object(
                &target,
                &prior.arguments.patched_object(prior.private).ok()?,
            ))
        };
        if stays() != Some(true)
            || !prior
                .private
                .patch
                .manager()
                .starts_with(PATCH_MANAGER_PREFIX)
        {
            plan.unknown(Outputs::FIELD_MANAGER);
        }
    }

    fn is_outdated(&self, (): &(), prior: Prior<'_, Self>) -> Result<bool> {
        let is_renamed = self
            .options
            .field_manager
            .as_ref()
            .is_some_and(|manager| **manager != prior.outputs.field_manager);
        Ok(is_renamed || self.fields.object()? != prior.arguments.fields.object()?)
    }

    async fn forecast(
        &self,
        context: &Context,
        (): &(),
        _: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Option<Changes>> {
        preview::forecast(self, context, prior).map(Some)
    }

    async fn preview(
        &self,
        context: &Context,
        (): &(),
        _: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Vec<Preview>> {
        Ok(vec![preview::preview(self, context, prior).await?])
    }

    async fn converge(
        &self,
        context: &Context,
        (): &(),
        _: Action,
        previous: Option<&Self>,
        state: StateMut<'_, Self>,
    ) -> Result<()> {
        converge::converge(self, context, previous, state).await
    }

    async fn observe(&self, context: &Context, state: StateMut<'_, Self>) -> Result<Presence> {
        let target = self.patched_object(state.private)?;
        let Some(live) = read(context, &target).await? else {
            return Ok(Presence::Gone);
        };
        let (desired, stored) = (
            self.options.patch(&self.fields, context)?,
            &state.private.patch,
        );
        *state.drift = if stored.is_taken(&live, &desired.owner) {
            vec![format!(
                "{target}: the patch now belongs to another resource"
            )]
        } else {
            stored
                .drift(&desired, &live)
                .iter()
                .map(|path| format!("{target}: {path}"))
                .collect()
        };
        state.outputs.observed = F::observe(&live)?;
        Ok(Presence::Present)
    }

    async fn remove(&self, context: &Context, state: StateMut<'_, Self>) -> Result<()> {
        converge::release(self, context, state.outputs, state.private).await
    }

    async fn import(context: &Context, id: &str) -> Result<Imported<Self>> {
        let (target, manager) = F::parse_id(id)?;
        let live = read(context, &target)
            .await?
            .with_context(|| nothing_to_import(&target))?;
        let (patch, object) = PatchState::import(&live, manager)
            .map_err(|error| context.failure(subject(&target), error))?;
        Self::imported(&target, patch, object)
    }

    fn move_from(source: &Moved, _: &Report) -> Result<Option<Imported<Self>>> {
        let imported = |(object, manager)| {
            Self::imported(&ObjectRef::of(&object), PatchState::empty(manager), object)
        };
        F::move_from(source)?.map(imported).transpose()
    }
}

impl<F: Fields> Patch<F> {
    fn imported(target: &ObjectRef, patch: PatchState, object: Value) -> Result<Imported<Self>> {
        Ok(Imported {
            arguments: Self {
                fields: F::from_object(object)?,
                options: PatchOptions::from_json(json!({}))?,
            },
            outputs: Outputs::new(target, &patch, F::Observed::default()),
            private: Private {
                patch,
                target: None,
            },
            needs_apply: true,
            timeout: None,
        })
    }

    /// The object that holds the fields now, given that these are the stored arguments.
    fn patched_object(&self, private: &Private) -> Result<ObjectRef> {
        match &private.target {
            Some(target) => Ok(target.clone()),
            None => Ok(self.fields.object()?.reference()),
        }
    }
}

impl<F: Fields> Outputs<F> {
    fn new(target: &ObjectRef, patch: &PatchState, observed: F::Observed) -> Self {
        Self {
            id: F::id(target, patch.manager()),
            field_manager: patch.manager().to_owned(),
            observed,
        }
    }
}

impl<F: Fields> Default for Outputs<F> {
    fn default() -> Self {
        Self {
            id: String::new(),
            field_manager: String::new(),
            observed: F::Observed::default(),
        }
    }
}

async fn read(context: &Context, target: &ObjectRef) -> Result<Option<LiveObject>> {
    let live = context.session()?.cache().get(target).await;
    live.map_err(|error| context.failure(subject(target), error))
}

fn subject(target: &ObjectRef) -> String {
    format!("Patch of {target}")
}

/// A patch that names no namespace goes to the default one.
fn is_same_object(one: &ObjectRef, other: &ObjectRef) -> bool {
    let key = |object: &ObjectRef| {
        ObjectRef {
            namespace: Some(object.namespace_or_default().to_owned()),
            ..object.clone()
        }
        .key()
    };
    key(one) == key(other)
}
