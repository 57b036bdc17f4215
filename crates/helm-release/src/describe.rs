//! Reads what a release's records say, for a caller that does not manage the release.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use helm_chart::Values;
use kube_client::Session;

use crate::error::Error;
use crate::outputs::Outputs;
use crate::secret_values::{self, ScreenedValues};
use crate::status::Status;
use crate::storage::{Decoder, Revision, Store};

pub struct Description {
    pub latest: RevisionSummary,
    /// The revisions before the latest, oldest first.
    pub earlier: Vec<RevisionSummary>,
    /// The labels of the latest record, without the reserved ones.
    pub labels: BTreeMap<String, String>,
    /// The values that were given for the latest revision. This is `None` if write-only values may be among them.
    pub values: Option<Values>,
    pub outputs: Outputs,
    /// The texts that a summary's description must not be shown with.
    pub secrets: Vec<String>,
}

/// One line of `helm history`.
pub struct RevisionSummary {
    pub revision: u32,
    pub status: Status,
    pub updated: String,
    pub chart_name: String,
    pub chart_version: String,
    pub app_version: String,
    pub description: String,
}

/// What the latest revision was installed from, as far as its record says and as far as that may be shown.
pub struct Inputs {
    pub chart_name: String,
    pub chart_version: String,
    pub labels: BTreeMap<String, String>,
    pub values: ScreenedValues,
}

pub(crate) async fn describe(
    store: &Store,
    session: &Session,
    count: usize,
) -> Result<Option<Description>, Error> {
    let mut revisions = read_all(store, session).await?;
    let is_confidential = has_write_only(&revisions);
    revisions.drain(..revisions.len().saturating_sub(count));
    let Some((latest, earlier)) = revisions.split_last() else {
        return Ok(None);
    };
    let outputs = if is_confidential {
        Outputs::default()
    } else {
        Outputs::of(latest, &store.namespace, session).await?
    };
    Ok(Some(Description {
        latest: RevisionSummary::of(latest),
        earlier: earlier.iter().map(RevisionSummary::of).collect(),
        labels: latest.meta.user_labels(),
        values: (!is_confidential).then(|| latest.record.config.clone()),
        outputs,
        secrets: revisions.iter().flat_map(secret_values::texts).collect(),
    }))
}

pub(crate) async fn inputs(store: &Store, session: &Session) -> Result<Option<Inputs>, Error> {
    let mut revisions = read_all(store, session).await?;
    let (is_confidential, latest) = (has_write_only(&revisions), revisions.pop());
    let installed = latest.filter(|latest| latest.meta.status != Status::Uninstalled);
    Ok(installed.map(|latest| Inputs {
        chart_name: latest.record.chart_field("name").to_owned(),
        chart_version: latest.record.chart_field("version").to_owned(),
        labels: latest.meta.user_labels(),
        values: secret_values::screen(&latest, is_confidential),
    }))
}

/// `helm upgrade --reuse-values` passes write-only values on without their mark, so every revision counts.
fn has_write_only(revisions: &[Revision]) -> bool {
    revisions.iter().any(|it| it.record.has_write_only())
}

/// Reads the revisions, oldest first. One that is deleted meanwhile is left out.
async fn read_all(store: &Store, session: &Session) -> Result<Vec<Revision>, Error> {
    let (records, decoder) = (store.list(session).await?, Decoder::default());
    let read = try_join_all(
        records
            .iter()
            .map(|meta| store.read(session, meta.revision, &decoder)),
    )
    .await?;
    Ok(read.into_iter().flatten().collect())
}

impl RevisionSummary {
    fn of(Revision { meta, record, .. }: &Revision) -> Self {
        Self {
            revision: meta.revision,
            status: meta.status,
            updated: record.info.last_deployed.clone(),
            chart_name: record.chart_field("name").to_owned(),
            chart_version: record.chart_field("version").to_owned(),
            app_version: record.chart_field("appVersion").to_owned(),
            description: record.info.description.clone(),
        }
    }
}
