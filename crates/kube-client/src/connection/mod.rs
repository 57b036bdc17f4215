//! The connection to one API server: a `kube::Client` on top of a shared HTTP/2 link.

mod credentials;
mod dial;
mod kubeconfig;
mod link;
mod settings;
mod streams;
mod transport;

use std::sync::{Arc, OnceLock, atomic::Ordering};

use jiff::Timestamp;
use kube::client::{Client, ConfigExt, middleware::ExtraHeadersLayer};
use tower::{Layer, service_fn};

pub use settings::{Exec, Settings};
pub(crate) use streams::Traffic;
pub(crate) use transport::Failure;
use transport::Transport;

use crate::{Error, Result, sync::lock};

pub(crate) struct Connection {
    transport: Arc<Transport>,
    impersonation: ExtraHeadersLayer,
    /// It is made on first use, because it needs a running Tokio runtime.
    client: OnceLock<Client>,
}

impl Connection {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let config = settings.resolve()?;
        let impersonation = config
            .extra_headers_layer()
            .map_err(|error| Error::Settings(format!("the user to impersonate: {error}")))?;
        Ok(Self {
            transport: Arc::new(Transport::new(config)),
            impersonation,
            client: OnceLock::new(),
        })
    }

    pub(crate) fn client(&self) -> &Client {
        self.client.get_or_init(|| {
            let transport = self.transport.clone();
            let service = service_fn(move |request| transport.clone().send(request));
            Client::new(
                self.impersonation.layer(service),
                &self.transport.config.default_namespace,
            )
        })
    }

    pub(crate) fn server(&self) -> &str {
        &self.transport.server
    }

    pub(crate) fn connect_ahead(&self) {
        self.transport.connect_ahead();
    }

    /// Whether a credential that the server refused can be replaced with a new one.
    pub(crate) fn has_renewable_credentials(&self) -> bool {
        self.transport.credentials.is_renewable()
    }

    /// Whether the server has ever accepted the credentials.
    pub(crate) fn has_accepted(&self) -> bool {
        self.transport.has_accepted.load(Ordering::Relaxed)
    }

    /// The time by the server's clock, once a response has shown it.
    pub(crate) fn server_time(&self) -> Option<Timestamp> {
        let (date, received) = (*lock(&self.transport.date))?;
        date.checked_add(received.elapsed()).ok()
    }
}
