use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::json::{items, text};
use crate::object::{ObjectRef, group_of};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// Where the API server keeps the objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Resource {
    pub(super) fn built_in(api_version: &str, kind: &str) -> Option<Self> {
        let namespaced = ObjectRef::new(api_version, kind, None, "").built_in_scope()?;
        let gvk = kube::core::GroupVersionKind::gvk("", "", kind);
        let plural = kube::core::ApiResource::from_gvk(&gvk).plural;
        Some(Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            plural,
            namespaced,
        })
    }

    /// The resources that a CRD serves, one for each version.
    pub fn defined_by(crd: &Value) -> impl Iterator<Item = Self> {
        let spec = &crd["spec"];
        items(&spec["versions"])
            .iter()
            .filter(|version| version["served"] == true)
            .map(|version| Self {
                api_version: format!("{}/{}", text(&spec["group"]), text(&version["name"])),
                kind: text(&spec["names"]["kind"]).to_owned(),
                plural: text(&spec["names"]["plural"]).to_owned(),
                namespaced: spec["scope"] == "Namespaced",
            })
    }

    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Builds the requests for the objects in one namespace, or in all.
    pub(crate) fn requests(&self, namespace: Option<&str>) -> kube::core::Request {
        let (root, plural) = (path_of(&self.api_version), escape(&self.plural));
        kube::core::Request::new(match namespace.filter(|_| self.namespaced) {
            Some(namespace) => format!("{root}/namespaces/{}/{plural}", escape(namespace)),
            None => format!("{root}/{plural}"),
        })
    }
}

/// The URL path of an API version.
pub(super) fn path_of(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

fn escape(segment: &str) -> impl std::fmt::Display {
    utf8_percent_encode(segment, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_kinds_need_no_discovery() {
        for (api_version, kind, path) in [
            ("v1", "Endpoints", "/api/v1/namespaces/a%2Fb/endpoints"),
            (
                "storage.k8s.io/v1",
                "StorageClass",
                "/apis/storage.k8s.io/v1/storageclasses",
            ),
            (
                "storage.k8s.io/v1",
                "CSIStorageCapacity",
                "/apis/storage.k8s.io/v1/namespaces/a%2Fb/csistoragecapacities",
            ),
        ] {
            let resource = Resource::built_in(api_version, kind).unwrap();
            assert_eq!(resource.requests(Some("a/b")).url_path, path);
        }
    }
}
