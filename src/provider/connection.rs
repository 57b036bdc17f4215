//! The settings that say which cluster to use, and as whom.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use protocol::{AttributePath, Diagnostic, Model, Partial, Report};

use super::variables::Variables;

#[derive(Model)]
pub(crate) struct Connection {
    /// The path of a kubeconfig file. Defaults to `KUBE_CONFIG_PATH`. Neither `KUBECONFIG` nor
    /// `~/.kube/config` is ever read unless it is named here.
    config_path: Option<String>,
    /// The paths of kubeconfig files, merged as `kubectl` merges them. Defaults to `KUBE_CONFIG_PATHS`,
    /// a list in the form of `PATH`.
    config_paths: Option<Vec<String>>,
    /// The text of a kubeconfig. With it, no `KUBE_*` variable is read.
    #[attribute(sensitive)]
    config_raw: Option<String>,
    /// Whether to use the service account of the pod that the provider runs in. With it, no `KUBE_*`
    /// variable is read. Defaults to `false`.
    #[attribute(optional)]
    in_cluster: bool,
    /// The kubeconfig's context to use. Defaults to `KUBE_CTX`, or else to the current context.
    config_context: Option<String>,
    /// The kubeconfig's user to use in place of the context's. Defaults to `KUBE_CTX_AUTH_INFO`.
    config_context_auth_info: Option<String>,
    /// The kubeconfig's cluster to use in place of the context's. Defaults to `KUBE_CTX_CLUSTER`.
    config_context_cluster: Option<String>,
    /// The API server's address. Defaults to `KUBE_HOST`.
    host: Option<String>,
    /// The certificates, in PEM, that the API server's is checked against. Defaults to
    /// `KUBE_CLUSTER_CA_CERT_DATA`.
    cluster_ca_certificate: Option<String>,
    /// The name to expect in the API server's certificate. Defaults to `KUBE_TLS_SERVER_NAME`, or else
    /// to the host's name.
    tls_server_name: Option<String>,
    /// Whether to accept any certificate from the API server. Defaults to `KUBE_INSECURE`, or else to
    /// `false`.
    insecure: Option<bool>,
    /// An HTTP or SOCKS5 proxy for the API server. Defaults to `KUBE_PROXY_URL`.
    #[attribute(sensitive)]
    proxy_url: Option<String>,
    /// A bearer token. For one that expires, prefer `exec`. Defaults to `KUBE_TOKEN`.
    #[attribute(sensitive)]
    token: Option<String>,
    /// The name for HTTP basic authentication. Defaults to `KUBE_USER`.
    username: Option<String>,
    /// The password for HTTP basic authentication. Defaults to `KUBE_PASSWORD`.
    #[attribute(sensitive)]
    password: Option<String>,
    /// A client certificate in PEM. Defaults to `KUBE_CLIENT_CERT_DATA`.
    client_certificate: Option<String>,
    /// The client certificate's key in PEM. Defaults to `KUBE_CLIENT_KEY_DATA`.
    #[attribute(sensitive)]
    client_key: Option<String>,
    /// A program that prints credentials. It runs on first use, and again when they expire. With it,
    /// no credentials are read from `KUBE_*` variables.
    exec: Option<Exec>,
    /// Whether to go on when the cluster is not the one that a resource was made in, as after it was
    /// rebuilt. Defaults to `false`, so that a wrong context is an error and not a plan to make
    /// everything again.
    #[attribute(optional)]
    allow_cluster_change: bool,
}

#[derive(Model)]
pub(crate) struct Exec {
    /// The version of `ExecCredential` that the program prints.
    api_version: ExecVersion,
    /// The program's path, or its name in `PATH`.
    command: String,
    /// The program's arguments.
    #[attribute(optional)]
    args: Vec<String>,
    /// Environment variables to add for the program.
    #[attribute(optional)]
    env: BTreeMap<String, String>,
}

