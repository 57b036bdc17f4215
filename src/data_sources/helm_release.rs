//! The data source `windlass_helm_release`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use helm_release::RevisionSummary;
use protocol::{DataSource, Model, Report};
use serde_json::Value;

use crate::arguments::{ReadTimeout, ReleaseName};
use crate::kinds::release::ReleaseId;
use crate::lifecycle::explain;
use crate::provider::{Call, Windlass};
use crate::validated::DnsLabel;

/// Reads a Helm release, whoever installed it, as `helm get` and `helm history` do.
///
/// Its values are stored in state, with any passwords among them. If one of the revisions that are read has write-only
/// values, then `values`, `manifest`, `resources` and `notes` are null.
#[derive(Model)]
pub(crate) struct HelmRelease {
    /// The release's name.
    name: ReleaseName,
    /// The release's namespace.
    #[attribute(default = "default")]
    namespace: DnsLabel,
    /// How many of the newest revisions to read for `history`.
    #[attribute(default = 10, range = 1..)]
    max_history: usize,
    #[attribute(flatten)]
    timeout: ReadTimeout,
}

#[derive(Model)]
pub(crate) struct Found {
    /// `namespace/name`.
    id: String,
    #[attribute(flatten)]
    latest: Revision,
    /// The labels of the release's record, without those that Helm and Windlass set.
    labels: BTreeMap<String, String>,
    /// The values that were given for the latest revision, without the chart's defaults.
    #[attribute(sensitive)]
    values: Value,
    /// The release's YAML, without hooks and with Secret data redacted.
    #[attribute(sensitive)]
    manifest: Option<String>,
    /// The same YAML by object, under the keys that the resource `windlass_helm_release` uses.
    #[attribute(sensitive)]
    resources: Option<BTreeMap<String, String>>,
    /// The chart's rendered notes, with secrets redacted.
    #[attribute(sensitive)]
    notes: Option<String>,
    /// The revisions, oldest first. The last is the one that the other outputs describe.
    history: Vec<Revision>,
}

#[derive(Model)]
struct Revision {
    /// The revision's number.
    #[attribute(rename = "revision")]
    number: u32,
    /// The revision's status, such as `deployed`, `superseded` or `failed`.
    status: String,
    /// When the revision was deployed, in RFC 3339 form.
    updated: String,
    /// The chart's name.
    chart: String,
    /// The chart's version.
    chart_version: String,
    /// The `appVersion` in the chart's `Chart.yaml`.
    app_version: String,
    /// The text that `helm history` shows for the revision.
    description: String,
}

impl DataSource for HelmRelease {
    type Provider = Windlass;
    type Arguments = Self;
    type Outputs = Found;

    const NAME: &'static str = "windlass_helm_release";

    async fn read(call: &Call, arguments: Self) -> Result<Found> {
        let id = ReleaseId {
            namespace: arguments.namespace.to_string(),
            name: arguments.name.to_string(),
        };
        let (release, session) = (id.release(call)?, arguments.timeout.session(call)?);
        let found = release
            .describe(&session, arguments.max_history)
            .await
            .map_err(|error| explain(&id, "cannot be read", error, None))?;
        let found = found.with_context(|| {
            format!(
                "{id} does not exist\nCheck its name and namespace. If something has yet to install it, add \
                 `depends_on`."
            )
        })?;
        // The description of a failed revision is an error, which may quote a value.
        for secret in found.secrets {
            call.secret(secret);
        }
        let summaries = found.earlier.iter().chain([&found.latest]);
        Ok(Found {
            id: format!("{}/{}", id.namespace, id.name),
            history: summaries
                .map(|summary| Revision::of(summary, call))
                .collect(),
            latest: Revision::of(&found.latest, call),
            labels: found.labels,
            values: found.values.map(|values| values.to_json()).into(),
            manifest: found.outputs.manifest,
            resources: found.outputs.resources,
            notes: found.outputs.notes,
        })
    }
}

impl Revision {
    fn of(summary: &RevisionSummary, report: &Report) -> Self {
        Self {
            number: summary.revision,
            status: summary.status.to_string(),
            updated: summary.updated.clone(),
            chart: summary.chart_name.clone(),
            chart_version: summary.chart_version.clone(),
            app_version: summary.app_version.clone(),
            description: report.scrub(&summary.description),
        }
    }
}
