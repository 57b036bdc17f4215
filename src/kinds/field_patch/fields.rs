//! What a resource that is a patch provides, and the arguments that all patches take.

use anyhow::Result;
use kube_client::{LiveObject, ObjectRef};
use kube_ops::patch::{self, FieldPatch, PatchOwner};
use kube_ops::{Condition, Detail, Object};
use protocol::{Model, Moved, Partial};
use serde_json::Value;

use crate::lifecycle::Context;
use crate::validated::FieldManager;

/// The arguments that say which fields of which object a patch holds.
pub(crate) trait Fields: protocol::Object {
    /// The resource's type.
    const NAME: &'static str;

    /// Whether fields other than passwords can hold a secret. If not, the target's annotation keeps every overwritten value.
    const MAY_HOLD_SECRETS: bool = true;

    /// What the resource reports of its target.
    type Observed: protocol::Object + Default;

    /// The target's identity, and the fields.
    fn object(&self) -> Result<Object>;

    fn id(target: &ObjectRef, manager: &str) -> String;

    fn import_id(target: &ObjectRef, manager: &str) -> String {
        Self::id(target, manager)
    }

    /// The target and the manager that an import names.
    fn parse_id(id: &str) -> Result<(ObjectRef, &str)>;

    /// The inverse of [`Self::object`].
    fn from_object(object: Value) -> Result<Self>;

    /// The object that another provider's resource has applied, and its field manager. It declines with `None`.
    fn move_from(_source: &Moved) -> Result<Option<(Value, &str)>> {
        Ok(None)
    }

    fn observe(_live: &LiveObject) -> Result<Self::Observed> {
        Ok(Self::Observed::default())
    }

    fn validate(_config: &Partial<Self>) -> Result<()> {
        Ok(())
    }

    /// The secrets in a target that is no Secret, which a preview must not show.
    fn secrets_in(_live: &Value) -> Vec<&str> {
        Vec::new()
    }

    /// Refuses fields that would not stay on this target.
    fn check_target(&self, _live: &LiveObject) -> Result<()> {
        Ok(())
    }

    /// What else a changed plan should say. `live` is the target, if it exists yet.
    fn cautions(&self, _options: &PatchOptions, _live: Option<&LiveObject>) -> Vec<String> {
        Vec::new()
    }

    /// What an apply waits for after it has written.
    fn awaited(&self) -> Option<Condition> {
        None
    }
}

#[derive(Model, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnDestroy {
    Restore,
    Release,
    Keep,
}

/// What every patch takes.
#[derive(Model)]
pub(crate) struct PatchOptions {
    /// Takes fields to which another manager has given another value. Without it, that is an error.
    #[attribute(default)]
    pub force: bool,
    /// The name under which the fields are held, after the prefix `windlass-patch-` by which releases
    /// and manifests know to leave them alone. Without it, the patch gets a name of its own.
    pub(super) field_manager: Option<FieldManager>,
    /// What a destroy does with the fields. `restore` removes those that the patch added, and gives
    /// overwritten ones their earlier value unless someone has changed them since; so does removing a
    /// field from the patch. `release` removes all that no one else holds. `keep` leaves them.
    #[attribute(default = "restore")]
    pub on_destroy: OnDestroy,
}

impl PatchOptions {
    pub(super) fn on_destroy(&self) -> patch::OnDestroy {
        match self.on_destroy {
            OnDestroy::Restore => patch::OnDestroy::Restore,
            OnDestroy::Release => patch::OnDestroy::Release,
            OnDestroy::Keep => patch::OnDestroy::Keep,
        }
    }

    pub(super) fn patch<F: Fields>(&self, fields: &F, context: &Context) -> Result<FieldPatch> {
        let object = fields.object()?;
        object
            .secret_values()
            .into_iter()
            .for_each(|secret| context.secret(secret));
        context.object(object.kind(), object.namespace(), object.name());
        let manager = self.field_manager.as_ref().map(ToString::to_string);
        Ok(FieldPatch {
            object,
            manager,
            force: self.force,
            on_destroy: self.on_destroy(),
            owner: owner(context),
            is_unfinished: false,
            detail: if F::MAY_HOLD_SECRETS {
                context.detail()
            } else {
                Detail::Full
            },
        })
    }
}

pub(super) fn owner(context: &Context) -> PatchOwner {
    PatchOwner {
        token: context.token().unwrap_or_default().to_owned(),
        is_imported: context.is_imported(),
    }
}
