use std::time::Duration;

use kube_client::{LiveObject, ObjectKey, ObjectRef, WriteOptions};

use super::Owner;
use crate::field_path::FieldPath;

/// The caller's choices on how a set is treated.
#[derive(Clone, Debug, Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the switches are independent"
)]
pub struct Rules {
    pub ignore_fields: Vec<IgnoredField>,
    /// Takes over objects that exist and are not ours.
    pub take_ownership: bool,
    /// Objects that may be recreated although they hold data, as `Kind/name` or `Kind/namespace/name`.
    pub allow_recreate: Vec<String>,
    /// Objects that may be pruned although they hold data, written as in `allow_recreate`.
    pub allow_delete: Vec<String>,
    /// The objects that ask for less storage than in the last apply that succeeded. No other claim is made smaller.
    pub shrunk: Vec<ObjectKey>,
    /// The set holds values of which not even a digest may be remembered, nor anything previewed.
    pub confidential: bool,
    /// Creates a Job again although it has run and expired.
    pub rerun_expired_jobs: bool,
    /// Makes this a first apply, of which the caller remembers nothing if it fails. It resumes objects that have this
    /// label, and its own objects have the label until [`finish`](crate::finish).
    pub unfinished_label: Option<&'static str>,
    /// How long to wait for a kind or a namespace that something else may be creating.
    pub prerequisite_timeout: Duration,
    /// Says that nothing but a wait for readiness follows the writes of a first apply. A single object that is never
    /// waited for then needs no label, since its write is the last.
    pub ends_with_write: bool,
    /// Lets a refresh find the objects that an apply added before it was killed. A caller that records them itself
    /// before it applies does not need this.
    pub journals_additions: bool,
    /// The objects may hold values that were made by chance, and that the next render does not repeat.
    pub has_generated_values: bool,
    /// Drops a field that an object's kind does not have, with the server's warning. Otherwise it is an error.
    pub drops_unknown_fields: bool,
    /// Makes a destroy take our marks off the objects that it keeps, so that any set may take them up.
    pub releases_kept: bool,
    /// Says that refreshes do not look at the objects, so that a dry run has to.
    pub ignores_drift: bool,
    /// Makes the deletion of a workload last until its pods have ended.
    pub waits_for_pods: bool,
    /// A namespace that holds the caller's own records, and is therefore never pruned.
    pub record_namespace: Option<String>,
}

/// A field that is set when its object is created, and left to others from then on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IgnoredField {
    pub kind: Option<String>,
    pub name: Option<String>,
    pub path: FieldPath,
}

impl Rules {
    /// The value of the unfinished label on an object that was there before.
    pub(crate) const ADOPTED: &str = "adopted";

    pub(crate) fn is_first_apply(&self) -> bool {
        self.unfinished_label.is_some()
    }

    /// Whether a first apply that has not finished took `live` over, and did not create it.
    pub(crate) fn was_adopted(&self, live: &LiveObject) -> bool {
        self.unfinished_label.and_then(|label| live.label(label)) == Some(Self::ADOPTED)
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
        is_listed(object, &self.allow_recreate)
    }

    pub(crate) fn allows_deleting(&self, object: &ObjectRef) -> bool {
        is_listed(object, &self.allow_delete)
    }

    pub(crate) fn write_options<'a>(&self, owner: &'a Owner, dry_run: bool) -> WriteOptions<'a> {
        WriteOptions {
            manager: Some(&owner.manager),
            force: true,
            dry_run,
            drops_unknown_fields: self.drops_unknown_fields,
            ..WriteOptions::default()
        }
    }
}

fn is_listed(object: &ObjectRef, list: &[String]) -> bool {
    list.iter()
        .any(|entry| match entry.split('/').collect::<Vec<_>>()[..] {
            [kind, name] => object.matches(Some(kind), Some(name)),
            [kind, namespace, name] => {
                object.matches(Some(kind), Some(name))
                    && object.namespace.as_deref() == Some(namespace)
            }
            _ => false,
        })
}
