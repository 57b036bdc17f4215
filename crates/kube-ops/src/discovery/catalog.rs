//! Everything that the cluster serves.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join};
use http::Method;
use serde_json::Value;

use super::{Resource, resource::root_of};
use crate::{
    Error, Result, Session,
    object::{items, text},
    request::Request,
};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

#[derive(Default)]
pub(super) struct Catalog {
    /// Each group's preferred version comes first.
    pub(super) resources: Vec<Resource>,
    pub(super) api_versions: BTreeSet<String>,
    /// API versions whose own server does not answer, so that their kinds are unknown.
    pub(super) unavailable: BTreeSet<String>,
}

impl Catalog {
    pub(super) async fn fetch(session: &Session) -> Result<Self> {
        let (core, groups) = try_join(index(session, "/api"), index(session, "/apis")).await?;
        let mut catalog = Self::default();
        for group in items(&core["items"]).iter().chain(items(&groups["items"])) {
            catalog.add_group(group);
        }

        // Servers before 1.27 list only the versions.
        let versions = items(&groups["groups"])
            .iter()
            .flat_map(|group| items(&group["versions"]));
        let listed: Vec<_> = items(&core["versions"])
            .iter()
            .chain(versions.map(|version| &version["groupVersion"]))
            .map(text)
            .collect();
        let hasty = session.with_timeout(std::time::Duration::ZERO);
        let answers = join_all(
            listed
                .iter()
                .map(|api_version| resources_of(&hasty, api_version)),
        )
        .await;
        for (api_version, answer) in listed.into_iter().zip(answers) {
            catalog.api_versions.insert(api_version.to_owned());
            match answer {
                Ok(resources) => catalog.resources.extend(resources),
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
            self.resources.extend(
                items(&version["resources"])
                    .iter()
                    .map(|resource| Resource {
                        api_version: api_version.clone(),
                        kind: text(&resource["responseKind"]["kind"]).to_owned(),
                        plural: text(&resource["resource"]).to_owned(),
                        namespaced: resource["scope"] == "Namespaced",
                    }),
            );
            if version["freshness"] == "Stale" {
                self.unavailable.insert(api_version.clone());
            }
            self.api_versions.insert(api_version);
        }
    }
}

async fn index(session: &Session, path: &str) -> Result<Value> {
    let action = "list the cluster's APIs";
    let index = session
        .json(&Request::new(Method::GET, path.to_owned(), action.to_owned()).accept(AGGREGATED))
        .await;
    match index {
        Ok(index) if text(&index["kind"]).starts_with("API") => Ok(index),
        Ok(_) => Err(Error::NotKubernetes {
            action: action.to_owned(),
            code: 200,
        }),
        Err(error) if error.is_not_found() => Err(Error::NotKubernetes {
            action: action.to_owned(),
            code: 404,
        }),
        Err(error) => Err(error),
    }
}

/// The kinds of one API version.
pub(super) async fn resources_of(session: &Session, api_version: &str) -> Result<Vec<Resource>> {
    let request = Request::new(
        Method::GET,
        root_of(api_version),
        format!("list the kinds of {api_version}"),
    );
    let list = session.json(&request).await?;
    let resources = items(&list["resources"])
        .iter()
        .filter(|resource| !text(&resource["name"]).contains('/'));
    let resources = resources.map(|resource| Resource {
        api_version: api_version.to_owned(),
        kind: text(&resource["kind"]).to_owned(),
        plural: text(&resource["name"]).to_owned(),
        namespaced: resource["namespaced"] == true,
    });
    Ok(resources.collect())
}
