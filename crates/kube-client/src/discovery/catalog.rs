//! Everything that the cluster serves.
//!
//! The documents are read as plain JSON. kube's types refuse the `"verbs": null` that an aggregated API may cause, and
//! lose the answer of a server that has no aggregated discovery.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join};
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2;
use serde_json::Value;

use super::resource::{Resource, path_of};
use crate::json::{items, text};
use crate::request::{Request, Requester};
use crate::{Error, Result};

pub(super) const JSON: &str = "application/json";

#[derive(Default)]
pub(super) struct Catalog {
    /// Each group's preferred version comes first.
    pub(super) resources: Vec<Resource>,
    pub(super) api_versions: BTreeSet<String>,
    /// Each `group/version/Kind`. As in Helm, the kind of a subresource counts under its parent's API version.
    pub(super) kinds: BTreeSet<String>,
    /// The API versions whose own server does not answer, so that their kinds are unknown.
    pub(super) unavailable: BTreeSet<String>,
}

impl Catalog {
    pub(super) async fn fetch(requester: &Requester) -> Result<Self> {
        let (core, groups) = try_join(index(requester, "/api"), index(requester, "/apis")).await?;
        let mut catalog = Self::default();
        for group in items(&core["items"]).iter().chain(items(&groups["items"])) {
            catalog.add_group(group);
        }

        // Servers before 1.27 list only the versions, and each has to be asked for its kinds.
        let versions = items(&groups["groups"])
            .iter()
            .flat_map(|group| items(&group["versions"]));
        let versions = versions.map(|version| &version["groupVersion"]);
        let listed: Vec<_> = items(&core["versions"])
            .iter()
            .chain(versions)
            .map(text)
            .collect();
        let once = Requester::new(requester.server.clone(), requester.cancel.clone());
        let answers = join_all(listed.iter().map(|version| list_resources(&once, version))).await;
        for (api_version, answer) in listed.into_iter().zip(answers) {
            catalog.api_versions.insert(api_version.to_owned());
            match answer {
                Ok(resources) => resources.into_iter().for_each(|found| catalog.add(found)),
                Err(Error::Refused { .. } | Error::NotKubernetes { .. }) => {
                    catalog.unavailable.insert(api_version.to_owned());
                }
                Err(error) => return Err(error),
            }
        }
        Ok(catalog)
    }

    fn add_group(&mut self, group: &Value) {
        for version in items(&group["versions"]) {
            let api_version = match text(&group["metadata"]["name"]) {
                "" => text(&version["version"]).to_owned(),
                group => format!("{group}/{}", text(&version["version"])),
            };
            if version["freshness"] == "Stale" {
                self.unavailable.insert(api_version);
                continue;
            }
            for resource in items(&version["resources"]) {
                let found = |entry: &Value, plural: String| Resource {
                    api_version: api_version.clone(),
                    kind: text(&entry["responseKind"]["kind"]).to_owned(),
                    plural,
                    namespaced: resource["scope"] == "Namespaced",
                };
                let plural = text(&resource["resource"]);
                self.add(found(resource, plural.to_owned()));
                for entry in items(&resource["subresources"]) {
                    self.add(found(
                        entry,
                        format!("{plural}/{}", text(&entry["subresource"])),
                    ));
                }
            }
            self.api_versions.insert(api_version);
        }
    }

    fn add(&mut self, resource: Resource) {
        if !resource.kind.is_empty() {
            self.kinds
                .insert(format!("{}/{}", resource.api_version, resource.kind));
            self.resources
                .extend((!is_subresource(&resource)).then_some(resource));
        }
    }
}

fn is_subresource(resource: &Resource) -> bool {
    resource.plural.contains('/')
}

async fn index(requester: &Requester, path: &str) -> Result<Value> {
    let action = "list the cluster's APIs";
    match get(requester, action, ACCEPT_AGGREGATED_DISCOVERY_V2, path).await {
        Ok(index) if text(&index["kind"]).starts_with("API") => Ok(index),
        Ok(_) => Err(Error::not_kubernetes(action, 200)),
        Err(error) if error.is_not_found() => Err(Error::not_kubernetes(action, 404)),
        Err(error) => Err(error),
    }
}

/// The resources of one API version, without subresources.
pub(super) async fn resources_of(
    requester: &Requester,
    api_version: &str,
) -> Result<Vec<Resource>> {
    let mut resources = list_resources(requester, api_version).await?;
    resources.retain(|resource| !is_subresource(resource));
    Ok(resources)
}

async fn list_resources(requester: &Requester, api_version: &str) -> Result<Vec<Resource>> {
    let action = format!("list the kinds of {api_version}");
    let list = get(requester, &action, JSON, &path_of(api_version)).await?;
    let resources = items(&list["resources"]).iter().map(|resource| Resource {
        api_version: api_version.to_owned(),
        kind: text(&resource["kind"]).to_owned(),
        plural: text(&resource["name"]).to_owned(),
        namespaced: resource["namespaced"] == true,
    });
    Ok(resources.collect())
}

pub(super) async fn get(
    requester: &Requester,
    action: &str,
    accept: &'static str,
    path: &str,
) -> Result<Value> {
    let built = http::Request::get(path).body(Vec::new());
    let request = Request::new(action.to_owned(), accept, built)?;
    requester.json(&request).await
}
