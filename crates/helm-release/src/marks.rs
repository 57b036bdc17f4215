//! The names, labels and annotations by which Helm recognises its objects and release records.

use kube_client::LiveObject;
use kube_ops::{Mark, Object, Owner};

/// We apply under Helm's own field manager, so that either tool can remove the fields that the other set.
pub const FIELD_MANAGER: &str = "helm";
/// hashicorp/helm writes under its file name, which ends in its version.
pub(crate) const HASHICORP_MANAGERS: &str = "terraform-provider-helm*";

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
pub const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
pub const KEEP: &str = "keep";
pub(crate) const HOOK: &str = "helm.sh/hook";

/// The label and value that every release record carries.
pub const RECORD_LABEL: (&str, &str) = ("owner", "helm");
pub(crate) const RECORD_NAME_PREFIX: &str = "sh.helm.release.v1";
pub(crate) const RECORD_SECRET_TYPE: &str = "helm.sh/release.v1";
/// This label of a record holds the token of the release's owner.
pub(crate) const TOKEN: &str = "windlass.dev/token";
/// A record has this label until the create that it is part of has finished.
pub(crate) const UNFINISHED: &str = "windlass.dev/unfinished";
/// The labels that Helm and Windlass themselves set on a release record.
pub const RESERVED_LABELS: [&str; 8] = [
    "name",
    "owner",
    "status",
    "version",
    "createdAt",
    "modifiedAt",
    TOKEN,
    UNFINISHED,
];

/// The annotations by which a release claims an object.
pub const RELEASE_MARK: Mark = Mark {
    annotations: &[RELEASE_NAME, RELEASE_NAMESPACE],
    is_token: false,
    describe: |live| format!("the Helm release {}", release_of(live).unwrap_or_default()),
};

/// The `namespace/name` of the release that has marked `live`.
pub(crate) fn release_of(live: &LiveObject) -> Option<String> {
    let namespace = live.annotation(RELEASE_NAMESPACE).unwrap_or_default();
    Some(format!("{namespace}/{}", live.annotation(RELEASE_NAME)?))
}

/// The marks on the objects of a release.
pub(crate) fn owner(namespace: &str, name: &str, other_marks: &[Mark]) -> Owner {
    let annotations = [(RELEASE_NAME, name), (RELEASE_NAMESPACE, namespace)];
    Owner {
        manager: FIELD_MANAGER.to_owned(),
        labels: [(MANAGED_BY.to_owned(), "Helm".to_owned())].into(),
        annotations: annotations
            .map(|(key, value)| (key.into(), value.into()))
            .into(),
        predecessors: vec![HASHICORP_MANAGERS.to_owned()],
        keep: Some((RESOURCE_POLICY.to_owned(), KEEP.to_owned())),
        known_marks: [&[RELEASE_MARK], other_marks].concat(),
        // The marks name the release and not its caller, so an import leaves them as they are.
        is_imported: false,
    }
}

/// Whether the object's resource policy says that it outlives its release.
pub(crate) fn is_kept(object: &Object) -> bool {
    let policy = object.annotation(RESOURCE_POLICY);
    policy.is_some_and(|policy| policy.trim().eq_ignore_ascii_case(KEEP))
}
