//! The pinned programs that `make tools` installs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::janitor;

/// The checkout that this crate was built from.
pub fn repository_root() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).expect("crates/testbed")
}

pub(crate) fn tools() -> PathBuf {
    repository_root().join(".tools")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Tofu,
    Terraform,
    Helm,
    Helm3,
    Kubectl,
    Jq,
    Etcd,
    Etcdctl,
    ApiServer,
    ControllerManager,
}

impl Program {
    /// The program in the prefix that `WINDLASS_TEST_TOOLS` names, if it is there, or else the pinned one.
    pub fn path(self) -> PathBuf {
        let pinned = match self {
            Self::Tofu => "env/bin/tofu",
            Self::Terraform => "env/bin/terraform",
            Self::Helm => "env/bin/helm",
            Self::Helm3 => "helm3/bin/helm",
            Self::Kubectl => "env/bin/kubectl",
            Self::Jq => "jq/bin/jq",
            Self::Etcd => "env/bin/etcd",
            Self::Etcdctl => "env/bin/etcdctl",
            Self::ApiServer => "env/bin/kube-apiserver",
            Self::ControllerManager => "env/bin/kube-controller-manager",
        };
        let chosen = env::var_os("WINDLASS_TEST_TOOLS")
            .zip(pinned.strip_prefix("env/"))
            .map(|(prefix, program)| repository_root().join(prefix).join(program))
            .filter(|path| path.exists());
        let path = chosen.unwrap_or_else(|| tools().join(pinned));
        assert!(
            path.exists(),
            "{} is missing: run `make tools`",
            path.display()
        );
        path
    }

    /// The program with a throwaway home folder, and nothing of the user's environment but `PATH`.
    pub fn command(self) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = [tools().join("env/bin")]
            .into_iter()
            .chain(env::split_paths(&inherited));
        let mut command = Command::new(self.path());
        command
            .env_clear()
            .env("PATH", env::join_paths(folders).expect("a usable PATH"))
            .env("HOME", janitor::home())
            .env("CHECKPOINT_DISABLE", "1")
            // All of these are Go programs, and tests have more memory to spare than CPU.
            .env("GOGC", "300");
        command
    }
}
