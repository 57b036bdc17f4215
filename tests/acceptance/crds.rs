//! The real CRDs among the fixtures. No controller runs for them, so tests write their status.

use testbed::{Access, repository_root};

pub(crate) const CERTIFICATE: &str = "cert-manager.io_certificates";
pub(crate) const CILIUM_POLICY: &str = "cilium.io_ciliumnetworkpolicies";
pub(crate) const CONTROLLER_RESOURCE: &str =
    "customize.core.cnrm.cloud.google.com_namespacedcontrollerresources";

pub(crate) fn install(cluster: &Access, crd: &str) {
    let path = repository_root().join(format!("tests/fixtures/crds/{crd}.yaml"));
    let mut definition = go_yaml::parse(std::fs::read(path).unwrap()).unwrap();
    // Kubernetes before 1.30 refuses this field, and no test selects by it.
    for version in definition["spec"]["versions"].as_array_mut().unwrap() {
        version.as_object_mut().unwrap().remove("selectableFields");
    }
    cluster.apply(definition);
}
