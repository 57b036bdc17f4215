//! Credentials that are fetched once, shared by all requests, and renewed when they run out.

use std::{process::Stdio, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;
use tokio::{process::Command, sync::Mutex, time::Instant};

use crate::{Error, Result};

/// A credential is renewed this long before it expires, so that none expires on the way.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);
/// The kubelet replaces a token file well before the token expires.
const TOKEN_FILE_LIFETIME: SignedDuration = SignedDuration::from_secs(60);

pub(crate) struct Credentials {
    user: AuthInfo,
    current: Mutex<Option<(Instant, Result<Arc<Credential>>)>>,
}

#[derive(Default)]
pub(super) struct Credential {
    pub(super) authorization: Option<HeaderValue>,
    /// A certificate and its key, in PEM, from a credential command.
    pub(super) identity: Option<(String, String)>,
    renew_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Issued,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

impl Credentials {
    pub(super) fn new(user: AuthInfo) -> Self {
        Self {
            user,
            current: Mutex::default(),
        }
    }

    pub(super) async fn current(&self) -> Result<Arc<Credential>> {
        let asked = Instant::now();
        let mut current = self.current.lock().await;
        match &*current {
            // Everyone who waited for one run of the command shares its result, good or bad.
            Some((fetched, result)) if *fetched > asked => result.clone(),
            Some((_, Ok(credential)))
                if credential.renew_at.is_none_or(|at| Timestamp::now() < at) =>
            {
                Ok(credential.clone())
            }
            _ => {
                let result = self.fetch().await.map(Arc::new);
                current.insert((Instant::now(), result)).1.clone()
            }
        }
    }

    /// Drops a credential that the server refused, unless it has been replaced already.
    pub(super) async fn discard(&self, refused: &Arc<Credential>) {
        let mut current = self.current.lock().await;
        current.take_if(|(_, result)| {
            result
                .as_ref()
                .is_ok_and(|credential| Arc::ptr_eq(credential, refused))
        });
    }

    /// Whether a credential that the server refused can be replaced with a new one.
    pub(crate) fn is_renewable(&self) -> bool {
        self.user.token_file.is_some() || self.user.exec.is_some() && self.user.token.is_none()
    }

    pub(super) fn remedy(&self) -> &'static str {
        if self.is_renewable() {
            "They were fetched afresh. Check that their user or role has access to this cluster."
        } else if self.user.token.is_some() || self.user.auth_provider.is_some() {
            "The token may have expired. With `exec` in the provider block, tokens are renewed as needed."
        } else {
            "Check the provider's token, client certificate or `exec` settings."
        }
    }

    async fn fetch(&self) -> Result<Credential> {
        let issued = self.issue().await?;
        let basic = self.user.username.as_ref().map(|name| {
            let password = self
                .user
                .password
                .as_ref()
                .map_or("", ExposeSecret::expose_secret);
            format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{name}:{password}"))
            )
        });
        let bearer = issued.token.map(|token| format!("Bearer {}", token.trim()));
        // One that is short-lived from the start is used to its end, lest every request fetch another.
        let renew_at = issued.expiration_timestamp.map(|expiry| {
            expiry
                .checked_sub(MARGIN)
                .ok()
                .filter(|early| *early > Timestamp::now())
                .unwrap_or(expiry)
        });
        Ok(Credential {
            authorization: bearer.or(basic).map(sensitive_header).transpose()?,
            identity: issued.client_certificate_data.zip(issued.client_key_data),
            renew_at,
        })
    }

    async fn issue(&self) -> Result<Issued> {
        let token = |token: &str| Issued {
            token: Some(token.to_owned()),
            ..Issued::default()
        };
        if let Some(path) = &self.user.token_file {
            let text = tokio::fs::read_to_string(path).await;
            let text = text.map_err(|error| {
                Error::Settings(format!("cannot read the token file {path}: {error}"))
            })?;
            Ok(Issued {
                expiration_timestamp: Timestamp::now().checked_add(TOKEN_FILE_LIFETIME).ok(),
                ..token(&text)
            })
        } else if let Some(secret) = &self.user.token {
            Ok(token(secret.expose_secret()))
        } else if let Some(exec) = &self.user.exec {
            run(exec).await
        } else if let Some(provider) = &self.user.auth_provider {
            provider
                .config
                .get("id-token")
                .map(|text| token(text))
                .ok_or_else(|| {
                    Error::Settings(format!(
                        "the auth-provider {:?} is retired; use its exec plugin",
                        provider.name
                    ))
                })
        } else {
            Ok(Issued::default())
        }
    }
}

async fn run(exec: &ExecConfig) -> Result<Issued> {
    let program = exec.command.clone().unwrap_or_default();
    let failure = |problem: String| Error::Exec {
        command: program.clone(),
        problem,
    };
    let mut spec = json!({"interactive": false});
    if let Some(cluster) = &exec.cluster {
        spec["cluster"] = json!(cluster);
    }
    let request = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});
    let variables = exec
        .env
        .iter()
        .flatten()
        .filter_map(|variable| variable.get("name").zip(variable.get("value")));
    let output = Command::new(&program)
        .args(exec.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output()
        .await
        .map_err(|error| {
            let hint = exec
                .install_hint
                .as_deref()
                .unwrap_or("Install it, or give its full path.");
            failure(format!("cannot be started: {error}\n\n{hint}"))
        })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(failure(format!(
            "failed ({})\n\n{}",
            output.status,
            complaint.trim()
        )));
    }
    let issued = serde_json::from_slice::<ExecCredential>(&output.stdout)
        .map(|credential| credential.status);
    issued
        .ok()
        .filter(|issued| issued.token.is_some() || issued.client_certificate_data.is_some())
        .ok_or_else(|| failure("printed no ExecCredential with a token or a certificate".into()))
}

fn sensitive_header(text: String) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(text)
        .map_err(|_| Error::Settings("the token holds a line break or control character".into()))?;
    value.set_sensitive(true);
    Ok(value)
}
