//! What a caller asks for.

use std::collections::BTreeMap;
use std::time::Duration;

use helm_chart::{KeyPath, Patch, PostRenderer, Values};
use kube_ops::{Detail, IgnoredField, Mark, Rules};

/// The inputs of a revision, apart from the chart. Changing any of them causes an upgrade.
#[derive(Clone, Default)]
pub struct Spec {
    /// The merged values, without the write-only ones.
    pub values: Values,
    pub write_only: WriteOnly,
    /// Someone else sets these keys, so an upgrade keeps their live values.
    pub ignore_values: Vec<KeyPath>,
    /// These keys of `values` are left out if the chart's schema forbids them.
    pub optional_values: Vec<KeyPath>,
    /// Labels of the release's records, other than [`RESERVED_LABELS`](crate::RESERVED_LABELS).
    pub labels: BTreeMap<String, String>,
    pub description: Option<String>,
    pub post_renderer: Option<PostRenderer>,
    pub patches: Vec<Patch>,
    pub subchart_notes: bool,
    pub skip_crds: bool,
}

/// Values that only the release's record may hold.
#[derive(Clone, Default)]
pub enum WriteOnly {
    #[default]
    None,
    /// Merge these over the other values.
    Send(Values),
    /// Read the values that were last sent from the record.
    Keep,
}

/// What to do when someone else has changed the objects or made a revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDrift {
    #[default]
    Repair,
    /// Report the drift and leave it.
    Warn,
    /// Do not look at the objects at all.
    Ignore,
}

/// How a [`Spec`] is rolled out. Changing only these makes no new revision.
#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "these are Helm's flags")]
pub struct Options {
    pub create_namespace: bool,
    pub wait: bool,
    pub wait_for_jobs: bool,
    /// Undo a failed install or upgrade. This implies `wait`.
    pub atomic: bool,
    /// Delete the objects that a failed upgrade added.
    pub cleanup_on_fail: bool,
    pub disable_hooks: bool,
    /// Run the `test` hooks after an install or upgrade, even with `disable_hooks`. This implies `wait`.
    pub run_tests: bool,
    pub take_ownership: bool,
    /// Take over a release that someone else installed, and upgrade it.
    pub upgrade_install: bool,
    /// Leave in place at an uninstall what was taken over, and let any release take up what stays.
    pub keeps_adopted: bool,
    /// Leave what holds data in place at an uninstall, unless `allow_delete` lists it.
    pub keeps_data: bool,
    /// This tells the caller's releases from those of other callers. It must be a valid label value.
    pub token: Option<String>,
    /// The caller has imported the release and not applied it since, so any token on it is that of an earlier owner.
    pub is_imported: bool,
    /// Let another create resume the release until [`Release::finish`](crate::Release::finish) is called.
    pub unfinished: bool,
    pub on_drift: OnDrift,
    /// Each hook gets this much time, and so does the rollout of the objects.
    pub timeout: Duration,
    /// How many revisions to keep. With 0, all are kept.
    pub max_history: usize,
    pub ignore_fields: Vec<IgnoredField>,
    pub allow_recreate: Vec<String>,
    pub allow_delete: Vec<String>,
    pub preview: Detail,
    /// Fill in the `manifest` and `resources` of an observation's outputs.
    pub reports_manifest: bool,
    /// The marks by which owners other than Helm releases claim objects.
    pub known_marks: Vec<Mark>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            create_namespace: false,
            wait: true,
            wait_for_jobs: false,
            atomic: false,
            cleanup_on_fail: false,
            disable_hooks: false,
            run_tests: false,
            take_ownership: false,
            upgrade_install: false,
            keeps_adopted: false,
            keeps_data: false,
            token: None,
            is_imported: false,
            unfinished: false,
            on_drift: OnDrift::Repair,
            timeout: Duration::from_mins(5),
            max_history: 10,
            ignore_fields: Vec::new(),
            allow_recreate: Vec::new(),
            allow_delete: Vec::new(),
            preview: Detail::Fields,
            reports_manifest: true,
            known_marks: Vec::new(),
        }
    }
}

impl Options {
    pub(crate) fn waits(&self) -> bool {
        self.wait || self.atomic || self.run_tests
    }

    /// The rules for a stored manifest.
    pub(crate) fn rules(&self, confidential: bool) -> Rules {
        Rules {
            ignore_fields: self.ignore_fields.clone(),
            take_ownership: self.take_ownership,
            allow_recreate: self.allow_recreate.clone(),
            allow_delete: self.allow_delete.clone(),
            confidential,
            // A chart is someone else's code, and Helm 3 only warns of such fields.
            drops_unknown_fields: true,
            releases_kept: self.keeps_adopted,
            ignores_drift: self.on_drift == OnDrift::Ignore,
            waits_for_pods: self.waits(),
            ..Rules::default()
        }
    }
}
