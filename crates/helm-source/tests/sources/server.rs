//! A file server that can be made to misbehave, and records what it is asked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::Chart;
use tokio_rustls::TlsAcceptor;

use crate::machine::{PASSWORD, USERNAME};

#[derive(Clone)]
pub(crate) struct Seen {
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub(crate) fn is_logged_in(&self) -> bool {
        let login = BASE64_STANDARD.encode(format!("{USERNAME}:{PASSWORD}"));
        self.header("authorization") == Some(&format!("Basic {login}"))
    }
}

type Rule = Box<dyn FnMut(&Seen) -> Option<Response> + Send>;

#[derive(Default)]
struct State {
    files: HashMap<String, Bytes>,
    entries: Value,
    rules: Vec<Rule>,
    seen: Vec<Seen>,
}

pub(crate) struct Server {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
    _running: testbed::Server,
}

impl Server {
    pub(crate) fn start() -> Self {
        Self::listen(None)
    }

    pub(crate) fn with(charts: &[Chart]) -> Self {
        let server = Self::start();
        for chart in charts {
            server.publish(chart);
        }
        server
    }

    pub(crate) fn listen(tls: Option<TlsAcceptor>) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let router = axum::Router::new().fallback(move |uri, headers, body| {
            std::future::ready(shared.lock().unwrap().answer(&Seen { uri, headers, body }))
        });
        let running = testbed::Server::start(router, tls);
        Self {
            url: running.url(),
            state,
            _running: running,
        }
    }

    pub(crate) fn put(&self, path: &str, content: impl Into<Bytes>) {
        self.state
            .lock()
            .unwrap()
            .files
            .insert(path.to_owned(), content.into());
    }

    pub(crate) fn publish(&self, chart: &Chart) {
        self.publish_archive(&chart.archive());
    }

    pub(crate) fn publish_archive(&self, archive: &[u8]) {
        let metadata = helm_chart::Chart::from_archive(archive)
            .unwrap()
            .metadata()
            .clone();
        let file = format!("{}-{}.tgz", metadata.name, metadata.version);
        self.put(&format!("/{file}"), archive.to_vec());
        self.list(&metadata.name, &metadata.version, &file, &sha256(archive));
    }

    pub(crate) fn list(&self, name: &str, version: &str, url: &str, digest: &str) {
        let mut state = self.state.lock().unwrap();
        let mut entries = state.entries[name].as_array().cloned().unwrap_or_default();
        entries.retain(|entry| entry["version"] != version);
        entries.push(json!({"name": name, "version": version, "urls": [url], "digest": digest}));
        state.entries[name] = entries.into();
        let index = go_yaml::to_string(&json!({"apiVersion": "v1", "entries": state.entries}));
        state.files.insert("/index.yaml".to_owned(), index.into());
    }

    /// Answers before the files are consulted.
    pub(crate) fn rule<R: IntoResponse>(
        &self,
        mut rule: impl FnMut(&Seen) -> Option<R> + Send + 'static,
    ) {
        let rule = move |seen: &Seen| rule(seen).map(R::into_response);
        self.state.lock().unwrap().rules.push(Box::new(rule));
    }

    pub(crate) fn require_login(&self) {
        self.rule(|seen| (!seen.is_logged_in()).then_some(StatusCode::UNAUTHORIZED));
    }

    pub(crate) fn redirect(&self, path: &'static str, to: String) {
        self.rule(move |seen| {
            (seen.uri.path() == path).then(|| (StatusCode::FOUND, [("location", to.clone())]))
        });
    }

    /// The requests since the last call.
    pub(crate) fn seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state.lock().unwrap().seen)
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        self.seen()
            .iter()
            .map(|seen| seen.uri.path().to_owned())
            .collect()
    }
}

impl State {
    fn answer(&mut self, seen: &Seen) -> Response {
        self.seen.push(seen.clone());
        if let Some(response) = self.rules.iter_mut().find_map(|rule| rule(seen)) {
            return response;
        }
        let Some(file) = self.files.get(seen.uri.path()) else {
            return StatusCode::NOT_FOUND.into_response();
        };
        let etag = format!("\"{}\"", sha256(file));
        if seen.header("if-none-match") == Some(&etag) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        ([("etag", etag)], Body::from(file.clone())).into_response()
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}
