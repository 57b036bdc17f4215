//! The way to one API server.

mod credentials;
mod dial;
mod kubeconfig;
mod link;
mod settings;

use std::sync::{Arc, Mutex, Once};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use kube::Config;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(crate) use credentials::Credential;
use credentials::Credentials;
use link::Link;
pub use settings::{Exec, Settings};

use crate::{Error, Result, cluster::lock};

/// The API server allows 100 streams on a connection. Requests get their own share, so watches cannot starve them.
const STREAMS: usize = 100;
const REQUEST_STREAMS: usize = 72;

pub(crate) struct Connection {
    config: Config,
    server: String,
    credentials: Credentials,
    requests: Lane,
    /// On a connection of its own, opened at first use.
    urgent: Lane,
    /// The first lane shares the requests' connection; more are opened as watches fill them.
    watches: Mutex<Vec<Lane>>,
    opening: Once,
}

#[derive(Clone)]
struct Lane {
    link: Arc<Link>,
    streams: Arc<Semaphore>,
}

/// The right to one stream, held until its answer has been read.
pub(crate) struct Slot {
    link: Arc<Link>,
    _permit: OwnedSemaphorePermit,
}

impl Lane {
    fn new(link: Arc<Link>, streams: usize) -> Self {
        Self {
            link,
            streams: Arc::new(Semaphore::new(streams)),
        }
    }

    async fn slot(self) -> Result<Slot> {
        let permit = self
            .streams
            .acquire_owned()
            .await
            .map_err(|_| Error::Cancelled)?;
        Ok(Slot {
            link: self.link,
            _permit: permit,
        })
    }

    fn free_slot(&self) -> Option<Slot> {
        Some(Slot {
            _permit: self.streams.clone().try_acquire_owned().ok()?,
            link: self.link.clone(),
        })
    }
}

impl Connection {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let config = settings.resolve()?;
        let link = Arc::<Link>::default();
        Ok(Self {
            server: dial::server_of(&config),
            credentials: Credentials::new(config.auth_info.clone()),
            requests: Lane::new(link.clone(), REQUEST_STREAMS),
            urgent: Lane::new(Arc::default(), STREAMS),
            watches: Mutex::new(vec![Lane::new(link, STREAMS - REQUEST_STREAMS)]),
            opening: Once::new(),
            config,
        })
    }

    pub(crate) fn server(&self) -> &str {
        &self.server
    }

    pub(crate) fn default_namespace(&self) -> &str {
        &self.config.default_namespace
    }

    pub(crate) async fn request_slot(&self, is_urgent: bool) -> Result<Slot> {
        let lane = if is_urgent {
            &self.urgent
        } else {
            &self.requests
        };
        lane.clone().slot().await
    }

    pub(crate) fn watch_slot(&self) -> Slot {
        let mut lanes = lock(&self.watches);
        loop {
            match lanes.iter().find_map(Lane::free_slot) {
                Some(slot) => return slot,
                None => lanes.push(Lane::new(Arc::default(), STREAMS)),
            }
        }
    }

    /// Starts the handshakes in the background. They need no credential, and send no request.
    pub(crate) fn open_ahead(&self) {
        self.opening.call_once(|| {
            let (link, config) = (self.requests.link.clone(), self.config.clone());
            tokio::spawn(async move { link.open_ahead(&config).await });
        });
    }

    pub(crate) async fn credential(&self) -> Result<Arc<Credential>> {
        // A credential command may take longer than the handshakes, which need not wait for it.
        self.open_ahead();
        self.credentials.current().await
    }

    pub(crate) fn has_renewable_credentials(&self) -> bool {
        self.credentials.is_renewable()
    }

    /// Sends one request. After a 401 the next request gets a new credential.
    pub(crate) async fn send(
        &self,
        slot: &Slot,
        credential: &Arc<Credential>,
        mut request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>> {
        request.headers_mut().extend(credential.headers.clone());
        let response = slot.link.send(&self.config, credential, request).await?;
        if response.status() == http::StatusCode::UNAUTHORIZED {
            self.credentials.discard(credential).await;
            return Err(Error::Unauthorized {
                server: self.server.clone(),
                remedy: self.credentials.remedy(),
            });
        }
        Ok(response)
    }

    pub(crate) fn failure(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        dial::failure(&self.config, error)
    }
}
