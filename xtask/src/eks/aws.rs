//! moto on loopback, and an AWS provider that talks to it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::{Process, Workspace, eventually, free_port, peer_binary};

use super::fixture_path;

pub(super) struct Aws {
    python: PathBuf,
    endpoint: String,
    /// The value of `TF_REATTACH_PROVIDERS` that names the running provider.
    reattach: String,
    _processes: [Process; 2],
}

impl Aws {
    /// The provider takes seconds to start, and the CLI would start it several times in each
    /// command. In its debug mode, one process serves them all.
    pub(super) fn start(python: &Path) -> Result<Self> {
        let port = free_port().to_string();
        let endpoint = format!("http://127.0.0.1:{port}");
        let mut moto = Process::spawn(script(python, "serve_aws.py", &port));

        let mut command = Command::new(
            peer_binary("aws").context("the AWS provider is missing: run `make eks`")?,
        );
        command.arg("-debug").env_clear().envs([
            ("AWS_ENDPOINT_URL", &*endpoint),
            NO_METADATA,
            ("TF_LOG", "off"),
            ("GOGC", "300"),
        ]);
        let mut provider = Process::spawn(command);

        let setting = line_after(&mut provider, "TF_REATTACH_PROVIDERS=")?;
        let by_address: Value = serde_json::from_str(setting.trim_matches('\''))?;
        let reattach =
            json!({"hashicorp/aws": by_address["registry.terraform.io/hashicorp/aws"]}).to_string();
        line_after(&mut moto, "ready")?;
        Ok(Self {
            python: python.to_owned(),
            endpoint,
            reattach,
            _processes: [moto, provider],
        })
    }

    pub(super) fn connect(&self, tf: &Workspace) {
        tf.env("TF_REATTACH_PROVIDERS", &self.reattach);
        tf.set("endpoint", &self.endpoint);
    }

    pub(super) fn change_account(&self) {
        testbed::run(script(&self.python, "account.py", &self.endpoint)).assert_success();
    }
}

const NO_METADATA: (&str, &str) = ("AWS_EC2_METADATA_DISABLED", "true");

fn script(python: &Path, name: &str, argument: &str) -> Command {
    let mut command = Command::new(python);
    command
        .arg("-B")
        .arg(fixture_path(name))
        .arg(argument)
        .env_clear()
        .envs([NO_METADATA]);
    command
}

/// Waits until the process prints a line that begins with `start`, and gives the rest of it.
fn line_after(process: &mut Process, start: &str) -> Result<String> {
    let find = |log: String| {
        log.lines()
            .find_map(|line| Some(line.trim().strip_prefix(start)?.to_owned()))
    };
    let line = eventually(start, || {
        let line = find(process.log());
        (line.is_some() || !process.is_running()).then_some(line)
    });
    ensure!(
        line.is_some(),
        "a process ended before it was ready:\n{}",
        process.log()
    );
    Ok(line.unwrap_or_default())
}
