//! What a caller remembers of a release between calls.

use helm_chart::KeyPath;
use kube_client::ObjectRef;
use kube_ops::Inventory;
use serde::{Deserialize, Serialize};

use super::RenderInputs;
use super::digest::{ContentDigests, arguments_digest, recipe_digest};
use crate::driver::Driver;
use crate::spec::{OnDrift, Spec, WriteOnly};
use crate::status::Status;
use crate::storage::{History, Record, RecordMeta, Revision};

/// With this, a refresh need not read the record and a plan need not load the chart. It holds no secret, and no digest
/// of a write-only value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LastApplied {
    /// This is `None` after an import.
    #[serde(rename = "applied")]
    pub(crate) spec: Option<AppliedSpec>,
    #[serde(rename = "seen")]
    pub(crate) observed: Option<ObservedRevision>,
}

/// Digests of the chart and the spec that the caller last applied.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AppliedSpec {
    /// The UID of the newest record that is known to match.
    pub record_uid: String,
    pub recipe: String,
    pub arguments: String,
    pub content: ContentDigests,
    pub write_only: Vec<KeyPath>,
    pub ignored: Vec<KeyPath>,
    pub labels: Vec<String>,
    pub patched: bool,
    /// The objects that we wrote from `crds/`.
    #[serde(default, skip_serializing_if = "Inventory::is_empty")]
    pub crds: Inventory,
    /// This is `None` if another tool, or version 0.1.0, rendered the revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub render_inputs: Option<RenderInputs>,
}

/// The last revision, as it was last read or written.
#[derive(Clone, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "this is a stored format")]
pub(crate) struct ObservedRevision {
    pub driver: Driver,
    pub record_uid: String,
    pub resource_version: String,
    pub revision: u32,
    pub status: Status,
    pub chart_name: String,
    pub chart_version: String,
    pub app_version: String,
    /// Whether it differs from what was applied.
    pub diverged: bool,
    /// Whether an operation of ours made it and did not succeed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// Whether the records carry another owner's token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub taken_over: bool,
    /// Whether an object has drifted whose kind is no longer served. Only an upgrade can bring the kind back.
    pub unserved: bool,
    /// Those of the objects from `crds/` that have drifted. The record does not hold them, so a repair needs the chart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drifted_crds: Vec<ObjectRef>,
    /// Whether write-only values may be in it.
    pub confidential: bool,
    /// Whether the caller has been given the outputs `manifest` and `resources` for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reported_manifest: bool,
    pub inventory: Inventory,
}

/// How a release, as it was last observed, compares with a chart and a spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncStatus {
    /// The last revision was deployed from these arguments. Its objects may still have drifted.
    InSync,
    /// The arguments differ from those last applied, or none have been applied since an import.
    ArgumentsChanged,
    /// Our own last operation failed or was killed.
    Unfinished,
    /// The arguments are unchanged, but someone else made a revision, took the release over or changed its CRDs.
    Drifted,
}

impl SyncStatus {
    /// Whether the caller has to [converge](crate::Release::converge) the release.
    pub fn needs_converge(self, on_drift: OnDrift) -> bool {
        match self {
            Self::InSync => false,
            Self::ArgumentsChanged | Self::Unfinished => true,
            Self::Drifted => on_drift == OnDrift::Repair,
        }
    }
}

impl LastApplied {
    pub(crate) const EMPTY: Self = Self {
        spec: None,
        observed: None,
    };

    pub fn sync_status(&self, chart_digest: &str, spec: &Spec) -> SyncStatus {
        let (Some(applied), Some(observed)) = (&self.spec, &self.observed) else {
            return SyncStatus::ArgumentsChanged;
        };
        let same_write_only = match &spec.write_only {
            WriteOnly::Keep => self.has_write_only(),
            WriteOnly::Send(values) if !values.is_empty() => false,
            WriteOnly::Send(_) | WriteOnly::None => !self.has_write_only(),
        };
        if !same_write_only
            || applied.recipe != recipe_digest(chart_digest, spec)
            || applied.arguments != arguments_digest(spec, &applied.write_only)
        {
            SyncStatus::ArgumentsChanged
        } else if observed.unfinished && !observed.taken_over {
            SyncStatus::Unfinished
        } else if observed.is_foreign()
            || observed.taken_over
            || observed.unserved
            || !observed.drifted_crds.is_empty()
        {
            SyncStatus::Drifted
        } else {
            SyncStatus::InSync
        }
    }

