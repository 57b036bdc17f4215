//! Sends one request once, and turns an unsuccessful response into a [`Failure`].

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, combinators::UnsyncBoxBody};
use jiff::fmt::rfc2822::DateTimeParser;
use kube::client::Body;
use tokio::time::{Instant, timeout};
use tower::{BoxError, ServiceExt, service_fn};
use tower_http::decompression::Decompression;

use super::{Connection, Traffic, dial};
use crate::{Error, Status, sync::lock};

/// The API server itself gives up on a request after a minute.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(70);
/// When a write names no field manager, the server takes the part before the slash.
const AGENT: HeaderValue =
    HeaderValue::from_static(concat!("windlass/", env!("CARGO_PKG_VERSION")));

/// Each warning, with the actions that drew it from the server, whose own text names no object.
pub(crate) type Warnings = Arc<Mutex<BTreeMap<String, BTreeSet<String>>>>;

/// The extension of a request that says what it is for.
#[derive(Clone, Default)]
pub(crate) struct Purpose {
    /// It follows "cannot" in an error.
    pub(crate) action: String,
    pub(crate) traffic: Traffic,
    /// It bounds the wait for a credential.
    pub(crate) deadline: Option<Instant>,
    /// The `Warning` headers of the response to a write are added to these.
    pub(crate) warnings: Warnings,
}

/// A failed attempt at a request, with the pause that the server asked for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(pub(crate) Error, pub(crate) Option<Duration>);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error, None)
    }
}

impl Connection {
    /// The response to a watch is streamed. Any other has been read in full.
    pub(super) async fn exchange(
        self: Arc<Self>,
        mut request: Request<Body>,
    ) -> Result<Response<UnsyncBoxBody<Bytes, BoxError>>, Failure> {
        // A credential command may take longer than the handshakes, which need not wait for it.
        self.connect_ahead();
        let purpose: Purpose = request.extensions_mut().remove().unwrap_or_default();
        let stream = self.streams.acquire(purpose.traffic).await;
        let credential = self.credentials.current(purpose.deadline).await?;
        let (method, path) = (request.method().clone(), request.uri().to_string());
        let url = format!("{}{path}", self.server).parse();
        *request.uri_mut() = url.map_err(|error| Error::Settings(format!("{error}")))?;
        request.headers_mut().insert(header::USER_AGENT, AGENT);
        if let Some(value) = credential.authorization.clone() {
            request.headers_mut().insert(header::AUTHORIZATION, value);
        }

        let sent = Instant::now();
        let link = service_fn(|request| stream.link.send(&self.config, &credential, request));
        let response = Decompression::new(link).oneshot(request);
        let (head, body) = self.in_time(response).await??.into_parts();
        let (code, is_success) = (head.status.as_u16(), head.status.is_success());
        tracing::debug!(%method, path, code, elapsed = ?sent.elapsed(), "cluster request");
        self.note_date(&head.headers);
        self.has_accepted.fetch_or(is_success, Relaxed);
        if method != Method::GET {
            for warning in warnings(&head.headers) {
                let mut all = lock(&purpose.warnings);
                all.entry(warning)
                    .or_default()
                    .insert(purpose.action.clone());
            }
        }
        if code == 401 {
            credential.mark_refused();
            let (server, remedy) = (self.server.clone(), self.credentials.remedy());
            return Err(Error::Unauthorized { server, remedy }.into());
        }
        if is_success && purpose.traffic == Traffic::Watch {
            let body = body.map_frame(move |frame| {
                let _held_while_reading = &stream;
                frame
            });
            return Ok(Response::from_parts(head, body.boxed_unsync()));
        }
        let body = self.in_time(body.collect()).await?;
        let body = body.map_err(|error| dial::failure(&self.config, &*error))?;
        if is_success {
            let body = body.map_err(Into::into).boxed_unsync();
            return Ok(Response::from_parts(head, body));
        }
        let action = purpose.action;
        let error = match Status::parse(&body.to_bytes()).map(Arc::new) {
            Some(status) => Error::Refused { action, status },
            None => Error::NotKubernetes { action, code },
        };
        self.has_accepted.fetch_or(error.is_not_found(), Relaxed);
        Err(Failure(error, retry_after(&head.headers)))
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        let result = timeout(RESPONSE_TIMEOUT, work).await;
        result.map_err(|elapsed| dial::failure(&self.config, &elapsed))
    }

    fn note_date(&self, headers: &HeaderMap) {
        let parse = |date| DateTimeParser::new().parse_timestamp(date).ok();
        if let Some(date) = headers.get(header::DATE).and_then(parse) {
            *lock(&self.date) = Some((date, Instant::now()));
        }
    }
}

fn warnings(headers: &HeaderMap) -> impl Iterator<Item = String> {
    let values = headers.get_all(header::WARNING).iter();
    values
        .filter_map(|value| serde_json::from_slice(value.as_bytes().strip_prefix(b"299 - ")?).ok())
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(header::RETRY_AFTER)?.to_str().ok()?.parse();
    seconds.ok().filter(|n| *n > 0).map(Duration::from_secs)
}
