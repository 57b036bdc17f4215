//! The service under `kube::Client`. It sends one request once, and turns an unsuccessful response into a [`Failure`].

use std::{
    sync::{
        Arc, Mutex, Once,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use http::{
    HeaderValue, Request, Response, StatusCode,
    header::{AUTHORIZATION, DATE, RETRY_AFTER, USER_AGENT},
};
use http_body_util::{BodyExt, combinators::UnsyncBoxBody};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use kube::{Config, client::Body};
use tokio::time::{Instant, timeout};
use tower::{BoxError, ServiceExt, service_fn};
use tower_http::decompression::Decompression;

use super::{
    credentials::Credentials,
    dial,
    streams::{Streams, Traffic},
};
use crate::{Error, Status, sync::lock};

/// The API server itself gives up on a request after a minute.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(70);
/// When a write names no field manager, the server takes the part before the slash.
const AGENT: &str = concat!("windlass/", env!("CARGO_PKG_VERSION"));

type ResponseBody = UnsyncBoxBody<Bytes, BoxError>;

/// Why one attempt at a request failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// A response without a `status` is not the API server's own.
    #[error("HTTP {code}")]
    Response {
        code: u16,
        status: Option<Arc<Status>>,
        retry_after: Option<Duration>,
    },
    #[error(transparent)]
    Other(#[from] Error),
}

pub(super) struct Transport {
    pub(super) config: Config,
    pub(super) server: String,
    pub(super) credentials: Credentials,
    /// Whether the server has ever accepted the credentials.
    pub(super) has_accepted: AtomicBool,
    /// The server's latest `Date` header, and when it arrived.
    pub(super) date: Mutex<Option<(Timestamp, Instant)>>,
    streams: Streams,
    connecting: Once,
}

impl Transport {
    pub(super) fn new(config: Config) -> Self {
        Self {
            server: dial::server_of(&config),
            credentials: Credentials::new(config.auth_info.clone()),
            has_accepted: false.into(),
            date: None.into(),
            streams: Streams::new(),
            connecting: Once::new(),
            config,
        }
    }

    /// Starts the handshakes in the background. They need no credential, and send no request.
    pub(super) fn connect_ahead(self: &Arc<Self>) {
        self.connecting.call_once(|| {
            let this = self.clone();
            tokio::spawn(async move { this.streams.first_link().open_ahead(&this.config).await });
        });
    }

    /// The response to a watch is streamed. Any other has been read in full.
    pub(super) async fn send(
        self: Arc<Self>,
        mut request: Request<Body>,
    ) -> Result<Response<ResponseBody>, Failure> {
        // A credential command may take longer than the handshakes, which need not wait for it.
        self.connect_ahead();
        let traffic = request.extensions().get().copied().unwrap_or_default();
        let stream = self.streams.acquire(traffic).await;
        let credential = self.credentials.current().await?;
        let (method, target) = (request.method().clone(), request.uri().clone());
        let url = format!("{}{target}", self.server).parse();
        *request.uri_mut() =
            url.map_err(|error| Error::Settings(format!("the request's URL: {error}")))?;
        let headers = request.headers_mut();
        headers.insert(USER_AGENT, HeaderValue::from_static(AGENT));
        headers.extend(
            credential
                .authorization
                .clone()
                .map(|value| (AUTHORIZATION, value)),
        );

        let sent = Instant::now();
        let link = service_fn(|request| stream.link.send(&self.config, &credential, request));
        let response = self
            .in_time(Decompression::new(link).oneshot(request))
            .await??;
        let (head, body) = response.into_parts();
        let code = head.status.as_u16();
        tracing::debug!(%method, path = target.to_string(), code, elapsed = ?sent.elapsed(), "cluster request");
        if let Some(date) = head.headers.get(DATE)
            && let Ok(date) = DateTimeParser::new().parse_timestamp(date)
        {
            *lock(&self.date) = Some((date, Instant::now()));
        }
        if head.status == StatusCode::UNAUTHORIZED {
            self.credentials.discard(&credential).await;
            return Err(Error::Unauthorized {
                server: self.server.clone(),
                remedy: self.credentials.remedy(),
            }
            .into());
        }
        self.has_accepted
            .fetch_or(head.status.is_success(), Ordering::Relaxed);
        if head.status.is_success() && traffic == Traffic::Watch {
            let body = body.map_frame(move |frame| {
                let _held_while_reading = &stream;
                frame
            });
            return Ok(Response::from_parts(head, body.boxed_unsync()));
        }
        let body = self.in_time(body.collect()).await?;
        let body = body.map_err(|error| dial::failure(&self.config, &*error))?;
        if head.status.is_success() {
            return Ok(Response::from_parts(
                head,
                body.map_err(Into::into).boxed_unsync(),
            ));
        }
        let status = Status::parse(&body.to_bytes()).map(Arc::new);
        self.has_accepted
            .fetch_or(code == 404 && status.is_some(), Ordering::Relaxed);
        let seconds = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = seconds
            .filter(|seconds| *seconds > 0)
            .map(Duration::from_secs);
        Err(Failure::Response {
            code,
            status,
            retry_after,
        })
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        timeout(RESPONSE_TIMEOUT, work)
            .await
            .map_err(|elapsed| dial::failure(&self.config, &elapsed))
    }
}
