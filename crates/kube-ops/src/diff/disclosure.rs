//! Decides which values may be shown. The provider cannot see what a user has marked sensitive, so it goes by the field.

use kube_client::ObjectRef;
use serde_json::Value;

use crate::field_path::FieldPath;

/// A field with one of these names holds no secret.
const PLAIN_FIELDS: [&str; 16] = [
    "apiVersion",
    "app.kubernetes.io/version",
    "containerPort",
    "helm.sh/chart",
    "image",
    "imagePullPolicy",
    "maxReplicas",
    "maxUnavailable",
    "minAvailable",
    "minReplicas",
    "port",
    "replicas",
    "schedule",
    "storageClassName",
    "suspend",
    "targetPort",
];
/// Nor does a field directly below one of these.
const PLAIN_PARENTS: [&str; 3] = ["hard", "limits", "requests"];
/// Below these stands what a pod may do on its node.
const PRIVILEGES: [&str; 6] = [
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPath",
    "hostPort",
    "securityContext",
];
/// Below these stands what a role grants, and to whom.
const GRANTS: [&str; 4] = ["aggregationRule", "roleRef", "rules", "subjects"];
/// Below these, the names are the user's and say nothing of the values.
const FREE_FORM: [&str; 4] = ["annotations", "binaryData", "data", "stringData"];

/// How much a preview shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Shows only what happens to each object.
    Off,
    /// Shows field paths, with values only where they cannot be secret.
    #[default]
    Fields,
    /// Shows every value but a Secret's.
    Full,
}

/// Whether `value`, which stands at `path` in `object`, may appear in a preview of this detail.
pub(crate) fn may_show(
    object: &ObjectRef,
    path: &FieldPath,
    value: &Value,
    detail: Detail,
) -> bool {
    let names = path.names();
    let is_secret = object.is("", "Secret") && !names.starts_with(&["metadata", "labels"]);
    !is_secret && (detail == Detail::Full || is_plain(&names, value) || is_prominent(object, path))
}

/// Whether a reviewer has to see this field, since it says what a workload may do or who can reach it.
pub(crate) fn is_prominent(object: &ObjectRef, path: &FieldPath) -> bool {
    match &path.names()[..] {
        _ if object.is_crd() => false,
        [top, ..] if object.group() == "rbac.authorization.k8s.io" => GRANTS.contains(top),
        ["metadata", "labels", key] => key.starts_with("pod-security.kubernetes.io/"),
        ["spec", "type"] => object.is("", "Service"),
        names => {
            let mut fixed = names.iter().take_while(|name| !FREE_FORM.contains(name));
            fixed.any(|name| PRIVILEGES.contains(name))
        }
    }
}

fn is_plain(names: &[&str], value: &Value) -> bool {
    let is_known = match names {
        [.., parent, _] if PLAIN_PARENTS.contains(parent) => true,
        [.., name] => PLAIN_FIELDS.contains(name),
        [] => false,
    };
    is_known
        && !value.is_object()
        && !value.is_array()
        && !names.iter().any(|name| FREE_FORM.contains(name))
}
