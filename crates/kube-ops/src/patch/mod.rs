//! Holds some fields of an object that is someone else's, and gives them back.
//!
//! Every write names the target's UID and the version that was read. So a patch never creates its target, and what it
//! remembers of overwritten values is what it really overwrote.

mod additions;
mod apply;
mod journal;
mod manager;
mod release;
mod state;

use kube_client::{LiveObject, ObjectRef, Session, WriteOptions};
use serde_json::Value;

pub use apply::{apply, dry_run};
pub use journal::strip_journals;
pub use release::release;
pub use state::PatchState;

use crate::{
    diff::Detail,
    error::{Error, Result},
    managed_fields::PATCH_MANAGER_PREFIX,
    object::Object,
    wait::wait_for,
    write::{Guard, is_stale, server_side_apply},
};

/// Fields to hold on an existing object.
#[derive(Clone, Debug)]
pub struct FieldPatch {
    /// The target's identity, and the fields.
    pub object: Object,
    /// What follows the prefix in the manager's name. Without it the present manager stays, and a new patch gets one
    /// that is derived from the names of its fields.
    pub manager: Option<String>,
    /// Whether to take fields to which other managers have given other values.
    pub force: bool,
    /// This also applies to a field that leaves the patch.
    pub on_destroy: OnDestroy,
    pub owner: PatchOwner,
    /// Whether this is a create that can still fail after its write. Another create may then resume the patch.
    pub is_unfinished: bool,
    /// Overwritten values that a preview of this detail may show are also kept in an annotation of the target.
    pub detail: Detail,
}

/// The resource that a patch belongs to.
#[derive(Clone, Debug, Default)]
pub struct PatchOwner {
    pub token: String,
    /// Whether the patch was imported and not yet applied, so that it still has the token of an earlier owner.
    pub is_imported: bool,
}

/// How a patch lets go of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDestroy {
    /// An added field goes. An overwritten one gets its earlier value and owners back.
    Restore,
    /// The field goes, unless another manager holds it too.
    Release,
    /// The field keeps its value.
    Keep,
}

/// Reads a patch's target, and waits for it if something else has yet to create it.
pub async fn await_target(session: &Session, target: &ObjectRef) -> Result<LiveObject> {
    match session.cache().get(target).await? {
        Some(live) => Ok(live),
        None => wait_for(session, target, &[]).await.map_err(|error| {
            if error.is_timeout() {
                Error::NoTarget(target.clone().into())
            } else {
                error
            }
        }),
    }
}

/// Sets of objects know a patch's manager by its prefix, and leave its fields alone.
fn qualified(name: &str) -> String {
    if name.starts_with(PATCH_MANAGER_PREFIX) {
        name.to_owned()
    } else {
        format!("{PATCH_MANAGER_PREFIX}-{name}")
    }
}

/// Applies `body` to exactly the version `live` of its target.
async fn send(
    session: &Session,
    live: &LiveObject,
    body: &Value,
    options: WriteOptions<'_>,
) -> Result<LiveObject> {
    server_side_apply(session, body, Guard::Exactly(live), options)
        .await
        .map_err(|error| {
            let causes = error.status().into_iter().flat_map(|status| &status.causes);
            let conflicts = causes
                .filter(|cause| cause.reason == "FieldManagerConflict")
                .map(|cause| {
                    let manager = cause.message.split('"').nth(1).unwrap_or(&cause.message);
                    format!("  {}: {manager}", cause.field.trim_start_matches('.'))
                });
            match conflicts.collect::<Vec<_>>() {
                conflicts if conflicts.is_empty() => error.into(),
                conflicts => Error::FieldConflict {
                    target: ObjectRef::of(body).into(),
                    conflicts,
                },
            }
        })
}

/// Whether the target changed or went between our read and our write.
fn target_has_changed(error: &Error) -> bool {
    error.is(|error| is_stale(error) || error.is_not_found() || error.is_unknown_kind())
}
