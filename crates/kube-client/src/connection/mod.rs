//! The connection to one API server, which is the service under `kube::Client`.

mod config;
mod credentials;
mod dial;
mod exchange;
mod link;
mod streams;

use std::sync::{Arc, Mutex, Once, atomic::AtomicBool};

use jiff::Timestamp;
use kube::{Client, client::ConfigExt};
use tokio::time::Instant;
use tower::{Layer, service_fn};

use config::Config;
pub(crate) use config::Environment;
pub use config::{Exec, Settings};
use credentials::Credentials;
pub(crate) use exchange::{Failure, Purpose, Warnings};
use streams::Streams;
pub(crate) use streams::Traffic;

use crate::{Error, Result, sync::lock};

pub(crate) struct Connection {
    /// The server's URL, without a final slash or a password.
    pub(crate) server: String,
    pub(crate) credentials: Credentials,
    /// Whether the server has ever accepted the credentials.
    pub(crate) has_accepted: AtomicBool,
    config: Config,
    /// The server's latest `Date` header, and when it arrived.
    date: Mutex<Option<(Timestamp, Instant)>>,
    streams: Streams,
    connecting: Once,
}

impl Connection {
    pub(crate) fn new(config: Config) -> Self {
        Self {
            server: config.server(),
            credentials: Credentials::new(&config),
            has_accepted: false.into(),
            date: None.into(),
            streams: Streams::new(),
            connecting: Once::new(),
            config,
        }
    }

    /// A client whose requests go through this connection. It needs a running Tokio runtime.
    pub(crate) fn client(self: Arc<Self>) -> Result<Client> {
        let mut config = kube::Config::new(self.config.url.clone());
        config.auth_info = self.config.user.clone();
        let impersonation = config.extra_headers_layer();
        let impersonation = impersonation
            .map_err(|error| Error::Settings(format!("the user to impersonate: {error}")))?;
        let service = service_fn(move |request| self.clone().exchange(request));
        Ok(Client::new(impersonation.layer(service), ""))
    }

    /// Starts the handshakes in the background. They need no credential, and send no request.
    pub(crate) fn connect_ahead(self: &Arc<Self>) {
        self.connecting.call_once(|| {
            let this = self.clone();
            tokio::spawn(async move { this.streams.first_link().open_ahead(&this.config).await });
        });
    }

    /// The time by the server's clock, once a response has shown it.
    pub(crate) fn server_time(&self) -> Option<Timestamp> {
        let (date, received) = (*lock(&self.date))?;
        date.checked_add(received.elapsed()).ok()
    }
}
