use std::collections::BTreeMap;

use jiff::Timestamp;
use kube_client::LiveObject;
use serde::Deserialize;
use serde_json::json;

use crate::marks::{RESERVED_LABELS, UNFINISHED};
use crate::status::Status;

pub(crate) type StringMap = BTreeMap<String, String>;

/// This annotation names the operation that wrote the record. Anyone else who rewrites the record drops it.
pub(super) const HOLDER: &str = "windlass.dev/operation";
/// This annotation says when that operation was last alive, by the server's clock. It is removed when it ends.
pub(super) const HEARTBEAT: &str = "windlass.dev/heartbeat";

/// What the metadata of a record's Secret or ConfigMap says.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RecordMeta {
    pub revision: u32,
    pub status: Status,
    pub uid: String,
    pub resource_version: String,
    pub created: Timestamp,
    pub labels: StringMap,
    pub annotations: StringMap,
}

impl RecordMeta {
    /// Returns `None` for an object that lacks a record's labels.
    pub(super) fn of(object: &LiveObject) -> Option<Self> {
        let metadata = object.metadata();
        Some(Self {
            revision: object.label("version")?.parse().ok()?,
            status: Status::deserialize(json!(object.label("status"))).unwrap_or_default(),
            uid: object.uid().to_owned(),
            resource_version: object.resource_version().to_owned(),
            created: metadata.creation_timestamp.as_ref()?.0,
            labels: metadata.labels.clone().unwrap_or_default(),
            annotations: metadata.annotations.clone().unwrap_or_default(),
        })
    }

    /// The records among `objects`, oldest first.
    pub(crate) fn sorted(objects: &[LiveObject]) -> Vec<Self> {
        let mut records: Vec<_> = objects.iter().filter_map(Self::of).collect();
        records.sort_by_key(|meta| meta.revision);
        records
    }

    pub(crate) fn user_labels(&self) -> StringMap {
        let mut labels = self.labels.clone();
        labels.retain(|key, _| !RESERVED_LABELS.contains(&key.as_str()));
        labels
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        self.labels.contains_key(UNFINISHED)
    }

    pub(super) fn holder(&self) -> Option<&String> {
        self.annotations.get(HOLDER)
    }

    pub(super) fn heartbeat(&self) -> Option<Timestamp> {
        self.annotations.get(HEARTBEAT)?.parse().ok()
    }
}