#[derive(Model)]
pub(crate) enum ExecVersion {
    #[attribute(rename = "client.authentication.k8s.io/v1")]
    V1,
    #[attribute(rename = "client.authentication.k8s.io/v1beta1")]
    V1Beta1,
}

impl Connection {
    /// Refuses two settings that each name a cluster, rather than choose between them.
    pub(super) fn check_sources(settings: &Partial<Self>) -> Result<()> {
        let is_given =
            |text: Option<Option<String>>| text.flatten().is_some_and(|text| !text.is_empty());
        let has_paths = settings
            .get(Self::CONFIG_PATHS)
            .flatten()
            .is_some_and(|paths| !paths.is_empty());
        let sources: [(AttributePath, bool); 4] = [
            (
                Self::CONFIG_PATH.into(),
                is_given(settings.get(Self::CONFIG_PATH)),
            ),
            (Self::CONFIG_PATHS.into(), has_paths),
            (
                Self::CONFIG_RAW.into(),
                is_given(settings.get(Self::CONFIG_RAW)),
            ),
            (
                Self::IN_CLUSTER.into(),
                settings.get(Self::IN_CLUSTER) == Some(true),
            ),
        ];
        let mut given = sources
            .into_iter()
            .filter_map(|(path, is_given)| is_given.then_some(path));
        if let (Some(first), Some(second)) = (given.next(), given.next()) {
            bail!(
                Diagnostic::new(format!("Both {first} and {second} are set"))
                    .detail("Each of them names a cluster. Remove one.")
                    .at(second)
            );
        }
        Ok(())
    }

    /// Fills the settings that are null from their variables. One that is empty stays unset.
    pub(super) fn resolve(
        self,
        variables: &Variables,
        report: &Report,
    ) -> Result<kube_client::Settings> {
        let none = &Variables::default();
        let config_raw = self.config_raw.filter(|text| !text.is_empty());
        let variables = if self.in_cluster || config_raw.is_some() {
            none
        } else {
            variables
        };
        let credentials = if self.exec.is_some() { none } else { variables };

        let or = |setting: Option<String>, variable: Option<&str>| {
            setting
                .or(variable.map(str::to_owned))
                .filter(|text| !text.is_empty())
        };
        let secret =
            |setting, variable| or(setting, variable).inspect(|secret| report.secret(secret));
        Ok(kube_client::Settings {
            config_paths: config_paths(self.config_path, self.config_paths, variables),
            config_raw,
            in_cluster: self.in_cluster,
            config_context: or(self.config_context, variables.get("KUBE_CTX")),
            config_context_auth_info: or(
                self.config_context_auth_info,
                variables.get("KUBE_CTX_AUTH_INFO"),
            ),
            config_context_cluster: or(
                self.config_context_cluster,
                variables.get("KUBE_CTX_CLUSTER"),
            ),
            host: or(self.host, variables.get("KUBE_HOST")),
            cluster_ca_certificate: or(
                self.cluster_ca_certificate,
                variables.get("KUBE_CLUSTER_CA_CERT_DATA"),
            ),
            tls_server_name: or(self.tls_server_name, variables.get("KUBE_TLS_SERVER_NAME")),
            insecure: if self.insecure.is_some() {
                self.insecure
            } else {
                variables.flag("KUBE_INSECURE")?
            },
            proxy_url: or(self.proxy_url, variables.get("KUBE_PROXY_URL")),
            token: secret(self.token, credentials.get("KUBE_TOKEN")),
            username: or(self.username, credentials.get("KUBE_USER")),
            password: secret(self.password, credentials.get("KUBE_PASSWORD")),
            client_certificate: or(
                self.client_certificate,
                credentials.get("KUBE_CLIENT_CERT_DATA"),
            ),
            client_key: secret(self.client_key, credentials.get("KUBE_CLIENT_KEY_DATA")),
            exec: self.exec.map(Exec::into),
            allow_cluster_change: self.allow_cluster_change,
            unlisted_label: Some(release_record_label()),
        })
    }
}

