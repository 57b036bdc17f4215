//! The objects of an installation, as a pure function of its arguments.

mod access;
mod api_server;
mod credentials;
mod etcd;
mod janitor;
mod labels;
mod namespaces;
mod network;
mod pod;
mod service;

use anyhow::Result;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube_ops::Object;

pub(super) use api_server::{
    CILIUM_KIND, CILIUM_VERSION, USUAL_PORTS, render_template, usual_addresses,
};
pub(super) use credentials::{
    ETCD_PASSWORD_KEY, KUBECONFIG_KEY, OCI_PASSWORD_KEY, OCI_USERNAME_KEY, variable_key,
};
use labels::Program;
pub(super) use network::EVERY_ADDRESS;

use super::arguments::ChallManager;

/// gRPC and HTTP share it.
const API_PORT: u16 = 8080;

/// The arguments, and the facts that they do not hold.
pub(super) struct Installation<'a> {
    pub arguments: &'a ChallManager,
    pub etcd_password: &'a str,
    pub has_sleep_action: bool,
    pub has_cilium: bool,
    pub claim_class: Option<&'a str>,
}

impl Installation<'_> {
    /// What goes to the provider's cluster.
    pub(super) fn service_objects(&self) -> Result<Vec<Object>> {
        let arguments = self.arguments;
        let mut objects = arguments.service_isolation()?;
        objects.push(Object::from_typed(&self.secret())?);
        objects.extend(arguments.access()?);
        objects.extend(self.service()?);
        objects.push(arguments.janitor()?);
        objects.extend(arguments.etcd(self.has_sleep_action)?);
        objects.extend(arguments.connections()?);
        objects.extend(arguments.api_server_access(self.has_cilium)?);
        Ok(objects)
    }
}

impl ChallManager {
    /// The name of the service, which starts that of every other object beside it.
    pub(super) fn stem(&self) -> String {
        format!("cm-{}", self.name)
    }

    pub(super) fn named(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.stem())
    }

    pub(super) fn endpoint(&self) -> String {
        format!("{}.{}:{API_PORT}", self.stem(), self.service_namespace())
    }

    /// The metadata of an object in the service's namespace.
    fn metadata(&self, name: String) -> ObjectMeta {
        ObjectMeta {
            name: Some(name),
            namespace: Some(self.service_namespace()),
            labels: Some(self.common_labels()),
            ..ObjectMeta::default()
        }
    }

    fn workload_metadata(&self, name: String, program: Program) -> ObjectMeta {
        ObjectMeta {
            labels: Some(self.versioned_labels(program)),
            ..self.metadata(name)
        }
    }
}

fn strings<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(String::from).into()
}
