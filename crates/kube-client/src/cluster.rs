use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use crate::request::{Requester, Server};
use crate::{Result, Session, Settings, session::Caches};

/// One cluster. Clones share its connection, its credentials and its caches.
#[derive(Clone)]
pub struct Cluster {
    server: Arc<Server>,
    caches: Arc<Caches>,
}

impl Cluster {
    /// Reads and sends nothing, since the cluster may not exist yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            server: Arc::new(Server::new(settings)),
            caches: Arc::default(),
        }
    }

    pub fn is_configured(&self) -> bool {
        self.server.settings.names_a_cluster()
    }

    /// Whether the settings accept a cluster other than the remembered one.
    pub fn may_be_another(&self) -> bool {
        self.server.settings.allow_cluster_change
    }

    /// The API server's URL.
    pub fn server(&self) -> Result<&str> {
        Ok(&self.server.connection()?.server)
    }

    /// Starts to connect in the background. Any error is reported by the first request.
    pub fn connect_ahead(&self) {
        if let Ok(connection) = self.server.connection() {
            connection.connect_ahead();
        }
    }

    /// Starts an operation, which retries and waits for at most `timeout`.
    pub fn session(&self, cancel: CancellationToken, timeout: Duration) -> Session {
        let requester = Requester::new(self.server.clone(), cancel);
        Session::new(requester, self.caches.clone()).with_timeout(timeout)
    }
}
