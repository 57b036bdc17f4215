use std::time::Duration;

use jiff::Timestamp;
use kube_client::ObjectRef;

use crate::field_path::FieldPath;

/// The caller's choices on how a set is treated.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub ignore_fields: Vec<IgnoredField>,
    /// Takes over objects that exist and are not ours.
    pub take_ownership: bool,
    /// Objects that may be recreated although they hold data, as `Kind/name` or `Kind/namespace/name`.
    pub allow_recreate: Vec<String>,
    /// The set holds values of which not even a digest may be remembered, nor anything previewed.
    pub confidential: bool,
    /// Creates a Job again although it has run and expired.
    pub rerun_expired_jobs: bool,
    /// Makes this a first apply, of which the caller remembers nothing if it fails. It resumes objects that have this
    /// label, and its own workloads have the label until [`mark_finished`](crate::mark_finished).
    pub unfinished_label: Option<&'static str>,
    /// How long to wait for a kind or a namespace that something else may be creating.
    pub prerequisite_timeout: Duration,
    /// When the set was last known to be applied in full, by the server's clock. A later write under our manager's
    /// name that the inventory does not know is someone else's.
    pub complete_at: Option<Timestamp>,
}

/// A field that is set when its object is created, and left to others from then on.
#[derive(Clone, Debug)]
pub struct IgnoredField {
    pub kind: Option<String>,
    pub name: Option<String>,
    pub path: FieldPath,
}

impl Rules {
    pub(crate) fn is_first_apply(&self) -> bool {
        self.unfinished_label.is_some()
    }

    pub(crate) fn ignored_in(&self, object: &ObjectRef) -> impl Iterator<Item = &FieldPath> {
        let applies =
            |field: &&IgnoredField| object.matches(field.kind.as_deref(), field.name.as_deref());
        self.ignore_fields
            .iter()
            .filter(applies)
            .map(|field| &field.path)
    }

    pub(crate) fn allows_recreating(&self, object: &ObjectRef) -> bool {
        self.allow_recreate
            .iter()
            .any(|entry| match entry.split('/').collect::<Vec<_>>()[..] {
                [kind, name] => object.matches(Some(kind), Some(name)),
                [kind, namespace, name] => {
                    object.matches(Some(kind), Some(name))
                        && object.namespace.as_deref() == Some(namespace)
                }
                _ => false,
            })
    }
}
