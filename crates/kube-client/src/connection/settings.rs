//! From the user's settings to one server and one set of credentials.

use std::{
    collections::{BTreeMap, HashMap},
    net::IpAddr,
    path::PathBuf,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::{
    Config,
    config::{
        AuthInfo, Cluster, Context, ExecConfig, Kubeconfig, NamedAuthInfo, NamedCluster,
        NamedContext,
    },
};

use super::kubeconfig;
use crate::{Error, Result};

/// How to reach a cluster. The single settings override what a kubeconfig says.
#[derive(Clone, Default)]
pub struct Settings {
    /// Kubeconfig files; the first to define something wins.
    pub config_paths: Vec<PathBuf>,
    /// A kubeconfig's text, which comes before the files.
    pub config_raw: Option<String>,
    /// Use the pod's service account.
    pub in_cluster: bool,
    pub config_context: Option<String>,
    pub config_context_auth_info: Option<String>,
    pub config_context_cluster: Option<String>,
    pub host: Option<String>,
    pub token: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub cluster_ca_certificate: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
    pub insecure: Option<bool>,
    pub exec: Option<Exec>,
    /// Accept a cluster other than the remembered one.
    pub allow_cluster_change: bool,
    /// The key and value of a label that marks very large objects. The read cache never lists those.
    pub unlisted_label: Option<(String, String)>,
}

/// A command that prints an `ExecCredential`.
#[derive(Clone, Default)]
pub struct Exec {
    pub api_version: String,
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Settings {
    pub(crate) fn names_a_cluster(&self) -> bool {
        self.in_cluster || self.host.is_some() || self.has_kubeconfig()
    }

    fn has_kubeconfig(&self) -> bool {
        self.config_raw.is_some() || !self.config_paths.is_empty()
    }

    pub(super) fn resolve(&self) -> Result<Config> {
        if !self.names_a_cluster() {
            return Err(Error::NoCluster);
        }
        let (mut cluster, mut user, namespace) = if self.in_cluster {
            service_account()?
        } else {
            self.selected()?
        };
        self.override_cluster(&mut cluster);
        self.override_user(&mut user);
        let names_proxy = cluster.proxy_url.is_some();
        let context = Context {
            user: Some(String::new()),
            namespace,
            ..Context::default()
        };
        let mut config = Config::try_from(Kubeconfig {
            clusters: vec![NamedCluster {
                cluster: Some(cluster),
                ..NamedCluster::default()
            }],
            auth_infos: vec![NamedAuthInfo {
                auth_info: Some(user),
                ..NamedAuthInfo::default()
            }],
            contexts: vec![NamedContext {
                context: Some(context),
                ..NamedContext::default()
            }],
            current_context: Some(String::new()),
            ..Kubeconfig::default()
        })
        .map_err(|error| Error::Settings(format!("the connection settings: {error}")))?;
        if config.root_cert.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::Settings(
                "the cluster's CA certificate is not PEM; if it is base64, decode it".into(),
            ));
        }
        // Like Go, never send loopback traffic through the environment's proxy.
        if !names_proxy && is_loopback(super::dial::host_of(&config.cluster_url)) {
            config.proxy_url = None;
        }
        Ok(config)
    }

    /// The cluster, user and namespace of the chosen context.
    fn selected(&self) -> Result<(Cluster, AuthInfo, Option<String>)> {
        let kubeconfig = kubeconfig::merged(self.config_raw.as_deref(), &self.config_paths)?;
        let current = kubeconfig.current_context.filter(|name| !name.is_empty());
        let chosen = self
            .config_context
            .clone()
            .filter(|_| self.has_kubeconfig())
            .or(current);
        if chosen.is_none() && self.host.is_none() && self.config_context_cluster.is_none() {
            let problem = if kubeconfig.clusters.is_empty() {
                "the kubeconfig is empty, or lists no cluster; check what writes it"
            } else {
                "the kubeconfig has no current context; set config_context"
            };
            return Err(Error::Settings(problem.into()));
        }
        let contexts = kubeconfig
            .contexts
            .into_iter()
            .map(|named| (named.name, named.context));
        let context: Context = pick("context", chosen, contexts)?;
        let clusters = kubeconfig
            .clusters
            .into_iter()
            .map(|named| (named.name, named.cluster));
        let cluster = pick(
            "cluster",
            self.config_context_cluster
                .clone()
                .or(Some(context.cluster)),
            clusters,
        )?;
        let users = kubeconfig
            .auth_infos
            .into_iter()
            .map(|named| (named.name, named.auth_info));
        let user = pick(
            "user",
            self.config_context_auth_info.clone().or(context.user),
            users,
        )?;
        Ok((cluster, user, context.namespace))
    }

    fn override_cluster(&self, cluster: &mut Cluster) {
        if let Some(pem) = &self.cluster_ca_certificate {
            cluster.certificate_authority_data = Some(BASE64_STANDARD.encode(pem));
            cluster.insecure_skip_tls_verify = None;
        }
        let server = self.host.clone().or(cluster.server.take());
        cluster.server = server.map(|host| {
            if host.contains("://") {
                host
            } else {
                format!("https://{host}")
            }
        });
        cluster.insecure_skip_tls_verify = self.insecure.or(cluster.insecure_skip_tls_verify);
        cluster.tls_server_name = self
            .tls_server_name
            .clone()
            .or(cluster.tls_server_name.take());
        cluster.proxy_url = self.proxy_url.clone().or(cluster.proxy_url.take());
    }

    fn override_user(&self, user: &mut AuthInfo) {
        if self.token.is_some() || self.exec.is_some() || self.username.is_some() {
            user.token = self.token.clone().map(Into::into);
            user.exec = self.exec.as_ref().map(Exec::to_config);
            user.username.clone_from(&self.username);
            user.password = self.password.clone().map(Into::into);
            (user.token_file, user.auth_provider) = (None, None);
        }
        if let Some(pem) = &self.client_certificate {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(pem));
        }
        if let Some(pem) = &self.client_key {
            user.client_key_data = Some(BASE64_STANDARD.encode(pem).into());
        }
    }
}

