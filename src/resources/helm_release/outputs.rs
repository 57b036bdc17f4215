//! What a release reports.

use std::collections::BTreeMap;

use helm_release::Observation;
use helm_source::Pin;
use protocol::{Model, Partial, Plan, Report};

use super::{HelmRelease, Key};
use crate::arguments::digest_of_files;
use crate::kinds::release::{ReleaseId, ReleaseOutputs};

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
    /// A digest of the files of `set_file`, by which a saved plan notices an edit.
    #[attribute(sensitive)]
    set_file_digest: Option<String>,
    #[attribute(flatten)]
    pub(super) latest: Latest,
    #[attribute(flatten)]
    yaml: Yaml,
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
    /// The chart's rendered notes, with secrets redacted. Null with write-only values.
    #[attribute(sensitive)]
    notes: Option<String>,
}

/// The outputs that `store_manifest` asks for.
#[derive(Model, Default)]
struct Yaml {
    /// The release's YAML, without hooks and with Secret data redacted. Null without `store_manifest`, and with
    /// write-only values.
    #[attribute(sensitive)]
    manifest: Option<String>,
    /// The same YAML by object, under `kind/namespace/name` or `kind/name`. Where two differ only in their API group, `kind` is `kind.group`.
    #[attribute(sensitive)]
    resources: Option<BTreeMap<String, String>>,
}

impl Outputs {
    /// The state of version 0.1.0 holds YAML that nobody asked for. A refresh drops it, and so does the next update, but
    /// it is no reason for one.
    pub(super) fn plan_manifest(plan: &mut Plan<'_, HelmRelease, Self>, prior: Option<&Self>) {
        let is_left_over = prior.is_some_and(|prior| prior.yaml.manifest.is_some());
        let is_off = plan.config().get(HelmRelease::STORE_MANIFEST) == Some(false);
        if is_off && (!is_left_over || plan.is_changed()) {
            plan.set(Self::YAML, Yaml::default());
        }
    }
}

impl ReleaseOutputs<HelmRelease> for Outputs {
    fn identify(&mut self, arguments: &HelmRelease) {
        self.id = arguments.naming.id();
        arguments.naming.namespace().clone_into(&mut self.namespace);
        if !arguments.store_manifest {
            self.yaml = Yaml::default();
        }
    }

    fn installed(&self, arguments: &HelmRelease) -> Vec<(Key, ReleaseId, String)> {
        vec![(Key::Release, arguments.id(), self.chart_version.clone())]
    }

    fn promise(
        plan: &mut Plan<'_, HelmRelease, Self>,
        charts: BTreeMap<Key, Pin>,
        keeps_revision: bool,
    ) {
        for Pin { version, digest } in charts.into_values() {
            plan.set(Self::CHART_VERSION, version);
            plan.set(Self::CHART_DIGEST, Some(digest));
        }
        if keeps_revision {
            plan.keep(Self::LATEST);
            let is_on = plan.config().get(HelmRelease::STORE_MANIFEST) == Some(true);
            if is_on && !plan.changes(HelmRelease::STORE_MANIFEST) {
                plan.keep(Self::YAML);
            }
            plan.keep(Self::SET_FILE_DIGEST);
        } else if let Some(arguments) = plan.config().known().filter(|_| plan.is_known()) {
            plan.set(Self::SET_FILE_DIGEST, digest_of_files(&arguments.given));
        }
    }

    fn pin_files(&mut self, arguments: &HelmRelease) {
        self.set_file_digest = digest_of_files(&arguments.given);
    }

    fn planned_chart(planned: &Partial<Self>, _: Key) -> Option<Pin> {
        Some(Pin {
            version: planned.get(Self::CHART_VERSION)?,
            digest: planned.get(Self::CHART_DIGEST)??,
        })
    }

    fn record(
        &mut self,
        _: Key,
        _: &ReleaseId,
        seen: Observation,
        chart: Option<&Pin>,
        report: &Report,
    ) {
        self.chart_digest = chart.map(|pin| pin.digest.clone());
        self.chart_version = seen.chart_version;
        self.latest.revision = seen.revision;
        self.latest.status = seen.status.to_string();
        self.latest.app_version = seen.app_version;
        if let Some(texts) = seen.outputs {
            self.yaml.manifest = texts.manifest;
            self.yaml.resources = texts.resources;
            self.latest.notes = texts.notes.map(|notes| report.scrub(&notes));
        }
    }
}
