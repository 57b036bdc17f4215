//! What a caller asks for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use helm_chart::{KeyPath, Patch, PostRenderer, Values};
use kube_ops::{Detail, IgnoredField, Object};
use tokio_util::sync::CancellationToken;

use crate::Recent;

/// What a revision is made of, beside the chart. A change to any of it is an upgrade.
#[derive(Clone, Default)]
pub struct Spec {
    /// The merged values, less the write-only ones.
    pub values: Values,
    pub write_only: WriteOnly,
    /// Keys that someone else sets: an upgrade keeps their live values.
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
    /// Take those last sent from the record, by the key paths in the memo.
    Keep,
}

/// How to reach a [`Spec`]. A change here alone makes no revision.
#[derive(Clone)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an independent switch of Helm's"
)]
pub struct Options {
    pub create_namespace: bool,
    pub wait: bool,
    pub wait_for_jobs: bool,
    /// Undo a failed install or upgrade. Implies `wait`.
    pub atomic: bool,
    /// Delete the objects that a failed upgrade added.
    pub cleanup_on_fail: bool,
    pub disable_hooks: bool,
    pub take_ownership: bool,
    /// Let a create upgrade a release that someone else installed.
    pub upgrade_install: bool,
    /// A key of [`Spec::labels`]. A create also takes a release whose record has that label with the same value.
    pub owner_label: Option<String>,
    pub repair_drift: bool,
    /// Applies afresh to each hook, and to the rollout.
    pub timeout: Duration,
    /// Revisions to keep; 0 keeps all.
    pub max_history: usize,
    pub ignore_fields: Vec<IgnoredField>,
    pub allow_recreate: Vec<String>,
    pub preview: Detail,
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
            repair_drift: true,
            timeout: Duration::from_mins(5),
            max_history: 10,
            ignore_fields: Vec::new(),
            allow_recreate: Vec::new(),
            preview: Detail::Fields,
        }
    }
}

pub type SecretListener = Arc<dyn Fn(&str) + Send + Sync>;

/// The caller's side of one call.
#[derive(Clone, Default)]
pub struct Call {
    pub cancel: CancellationToken,
    /// Hears each Secret's data and each write-only value read from a record, before any error can quote it.
    pub on_secret: Option<SecretListener>,
    pub recent: Arc<Recent>,
}

impl Call {
    pub(crate) fn report_data_of(&self, secrets: &[Object]) {
        for secret in secrets.iter().flat_map(Object::secret_values) {
            self.report_secret(&secret);
        }
    }

    pub(crate) fn report_secret(&self, secret: &str) {
        if let Some(listener) = &self.on_secret {
            listener(secret);
        }
    }
}
