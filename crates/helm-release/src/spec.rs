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
    pub take_ownership: bool,
    /// Let a create upgrade a release that someone else installed.
    pub upgrade_install: bool,
    /// A create also takes over a release whose record has this key of [`Spec::labels`] with the same value.
    pub owner_label: Option<String>,
    pub on_drift: OnDrift,
    /// Each hook gets this much time, and so does the rollout of the objects.
    pub timeout: Duration,
    /// How many revisions to keep. With 0, all are kept.
    pub max_history: usize,
    pub ignore_fields: Vec<IgnoredField>,
    pub allow_recreate: Vec<String>,
    pub preview: Detail,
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
            take_ownership: false,
            upgrade_install: false,
            owner_label: None,
            on_drift: OnDrift::Repair,
            timeout: Duration::from_mins(5),
            max_history: 10,
            ignore_fields: Vec::new(),
            allow_recreate: Vec::new(),
            preview: Detail::Fields,
            known_marks: Vec::new(),
        }
    }
}

impl Options {
    /// The rules for comparing or repairing a stored manifest.
    pub(crate) fn rules(&self, confidential: bool) -> Rules {
        Rules {
            ignore_fields: self.ignore_fields.clone(),
            take_ownership: self.take_ownership,
            allow_recreate: self.allow_recreate.clone(),
            confidential,
            ..Rules::default()
        }
    }

    /// The rules for rolling out a new revision.
    pub(crate) fn rollout_rules(&self, confidential: bool) -> Rules {
        Rules {
            rerun_expired_jobs: true,
            ..self.rules(confidential)
        }
    }
}
