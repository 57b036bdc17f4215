//! Opens a byte stream to the API server: TCP, then any proxy, then TLS.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::Uri;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tower::{BoxError, ServiceExt};
use url::{Position, Url};

use super::config::{Config, port_of};
use super::credentials::Credential;
use crate::{Error, Result, error::with_causes};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub(super) struct Dialed {
    pub(super) stream: Box<dyn Duplex>,
    pub(super) speaks_http2: bool,
}

pub(super) async fn dial(config: &Config, credential: &Credential) -> Result<Dialed> {
    let name = &config.server_name;
    let name = ServerName::try_from(name.clone())
        .map_err(|_| Error::Settings(format!("{name:?} is not a host name")))?;
    let connect = async {
        let stream = route(config).await?;
        if config.url.scheme_str() == Some("http") {
            return Ok(Dialed {
                stream,
                speaks_http2: false,
            });
        }
        let identity = credential.identity.clone().or(config.identity.clone());
        let tls = TlsConnector::from(Arc::new(config.trust.clone().client_config(identity)?));
        let stream = tls.connect(name, stream).await?;
        let speaks_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok::<_, BoxError>(Dialed {
            stream: Box::new(stream),
            speaks_http2,
        })
    };
    let dialed = tokio::time::timeout(CONNECT_TIMEOUT, connect).await;
    dialed
        .unwrap_or_else(|_| Err("the connection timed out".into()))
        .map_err(|error| failure(config, &*error))
}

/// Tells a TLS failure, which a retry will not cure, from a failure of the network.
pub(super) fn failure(config: &Config, error: &(dyn std::error::Error + 'static)) -> Error {
    let is_tls = std::iter::successors(Some(error), |error| error.source())
        .filter_map(|error| error.downcast_ref::<std::io::Error>()?.get_ref())
        .any(<dyn std::error::Error + Send + Sync>::is::<rustls::Error>);
    let (server, mut cause) = (config.server(), with_causes(error));
    if let Some(proxy) = &config.proxy {
        cause = format!("{cause} (through the proxy {})", address_of(proxy));
    }
    if is_tls {
        Error::Tls { server, cause }
    } else {
        Error::Unreachable { server, cause }
    }
}

async fn route(config: &Config) -> Result<Box<dyn Duplex>, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let url = &config.url;
    let Some(proxy) = &config.proxy else {
        return Ok(Box::new(tcp.oneshot(url.clone()).await?.into_inner()));
    };
    let target: Uri = format!(
        "https://{}:{}",
        url.host().unwrap_or_default(),
        port_of(url)
    )
    .parse()?;
    let (address, login) = (address_of(proxy).parse()?, login_of(proxy));
    if proxy.scheme() == "socks5h" {
        let mut socks = SocksV5::new(address, tcp);
        if let Some((user, password)) = login {
            socks = socks.with_auth(user, password);
        }
        return Ok(Box::new(socks.oneshot(target).await?.into_inner()));
    }
    // As with kubectl, an HTTPS proxy is checked against the cluster's authorities.
    let mut tls = config.trust.clone().client_config(None)?;
    tls.alpn_protocols.clear();
    let mut tunnel = Tunnel::new(address, HttpsConnector::from((tcp, tls)));
    if let Some((user, password)) = login {
        let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
        tunnel = tunnel.with_auth(format!("Basic {login}").parse()?);
    }
    Ok(Box::new(TokioIo::new(tunnel.oneshot(target).await?)))
}

/// The proxy's URL without its login.
fn address_of(proxy: &Url) -> String {
    format!(
        "{}://{}",
        proxy.scheme(),
        &proxy[Position::BeforeHost..Position::AfterPort]
    )
}

fn login_of(proxy: &Url) -> Option<(String, String)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (user, password) = (proxy.username(), proxy.password().unwrap_or_default());
    (!user.is_empty()).then(|| (decode(user), decode(password)))
}
