//! Opens a byte stream to the API server: TCP, then any proxy, then TLS.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::Uri;
use hyper_rustls::HttpsConnector;
use hyper_util::{
    client::legacy::connect::{
        HttpConnector,
        proxy::{SocksV5, Tunnel},
    },
    rt::TokioIo,
};
use kube::{Config, client::ConfigExt, config::AuthInfo};
use percent_encoding::percent_decode_str;
use rustls::{ClientConfig, pki_types::ServerName};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tower::{BoxError, ServiceExt};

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
    let tls = (config.cluster_url.scheme_str() != Some("http"))
        .then(|| tls_for(config, credential))
        .transpose()?;
    let connect = async {
        let stream = route(config).await?;
        let Some((connector, name)) = tls else {
            return Ok(Dialed {
                stream,
                speaks_http2: false,
            });
        };
        let stream = connector.connect(name, stream).await?;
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

/// Tells a TLS failure, which trying again will not cure, from the network's.
pub(super) fn failure(config: &Config, error: &(dyn std::error::Error + 'static)) -> Error {
    let is_tls = std::iter::successors(Some(error), |error| error.source())
        .filter_map(|error| error.downcast_ref::<std::io::Error>()?.get_ref())
        .any(<dyn std::error::Error + Send + Sync>::is::<rustls::Error>);
    let (server, cause) = (server_of(config), with_causes(error));
    if is_tls {
        Error::Tls { server, cause }
    } else {
        Error::Unreachable { server, cause }
    }
}

/// The server's URL without a final slash or any password in it.
pub(super) fn server_of(config: &Config) -> String {
    let url = &config.cluster_url;
    let authority = url
        .authority()
        .and_then(|authority| authority.as_str().rsplit('@').next());
    let path = url.path().trim_end_matches('/');
    format!(
        "{}://{}{path}",
        url.scheme_str().unwrap_or("https"),
        authority.unwrap_or_default()
    )
}

pub(super) fn host_of(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

async fn route(config: &Config) -> Result<Box<dyn Duplex>, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let url = &config.cluster_url;
    let Some(proxy) = config.proxy_url.clone() else {
        return Ok(Box::new(tcp.oneshot(url.clone()).await?.into_inner()));
    };
    let port = url
        .port_u16()
        .unwrap_or(if url.scheme_str() == Some("http") {
            80
        } else {
            443
        });
    let target: Uri = format!("https://{}:{port}", url.host().unwrap_or_default()).parse()?;
    let login = login_of(&proxy);
    if matches!(proxy.scheme_str(), Some("socks5" | "socks5h")) {
        let mut socks = SocksV5::new(proxy, tcp);
        if let Some((user, password)) = login {
            socks = socks.with_auth(user, password);
        }
        return Ok(Box::new(socks.oneshot(target).await?.into_inner()));
    }
    // As with kubectl, an HTTPS proxy is checked against the cluster's authorities.
    let mut trust = Config::new(proxy.clone());
    (trust.root_cert, trust.accept_invalid_certs) =
        (config.root_cert.clone(), config.accept_invalid_certs);
    let mut tunnel = Tunnel::new(proxy, HttpsConnector::from((tcp, client_config(&trust)?)));
    if let Some((user, password)) = login {
        tunnel = tunnel.with_auth(
            format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            )
            .parse()?,
        );
    }
    Ok(Box::new(TokioIo::new(tunnel.oneshot(target).await?)))
}

fn login_of(proxy: &Uri) -> Option<(String, String)> {
    let (login, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}

fn tls_for(
    config: &Config,
    credential: &Credential,
) -> Result<(TlsConnector, ServerName<'static>)> {
    let mut config = config.clone();
    // Left in, the command would be run once more, and on this thread.
    (config.auth_info.exec, config.auth_info.auth_provider) = (None, None);
    if let Some((certificate, key)) = &credential.identity {
        config.auth_info = AuthInfo {
            client_certificate_data: Some(BASE64_STANDARD.encode(certificate)),
            client_key_data: Some(BASE64_STANDARD.encode(key).into()),
            ..AuthInfo::default()
        };
    }
    let mut tls = client_config(&config)?;
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let name = config
        .tls_server_name
        .as_deref()
        .unwrap_or_else(|| host_of(&config.cluster_url));
    let name = ServerName::try_from(name.to_owned())
        .map_err(|_| Error::Settings(format!("{name:?} is not a host name")))?;
    Ok((Arc::new(tls).into(), name))
}

fn client_config(config: &Config) -> Result<ClientConfig> {
    // This fails only if a provider is installed already, which serves as well.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    config
        .rustls_client_config()
        .map_err(|error| Error::Settings(with_causes(&error)))
}
