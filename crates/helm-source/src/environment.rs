//! Environment variables, and the folders that Helm, Docker and `gpg` derive from them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

/// Where environment variables come from: the process by default, or a collected list.
#[derive(Clone, Default)]
pub struct Environment(Option<Arc<BTreeMap<String, OsString>>>);

impl<K: Into<String>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        Self(Some(Arc::new(variables.collect())))
    }
}

/// A base folder: its XDG variable, and its default on each system.
struct Base {
    xdg: &'static str,
    unix: &'static str,
    mac: &'static str,
    windows: &'static str,
}

const CONFIG: Base = Base {
    xdg: "XDG_CONFIG_HOME",
    unix: ".config",
    mac: "Library/Preferences",
    windows: "APPDATA",
};
const DATA: Base = Base {
    xdg: "XDG_DATA_HOME",
    unix: ".local/share",
    mac: "Library",
    windows: "APPDATA",
};
const CACHE: Base = Base {
    xdg: "XDG_CACHE_HOME",
    unix: ".cache",
    mac: "Library/Caches",
    windows: "LOCALAPPDATA",
};

impl Environment {
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.variable(name)?.into_string().ok()
    }

    pub(crate) fn cache(&self) -> Option<PathBuf> {
        self.path("WINDLASS_CACHE_DIR")
            .or_else(|| Some(self.base(&CACHE)?.join("windlass")))
    }

    pub(crate) fn helm_config(&self) -> Option<PathBuf> {
        self.path("HELM_CONFIG_HOME")
            .or_else(|| Some(self.base(&CONFIG)?.join("helm")))
    }

    pub(crate) fn helm_data(&self) -> Option<PathBuf> {
        self.path("HELM_DATA_HOME")
            .or_else(|| Some(self.base(&DATA)?.join("helm")))
    }

    pub(crate) fn helm_repositories(&self) -> Option<PathBuf> {
        self.path("HELM_REPOSITORY_CONFIG")
            .or_else(|| Some(self.helm_config()?.join("repositories.yaml")))
    }

    pub(crate) fn helm_registries(&self) -> Option<PathBuf> {
        self.path("HELM_REGISTRY_CONFIG")
            .or_else(|| Some(self.helm_config()?.join("registry").join("config.json")))
    }

    /// One folder, or several separated as in `PATH`.
    pub(crate) fn helm_plugins(&self) -> Option<PathBuf> {
        self.path("HELM_PLUGINS")
            .or_else(|| Some(self.helm_data()?.join("plugins")))
    }

    pub(crate) fn docker_config(&self) -> Option<PathBuf> {
        let folder = self
            .path("DOCKER_CONFIG")
            .or_else(|| Some(self.home()?.join(".docker")));
        Some(folder?.join("config.json"))
    }

    pub(crate) fn keyring(&self) -> Option<PathBuf> {
        let folder = self
            .path("GNUPGHOME")
            .or_else(|| Some(self.home()?.join(".gnupg")));
        Some(folder?.join("pubring.gpg"))
    }

    fn base(&self, base: &Base) -> Option<PathBuf> {
        self.path(base.xdg).or_else(|| {
            if cfg!(windows) {
                return self.path(base.windows);
            }
            Some(self.home()?.join(if cfg!(target_os = "macos") {
                base.mac
            } else {
                base.unix
            }))
        })
    }

    fn home(&self) -> Option<PathBuf> {
        self.path(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from)
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        let value = match &self.0 {
            Some(variables) => variables.get(name).cloned(),
            None => std::env::var_os(name),
        };
        value.filter(|value| !value.is_empty())
    }
}
