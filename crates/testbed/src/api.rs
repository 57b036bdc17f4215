//! A JSON client of the Kubernetes API that shares no code with the provider under test.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Certificate, Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::background::lock;

/// Before 1.30, Kubernetes served the same document as `v2beta1`.
const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                         application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";
const ATTEMPTS: usize = 5;
const RETRY_PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) http: Client,
    pub(crate) host: String,
    pub(crate) token: String,
    resources: Arc<Mutex<Vec<Resource>>>,
}

/// The server's status code, 0 when it was not reached, and its answer.
pub(crate) type Reply = (u16, Value);

impl Api {
    pub(crate) fn new(host: &str, ca_pem: &str, token: &str) -> Self {
        let roots = Certificate::from_pem_bundle(ca_pem.as_bytes()).expect("a CA certificate");
        let http = Client::builder()
            .tls_certs_only(roots)
            .no_proxy()
            .no_gzip()
            .build();
        Self {
            http: http.expect("an HTTP client"),
            host: host.to_owned(),
            token: token.to_owned(),
            resources: Arc::default(),
        }
    }

    pub(crate) async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Reply {
        let content_type = match method {
            Method::PATCH if path.contains("force=true") => "application/apply-patch+yaml",
            Method::PATCH => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = || {
            let body = body.map(Value::to_string).unwrap_or_default();
            self.request(method.clone(), path)
                .header(CONTENT_TYPE, content_type)
                .body(body)
        };
        for _ in 1..ATTEMPTS {
            match reply(request()).await {
                (429, _) => sleep(RETRY_PAUSE).await,
                reply => return reply,
            }
        }
        reply(request()).await
    }

    pub(crate) async fn get(&self, path: &str) -> Option<Value> {
        let (status, body) = self.send(Method::GET, path, None).await;
        (status == 200).then_some(body)
    }

    /// Reports every object, then every change, with whether it is a removal. Never returns.
    pub(crate) async fn follow(&self, path: &str, mut report: impl FnMut(Value, bool)) {
        loop {
            let _ = self.watch(path, &mut report).await;
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Finds a resource among those seen before, or else asks the server.
    pub(crate) async fn resource(&self, wanted: impl Fn(&Resource) -> bool) -> Option<Resource> {
        let known = || {
            lock(&self.resources)
                .iter()
                .find(|found| wanted(found))
                .cloned()
        };
        if let Some(resource) = known() {
            return Some(resource);
        }
        let mut resources = Vec::new();
        for path in ["/api", "/apis"] {
            let request = self.request(Method::GET, path).header(ACCEPT, DISCOVERY);
            let (status, groups) = reply(request).await;
            assert_eq!(status, 200, "discovery failed: {groups}");
            resources.extend(items(&groups["items"]).iter().flat_map(Resource::all_in));
        }
        *lock(&self.resources) = resources;
        known()
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.host))
            .bearer_auth(&self.token)
    }

    async fn watch(&self, path: &str, report: &mut impl FnMut(Value, bool)) -> reqwest::Result<()> {
        // Without a version the server first waits for its cache to catch up with etcd. This etcd
        // reports no progress, so that wait fails for as long as the resource is quiet.
        let query = [("watch", "true"), ("resourceVersion", "0")];
        let request = self.request(Method::GET, path).query(&query);
        let mut response = request.send().await?.error_for_status()?;
        let mut pending = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            pending.extend_from_slice(&chunk);
            while let Some(end) = pending.iter().position(|&byte| byte == b'\n') {
                let mut event: Value = serde_json::from_slice(&pending[..end]).unwrap_or_default();
                pending.drain(..=end);
                match text(&event["type"]) {
                    "ADDED" | "MODIFIED" => report(event["object"].take(), false),
                    "DELETED" => report(event["object"].take(), true),
                    _ => return Ok(()),
                }
            }
        }
        Ok(())
    }
}

async fn reply(request: RequestBuilder) -> Reply {
    let exchange = async {
        let response = request.send().await?;
        reqwest::Result::Ok((response.status().as_u16(), response.text().await?))
    };
    match exchange.await {
        Ok((status, body)) => (
            status,
            serde_json::from_str(&body).unwrap_or(Value::String(body)),
        ),
        Err(error) => (0, json!(format!("{error:?}"))),
    }
}

#[derive(Clone)]
pub(crate) struct Resource {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    group: String,
    plural: String,
    short_names: Vec<Value>,
    namespaced: bool,
}

impl Resource {
    fn all_in(group: &Value) -> Vec<Self> {
        let name = text(&group["metadata"]["name"]);
        let mut resources = Vec::new();
        for version in items(&group["versions"]) {
            let api_version = format!("{name}/{}", text(&version["version"]));
            resources.extend(items(&version["resources"]).iter().map(|resource| Self {
                api_version: api_version.trim_start_matches('/').to_owned(),
                kind: text(&resource["responseKind"]["kind"]).to_owned(),
                group: name.to_owned(),
                plural: text(&resource["resource"]).to_owned(),
                short_names: items(&resource["shortNames"]).to_vec(),
                namespaced: resource["scope"] == "Namespaced",
            }));
        }
        resources
    }

    /// Matches a kind, plural or short name, optionally followed by `.group`.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let (name, group) = name.split_once('.').unwrap_or((&name, &self.group));
        group == self.group
            && (self.kind.eq_ignore_ascii_case(name)
                || self.plural == name
                || self.short_names.iter().any(|short| short == name))
    }

    pub(crate) fn path(&self, namespace: &str) -> String {
        let Self {
            api_version,
            plural,
            ..
        } = self;
        let root = if self.group.is_empty() { "api" } else { "apis" };
        if self.namespaced {
            format!("/{root}/{api_version}/namespaces/{namespace}/{plural}")
        } else {
            format!("/{root}/{api_version}/{plural}")
        }
    }
}

/// A string field, empty when absent.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list field, empty when absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(crate) fn namespace_of(object: &Value) -> &str {
    text(&object["metadata"]["namespace"])
}

/// The path of a namespaced object of the core group.
pub(crate) fn core_path(plural: &str, object: &Value) -> String {
    format!(
        "/api/v1/namespaces/{}/{plural}/{}",
        namespace_of(object),
        name_of(object)
    )
}

pub(crate) fn has_condition(object: &Value, kind: &str) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|condition| condition["type"] == kind && condition["status"] == "True")
}
