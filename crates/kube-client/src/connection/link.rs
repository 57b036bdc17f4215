//! One HTTP/2 connection that all requests share, or HTTP/1.1 connections where the server has nothing better.
//!
//! kube's own client offers only HTTP/1.1, and hyper's pool opens a connection for each request that starts before
//! the first handshake ends. Both would cost a wave of requests a handshake each.

use std::{sync::Arc, time::Duration};

use http::{Request, Response, Uri, header::HOST};
use hyper::{
    body::Incoming,
    client::conn::{http1, http2},
};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::client::Body;
use tokio::{sync::Mutex, time::Instant};

use super::{
    config::Config,
    credentials::Credential,
    dial::{Dialed, dial, failure},
};
use crate::{Error, Result};

const PING_AFTER: Duration = Duration::from_secs(15);
/// Those who queued for something else meanwhile, and would each wait out a timeout, come within this time.
const FAILURE_SHARED: Duration = Duration::from_millis(20);
/// Large enough that no answer waits a round trip for its window.
const WINDOW: u32 = 16 << 20;

#[derive(Default)]
pub(super) struct Link(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Closed,
    Failed(Instant, Error, Arc<Credential>),
    Http2(http2::SendRequest<Body>, Arc<Credential>),
    Http1(Vec<http1::SendRequest<Body>>),
}

enum Sender {
    Http2(http2::SendRequest<Body>),
    Http1(http1::SendRequest<Body>),
}

impl Link {
    pub(super) async fn send(
        &self,
        config: &Config,
        credential: &Arc<Credential>,
        request: Request<Body>,
    ) -> Result<Response<Incoming>> {
        let response = match self.sender(config, credential).await? {
            Sender::Http2(mut sender) => sender.send_request(request).await,
            Sender::Http1(mut sender) => {
                let response = sender.send_request(in_origin_form(request)).await;
                if let State::Http1(pool) = &mut *self.0.lock().await {
                    pool.push(sender);
                }
                response
            }
        };
        response.map_err(|error| failure(config, &error))
    }

    /// Connects as for a credential that is only a token. A request with a certificate connects again.
    pub(super) async fn open_ahead(&self, config: &Config) {
        self.sender(config, &Arc::default()).await.ok();
    }

    async fn sender(&self, config: &Config, credential: &Arc<Credential>) -> Result<Sender> {
        let asked = Instant::now();
        let mut state = self.0.lock().await;
        match &mut *state {
            State::Http2(sender, dialed_with)
                if !sender.is_closed() && dialed_with.identity == credential.identity =>
            {
                return Ok(Sender::Http2(sender.clone()));
            }
            // Everyone who waited for one attempt shares its failure.
            State::Failed(at, error, dialed_with)
                if *at + FAILURE_SHARED > asked && dialed_with.identity == credential.identity =>
            {
                return Err(error.clone());
            }
            State::Http1(pool) => {
                pool.retain(|sender| !sender.is_closed());
                if let Some(idle) = pool.iter().position(http1::SendRequest::is_ready) {
                    return Ok(Sender::Http1(pool.swap_remove(idle)));
                }
                drop(state);
                return open(config, credential).await;
            }
            _ => {}
        }
        let opened = open(config, credential).await;
        *state = match &opened {
            Ok(Sender::Http2(sender)) => State::Http2(sender.clone(), credential.clone()),
            Ok(Sender::Http1(_)) => State::Http1(Vec::new()),
            Err(error) => State::Failed(Instant::now(), error.clone(), credential.clone()),
        };
        opened
    }
}

async fn open(config: &Config, credential: &Credential) -> Result<Sender> {
    let Dialed {
        stream,
        speaks_http2,
    } = dial(config, credential).await?;
    tracing::debug!(speaks_http2, "connected to the cluster");
    let stream = TokioIo::new(stream);
    if speaks_http2 {
        let (sender, connection) = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(PING_AFTER)
            .keep_alive_timeout(PING_AFTER)
            .initial_stream_window_size(WINDOW)
            .initial_connection_window_size(4 * WINDOW)
            .handshake(stream)
            .await
            .map_err(|error| failure(config, &error))?;
        tokio::spawn(connection);
        Ok(Sender::Http2(sender))
    } else {
        let (sender, connection) = http1::handshake(stream)
            .await
            .map_err(|error| failure(config, &error))?;
        tokio::spawn(connection);
        Ok(Sender::Http1(sender))
    }
}

fn in_origin_form(mut request: Request<Body>) -> Request<Body> {
    let uri = std::mem::take(request.uri_mut());
    if let Some(host) = uri
        .authority()
        .and_then(|authority| authority.as_str().parse().ok())
    {
        request.headers_mut().insert(HOST, host);
    }
    *request.uri_mut() = uri
        .path_and_query()
        .cloned()
        .map(Uri::from)
        .unwrap_or_default();
    request
}
