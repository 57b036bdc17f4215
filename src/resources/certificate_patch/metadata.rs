//! A Certificate's `metadata`: what a patch can hold, and what the server adds.

use protocol::Model;
use serde::{Deserialize, Serialize};

use crate::arguments::Metadata;
use crate::validated::{LabelKey, not_empty};

#[derive(Model, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PatchMetadata {
    #[attribute(flatten)]
    #[serde(flatten)]
    pub basics: Metadata,
    /// Finalizers. Each is held by itself, and those of others stay.
    pub finalizers: Option<Vec<LabelKey>>,
    /// Owners, told apart by `uid`. The Certificate is deleted when its last owner is.
    pub owner_references: Option<Vec<OwnerReference>>,
}

#[derive(Model, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OwnerReference {
    /// The owner's API version.
    #[attribute(validate = not_empty)]
    pub api_version: String,
    /// The owner's kind.
    #[attribute(validate = not_empty)]
    pub kind: String,
    /// The owner's name.
    #[attribute(validate = not_empty)]
    pub name: String,
    /// The owner's UID.
    #[attribute(validate = not_empty)]
    pub uid: String,
    /// Whether this owner controls the Certificate.
    pub controller: Option<bool>,
    /// Whether the owner's foreground deletion waits for the Certificate's.
    pub block_owner_deletion: Option<bool>,
}

#[derive(Model, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LiveMetadata {
    #[attribute(flatten)]
    #[serde(flatten)]
    pub settable: PatchMetadata,
    /// Tells the Certificate from an earlier one of the same name.
    uid: String,
    /// Rises with each change of the spec.
    generation: Option<i64>,
    /// Changes with each write.
    resource_version: String,
    /// When the Certificate was created.
    creation_timestamp: Option<String>,
    /// When its deletion was asked for.
    deletion_timestamp: Option<String>,
}
