//! One exchange with the API server.

use std::{io::Read, sync::atomic::Ordering, time::Duration};

use bytes::Bytes;
use flate2::read::GzDecoder;
use http::{
    HeaderMap, Method, Response,
    header::{
        ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, DATE, RETRY_AFTER, USER_AGENT,
        WARNING,
    },
};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;
use tokio::time::Instant;

use super::{Request, retry::Setback};
use crate::{Error, Result, Session, Status, cluster::lock, connection::Slot};

/// The API server gives up on a request after a minute.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(70);
/// The server names a field manager after this, up to the slash, when a write names none.
const AGENT: &str = concat!("windlass/", env!("CARGO_PKG_VERSION"));

impl Session {
    pub(crate) async fn json(&self, request: &Request) -> Result<Value> {
        let answer = serde_json::from_slice(&self.bytes(request).await?)
            .ok()
            .filter(Value::is_object);
        answer.ok_or_else(|| Error::NotKubernetes {
            action: request.action.clone(),
            code: 200,
        })
    }

    pub(super) async fn bytes(&self, request: &Request) -> Result<Bytes> {
        self.retrying(|| async {
            let connection = self.cluster.connection()?;
            let slot = connection.request_slot(self.is_urgent).await?;
            let response = self.exchange(request, &slot, "gzip").await?;
            Ok(self.read(response).await?)
        })
        .await
    }

    /// Opens an answer that goes on for as long as it is read.
    pub(super) async fn stream(&self, request: &Request) -> Result<(Incoming, Slot)> {
        self.retrying(|| async {
            let slot = self.cluster.connection()?.watch_slot();
            Ok((
                self.exchange(request, &slot, "identity").await?.into_body(),
                slot,
            ))
        })
        .await
    }

    async fn exchange(
        &self,
        request: &Request,
        slot: &Slot,
        encoding: &str,
    ) -> Result<Response<Incoming>, Setback> {
        let connection = self.cluster.connection()?;
        let mut head = http::Request::builder()
            .method(&request.method)
            .uri(format!("{}{}", connection.server(), request.target))
            .header(USER_AGENT, AGENT)
            .header(ACCEPT, request.accept)
            .header(ACCEPT_ENCODING, encoding);
        let mut body = Full::default();
        if let Some((content_type, bytes)) = &request.body {
            head = head.header(CONTENT_TYPE, *content_type);
            body = Full::new(bytes.clone());
        }
        let outgoing = head
            .body(body)
            .map_err(|error| Error::Settings(format!("cannot {}: {error}", request.action)))?;

        let credential = connection.credential().await?;
        let sent = Instant::now();
        let response = self
            .promptly(connection.send(slot, &credential, outgoing))
            .await?;
        let code = response.status().as_u16();
        tracing::debug!(method = %request.method, path = request.target, code, elapsed = ?sent.elapsed(), "cluster request");
        self.note(request, response.headers());
        if response.status().is_success() {
            self.cluster.has_accepted.store(true, Ordering::Relaxed);
            return Ok(response);
        }

        let seconds = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let status = serde_json::from_slice(&self.read(response).await?)
            .ok()
            .and_then(|body| Status::read(&body));
        let action = request.action.clone();
        let error = match status {
            Some(status) => {
                self.cluster
                    .has_accepted
                    .fetch_or(code == 404, Ordering::Relaxed);
                Error::Refused {
                    action,
                    status: status.into(),
                }
            }
            None => Error::NotKubernetes { action, code },
        };
        Err(Setback {
            error,
            retry_after: seconds
                .filter(|seconds| *seconds > 0)
                .map(Duration::from_secs),
        })
    }

    async fn read(&self, response: Response<Incoming>) -> Result<Bytes> {
        let connection = self.cluster.connection()?;
        let is_compressed = response
            .headers()
            .get(CONTENT_ENCODING)
            .is_some_and(|encoding| encoding == "gzip");
        let collect = async {
            response
                .into_body()
                .collect()
                .await
                .map_err(|error| connection.failure(&error))
        };
        let body = self.promptly(collect).await?.to_bytes();
        if !is_compressed {
            return Ok(body);
        }
        let mut plain = Vec::new();
        GzDecoder::new(&*body)
            .read_to_end(&mut plain)
            .map_err(|error| connection.failure(&error))?;
        Ok(plain.into())
    }

    async fn promptly<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match tokio::time::timeout(ANSWER_TIMEOUT, work).await {
            Ok(result) => result,
            Err(elapsed) => Err(self.cluster.connection()?.failure(&elapsed)),
        }
    }

    /// Keeps the server's time and its warnings.
    fn note(&self, request: &Request, headers: &HeaderMap) {
        if let Some(time) = headers
            .get(DATE)
            .and_then(|date| DateTimeParser::new().parse_timestamp(date).ok())
        {
            *lock(&self.cluster.clock) = Some((time, Instant::now()));
        }
        if request.method != Method::GET {
            let warnings = headers.get_all(WARNING).iter().filter_map(|warning| {
                serde_json::from_slice::<String>(warning.as_bytes().strip_prefix(b"299 - ")?).ok()
            });
            lock(&self.warnings).extend(warnings);
        }
    }
}
