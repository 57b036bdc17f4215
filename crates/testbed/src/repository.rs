//! An HTTP chart repository that records what it is asked for.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::Chart;
use crate::api::text;
use crate::background::lock;
use crate::network::Server;

pub struct Repository {
    stock: Arc<Mutex<Stock>>,
    server: Server,
}

#[derive(Default)]
struct Stock {
    entries: BTreeMap<String, Vec<Value>>,
    archives: HashMap<String, Bytes>,
    requests: Vec<String>,
    authorization: Option<String>,
}

impl Repository {
    pub fn serve(charts: &[Chart]) -> Self {
        let stock = Arc::<Mutex<Stock>>::default();
        let routes = Router::new().fallback(download).with_state(stock.clone());
        let repository = Self {
            stock,
            server: Server::start(routes, None),
        };
        for chart in charts {
            repository.publish(chart);
        }
        repository
    }

    /// Adds a chart, in place of any with the same name and version.
    pub fn publish(&self, chart: &Chart) {
        self.publish_archive(
            chart.name(),
            text(&chart.metadata["version"]),
            chart.archive(),
        );
    }

    /// Like [`Repository::publish`], for what `helm package` wrote.
    pub fn publish_archive(&self, name: &str, version: &str, archive: Vec<u8>) {
        let file = file_name(name, version);
        let entry = json!({
            "apiVersion": "v2",
            "name": name,
            "version": version,
            "urls": [file],
            "digest": hex::encode(digest(&SHA256, &archive)),
        });
        let mut stock = lock(&self.stock);
        stock.archives.insert(format!("/{file}"), archive.into());
        let versions = stock.entries.entry(name.to_owned()).or_default();
        versions.retain(|other| other["version"] != version);
        versions.insert(0, entry);
    }

    /// Refuses every later request that lacks this login.
    pub fn require_login(&self, username: &str, password: &str) {
        let login = STANDARD.encode(format!("{username}:{password}"));
        lock(&self.stock).authorization = Some(format!("Basic {login}"));
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn archive_url(&self, chart: &Chart) -> String {
        let file = file_name(chart.name(), text(&chart.metadata["version"]));
        format!("{}/{file}", self.url())
    }

    /// The path of each request so far.
    pub fn requests(&self) -> Vec<String> {
        lock(&self.stock).requests.clone()
    }

    /// How many requests were for a path that ends so.
    pub fn count(&self, ending: &str) -> usize {
        self.requests()
            .iter()
            .filter(|path| path.ends_with(ending))
            .count()
    }
}

fn file_name(name: &str, version: &str) -> String {
    format!("{name}-{version}.tgz")
}

async fn download(
    State(stock): State<Arc<Mutex<Stock>>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Bytes, StatusCode> {
    let mut stock = lock(&stock);
    stock.requests.push(uri.path().to_owned());
    if let Some(expected) = &stock.authorization
        && headers
            .get(AUTHORIZATION)
            .is_none_or(|given| given != expected)
    {
        return Err(StatusCode::UNAUTHORIZED);
    }
    match uri.path() {
        "/index.yaml" => Ok(stock.index().into()),
        path => stock
            .archives
            .get(path)
            .cloned()
            .ok_or(StatusCode::NOT_FOUND),
    }
}

impl Stock {
    /// Laid out as `helm repo index` does it.
    fn index(&self) -> String {
        let mut lines = vec!["apiVersion: v1".to_owned(), "entries:".to_owned()];
        for (name, versions) in &self.entries {
            lines.push(format!("  {name}:"));
            for fields in versions.iter().filter_map(Value::as_object) {
                lines.extend(fields.iter().enumerate().map(|(position, (field, value))| {
                    format!(
                        "  {} {field}: {value}",
                        if position == 0 { '-' } else { ' ' }
                    )
                }));
            }
        }
        lines.join("\n") + "\n"
    }
}
