//! The arguments that say how objects are applied.

use kube_ops::{FieldPath, IgnoredField, Rules};
use protocol::{Model, Parsed};

#[derive(Model)]
struct Ignored {
    /// The kind of the objects. Without it, any kind.
    kind: Option<String>,
    /// The name of the objects. Without it, any name.
    name: Option<String>,
    /// The field's path as `drift` prints it, such as `spec.template.spec.containers[name=app].image`.
    path: Parsed<FieldPath>,
}

/// What every resource that owns objects takes.
#[derive(Model)]
pub(crate) struct ApplyOptions {
    /// Waits until the objects are ready. A rollout that cannot succeed fails early.
    #[attribute(default = true)]
    pub(crate) wait: bool,
    /// Fields that are left to someone else. They are not drift, and an update keeps their live values.
    #[attribute(optional)]
    ignore_fields: Vec<Ignored>,
    /// Takes over objects that already exist and belong to something else.
    #[attribute(default)]
    take_ownership: bool,
    /// Objects that hold data, such as claims, namespaces, CRDs and custom resources, and may still be
    /// deleted and created again when an immutable field changes. Each is `Kind/name` or
    /// `Kind/namespace/name`.
    #[attribute(optional)]
    allow_recreate: Vec<String>,
    /// Objects that hold data, and may still be deleted when an update drops them. Any other such object
    /// stays in the cluster. Each is `Kind/name` or `Kind/namespace/name`.
    #[attribute(optional)]
    allow_delete: Vec<String>,
}

impl ApplyOptions {
    pub(crate) fn rules(&self) -> Rules {
        let ignored = |field: &Ignored| IgnoredField {
            kind: field.kind.clone(),
            name: field.name.clone(),
            path: field.path.0.clone(),
        };
        Rules {
            ignore_fields: self.ignore_fields.iter().map(ignored).collect(),
            take_ownership: self.take_ownership,
            allow_recreate: self.allow_recreate.clone(),
            allow_delete: self.allow_delete.clone(),
            waits_for_pods: self.wait,
            ..Rules::default()
        }
    }
}