/// Release records are large and no part of any set of objects, so lists leave them out.
pub(super) fn release_record_label() -> (String, String) {
    let (key, value) = helm_release::marks::RECORD_LABEL;
    (key.to_owned(), value.to_owned())
}

fn config_paths(
    one: Option<String>,
    several: Option<Vec<String>>,
    variables: &Variables,
) -> Vec<PathBuf> {
    let mut paths: Vec<_> = match (one, several, variables.get("KUBE_CONFIG_PATH")) {
        (None, None, Some(path)) => vec![path.into()],
        (None, None, None) => variables
            .get("KUBE_CONFIG_PATHS")
            .into_iter()
            .flat_map(std::env::split_paths)
            .collect(),
        (one, several, _) => one
            .into_iter()
            .chain(several.into_iter().flatten())
            .map(PathBuf::from)
            .collect(),
    };
    paths.retain(|path| !path.as_os_str().is_empty());
    paths
}

impl From<Exec> for kube_client::Exec {
    fn from(
        Exec {
            api_version,
            command,
            args,
            env,
        }: Exec,
    ) -> Self {
        Self {
            api_version: api_version.as_str().to_owned(),
            command,
            args,
            env,
        }
    }
}

#[cfg(test)]
mod tests {
    use protocol::Object;
    use serde_json::{Value, json};

    use super::*;

    fn resolve(settings: Value, variables: &[(&str, &str)]) -> Result<kube_client::Settings> {
        Connection::from_json(settings)?
            .resolve(&variables.iter().copied().collect(), &Report::default())
    }

    #[test]
    fn a_setting_wins_over_its_variable_even_when_empty() {
        let variables = [
            ("KUBE_HOST", "b"),
            ("KUBE_TOKEN", "b"),
            ("KUBE_CTX", "b"),
            ("KUBE_CONFIG_PATH", "b"),
        ];
        let settings = resolve(
            json!({ "host": "a", "token": "", "config_paths": ["a"] }),
            &variables,
        )
        .unwrap();
        assert_eq!(settings.host.as_deref(), Some("a"));
        assert_eq!(settings.token, None);
        assert_eq!(settings.config_context.as_deref(), Some("b"));
        assert_eq!(settings.config_paths, [PathBuf::from("a")]);
    }

    #[test]
    fn the_list_of_paths_is_split_as_path_is() {
        let list = std::env::join_paths(["a", "", "b"]).unwrap();
        let settings =
            resolve(json!({}), &[("KUBE_CONFIG_PATHS", list.to_str().unwrap())]).unwrap();
        assert_eq!(settings.config_paths, ["a", "b"].map(PathBuf::from));
    }

    #[test]
    fn variables_cannot_redirect_a_complete_configuration() {
        let variables = [
            ("KUBE_HOST", "b"),
            ("KUBE_CONFIG_PATH", "b"),
            ("KUBE_TOKEN", "b"),
        ];
        for complete in [
            json!({ "config_raw": "clusters: []" }),
            json!({ "in_cluster": true }),
        ] {
            let settings = resolve(complete, &variables).unwrap();
            assert!(
                settings.host.is_none()
                    && settings.token.is_none()
                    && settings.config_paths.is_empty()
            );
        }
        let exec = json!({ "exec": { "api_version": "client.authentication.k8s.io/v1", "command": "login" } });
        assert_eq!(resolve(exec, &variables).unwrap().token, None);
    }

    #[test]
    fn a_flag_that_is_not_a_boolean_is_refused() {
        assert_eq!(
            resolve(json!({}), &[("KUBE_INSECURE", "1")])
                .unwrap()
                .insecure,
            Some(true)
        );
        let error = resolve(json!({}), &[("KUBE_INSECURE", "no")])
            .err()
            .unwrap();
        assert!(error.to_string().starts_with("KUBE_INSECURE is \"no\""));
    }
}
