//! A TCP relay that puts a server far away, or out of reach.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::Listener;
use crate::Access;
use crate::background::lock;

const CHUNK_BYTES: usize = 64 * 1024;
const CHUNKS_IN_FLIGHT: usize = 4096;

pub struct Relay {
    listener: Arc<Listener>,
    round_trip: Arc<Mutex<Duration>>,
    access: Option<Access>,
}

impl Relay {
    /// A relay in front of a cluster's API server.
    pub fn to(cluster: &Access) -> Self {
        let relay = Self::to_address(cluster.address());
        Self {
            access: Some(cluster.through(relay.address())),
            ..relay
        }
    }

    pub fn to_address(server: SocketAddr) -> Self {
        let round_trip = Arc::<Mutex<Duration>>::default();
        let current = round_trip.clone();
        let listener = Listener::new(Arc::default(), move |client| {
            let round_trip = *lock(&current);
            async move {
                let _ = relay(client, server, round_trip).await;
            }
        });
        Self {
            listener: listener.into(),
            round_trip,
            access: None,
        }
    }

    #[must_use]
    pub fn round_trip(self, time: Duration) -> Self {
        *lock(&self.round_trip) = time;
        self
    }

    /// The cluster, as reached through this relay.
    pub fn access(&self) -> Access {
        self.access.clone().expect("a relay in front of a cluster")
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.listener.connections.accepted()
    }

    /// Drops every open connection.
    pub fn cut(&self) {
        self.listener.connections.cut();
    }

    /// Drops every open connection and refuses new ones.
    pub fn go_away(&self) {
        self.listener.close();
    }

    pub fn come_back(&self) {
        self.listener.open();
    }

    /// Goes away now and returns at once; the relay comes back by itself.
    pub fn away_for(&self, time: Duration) {
        self.go_away();
        let listener = Arc::downgrade(&self.listener);
        thread::spawn(move || {
            thread::sleep(time);
            if let Some(listener) = listener.upgrade() {
                listener.open();
            }
        });
    }
}

async fn relay(client: TcpStream, server: SocketAddr, round_trip: Duration) -> io::Result<()> {
    // TCP's own handshake costs a round trip too.
    sleep(round_trip).await;
    let server = TcpStream::connect(server).await?;
    server.set_nodelay(true)?;
    let (from_client, to_client) = client.into_split();
    let (from_server, to_server) = server.into_split();
    tokio::try_join!(
        carry(from_client, to_server, round_trip / 2),
        carry(from_server, to_client, round_trip / 2),
    )?;
    Ok(())
}

/// Delays each chunk without holding up the next, so that distance does not limit throughput.
async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) -> io::Result<()> {
    let (sender, mut in_flight) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let read = async move {
        let mut buffer = vec![0; CHUNK_BYTES];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let _ = sender
                .send((Instant::now() + delay, buffer[..length].to_vec()))
                .await;
        }
        Ok(())
    };
    let write = async move {
        while let Some((arrival, chunk)) = in_flight.recv().await {
            sleep_until(arrival).await;
            to.write_all(&chunk).await?;
        }
        to.shutdown().await
    };
    tokio::try_join!(read, write).map(drop)
}
