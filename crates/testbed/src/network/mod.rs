//! Loopback servers and what stands between them and their clients.

mod identity;
mod listener;
mod proxy;
mod relay;
mod server;

use axum::Router;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};

pub use identity::Identity;
pub(crate) use identity::{Authority, server_config};
pub(crate) use listener::Connections;
use listener::Listener;
pub use listener::free_port;
pub use proxy::Proxy;
pub use relay::Relay;
pub use server::Server;

/// Serves HTTP/1.1 or HTTP/2 on one connection until it closes.
pub(crate) async fn serve_http(
    connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    routes: Router,
) {
    let _ = Builder::new(TokioExecutor::new())
        .serve_connection(TokioIo::new(connection), TowerToHyperService::new(routes))
        .await;
}
