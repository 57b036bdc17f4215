//! Turns the user's settings and kubeconfigs into one server and one user, by client-go's rules.

mod kubeconfig;
mod settings;

use std::{fs, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use go_net::{Authorities, Identity, PemError, Trust};
use http::Uri;
use kube::config::{AuthInfo, Cluster};
use secrecy::ExposeSecret;
use url::Url;

pub(super) use kubeconfig::UserEntry;
pub use settings::{Exec, Settings};

use crate::{Error, Result};

/// Everything that is needed to connect.
pub(crate) struct Config {
    pub(super) url: Uri,
    pub(super) proxy: Option<Url>,
    pub(super) trust: Trust,
    /// The name to expect in the server's certificate.
    pub(super) server_name: String,
    pub(super) identity: Option<Identity>,
    pub(super) user: AuthInfo,
    /// Where the user is defined, if that is a file.
    pub(super) user_entry: Option<UserEntry>,
}

type ReadVariable = dyn Fn(&str) -> Option<String>;

/// What the process's surroundings contribute to a connection.
pub(crate) struct Environment {
    pub(crate) variable: Box<ReadVariable>,
    /// The folder in which the kubelet mounts a pod's token and the cluster's authority.
    pub(crate) service_account: PathBuf,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            variable: Box::new(|name| std::env::var(name).ok()),
            service_account: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
        }
    }
}

impl Config {
    fn new(
        cluster: &Cluster,
        mut user: AuthInfo,
        user_entry: Option<UserEntry>,
        environment: &Environment,
    ) -> Result<Self> {
        let url = server_url(cluster)?;
        let proxy = proxy(cluster, &url, environment)?;
        let trust = trust(
            "the cluster's CA certificate",
            cluster.certificate_authority_data.as_deref(),
            cluster.certificate_authority.as_deref(),
        )?;
        if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
            exec.cluster = Some(
                cluster
                    .try_into()
                    .map_err(|error| invalid(format!("{error}")))?,
            );
        }
        Ok(Self {
            server_name: cluster
                .tls_server_name
                .as_deref()
                .unwrap_or(host_of(&url))
                .to_owned(),
            trust: Trust {
                insecure: cluster.insecure_skip_tls_verify == Some(true),
                ..trust
            },
            identity: identity(&user)?,
            url,
            proxy,
            user,
            user_entry,
        })
    }

    /// The server's URL, without a final slash or a password.
    pub(super) fn server(&self) -> String {
        let authority = self
            .url
            .authority()
            .map_or("", |authority| authority.as_str());
        let address = authority.rsplit('@').next().unwrap_or_default();
        let scheme = self.url.scheme_str().unwrap_or_default();
        format!(
            "{scheme}://{address}{}",
            self.url.path().trim_end_matches('/')
        )
    }
}

fn server_url(cluster: &Cluster) -> Result<Uri> {
    let server = cluster
        .server
        .as_deref()
        .ok_or_else(|| invalid("the kubeconfig's cluster has no server; set host"))?;
    let scheme = if server.contains("://") {
        ""
    } else {
        "https://"
    };
    format!("{scheme}{server}")
        .parse()
        .map_err(|error| invalid(format!("the server's address is not a URL: {error}")))
}

/// A proxy that the settings or the kubeconfig name wins over the environment, `NO_PROXY` included.
fn proxy(cluster: &Cluster, url: &Uri, environment: &Environment) -> Result<Option<Url>> {
    let Some(address) = &cluster.proxy_url else {
        let (scheme, host) = (url.scheme_str().unwrap_or_default(), host_of(url));
        return Ok(go_net::proxy_for(
            scheme,
            host,
            port_of(url),
            &environment.variable,
        ));
    };
    let problem = "the proxy's address is not a URL such as http://proxy.example.com:3128";
    go_net::parse_proxy(address)
        .map(Some)
        .ok_or_else(|| invalid(problem))
}

fn host_of(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

pub(super) fn port_of(url: &Uri) -> u16 {
    let is_plain = url.scheme_str() == Some("http");
    url.port_u16().unwrap_or(if is_plain { 80 } else { 443 })
}

/// Trusts the authorities that a kubeconfig gives as data or as a file, or else the system's.
pub(super) fn trust(what: &str, data: Option<&str>, file: Option<&str>) -> Result<Trust> {
    let authorities = load(what, data, file)?
        .map(|pem| Authorities::from_pem(&pem))
        .transpose();
    let authorities = authorities
        .map_err(|_| invalid(format!("{what} is not PEM; if it is base64, decode it")))?;
    Ok(Trust::new(authorities))
}

/// As in client-go, a key without a certificate is ignored.
fn identity(user: &AuthInfo) -> Result<Option<Identity>> {
    let (data, file) = (
        user.client_certificate_data.as_deref(),
        user.client_certificate.as_deref(),
    );
    let Some(certificate) = load("the client certificate", data, file)? else {
        return Ok(None);
    };
    let data = user
        .client_key_data
        .as_ref()
        .map(ExposeSecret::expose_secret);
    let key = load("the client key", data, user.client_key.as_deref())?;
    let key = key.ok_or_else(|| invalid("the client certificate has no key; set client_key"))?;
    Identity::from_pem(&certificate, &key)
        .map(Some)
        .map_err(|error| match error {
            PemError::NoCertificate => invalid(format!("the client certificate: {error}")),
            _ => invalid(format!("the client key: {error}")),
        })
}

fn load(what: &str, data: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>> {
    let content = match (data, file) {
        (Some(data), _) => BASE64_STANDARD
            .decode(data)
            .map_err(|_| format!("{what} in the kubeconfig is not base64")),
        (None, Some(file)) => {
            fs::read(file).map_err(|error| format!("cannot read {what} {file}: {error}"))
        }
        (None, None) => return Ok(None),
    };
    content.map(Some).map_err(invalid)
}

fn invalid(problem: impl Into<String>) -> Error {
    Error::Settings(problem.into())
}
