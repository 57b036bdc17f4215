//! Reads and edits `metadata.managedFields`, the API server's record of who wrote each field.

pub(crate) mod edit;
mod field_set;
mod holders;
mod path;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube_client::LiveObject;
use serde_json::Value;

pub use field_set::FieldSet;
pub(crate) use holders::{Holders, ListType};
pub(crate) use path::ManagedPath;

/// A field manager whose name starts with this belongs to a patch.
pub const PATCH_MANAGER_PREFIX: &str = "windlass-patch";

/// One entry of `metadata.managedFields`.
#[derive(Clone, Copy, Debug)]
pub struct Manager<'a> {
    pub name: &'a str,
    /// Whether it wrote by server-side apply.
    pub applied: bool,
    pub subresource: Option<&'a str>,
    /// When it last changed anything, to the second.
    pub time: Option<Timestamp>,
    pub fields: FieldSet<'a>,
    pub(crate) entry: &'a ManagedFieldsEntry,
}

impl<'a> Manager<'a> {
    /// Every manager that holds fields of `live`.
    pub fn all(live: &'a LiveObject) -> impl Iterator<Item = Self> + Clone {
        live.managed_fields().iter().map(Self::of)
    }

    /// The entry that records what the manager `name` has applied to `live`.
    pub(crate) fn applier(live: &'a LiveObject, name: &str) -> Option<Self> {
        Self::all(live).find(|manager| manager.is_applier(name))
    }

    pub(crate) fn of(entry: &'a ManagedFieldsEntry) -> Self {
        Self {
            name: entry.manager.as_deref().unwrap_or_default(),
            applied: entry.operation.as_deref() == Some("Apply"),
            subresource: entry.subresource.as_deref().filter(|name| !name.is_empty()),
            time: entry.time.as_ref().map(|time| time.0),
            fields: FieldSet(
                entry
                    .fields_v1
                    .as_ref()
                    .map_or(&Value::Null, |fields| &fields.0),
            ),
            entry,
        }
    }

    pub(crate) fn is_applier(&self, name: &str) -> bool {
        self.applied && self.subresource.is_none() && self.name == name
    }

    pub fn is_patch(&self) -> bool {
        self.name.starts_with(PATCH_MANAGER_PREFIX)
    }

    /// Whether the name fits `pattern`, in which a final `*` stands for any ending.
    pub fn is_named(&self, pattern: &str) -> bool {
        pattern
            .strip_suffix('*')
            .map_or(self.name == pattern, |prefix| self.name.starts_with(prefix))
    }
}
