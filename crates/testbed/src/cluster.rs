//! The cluster that tests run on: a throwaway one, or one that the user names.

use std::env;
use std::ffi::OsStr;
use std::ops::Deref;
use std::process::Command;
use std::sync::OnceLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::api::text;
use crate::control_plane::{ControlPlane, Network};
use crate::system::lasting_file;
use crate::{Access, Namespace, Program, node, run};

const ADMINISTRATOR: &str = "
apiVersion: v1
kind: ServiceAccount
metadata: {name: windlass-testbed, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: windlass-testbed}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: windlass-testbed, namespace: default}]
";

/// A cluster, and an administrator's access to it.
pub struct Cluster {
    access: Access,
    control_plane: Option<ControlPlane>,
}

impl Cluster {
    /// The one that `WINDLASS_TEST_KUBECONFIG` names, or else a throwaway one for this process.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        SHARED.get_or_init(|| Self::named_by("WINDLASS_TEST_KUBECONFIG"))
    }

    /// Like [`Cluster::shared`], with `WINDLASS_TEST_SECOND_KUBECONFIG`.
    pub fn second() -> &'static Self {
        static SECOND: OnceLock<Cluster> = OnceLock::new();
        SECOND.get_or_init(|| Self::named_by("WINDLASS_TEST_SECOND_KUBECONFIG"))
    }

    /// A new control plane with a simulated node, gone on drop.
    pub fn start() -> Self {
        let (control_plane, access) = ControlPlane::start(Network::Loopback);
        Self {
            access,
            control_plane: Some(control_plane),
        }
    }

    pub fn namespace(&self, label: &str) -> Namespace {
        Namespace::create(label, self)
    }

    pub fn access(&self) -> Access {
        self.access.clone()
    }

    pub fn is_simulated(&self) -> bool {
        self.exists("node", node::NAME)
    }

    pub(crate) fn is_throwaway(&self) -> bool {
        self.control_plane.is_some()
    }

    fn named_by(variable: &str) -> Self {
        match env::var_os(variable).filter(|path| !path.is_empty()) {
            Some(path) => Self {
                access: connect(&path),
                control_plane: None,
            },
            None => Self::start(),
        }
    }
}

impl Deref for Cluster {
    type Target = Access;

    fn deref(&self) -> &Access {
        &self.access
    }
}

/// Tests need a token, which relays can pass on. Other credentials are used once, to get one.
fn connect(kubeconfig: &OsStr) -> Access {
    let kubectl = |arguments: &[&str]| {
        // The environment is inherited, for the kubeconfig's credential plugin.
        let mut command = Command::new(Program::Kubectl.path());
        command.arg("--kubeconfig").arg(kubeconfig).args(arguments);
        run(command).assert_success()
    };
    let config = kubectl(&["config", "view", "--minify", "--flatten", "--output=json"]).json();
    let token = config["users"][0]["user"]["token"].as_str().map_or_else(
        || {
            kubectl(&[
                "apply",
                "--filename",
                &lasting_file(ADMINISTRATOR).to_string_lossy(),
            ]);
            kubectl(&[
                "create",
                "token",
                "windlass-testbed",
                "-n=default",
                "--duration=4h",
            ])
            .stdout
        },
        str::to_owned,
    );
    let cluster = &config["clusters"][0]["cluster"];
    let ca = cluster["certificate-authority-data"]
        .as_str()
        .and_then(|ca| BASE64_STANDARD.decode(ca).ok());
    let ca = ca.expect("the kubeconfig names its cluster's certificate authority");
    Access::new(
        text(&cluster["server"]),
        &String::from_utf8_lossy(&ca),
        token.trim(),
    )
}
