//! A loopback port that can drop its connections, close, and open again.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::{io, mem};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::background::{self, Task, block_on, lock};

/// An unused loopback port, below the range from which outgoing connections take theirs.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| rand::random_range(11_000..32_000))
        .take(1000)
        .find(|&port| probe(port).is_ok())
        .expect("a free port")
}

/// It does not listen, since a process that another thread is just starting holds a copy of the socket for a moment.
fn probe(port: u16) -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())
}

#[derive(Default)]
pub(crate) struct Connections {
    accepted: AtomicUsize,
    open: Mutex<CancellationToken>,
}

impl Connections {
    pub(crate) fn accepted(&self) -> usize {
        self.accepted.load(Ordering::Relaxed)
    }

    pub(crate) fn forget(&self) {
        self.accepted.store(0, Ordering::Relaxed);
    }

    pub(crate) fn cut(&self) {
        mem::take(&mut *lock(&self.open)).cancel();
    }

    fn serve(&self, connection: BoxFuture<'static, ()>) {
        self.accepted.fetch_add(1, Ordering::Relaxed);
        tokio::spawn(
            lock(&self.open)
                .clone()
                .run_until_cancelled_owned(connection),
        );
    }
}

type Handler = dyn Fn(TcpStream) -> BoxFuture<'static, ()> + Send + Sync;

pub(crate) struct Listener {
    pub(crate) address: SocketAddr,
    pub(crate) connections: Arc<Connections>,
    handler: Arc<Handler>,
    accepting: Mutex<Option<Task>>,
}

impl Listener {
    pub(crate) fn new<F: Future<Output = ()> + Send + 'static>(
        connections: Arc<Connections>,
        handler: impl Fn(TcpStream) -> F + Send + Sync + 'static,
    ) -> Self {
        let listener = Self {
            address: (Ipv4Addr::LOCALHOST, free_port()).into(),
            connections,
            handler: Arc::new(move |stream| handler(stream).boxed()),
            accepting: Mutex::default(),
        };
        listener.open();
        listener
    }

    pub(crate) fn open(&self) {
        lock(&self.accepting).get_or_insert_with(|| {
            let socket = block_on(TcpListener::bind(self.address)).expect("the port is free");
            let (handler, connections) = (self.handler.clone(), self.connections.clone());
            background::spawn(async move {
                while let Ok((stream, _)) = socket.accept().await {
                    let _ = stream.set_nodelay(true);
                    connections.serve(handler(stream));
                }
            })
        });
    }

    pub(crate) fn close(&self) {
        if let Some(accepting) = lock(&self.accepting).take() {
            accepting.abort();
            let _ = block_on(accepting);
        }
        self.connections.cut();
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.connections.cut();
    }
}
