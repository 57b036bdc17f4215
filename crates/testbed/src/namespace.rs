//! A namespace for one test.

use std::fmt;
use std::ops::Deref;

use serde_json::json;

use crate::{Access, Cluster};

/// A namespace with a unique name, and an administrator's access to it.
pub struct Namespace {
    access: Access,
    /// False on a throwaway cluster, where deleting would only cost time.
    delete_on_drop: bool,
}

impl Namespace {
    /// Creates one on the shared cluster.
    pub fn new(label: &str) -> Self {
        Cluster::shared().namespace(label)
    }

    /// Picks a name on the shared cluster, and leaves creating it to the test.
    pub fn reserve(label: &str) -> Self {
        Self::named_after(label, Cluster::shared())
    }

    pub fn name(&self) -> &str {
        self.access.namespace_name()
    }

    pub fn access(&self) -> Access {
        self.access.clone()
    }

    pub(crate) fn create(label: &str, cluster: &Cluster) -> Self {
        let namespace = Self::named_after(label, cluster);
        let metadata = json!({"name": namespace.name()});
        namespace.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
        // Pods are refused until this exists.
        namespace.wait_for("serviceaccount", "default", |_| true);
        namespace
    }

    fn named_after(label: &str, cluster: &Cluster) -> Self {
        Self {
            access: cluster.within(&unique_name(label)),
            delete_on_drop: !cluster.is_throwaway(),
        }
    }
}

pub(crate) fn unique_name(label: &str) -> String {
    format!("{label}-{}", hex::encode(rand::random::<[u8; 3]>()))
}

impl Deref for Namespace {
    type Target = Access;

    fn deref(&self) -> &Access {
        &self.access
    }
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if self.delete_on_drop {
            self.request("DELETE", &format!("/api/v1/namespaces/{self}"), None);
        }
    }
}
