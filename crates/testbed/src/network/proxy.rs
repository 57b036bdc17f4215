//! An HTTP and SOCKS5 proxy that leads every tunnel to one API server, whichever host is asked for.

use std::io::Result;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::TcpStream;

use super::Listener;
use crate::Access;
use crate::background::lock;

const SOCKS5: u8 = 5;

pub struct Proxy {
    listener: Listener,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub fn to(cluster: &Access) -> Self {
        let (server, requests) = (cluster.address(), Arc::<Mutex<Vec<String>>>::default());
        let log = requests.clone();
        let listener = Listener::new(Arc::default(), move |client| {
            let log = log.clone();
            async move {
                let _ = tunnel(client, server, &log).await;
            }
        });
        Self { listener, requests }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// The head of each `CONNECT` request, or `SOCKS5` and the host, since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.requests))
    }
}

async fn tunnel(mut client: TcpStream, server: SocketAddr, log: &Mutex<Vec<String>>) -> Result<()> {
    let request = match client.read_u8().await? {
        SOCKS5 => accept_socks(&mut client).await?,
        first => accept_connect(&mut client, first).await?,
    };
    lock(log).push(request);
    copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?).await?;
    Ok(())
}

async fn accept_connect(client: &mut TcpStream, first: u8) -> Result<String> {
    let mut head = vec![first];
    while !head.ends_with(b"\r\n\r\n") {
        head.push(client.read_u8().await?);
    }
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// Asks for no login, and expects a host name.
async fn accept_socks(client: &mut TcpStream) -> Result<String> {
    let _methods = read_counted(client).await?;
    client.write_all(&[SOCKS5, 0]).await?;
    let _version_command_and_address_type = client.read_u32().await?;
    let host = read_counted(client).await?;
    let _port = client.read_u16().await?;
    client
        .write_all(&[SOCKS5, 0, 0, 1, 0, 0, 0, 0, 0, 0])
        .await?;
    Ok(format!("SOCKS5 {}", String::from_utf8_lossy(&host)))
}

async fn read_counted(client: &mut TcpStream) -> Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
