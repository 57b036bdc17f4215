//! The settings that a user gives, and how they override a kubeconfig.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, Cluster, ExecConfig};
use serde::Deserialize;

use super::kubeconfig::{Kubeconfig, UserEntry};
use super::{Config, Environment, invalid};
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

#[derive(Default, Deserialize)]
struct Context {
    cluster: Option<String>,
    user: Option<String>,
}

impl Settings {
    pub(crate) fn names_a_cluster(&self) -> bool {
        self.in_cluster || self.host.is_some() || self.has_kubeconfig()
    }

    fn has_kubeconfig(&self) -> bool {
        self.config_raw.is_some() || !self.config_paths.is_empty()
    }

    pub(crate) fn resolve(&self, environment: &Environment) -> Result<Config> {
        let (mut cluster, mut user, user_entry) = match self {
            _ if !self.names_a_cluster() => return Err(Error::NoCluster),
            Self {
                in_cluster: true, ..
            } => service_account(environment)?,
            _ => self.selected()?,
        };
        self.override_cluster(&mut cluster);
        self.override_user(&mut user);
        Config::new(&cluster, user, user_entry, environment)
    }

    /// The cluster and the user of the chosen context.
    fn selected(&self) -> Result<(Cluster, AuthInfo, Option<UserEntry>)> {
        let kubeconfig = Kubeconfig::load(self.config_raw.as_deref(), &self.config_paths)?;
        let chosen = self
            .config_context
            .as_ref()
            .filter(|_| self.has_kubeconfig());
        let context = match chosen.or(kubeconfig.current_context.as_ref()) {
            Some(name) => kubeconfig.get("context", name)?,
            None if self.host.is_some() || self.config_context_cluster.is_some() => {
                Context::default()
            }
            None if kubeconfig.names("cluster").is_empty() => {
                return Err(invalid(
                    "the kubeconfig is empty, or lists no cluster; check what writes it",
                ));
            }
            None => {
                return Err(invalid(
                    "the kubeconfig has no current context; set config_context",
                ));
            }
        };
        // As in client-go, a context may name a user who is not defined, or with `host` a cluster that is not.
        let is_defined = |kind, name: &String| kubeconfig.names(kind).contains(&name.as_str());
        let cluster = context
            .cluster
            .filter(|name| self.host.is_none() || is_defined("cluster", name));
        let cluster = match self.config_context_cluster.clone().or(cluster) {
            Some(name) => kubeconfig.get("cluster", &name)?,
            None => Cluster::default(),
        };
        let user = context.user.filter(|name| is_defined("user", name));
        let Some(name) = self.config_context_auth_info.clone().or(user) else {
            return Ok((cluster, AuthInfo::default(), None));
        };
        let mut user: AuthInfo = kubeconfig.get("user", &name)?;
        // client-go does not run the plugin of a user who has another way to log in.
        let has_certificate =
            user.client_certificate.is_some() || user.client_certificate_data.is_some();
        user.exec
            .take_if(|_| has_certificate || user.username.is_some());
        Ok((cluster, user, kubeconfig.user_entry(&name)))
    }

    fn override_cluster(&self, cluster: &mut Cluster) {
        if let Some(pem) = &self.cluster_ca_certificate {
            cluster.certificate_authority_data = Some(BASE64_STANDARD.encode(pem));
            cluster.insecure_skip_tls_verify = None;
        }
        cluster.server = self.host.clone().or(cluster.server.take());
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

fn service_account(environment: &Environment) -> Result<(Cluster, AuthInfo, Option<UserEntry>)> {
    let variable = |name| {
        let value = (environment.variable)(name).filter(|value| !value.is_empty());
        value.ok_or_else(|| {
            invalid(format!(
                "in_cluster needs a pod with a service account, and {name} is not set"
            ))
        })
    };
    let (host, port) = (
        variable("KUBERNETES_SERVICE_HOST")?,
        variable("KUBERNETES_SERVICE_PORT")?,
    );
    let host = if host.contains(':') {
        format!("[{host}]")
    } else {
        host
    };
    let file = |name| Some(environment.service_account.join(name).display().to_string());
    let cluster = Cluster {
        server: Some(format!("https://{host}:{port}")),
        certificate_authority: file("ca.crt"),
        ..Cluster::default()
    };
    let user = AuthInfo {
        token_file: file("token"),
        ..AuthInfo::default()
    };
    Ok((cluster, user, None))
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
            Settings::default().resolve(&Environment::default()),
            Err(Error::NoCluster)
        ));
    }

    #[test]
    fn settings_override_the_kubeconfig() {
        let config = Settings {
            config_context: Some("b".into()),
            ..settings()
        }
        .resolve(&Environment::default())
        .unwrap();
        assert_eq!(config.url.port_u16(), Some(2));
        let exec = Some(Exec {
            command: "login".into(),
            ..Exec::default()
        });
        let config = Settings {
            host: Some("localhost:3".into()),
            exec,
            ..settings()
        }
        .resolve(&Environment::default())
        .unwrap();
        assert_eq!(config.url, "https://localhost:3/");
        assert!(config.user.token.is_none() && config.user.exec.is_some());
    }

    #[tokio::test]
    async fn in_a_pod_the_service_account_logs_in() {
        let ns = testbed::Namespace::new("in-cluster");
        let (account, folder) = (ns.service_account("default"), testbed::scratch());
        std::fs::write(folder.path().join("token"), account.token()).unwrap();
        std::fs::write(folder.path().join("ca.crt"), ns.ca_pem()).unwrap();
        let server: http::Uri = ns.host().parse().unwrap();
        let variable = move |name: &str| match name {
            "KUBERNETES_SERVICE_HOST" => server.host().map(str::to_owned),
            "KUBERNETES_SERVICE_PORT" => server.port().map(|port| port.to_string()),
            _ => None,
        };
        let pod = Environment {
            variable: Box::new(variable),
            service_account: folder.path().into(),
        };
        let settings = Settings {
            in_cluster: true,
            ..Settings::default()
        };
        let connection = crate::connection::Connection::new(settings.resolve(&pod).unwrap());
        let client = std::sync::Arc::new(connection).client().unwrap();
        let review = http::Request::post("/apis/authentication.k8s.io/v1/selfsubjectreviews")
            .body(b"{}".into());
        let review: serde_json::Value = client.request(review.unwrap()).await.unwrap();
        assert_eq!(
            review["status"]["userInfo"]["username"],
            format!("system:serviceaccount:{ns}:default")
        );

        let elsewhere = Environment {
            variable: Box::new(|_| None),
            ..pod
        };
        let error = settings.resolve(&elsewhere).err().unwrap().to_string();
        assert!(error.contains("needs a pod"), "{error}");
    }

    #[test]
    fn errors_name_the_cause_and_no_credential() {
        let error = |settings: Settings| {
            settings
                .resolve(&Environment::default())
                .err()
                .unwrap()
                .to_string()
        };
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
