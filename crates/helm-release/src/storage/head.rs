//! What a record's Secret or ConfigMap says without its payload.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use kube_ops::{FieldSet, Manager};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) type Strings = BTreeMap<String, String>;

/// The labels that Helm itself sets on a record.
pub const RESERVED_LABELS: [&str; 6] = [
    "name",
    "owner",
    "status",
    "version",
    "createdAt",
    "modifiedAt",
];

/// Names the operation that wrote the record. Whoever rewrites the record drops it.
pub(super) const HOLDER: &str = "windlass.dev/operation";
/// When that operation last showed life, by the server's clock. Absent once it has ended.
pub(super) const HEARTBEAT: &str = "windlass.dev/heartbeat";

/// A revision's status, as Helm spells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    Deployed,
    Superseded,
    Failed,
    Uninstalling,
    Uninstalled,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Status {
    pub(crate) fn is_pending(self) -> bool {
        matches!(
            self,
            Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback
        )
    }

    pub(crate) fn has_succeeded(self) -> bool {
        matches!(self, Self::Deployed | Self::Superseded)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub revision: u32,
    pub status: Status,
    pub uid: String,
    pub resource_version: String,
    pub created: Timestamp,
    /// When its payload was last written, by the server's clock.
    pub written: Option<Timestamp>,
    pub labels: Strings,
    pub annotations: Strings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    uid: String,
    resource_version: String,
    creation_timestamp: Timestamp,
    labels: Strings,
    annotations: Strings,
}

impl Head {
    /// `None` for an object that lacks a record's labels.
    pub(super) fn of(object: &Value) -> Option<Self> {
        let metadata = Metadata::deserialize(&object["metadata"]).ok()?;
        Some(Self {
            revision: metadata.labels.get("version")?.parse().ok()?,
            status: Status::deserialize(&object["metadata"]["labels"]["status"])
                .unwrap_or_default(),
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            created: metadata.creation_timestamp,
            written: payload_written(object),
            labels: metadata.labels,
            annotations: metadata.annotations,
        })
    }

    pub(crate) fn user_labels(&self) -> Strings {
        let mut labels = self.labels.clone();
        labels.retain(|key, _| !RESERVED_LABELS.contains(&key.as_str()));
        labels
    }

    pub(super) fn holder(&self) -> Option<&String> {
        self.annotations.get(HOLDER)
    }

    pub(super) fn heartbeat(&self) -> Option<Timestamp> {
        self.annotations.get(HEARTBEAT)?.parse().ok()
    }
}

fn payload_written(object: &Value) -> Option<Timestamp> {
    let payload = "data.release".parse().ok()?;
    let managers = FieldSet::managers(object);
    let writers = managers
        .iter()
        .filter(|manager| manager.fields.owns(&payload, object));
    writers.filter_map(Manager::written).max()
}
