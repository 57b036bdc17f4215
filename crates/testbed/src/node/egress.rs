//! The proxy through which the API server reaches webhooks, aggregated APIs and the kubelet.
//!
//! The stand-in answers for the kubelet and for Services that have a ready pod. Other loopback
//! addresses are dialled, so that a test can serve one itself. Everything else is refused.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpStream, UnixListener, UnixStream};

use super::stand_in::StandIn;
use super::{ADDRESS, KUBELET_PORT};
use crate::api::{Api, has_condition, items, namespace_of};
use crate::background::{Task, block_on, spawn};
use crate::network::Authority;

const SERVED_BY_TEST: &str = "testbed/served-by-test";
const ACCEPTED: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";
const REFUSED: &[u8] = b"HTTP/1.1 502 connect: connection refused\r\ncontent-length: 0\r\n\r\n";

pub(super) fn serve(api: Api, authority: Authority, socket: &Path) -> Task {
    let listener = block_on(async { UnixListener::bind(socket) }).expect("the egress socket");
    let stand_in = Arc::new(StandIn { api, authority });
    spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(connect(stand_in.clone(), stream));
        }
    })
}

async fn connect(stand_in: Arc<StandIn>, mut client: UnixStream) -> io::Result<()> {
    let Some(target) = loopback_address(&read_target(&mut client).await?) else {
        return client.write_all(REFUSED).await;
    };
    if target.to_string() == format!("{ADDRESS}:{KUBELET_PORT}") {
        client.write_all(ACCEPTED).await?;
        return stand_in.serve(client, None).await;
    }
    if let Some(service) = simulated_service(&stand_in.api, target).await {
        client.write_all(ACCEPTED).await?;
        return stand_in.serve(client, Some(&service)).await;
    }
    let Ok(mut server) = TcpStream::connect(target).await else {
        return client.write_all(REFUSED).await;
    };
    client.write_all(ACCEPTED).await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// Reads `CONNECT host:port HTTP/1.1` and its headers. The client sends no more until answered.
async fn read_target(client: &mut UnixStream) -> io::Result<String> {
    let mut lines = BufReader::new(client).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    while lines
        .next_line()
        .await?
        .is_some_and(|header| !header.is_empty())
    {}
    Ok(request.split(' ').nth(1).unwrap_or_default().to_owned())
}

/// Resolves no name but `localhost`, since a DNS query would leave the machine.
fn loopback_address(target: &str) -> Option<SocketAddr> {
    let address: SocketAddr = match target.strip_prefix("localhost:") {
        Some(port) => (Ipv4Addr::LOCALHOST, port.parse().ok()?).into(),
        None => target.parse().ok()?,
    };
    address.ip().is_loopback().then_some(address)
}

async fn simulated_service(api: &Api, target: SocketAddr) -> Option<Value> {
    let path = format!(
        "/api/v1/services?fieldSelector=spec.clusterIP={}",
        target.ip()
    );
    let service = items(&api.get(&path).await?["items"]).first()?.clone();
    if service["metadata"]["annotations"][SERVED_BY_TEST] == "true" {
        return None;
    }
    let selector = service["spec"]["selector"].as_object()?;
    let pods = api
        .get(&format!(
            "/api/v1/namespaces/{}/pods",
            namespace_of(&service)
        ))
        .await?;
    let serves = |pod: &Value| {
        has_condition(pod, "Ready")
            && selector
                .iter()
                .all(|(label, value)| pod["metadata"]["labels"][label] == *value)
    };
    items(&pods["items"]).iter().any(serves).then_some(service)
}

#[cfg(test)]
mod tests {
    use super::loopback_address;

    #[test]
    fn only_loopback_is_dialled() {
        for target in ["127.96.3.4:443", "localhost:8443", "[::1]:443"] {
            assert!(loopback_address(target).is_some(), "{target}");
        }
        for target in [
            "192.0.2.1:443",
            "hooks.example.com:443",
            "localhost.example.com:443",
            "",
        ] {
            assert_eq!(loopback_address(target), None, "{target}");
        }
    }
}
