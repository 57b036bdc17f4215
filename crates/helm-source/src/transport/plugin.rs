//! Helm's downloader plugins, which serve schemes such as `s3://` and `gs://`.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use url::Url;

use crate::access::{Access, shown};
use crate::background::in_background;
use crate::{Environment, Error};

const MAX_MESSAGE_BYTES: u64 = 2000;

/// `plugin.yaml`, in Helm 3's form (`downloaders`) or Helm 4's (`runtimeConfig`).
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    name: String,
    downloaders: Vec<Downloader>,
    runtime_config: RuntimeConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RuntimeConfig {
    protocol_commands: Vec<Downloader>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Downloader {
    protocols: Vec<String>,
    command: String,
    platform_command: Vec<PlatformCommand>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlatformCommand {
    os: String,
    arch: String,
    command: String,
    args: Vec<String>,
}

impl PlatformCommand {
    /// How closely it names this machine, if it applies at all.
    fn fit(&self) -> Option<usize> {
        let os = if OS == "macos" { "darwin" } else { OS };
        let arch = match ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            other => other,
        };
        let fit = |named: &str, actual| match named {
            "" => Some(0),
            _ => named.eq_ignore_ascii_case(actual).then_some(1),
        };
        Some(fit(&self.os, os)? + fit(&self.arch, arch)?)
    }
}

struct Plugin {
    name: String,
    folder: PathBuf,
    command: PlatformCommand,
}

impl Plugin {
    fn find(environment: &Environment, scheme: &str) -> Option<Self> {
        let mut folders: Vec<_> = std::env::split_paths(&environment.helm_plugins()?)
            .filter_map(|root| fs::read_dir(root).ok())
            .flat_map(|entries| entries.flatten().map(|entry| entry.path()))
            .collect();
        folders.sort();
        folders
            .into_iter()
            .find_map(|folder| Self::read(folder, scheme))
    }

    fn read(folder: PathBuf, scheme: &str) -> Option<Self> {
        let yaml = go_yaml::parse(fs::read(folder.join("plugin.yaml")).ok()?).ok()?;
        let Manifest {
            name,
            downloaders,
            runtime_config,
        } = serde_json::from_value(yaml).ok()?;
        let mut downloaders = downloaders
            .into_iter()
            .chain(runtime_config.protocol_commands);
        let downloader = downloaders.find(|downloader| {
            downloader
                .protocols
                .iter()
                .any(|protocol| protocol == scheme)
        })?;
        let applicable = downloader
            .platform_command
            .into_iter()
            .rev()
            .filter(|command| command.fit().is_some());
        let command = applicable
            .max_by_key(PlatformCommand::fit)
            .unwrap_or(PlatformCommand {
                command: downloader.command,
                ..PlatformCommand::default()
            });
        Some(Self {
            name,
            folder,
            command,
        })
    }

    /// The login travels in the environment, as Helm passes it, and never among the arguments.
    fn command(&self, environment: &Environment, url: &Url, access: &Access) -> Command {
        let mut words = self.command.command.split_whitespace();
        let program = words.next().unwrap_or_default();
        let program = ["$HELM_PLUGIN_DIR/", "${HELM_PLUGIN_DIR}/"]
            .iter()
            .find_map(|prefix| program.strip_prefix(prefix))
            .unwrap_or(program);
        let (login, tls) = (access.login_for(url), access.towards(url).tls);
        let paths = [
            ("HELM_CONFIG_HOME", environment.helm_config()),
            ("HELM_DATA_HOME", environment.helm_data()),
            ("HELM_PLUGINS", environment.helm_plugins()),
            ("HELM_REGISTRY_CONFIG", environment.helm_registries()),
            ("HELM_REPOSITORY_CONFIG", environment.helm_repositories()),
        ];
        let mut command = Command::from(go_exec::command(self.folder.join(program)));
        command
            .args(words)
            .args(&self.command.args)
            .args(
                [&tls.certificate, &tls.key, &tls.ca]
                    .map(|path| path.as_deref().unwrap_or(Path::new(""))),
            )
            .arg(url.as_str())
            .envs(
                paths
                    .into_iter()
                    .filter_map(|(name, path)| Some((name, path?))),
            )
            .env("HELM_PLUGIN_NAME", &self.name)
            .env("HELM_PLUGIN_DIR", &self.folder)
            .env(
                "HELM_PLUGIN_USERNAME",
                login.map_or("", |login| &login.username),
            )
            .env(
                "HELM_PLUGIN_PASSWORD",
                login.map_or("", |login| &login.password),
            )
            .env(
                "HELM_PLUGIN_PASS_CREDENTIALS_ALL",
                access.pass_credentials.to_string(),
            )
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }
}

pub(super) async fn download(
    environment: &Environment,
    url: &Url,
    access: &Access,
    limit: u64,
) -> Result<Vec<u8>, Error> {
    let (variables, scheme) = (environment.clone(), url.scheme().to_owned());
    let plugin = in_background(move || Ok(Plugin::find(&variables, &scheme))).await?;
    let plugin = plugin.ok_or_else(|| Error::Transfer {
        url: shown(url),
        cause: format!("no Helm plugin downloads {}:// URLs", url.scheme()),
        remedy: "Install one with `helm plugin install`, or set HELM_PLUGINS to its parent folder. \
                 WebAssembly plugins are not run.",
    })?;
    let failed = |cause: String| Error::Transfer {
        url: shown(url),
        cause: format!("the Helm plugin {} failed: {cause}", plugin.name),
        remedy: "Check the address and the plugin's own settings.",
    };
    let broken = |error: std::io::Error| failed(error.to_string());

    let mut child = plugin
        .command(environment, url, access)
        .spawn()
        .map_err(broken)?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let output = async {
        let body = head(stdout, limit + 1).await.map_err(broken)?;
        if body.len() as u64 > limit {
            Err(Error::TooLarge {
                url: shown(url),
                limit,
            })
        } else {
            Ok(body)
        }
    };
    let messages = async {
        let mut stderr = stderr;
        let kept = head(stderr.as_mut(), MAX_MESSAGE_BYTES)
            .await
            .map_err(broken)?;
        if let Some(rest) = &mut stderr {
            tokio::io::copy(rest, &mut tokio::io::sink())
                .await
                .map_err(broken)?;
        }
        Ok(kept)
    };
    let (body, messages) = tokio::try_join!(output, messages)?;
    let status = child.wait().await.map_err(broken)?;
    if status.success() {
        return Ok(body);
    }
    let password = access.login.as_ref().map(|login| login.password.as_str());
    let messages = [password, url.query()]
        .into_iter()
        .flatten()
        .filter(|secret| !secret.is_empty())
        .fold(
            String::from_utf8_lossy(&messages).into_owned(),
            |text, secret| text.replace(secret, "(hidden)"),
        );
    Err(failed(format!("{} ({status})", messages.trim())))
}

async fn head(stream: Option<impl AsyncRead + Unpin>, length: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        stream.take(length).read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
