//! Sends requests on behalf of one operation, with retries, a deadline and cancellation.

mod retry;

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures::{StreamExt, stream::BoxStream};
use http::{HeaderValue, header::ACCEPT};
use kube::{Client, api::WatchEvent, client::Body};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

pub(crate) use retry::delays;

use crate::connection::{Connection, Environment, Settings, Traffic, Warnings};
use crate::{Error, Result, Status, sync::get_or_try_init};

pub(crate) type HttpRequest = http::Request<Vec<u8>>;
pub(crate) type Events = BoxStream<'static, kube::Result<WatchEvent<Value>>>;

pub(crate) struct Request {
    /// What the request is for. It follows "cannot" in an error.
    pub(crate) action: String,
    http: HttpRequest,
}

impl Request {
    /// Takes the result of one of kube's builders. A name that it refuses would be refused by the server too.
    pub(crate) fn new(
        action: String,
        accept: &'static str,
        built: Result<HttpRequest, impl ToString>,
    ) -> Result<Self> {
        match built {
            Ok(mut http) => {
                let accept = HeaderValue::from_static(accept);
                http.headers_mut().insert(ACCEPT, accept);
                Ok(Self { action, http })
            }
            Err(error) => {
                let status = kube::core::Status::failure(&error.to_string(), "BadRequest");
                let status = Status::new(status.with_code(400)).into();
                Err(Error::Refused { action, status })
            }
        }
    }
}

/// The API server that the settings name, which may not exist yet.
#[derive(Default)]
pub(crate) struct Server {
    pub(crate) settings: Settings,
    connection: OnceLock<Arc<Connection>>,
    client: OnceLock<Client>,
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
    pub(crate) fn connection(&self) -> Result<&Arc<Connection>> {
        let connect = || {
            let config = self.settings.resolve(&Environment::default())?;
            Ok(Arc::new(Connection::new(config)))
        };
        get_or_try_init(&self.connection, connect)
    }
}

#[derive(Clone)]
pub(crate) struct Requester {
    pub(crate) server: Arc<Server>,
    /// Cancellation ends the requests in flight.
    pub(crate) cancel: CancellationToken,
    /// Retries and waits end at this time.
    pub(crate) deadline: Instant,
    /// Whether the requests in flight end at the deadline too.
    pub(crate) has_hard_deadline: bool,
    pub(crate) is_first_contact: bool,
    pub(crate) traffic: Traffic,
    pub(crate) warnings: Warnings,
}

impl Requester {
    /// The new requester tries each request only once, until it is given a later deadline.
    pub(crate) fn new(server: Arc<Server>, cancel: CancellationToken) -> Self {
        Self {
            server,
            cancel,
            deadline: Instant::now(),
            has_hard_deadline: false,
            is_first_contact: false,
            traffic: Traffic::Normal,
            warnings: Arc::default(),
        }
    }

    /// `Client::request` is not used, because it logs a body that it cannot parse.
    pub(crate) async fn json(&self, request: &Request) -> Result<Value> {
        match serde_json::from_slice(&self.bytes(request).await?) {
            Ok(object @ Value::Object(_)) => Ok(object),
            _ => Err(Error::not_kubernetes(&request.action, 200)),
        }
    }

    pub(crate) async fn bytes(&self, request: &Request) -> Result<Bytes> {
        let attempt = |client: Client, request: HttpRequest| async move {
            let response = client.send(request.map(Body::from)).await?;
            response.into_body().collect_bytes().await
        };
        self.retrying(request, self.traffic, attempt).await
    }

    pub(crate) async fn events(&self, request: &Request) -> Result<Events> {
        let attempt = |client: Client, request| async move {
            Ok(client.request_events(request).await?.boxed())
        };
        self.retrying(request, Traffic::Watch, attempt).await
    }

    /// The work is boxed, or each layer of requests would double the size of the futures above it.
    pub(crate) fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Result<T>> {
        let work = Box::pin(work);
        async move {
            tokio::select! {
                biased;
                () = self.cancel.cancelled() => Err(Error::Cancelled),
                () = sleep_until(self.deadline), if self.has_hard_deadline => Err(Error::TimedOut("the cluster".into())),
                result = work => Ok(result),
            }
        }
    }
}
