//! The time from starting a provider to its handshake line, which the CLI pays several times a run.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use testbed::{Identity, peer_binary, scratch};

use super::figures::Samples;
use crate::provider::Provider;

const STARTS: usize = 21;
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Seconds by provider.
pub(super) fn measure(windlass: &Path) -> anyhow::Result<BTreeMap<String, Samples>> {
    let peer = peer_binary(Provider::Helm.name())
        .context("hashicorp/helm is missing: run `make tools`")?;
    let client = Identity::new(&["localhost"]);
    let mut results = BTreeMap::<_, Samples>::new();
    for _ in 0..STARTS {
        for (provider, binary) in [(Provider::Windlass, windlass), (Provider::Helm, &peer)] {
            let seconds =
                start(binary, &client).with_context(|| format!("starting {}", binary.display()))?;
            results
                .entry(provider.title().to_owned())
                .or_default()
                .add(seconds);
        }
    }
    Ok(results)
}

fn start(binary: &Path, client: &Identity) -> anyhow::Result<f64> {
    let folder = scratch();
    let mut command = Command::new(binary);
    command
        .env_clear()
        .env("HOME", folder.path())
        .env("TMPDIR", folder.path())
        .env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE)
        .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
        .env("PLUGIN_CLIENT_CERT", &client.ca_pem)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());

    let started = Instant::now();
    let mut child = command.spawn()?;
    let line = child
        .stdout
        .as_mut()
        .and_then(|stdout| BufReader::new(stdout).lines().next());
    let elapsed = started.elapsed();
    child.kill()?;
    child.wait()?;

    let line = line.context("it printed nothing")??;
    // The last field is the server's certificate, so its key was made within the time.
    let fields: Vec<_> = line.split('|').collect();
    ensure!(
        matches!(fields[..], ["1", _, _, _, "grpc", key] if !key.is_empty()),
        "no handshake: {line}"
    );
    Ok(elapsed.as_secs_f64())
}