    /// Whether write-only values have been sent, so that [`WriteOnly::Keep`] can find them.
    pub fn has_write_only(&self) -> bool {
        let applied = self.spec.as_ref();
        applied.is_some_and(|applied| !applied.write_only.is_empty())
    }

    /// The release's objects, as they were last observed.
    pub fn observed_objects(&self) -> Inventory {
        let observed = self.observed.as_ref();
        observed.map(|it| it.inventory.clone()).unwrap_or_default()
    }

    pub(crate) fn render_inputs(&self) -> Option<&RenderInputs> {
        self.spec.as_ref()?.render_inputs.as_ref()
    }

    /// Whether this is the record of what was last applied.
    pub(crate) fn is_stored_in(&self, meta: &RecordMeta) -> bool {
        let applied = self.spec.as_ref();
        applied.is_some_and(|applied| applied.record_uid == meta.uid)
    }

    /// What was observed of this record, unless it has been rewritten since.
    pub(crate) fn observation_of(&self, meta: &RecordMeta) -> Option<&ObservedRevision> {
        self.observed.as_ref().filter(|observed| {
            observed.record_uid == meta.uid && observed.resource_version == meta.resource_version
        })
    }

    /// Keeps the observation of a record valid after a write that changed only its labels.
    pub(crate) fn follow_relabelling(&mut self, old: &RecordMeta, new: &RecordMeta) {
        if self.observation_of(old).is_some()
            && let Some(observed) = &mut self.observed
        {
            observed.resource_version.clone_from(&new.resource_version);
        }
    }

    /// Every object that may be the release's. The fingerprints are kept if no one has made a revision since.
    pub(crate) fn inventory(&self, history: &History, namespace: &str) -> Inventory {
        let observed = history
            .last()
            .and_then(|last| self.observation_of(&last.meta));
        let known = observed.map(|observed| observed.inventory.clone());
        history.inventory(known.unwrap_or_default(), namespace)
    }
}

impl AppliedSpec {
    /// Whether another record has the same chart and values, apart from the write-only ones.
    pub(crate) fn matches(&self, record: &Record) -> bool {
        let same_recipe = match record.recipe_mark() {
            Some(mark) => mark.recipe == self.recipe,
            // Another tool cannot have applied our patches.
            None => !self.patched,
        };
        let masked = [self.write_only.as_slice(), &self.ignored].concat();
        same_recipe && ContentDigests::of(record, &masked) == self.content
    }
}

impl ObservedRevision {
    pub(crate) fn new(driver: Driver, revision: &Revision, applied: Option<&AppliedSpec>) -> Self {
        let Revision { meta, record, .. } = revision;
        Self {
            driver,
            record_uid: meta.uid.clone(),
            resource_version: meta.resource_version.clone(),
            revision: meta.revision,
            status: meta.status,
            chart_name: record.chart_field("name").to_owned(),
            chart_version: record.chart_field("version").to_owned(),
            app_version: record.chart_field("appVersion").to_owned(),
            diverged: false,
            unfinished: revision.was_left_unfinished_by_windlass(),
            taken_over: false,
            unserved: false,
            drifted_crds: Vec::new(),
            // Until the first apply after an import, any value may turn out to be write-only.
            confidential: applied.is_none_or(|applied| !applied.write_only.is_empty())
                || record.has_write_only(),
            reported_manifest: false,
            inventory: Inventory::default(),
        }
    }

    /// Describes what someone else did to the release itself, as opposed to its objects.
    pub(crate) fn drift_line(&self) -> Option<String> {
        if self.taken_over {
            return Some("The release now belongs to another resource".to_owned());
        }
        let (revision, status) = (self.revision, self.status);
        let chart = format!("{} {}", self.chart_name, self.chart_version);
        self.is_foreign().then(|| {
            format!("Revision {revision} ({chart}, {status}) was made or changed by someone else")
        })
    }

    /// Whether someone else made this revision from other arguments, or changed its status.
    fn is_foreign(&self) -> bool {
        !self.unfinished && (self.diverged || self.status != Status::Deployed)
    }
}