impl Exec {
    fn to_config(&self) -> ExecConfig {
        let variable = |(name, value): (&String, &String)| {
            HashMap::from([
                ("name".to_owned(), name.clone()),
                ("value".to_owned(), value.clone()),
            ])
        };
        ExecConfig {
            api_version: Some(self.api_version.clone()),
            command: Some(self.command.clone()),
            args: Some(self.args.clone()),
            env: Some(self.env.iter().map(variable).collect()),
            ..ExecConfig::default()
        }
    }
}

fn service_account() -> Result<(Cluster, AuthInfo, Option<String>)> {
    let config = Config::incluster().map_err(|error| {
        Error::Settings(format!(
            "in_cluster needs a pod with a service account: {error}"
        ))
    })?;
    let cluster = Cluster {
        server: Some(config.cluster_url.to_string()),
        certificate_authority: config.root_cert_file.map(|path| path.display().to_string()),
        ..Cluster::default()
    };
    Ok((cluster, config.auth_info, Some(config.default_namespace)))
}

fn pick<T: Default>(
    what: &str,
    name: Option<String>,
    named: impl Iterator<Item = (String, Option<T>)>,
) -> Result<T> {
    let Some(name) = name.filter(|name| !name.is_empty()) else {
        return Ok(T::default());
    };
    let mut known: BTreeMap<_, _> = named.collect();
    known
        .remove(&name)
        .map(Option::unwrap_or_default)
        .ok_or_else(|| {
            Error::Settings(format!(
                "the kubeconfig has no {what} {name:?}, only {:?}",
                known.keys().collect::<Vec<_>>()
            ))
        })
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    const KUBECONFIG: &str = "
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}, {name: b, context: {cluster: b, user: a, namespace: shop}}]
clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}, {name: b, cluster: {server: 'https://127.0.0.1:2'}}]
users: [{name: a, user: {token: hunter2}}]
";

    fn settings() -> Settings {
        Settings {
            config_raw: Some(KUBECONFIG.into()),
            ..Settings::default()
        }
    }

    #[test]
    fn guesses_no_cluster() {
        assert!(matches!(
            Settings::default().resolve(),
            Err(Error::NoCluster)
        ));
    }

    #[test]
    fn settings_override_the_kubeconfig() {
        let config = Settings {
            config_context: Some("b".into()),
            ..settings()
        }
        .resolve()
        .unwrap();
        assert_eq!(
            (
                config.cluster_url.port_u16(),
                config.default_namespace.as_str()
            ),
            (Some(2), "shop")
        );
        let exec = Some(Exec {
            command: "login".into(),
            ..Exec::default()
        });
        let config = Settings {
            host: Some("localhost:3".into()),
            exec,
            ..settings()
        }
        .resolve()
        .unwrap();
        assert_eq!(config.cluster_url, "https://localhost:3/");
        assert!(config.auth_info.token.is_none() && config.auth_info.exec.is_some());
    }

    #[test]
    fn errors_name_the_cause_and_no_credential() {
        let error = |settings: Settings| settings.resolve().unwrap_err().to_string();
        assert!(
            error(Settings {
                config_context: Some("c".into()),
                ..settings()
            })
            .contains(r#"only ["a", "b"]"#)
        );
        let broken = error(Settings {
            config_raw: Some(KUBECONFIG.replace("2}}]", "2}]")),
            ..settings()
        });
        assert!(
            broken.contains("line 5") && !broken.contains("hunter2"),
            "{broken}"
        );
        for (text, cause) in [
            (KUBECONFIG.replace("users:", "users:\n\t"), "not tabs"),
            (KUBECONFIG.replace("users: ", "users:\u{a0}"), "no-break"),
            (format!("```yaml{KUBECONFIG}```"), "code fence"),
            (String::new(), "is empty"),
        ] {
            let error = error(Settings {
                config_raw: Some(text),
                ..settings()
            });
            assert!(
                error.contains(cause) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }
}
