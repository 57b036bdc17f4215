//! Gives the same kubeconfigs to kubectl and to this crate.

use std::path::PathBuf;
use std::{env, fs};

use kube_client::{ObjectRef, Result, Settings};
use serde_json::{Value, json};
use testbed::{Access, Output, Program, run};

use crate::fixture::connect;

/// A kubeconfig whose one cluster and one user are those of `access`, with some fields replaced.
pub(crate) fn kubeconfig(access: &Access, cluster: &Value, user: &Value) -> Value {
    let mut config: Value = serde_json::from_str(&access.kubeconfig_text()).unwrap();
    for (entry, changes) in [("/clusters/0/cluster", cluster), ("/users/0/user", user)] {
        let fields = config.pointer_mut(entry).unwrap().as_object_mut().unwrap();
        fields.extend(changes.as_object().cloned().unwrap_or_default());
    }
    config
}

pub(crate) fn with_user(access: &Access, user: &Value) -> Value {
    kubeconfig(access, &json!({}), user)
}

/// Kubeconfig files in a folder of their own.
pub(crate) struct Files {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) folder: tempfile::TempDir,
}

impl Files {
    pub(crate) fn new(contents: &[&Value]) -> Self {
        let folder = testbed::scratch();
        let write = |(index, content): (usize, &&Value)| {
            let path = folder.path().join(format!("config-{index}"));
            fs::write(&path, kube_client::json::spelling(content)).unwrap();
            path
        };
        Self {
            paths: contents.iter().enumerate().map(write).collect(),
            folder,
        }
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings {
            config_paths: self.paths.clone(),
            ..Settings::default()
        }
    }

    pub(crate) fn kubectl_get(&self, path: &str) -> Output {
        let mut kubectl = Program::Kubectl.command();
        kubectl.env("KUBECONFIG", env::join_paths(&self.paths).unwrap());
        kubectl.args(["get", "--raw", path]);
        run(kubectl)
    }

    pub(crate) fn read_with_kubectl(&self) -> Output {
        self.kubectl_get("/api/v1/namespaces/default")
    }

    pub(crate) async fn read(&self) -> Result<()> {
        let default = ObjectRef::new("v1", "Namespace", None, "default");
        assert!(connect(self.settings()).get(&default).await?.is_some());
        Ok(())
    }

    pub(crate) async fn assert_both_accept(&self, case: &str) {
        let kubectl = self.read_with_kubectl();
        assert!(kubectl.success(), "{case}: {}", kubectl.text());
        self.read()
            .await
            .unwrap_or_else(|error| panic!("{case}: {error}"));
    }

    pub(crate) async fn assert_both_refuse(&self, reason: &str) {
        assert!(
            !self.read_with_kubectl().success(),
            "kubectl accepts: {reason}"
        );
        let error = self.read().await.expect_err(reason).to_string();
        assert!(error.contains(reason), "{reason}: {error}");
    }
}
