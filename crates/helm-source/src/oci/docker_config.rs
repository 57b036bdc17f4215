//! Docker's `config.json` and its credential helpers. Helm keeps its own logins in the same format.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Output, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::logins::Credential;
use crate::access::Login;

/// The user name under which a helper keeps an identity token.
const TOKEN_USERNAME: &str = "<token>";
/// What a helper prints when it works but has no login for the server.
const NOT_FOUND: &[u8] = b"credentials not found in native keychain";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    /// Entries are read only when needed, so that a fault in one does not spoil the others.
    auths: Option<BTreeMap<String, serde_json::Value>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Deserialize)]
struct AuthEntry {
    /// `username:password` in base64.
    auth: Option<String>,
    username: Option<String>,
    password: Option<String>,
    identitytoken: Option<String>,
    registrytoken: Option<String>,
}

#[derive(Deserialize)]
struct HelperAnswer {
    #[serde(rename = "Username", alias = "username", default)]
    username: String,
    #[serde(rename = "Secret", alias = "secret", default)]
    secret: String,
}

/// The login that the file at `path` gives for `server`. An error is a reason, and quotes neither
/// the file nor a helper, since both hold secrets.
pub(super) fn credential(path: &Path, server: &str) -> Result<Option<Credential>, String> {
    let Ok(text) = std::fs::read(path) else {
        return Ok(None);
    };
    let config: Config = serde_json::from_slice(&text)
        .map_err(|error| format!("it is not valid at line {}", error.line()))?;
    match config.helper(server) {
        None => config.entry(server),
        // A file that was copied into a container often names a helper that is not installed there.
        Some(helper) => {
            ask(helper, server).or_else(|reason| config.entry(server)?.ok_or(reason).map(Some))
        }
    }
}

impl Config {
    fn helper(&self, server: &str) -> Option<&str> {
        let own = self
            .cred_helpers
            .as_ref()
            .and_then(|helpers| helpers.get(server));
        [own, self.creds_store.as_ref()]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .find(|name| !name.is_empty())
    }

    fn entry(&self, server: &str) -> Result<Option<Credential>, String> {
        // Older versions of Docker wrote a URL as the key.
        let is_for_server = |key: &str| host_of(key) == host_of(server);
        let found = self.auths.as_ref().and_then(|auths| {
            auths
                .get(server)
                .or_else(|| Some(auths.iter().find(|(key, _)| is_for_server(key))?.1))
        });
        let Some(entry) = found.filter(|entry| !entry.is_null()) else {
            return Ok(None);
        };
        AuthEntry::deserialize(entry)
            .map_err(|_| "its entry for this registry is not valid")?
            .credential()
    }
}

impl AuthEntry {
    fn credential(self) -> Result<Option<Credential>, String> {
        let given = |field: Option<String>| field.filter(|text| !text.is_empty());
        let login = match given(self.auth) {
            Some(auth) => {
                let (username, password) = decode(&auth)
                    .ok_or("its `auth` for this registry is not user:password in base64")?;
                Login::new(&username, &password)
            }
            None => Login::new(
                &self.username.unwrap_or_default(),
                &self.password.unwrap_or_default(),
            ),
        };
        Ok(Credential::new(
            login,
            given(self.identitytoken),
            given(self.registrytoken),
        ))
    }
}

fn decode(auth: &str) -> Option<(String, String)> {
    // Go's decoder passes over line breaks, which the `base64` program writes.
    let text = String::from_utf8(
        BASE64_STANDARD
            .decode(auth.replace(['\r', '\n'], ""))
            .ok()?,
    )
    .ok()?;
    let (username, password) = text.split_once(':')?;
    Some((username.to_owned(), password.to_owned()))
}

fn host_of(key: &str) -> &str {
    let address = key.split_once("://").map_or(key, |(_, address)| address);
    address.split_once('/').map_or(address, |(host, _)| host)
}

fn ask(helper: &str, server: &str) -> Result<Option<Credential>, String> {
    let program = format!("docker-credential-{helper}");
    let output = run(&program, server)
        .map_err(|_| format!("{program} could not be run; is it on the PATH?"))?;
    if output.stdout.trim_ascii() == NOT_FOUND {
        return Ok(None);
    }
    if !output.status.success() {
        return Err(format!("{program} failed"));
    }
    let HelperAnswer { username, secret } = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("the answer of {program} is not valid"))?;
    Ok(if username == TOKEN_USERNAME {
        Credential::new(None, Some(secret), None)
    } else {
        Credential::new(Login::new(&username, &secret), None, None)
    })
}

fn run(program: &str, server: &str) -> io::Result<Output> {
    let mut child = go_exec::command(program)
        .arg("get")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A helper may answer without reading the question.
        _ = stdin.write_all(server.as_bytes());
    }
    child.wait_with_output()
}
