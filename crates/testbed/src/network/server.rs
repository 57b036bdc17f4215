//! A test's own routes on a loopback port.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use tokio_rustls::TlsAcceptor;

use super::{Connections, Listener, serve_http};

pub struct Server {
    scheme: &'static str,
    listener: Listener,
}

impl Server {
    pub fn start(routes: Router, tls: Option<TlsAcceptor>) -> Self {
        Self::counted_by(Arc::default(), routes, tls)
    }

    pub(crate) fn counted_by(
        connections: Arc<Connections>,
        routes: Router,
        tls: Option<TlsAcceptor>,
    ) -> Self {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let listener = Listener::new(connections, move |client| {
            let (routes, tls) = (routes.clone(), tls.clone());
            async move {
                match tls {
                    None => serve_http(client, routes).await,
                    Some(tls) => {
                        if let Ok(client) = tls.accept(client).await {
                            serve_http(client, routes).await;
                        }
                    }
                }
            }
        });
        Self { scheme, listener }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.listener.address)
    }
}
