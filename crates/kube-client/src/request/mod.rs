//! Sends requests on behalf of one operation, with retries, a deadline and cancellation.

mod deadline;
mod retry;

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, OnceLock},
};

use bytes::Bytes;
use futures::{StreamExt, stream::BoxStream};
use http::{
    HeaderValue, Method,
    header::{ACCEPT, WARNING},
};
use kube::{api::WatchEvent, client::Body};
use serde_json::Value;
use tokio::time::Instant;

pub(crate) use deadline::Deadline;
pub(crate) use retry::delays;

use crate::{
    Error, Result,
    connection::{Connection, Settings, Traffic},
    sync::lock,
};

pub(crate) type HttpRequest = http::Request<Vec<u8>>;
pub(crate) type Events = BoxStream<'static, kube::Result<WatchEvent<Value>>>;

/// What one of kube's request builders made, and what it is for.
pub(crate) struct Request {
    /// It follows "cannot" in an error.
    pub(crate) action: String,
    http: Result<http::Request<Bytes>, String>,
}

impl Request {
    pub(crate) fn new(
        action: String,
        accept: &'static str,
        built: Result<HttpRequest, impl ToString>,
    ) -> Self {
        let http = built.map_err(|error| error.to_string()).map(|mut request| {
            request
                .headers_mut()
                .insert(ACCEPT, HeaderValue::from_static(accept));
            request.map(Bytes::from)
        });
        Self { action, http }
    }

    fn copy_for(
        &self,
        traffic: Traffic,
    ) -> Result<http::Request<Bytes>, kube::core::request::Error> {
        let mut request = self
            .http
            .clone()
            .map_err(kube::core::request::Error::Validation)?;
        request.extensions_mut().insert(traffic);
        Ok(request)
    }
}

/// The API server that the settings name, which may not exist yet.
#[derive(Default)]
pub(crate) struct Server {
    pub(crate) settings: Settings,
    connection: OnceLock<Connection>,
    first_tried: OnceLock<Instant>,
}

impl Server {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// A failure is not remembered, since the same run may yet write the kubeconfig.
    pub(crate) fn connection(&self) -> Result<&Connection> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let connection = Connection::new(&self.settings)?;
        Ok(self.connection.get_or_init(|| connection))
    }
}

#[derive(Clone)]
pub(crate) struct Requester {
    pub(crate) server: Arc<Server>,
    pub(crate) deadline: Deadline,
    pub(crate) is_first_contact: bool,
    pub(crate) traffic: Traffic,
    /// The `Warning` headers of the responses to writes.
    pub(crate) warnings: Arc<Mutex<BTreeSet<String>>>,
}

impl Requester {
    pub(crate) fn new(server: Arc<Server>, deadline: Deadline) -> Self {
        Self {
            server,
            deadline,
            is_first_contact: false,
            traffic: Traffic::Normal,
            warnings: Arc::default(),
        }
    }

    /// A requester that tries each request only once.
    pub(crate) fn without_retries(&self) -> Self {
        let mut requester = self.clone();
        requester.deadline.at = Instant::now();
        requester
    }

    /// `kube::Client::request` is not used, because it drops the warnings and logs a body that it cannot parse.
    pub(crate) async fn json(&self, request: &Request) -> Result<Value> {
        let body = serde_json::from_slice(&self.bytes(request).await?);
        body.ok()
            .filter(Value::is_object)
            .ok_or_else(|| Error::NotKubernetes {
                action: request.action.clone(),
                code: 200,
            })
    }

    pub(crate) async fn bytes(&self, request: &Request) -> Result<Bytes> {
        self.call(&request.action, |client| async move {
            let request = request
                .copy_for(self.traffic)
                .map_err(kube::Error::BuildRequest)?;
            let is_write = request.method() != Method::GET;
            let response = client.send(request.map(Body::from)).await?;
            if is_write {
                let headers = response.headers().get_all(WARNING).iter();
                let quoted = headers.filter_map(|header| header.as_bytes().strip_prefix(b"299 - "));
                lock(&self.warnings)
                    .extend(quoted.filter_map(|text| serde_json::from_slice(text).ok()));
            }
            response.into_body().collect_bytes().await
        })
        .await
    }

    pub(crate) async fn events(&self, request: &Request) -> Result<Events> {
        self.call(&request.action, |client| async move {
            let request = request
                .copy_for(Traffic::Watch)
                .map_err(kube::Error::BuildRequest)?;
            Ok(client.request_events(request.map(Vec::from)).await?.boxed())
        })
        .await
    }
}
