//! Runs an exec plugin, and reads the `ExecCredential` that it prints.

use std::process::Stdio;

use go_net::Identity;
use jiff::{Timestamp, fmt::temporal::Pieces};
use kube::config::ExecConfig;
use serde_json::{Value, json};
use tokio::{io::AsyncReadExt, process::Command};
use tokio_util::task::AbortOnDropHandle;

use super::Issued;
use crate::{Error, Result};

/// The plugin is killed if this future is dropped.
pub(super) async fn run(exec: &ExecConfig) -> Result<Issued> {
    let issued = output_of(exec).await.and_then(|output| parse(&output));
    issued.map_err(|problem| failure(exec, problem))
}

pub(super) fn failure(exec: &ExecConfig, problem: String) -> Error {
    let command = exec.command.clone().unwrap_or_default();
    Error::Exec { command, problem }
}

async fn output_of(exec: &ExecConfig) -> Result<Vec<u8>, String> {
    let mut spec = json!({"interactive": false});
    if let Some(cluster) = &exec.cluster {
        spec["cluster"] = json!(cluster);
    }
    let request = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});
    let variables = exec.env.iter().flatten().filter_map(|variable| {
        Some((
            variable.get("name")?,
            variable.get("value").map_or("", String::as_str),
        ))
    });
    let hint = exec
        .install_hint
        .as_deref()
        .unwrap_or("Install it, or give its full path.");
    let program = go_exec::command(exec.command.as_deref().unwrap_or_default());
    let mut child = Command::from(program)
        .args(exec.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| format!("cannot be started: {error}\n\n{hint}"))?;

    // A browser or agent that the plugin started may keep standard error open, so only a failure waits for its end.
    let stderr = child.stderr.take();
    let complaint = AbortOnDropHandle::new(tokio::spawn(async move {
        let mut bytes = Vec::new();
        stderr?.read_to_end(&mut bytes).await.ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }));
    let output = child
        .wait_with_output()
        .await
        .map_err(|error| format!("failed: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = complaint.await.ok().flatten().unwrap_or_default();
    Err(format!(
        "failed ({})\n\n{}",
        output.status,
        complaint.trim()
    ))
}

fn parse(output: &[u8]) -> Result<Issued, String> {
    let credential: Value = serde_json::from_slice(output)
        .or_else(|_| go_yaml::parse(output))
        .unwrap_or_default();
    let field = |name| {
        credential["status"][name]
            .as_str()
            .filter(|text| !text.is_empty())
    };
    let identity = match (field("clientCertificateData"), field("clientKeyData")) {
        (Some(certificate), Some(key)) => {
            let identity = Identity::from_pem(certificate.as_bytes(), key.as_bytes());
            Some(
                identity
                    .map_err(|error| format!("printed an unusable certificate or key: {error}"))?,
            )
        }
        (None, None) if field("token").is_some() => None,
        (None, None) => {
            return Err("printed no ExecCredential with a token or a certificate".into());
        }
        _ => {
            return Err(
                "printed a certificate without its key, or a key without its certificate".into(),
            );
        }
    };
    Ok(Issued {
        token: field("token").map(str::to_owned),
        identity,
        expiry: field("expirationTimestamp").map_or(Ok(None), parse_expiry)?,
    })
}

/// Go's zero time, in the year 1, means no expiry. So in effect does the year 9999, whose end a `Timestamp` cannot hold.
fn parse_expiry(text: &str) -> Result<Option<Timestamp>, &'static str> {
    match Pieces::parse(text).map(|pieces| pieces.date().year()) {
        Ok(1 | 9999) => Ok(None),
        _ => text
            .parse()
            .map(Some)
            .map_err(|_| "printed an expirationTimestamp that is not an RFC 3339 time"),
    }
}
