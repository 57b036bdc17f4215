//! A way into a cluster: an address, credentials and a namespace.

mod objects;
mod users;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Url;
use serde_json::json;

use crate::api::Api;
use crate::system::lasting_file;
use crate::{Output, Program, run};

#[derive(Clone)]
pub struct Access {
    pub(crate) api: Api,
    ca_pem: String,
    namespace: String,
    /// The name in the server's certificate, when a relay hides it.
    server_name: Option<String>,
    kubeconfig: OnceLock<PathBuf>,
}

impl Access {
    pub(crate) fn new(host: &str, ca_pem: &str, token: &str) -> Self {
        Self {
            api: Api::new(host, ca_pem, token),
            ca_pem: ca_pem.to_owned(),
            namespace: "default".to_owned(),
            server_name: None,
            kubeconfig: OnceLock::new(),
        }
    }

    pub fn host(&self) -> &str {
        &self.api.host
    }

    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    pub fn token(&self) -> &str {
        &self.api.token
    }

    pub fn namespace_name(&self) -> &str {
        &self.namespace
    }

    /// The same user in another namespace.
    #[must_use]
    pub fn within(&self, namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            kubeconfig: OnceLock::new(),
            ..self.clone()
        }
    }

    #[must_use]
    pub fn with_token(&self, token: &str) -> Self {
        let mut access = self.within(&self.namespace);
        token.clone_into(&mut access.api.token);
        access
    }

    /// A kubeconfig with one context, `testbed`.
    pub fn kubeconfig_text(&self) -> String {
        let mut cluster = json!({
            "server": self.host(),
            "certificate-authority-data": BASE64_STANDARD.encode(&self.ca_pem),
        });
        if let Some(name) = &self.server_name {
            cluster["tls-server-name"] = json!(name);
        }
        let context = json!({"cluster": "testbed", "user": "testbed", "namespace": self.namespace});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "testbed",
            "clusters": [{"name": "testbed", "cluster": cluster}],
            "users": [{"name": "testbed", "user": {"token": self.token()}}],
            "contexts": [{"name": "testbed", "context": context}],
        });
        format!("{config:#}\n")
    }

    pub fn kubeconfig(&self) -> &Path {
        self.kubeconfig
            .get_or_init(|| lasting_file(&self.kubeconfig_text()))
    }

    /// A program that uses this cluster, user and namespace.
    pub fn command(&self, program: Program) -> Command {
        let mut command = program.command();
        command.env("KUBECONFIG", self.kubeconfig());
        command
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> Output {
        self.succeed(Program::Kubectl, arguments)
    }

    #[track_caller]
    pub fn helm(&self, arguments: &[&str]) -> Output {
        self.succeed(Program::Helm, arguments)
    }

    #[track_caller]
    pub fn helm3(&self, arguments: &[&str]) -> Output {
        self.succeed(Program::Helm3, arguments)
    }

    #[track_caller]
    fn succeed(&self, program: Program, arguments: &[&str]) -> Output {
        let mut command = self.command(program);
        command.args(arguments);
        run(command).assert_success()
    }

    fn url(&self) -> Url {
        self.host().parse().expect("the API server's URL")
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.url()
            .socket_addrs(|| None)
            .expect("the API server's address")[0]
    }

    /// The same server behind a TCP relay.
    pub(crate) fn through(&self, relay: SocketAddr) -> Self {
        let mut access = self.within(&self.namespace);
        access.api.host = format!("https://{relay}");
        let name = self.url().host_str().map(str::to_owned);
        access.server_name = name.filter(|name| *name != relay.ip().to_string());
        access
    }
}
