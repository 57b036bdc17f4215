use std::{
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, atomic::AtomicBool},
    time::Duration,
};

use jiff::Timestamp;
use tokio::{sync::OnceCell, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{
    Result, Session, Settings,
    connection::Connection,
    discovery::Discovery,
    set::{Glances, ReadAhead},
};

/// One cluster. Clones share its connection, its credentials and what has been learnt about it.
#[derive(Clone)]
pub struct Cluster(pub(crate) Arc<Shared>);

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) settings: Settings,
    connection: OnceLock<Connection>,
    pub(crate) discovery: Discovery,
    pub(crate) read_ahead: ReadAhead,
    pub(crate) glances: Glances,
    pub(crate) identity: OnceCell<Option<String>>,
    /// The server's latest `Date` header, and when it arrived.
    pub(crate) clock: Mutex<Option<(Timestamp, Instant)>>,
    /// Whether the server has ever granted a request.
    pub(crate) has_accepted: AtomicBool,
    /// When it was first tried.
    pub(crate) first_tried: OnceLock<Instant>,
}

impl Cluster {
    /// Reads and sends nothing: the cluster may not exist yet.
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(Shared {
            settings,
            ..Shared::default()
        }))
    }

    pub fn is_configured(&self) -> bool {
        self.0.settings.names_a_cluster()
    }

    /// Whether state may be used here although it was made in another cluster.
    pub fn may_be_another(&self) -> bool {
        self.0.settings.allow_cluster_change
    }

    /// The API server's URL.
    pub fn server(&self) -> Result<&str> {
        Ok(self.0.connection()?.server())
    }

    /// Starts to connect, for a caller that will need the cluster in a moment. Its first request meets any error.
    pub fn connect_ahead(&self) {
        if let Ok(connection) = self.0.connection() {
            connection.open_ahead();
        }
    }

    /// Starts an operation, which retries and waits for at most `timeout`.
    pub fn session(&self, cancel: CancellationToken, timeout: Duration) -> Session {
        Session::new(self.0.clone(), cancel, timeout)
    }
}

impl Shared {
    /// A failure is not remembered, since the same run may yet write the kubeconfig.
    pub(crate) fn connection(&self) -> Result<&Connection> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let connection = Connection::new(&self.settings)?;
        Ok(self.connection.get_or_init(|| connection))
    }
}

/// Locks data that is valid at every step, so that a panic elsewhere cannot have spoilt it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
