//! A folder of Terraform configuration, and the real CLI that runs it.

mod commands;
mod plan;
mod providers;
mod running;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

pub use plan::Plan;
pub use providers::peer_binary;
pub use running::{Handle, Running};

use crate::background::lock;
use crate::system::{read_tree, write_file};
use crate::{Access, Chart, Program, scratch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Tofu,
    Terraform,
}

impl Cli {
    pub const BOTH: [Self; 2] = [Self::Tofu, Self::Terraform];

    fn program(self) -> Program {
        match self {
            Self::Tofu => Program::Tofu,
            Self::Terraform => Program::Terraform,
        }
    }
}

impl fmt::Display for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tofu => "tofu",
            Self::Terraform => "terraform",
        })
    }
}

pub struct Workspace {
    cli: Cli,
    folder: TempDir,
    home: TempDir,
    settings: Mutex<Settings>,
    handle: Handle,
}

#[derive(Default)]
struct Settings {
    providers: BTreeSet<String>,
    declarations: BTreeMap<String, Value>,
    values: BTreeMap<String, Value>,
    environment: BTreeMap<String, OsString>,
}

impl Workspace {
    /// A configuration that requires Windlass, which is this binary. It needs no `init`.
    pub fn new(cli: Cli, provider: impl AsRef<Path>) -> Self {
        let workspace = Self::empty(cli, provider);
        workspace.require("windlass");
        workspace
    }

    /// No files at all, for a configuration that brings its own `required_providers`.
    pub fn empty(cli: Cli, provider: impl AsRef<Path>) -> Self {
        let workspace = Self {
            cli,
            folder: scratch(),
            home: scratch(),
            settings: Mutex::default(),
            handle: Handle::default(),
        };
        workspace.override_providers(provider.as_ref());
        workspace
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The home folder of the CLI and its providers.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Points Windlass at a cluster, and sets `var.namespace` and `var.kubeconfig`.
    pub fn connect(&self, cluster: &Access) {
        self.set("namespace", cluster.namespace_name());
        self.set("kubeconfig", cluster.kubeconfig());
        self.provider(format!("config_path = {}", json!(cluster.kubeconfig())));
    }

    /// Writes the body of Windlass's provider block.
    pub fn provider(&self, body: impl AsRef<str>) {
        self.file(
            "provider.tf",
            format!("provider \"windlass\" {{\n{}\n}}\n", body.as_ref()),
        );
    }

    /// Writes `main.tf`.
    pub fn write(&self, configuration: impl AsRef<[u8]>) {
        self.file("main.tf", configuration);
    }

    pub fn file(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        write_file(&self.path().join(path), contents);
    }

    /// Copies everything in a folder here.
    pub fn copy(&self, folder: impl AsRef<Path>) {
        for (path, contents) in read_tree(folder.as_ref()) {
            self.file(path, contents);
        }
    }

    /// Writes a chart to `./charts/NAME`.
    pub fn chart(&self, chart: &Chart) -> PathBuf {
        chart.write(self.path().join("charts"))
    }

    /// Declares and sets `var.NAME`.
    pub fn set(&self, name: &str, value: impl Serialize) {
        self.variable(name, json!({}), json!(value));
    }

    pub fn set_sensitive(&self, name: &str, value: impl Serialize) {
        self.variable(name, json!({"sensitive": true}), json!(value));
    }

    /// Sets an environment variable for every later command.
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) {
        lock(&self.settings)
            .environment
            .insert(name.to_owned(), value.as_ref().to_owned());
    }

    fn variable(&self, name: &str, declaration: Value, value: Value) {
        let mut settings = lock(&self.settings);
        settings.declarations.insert(name.to_owned(), declaration);
        settings.values.insert(name.to_owned(), value);
        self.file(
            "testbed.tf.json",
            json!({"variable": settings.declarations}).to_string(),
        );
        self.file(
            "testbed.auto.tfvars.json",
            json!(settings.values).to_string(),
        );
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.cli.program().command();
        command
            .current_dir(self.path())
            .args(arguments)
            .env("HOME", self.home())
            .env("TMPDIR", self.home())
            .env("TF_CLI_CONFIG_FILE", self.cli_configuration())
            .env("TF_CLI_ARGS", "-no-color")
            .env("TF_IN_AUTOMATION", "1")
            .env("TF_INPUT", "0")
            .envs(&lock(&self.settings).environment);
        command
    }
}
