//! What a release reports.

use std::collections::BTreeMap;

use helm_release::Observation;
use protocol::{Model, Report};

use crate::arguments::Naming;
use crate::kinds::release::Tracked;

#[derive(Model, Default)]
pub(crate) struct Outputs {
    /// `namespace/name`, which is also the ID to import by.
    #[attribute(stable)]
    pub(super) id: String,
    /// The release's namespace.
    pub(super) namespace: String,
    /// The version of the chart in the latest revision.
    pub(super) chart_version: String,
    /// The SHA-256 of the content of the chart last applied, subcharts included.
    pub(super) chart_digest: Option<String>,
    /// The objects and fields that differ from what was applied, as the last refresh found them.
    pub(super) drift: Vec<String>,
    #[attribute(flatten)]
    pub(super) latest: Latest,
}

/// The outputs that only a new revision changes.
#[derive(Model, Default)]
pub(crate) struct Latest {
    /// The number of the latest revision.
    revision: u32,
    /// Its status, such as `deployed` or `failed`.
    status: String,
    /// The `appVersion` in the chart's `Chart.yaml`.
    app_version: String,
    /// The release's YAML, without hooks and with Secret data redacted. Null with write-only values.
    #[attribute(sensitive)]
    manifest: Option<String>,
    /// The same YAML by object, under `kind/namespace/name` or `kind/name`.
    #[attribute(sensitive)]
    resources: Option<BTreeMap<String, String>>,
    /// The chart's rendered notes, with secrets redacted. Null with write-only values.
    #[attribute(sensitive)]
    notes: Option<String>,
}

impl Outputs {
    pub(super) fn of(naming: &Naming) -> Self {
        Self {
            id: naming.id(),
            namespace: naming.namespace().to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn record(&mut self, seen: Observation, tracked: &Tracked, report: &Report) {
        self.chart_digest = tracked.pin().map(|pin| pin.digest);
        self.chart_version = seen.chart_version;
        self.drift = seen.drift;
        self.latest.revision = seen.revision;
        self.latest.status = seen.status.to_string();
        self.latest.app_version = seen.app_version;
        if let Some(texts) = seen.outputs {
            self.latest.manifest = texts.manifest;
            self.latest.resources = texts.resources;
            self.latest.notes = texts.notes.map(|notes| report.scrub(&notes));
        }
    }
}
