//! Credentials that are fetched once, shared by all requests, and renewed when they expire.

mod exec;
mod oidc;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use go_net::Identity;
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::AuthInfo;
use secrecy::ExposeSecret;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};

use super::config::Config;
use crate::{Error, Result};
use oidc::Oidc;

/// A credential is renewed this long before it expires, so that none expires on the way.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_secs(10);
/// A token file is read again after this time. The kubelet replaces it well before the token expires.
const TOKEN_FILE_LIFETIME: SignedDuration = SignedDuration::from_secs(60);
/// Fetching a credential may take this long even if the deadline is nearer, or the last requests of an operation
/// that has timed out could not be sent.
const LEAST_FETCH_TIME: Duration = Duration::from_secs(5);

pub(crate) struct Credentials {
    user: AuthInfo,
    state: Mutex<State>,
}

struct State {
    /// The result of the latest fetch, and when it ended.
    latest: Option<(Instant, Result<Arc<Credential>>)>,
    oidc: Option<Oidc>,
}

#[derive(Default)]
pub(super) struct Credential {
    pub(super) authorization: Option<HeaderValue>,
    /// The client certificate that an exec plugin gave.
    pub(super) identity: Option<Identity>,
    renew_at: Option<Timestamp>,
    is_refused: AtomicBool,
}

impl Credential {
    /// Makes the next request fetch another, unless that has happened already.
    pub(super) fn mark_refused(&self) {
        self.is_refused.store(true, Relaxed);
    }

    fn is_usable(&self) -> bool {
        !self.is_refused.load(Relaxed) && self.renew_at.is_none_or(|at| Timestamp::now() < at)
    }
}

/// What a source of credentials gives.
#[derive(Default)]
struct Issued {
    token: Option<String>,
    identity: Option<Identity>,
    expiry: Option<Timestamp>,
}

impl Issued {
    fn token(token: &str) -> Self {
        Self {
            token: Some(token.to_owned()),
            ..Self::default()
        }
    }
}

impl Credentials {
    pub(super) fn new(config: &Config) -> Self {
        let provider = config.user.auth_provider.as_ref();
        let oidc = provider
            .filter(|provider| provider.name == "oidc" || provider.config.contains_key("id-token"));
        let oidc =
            oidc.map(|provider| Oidc::new(json!(provider.config), config.user_entry.clone()));
        Self {
            user: config.user.clone(),
            state: State { latest: None, oidc }.into(),
        }
    }

    pub(super) async fn current(&self, deadline: Option<Instant>) -> Result<Arc<Credential>> {
        let asked = Instant::now();
        let deadline = deadline.unwrap_or(asked).max(asked + LEAST_FETCH_TIME);
        let current = timeout_at(deadline, self.latest_or_fetch(asked)).await;
        current.map_err(|_| match &self.user.exec {
            Some(exec) => exec::failure(exec, "did not finish in time\n\nRun it by hand to see what it waits for, such as a login, or raise timeout.".into()),
            None => Error::Settings("the token was not renewed in time; check its issuer, or raise timeout".into()),
        })?
    }

    async fn latest_or_fetch(&self, asked: Instant) -> Result<Arc<Credential>> {
        let mut state = self.state.lock().await;
        match &state.latest {
            // Everyone who waited for one fetch shares its result, good or bad.
            Some((fetched, result)) if *fetched > asked => result.clone(),
            Some((_, Ok(credential))) if credential.is_usable() => Ok(credential.clone()),
            _ => {
                let issued = self.issue(state.oidc.as_mut()).await;
                let result = issued
                    .and_then(|issued| self.credential(issued))
                    .map(Arc::new);
                state.latest.insert((Instant::now(), result)).1.clone()
            }
        }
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

    /// Asks the first source that the user has, in client-go's order.
    async fn issue(&self, oidc: Option<&mut Oidc>) -> Result<Issued> {
        let user = &self.user;
        if let Some(path) = &user.token_file {
            match tokio::fs::read_to_string(path).await {
                Ok(token) if token.trim().is_empty() && user.token.is_some() => {}
                Ok(token) => {
                    let expiry = Timestamp::now().checked_add(TOKEN_FILE_LIFETIME).ok();
                    return Ok(Issued {
                        expiry,
                        ..Issued::token(&token)
                    });
                }
                Err(_) if user.token.is_some() => {}
                Err(error) => {
                    return Err(Error::Settings(format!(
                        "cannot read the token file {path}: {error}"
                    )));
                }
            }
        }
        if let Some(token) = &user.token {
            Ok(Issued::token(token.expose_secret()))
        } else if let Some(exec) = &user.exec {
            exec::run(exec).await
        } else if let Some(oidc) = oidc {
            oidc.id_token().await
        } else if let Some(provider) = &user.auth_provider {
            Err(Error::Settings(format!(
                "the auth-provider {:?} is retired; use its exec plugin",
                provider.name
            )))
        } else {
            Ok(Issued::default())
        }
    }

    fn credential(&self, issued: Issued) -> Result<Credential> {
        let bearer = issued.token.map(|token| format!("Bearer {}", token.trim()));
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
        // A credential that is short-lived from the start is used to its end, or every request would fetch another.
        let renew_at = issued.expiry.map(|expiry| {
            let early = expiry.checked_sub(RENEWAL_MARGIN).ok();
            early.filter(|at| *at > Timestamp::now()).unwrap_or(expiry)
        });
        Ok(Credential {
            authorization: bearer.or(basic).map(sensitive_header).transpose()?,
            identity: issued.identity,
            renew_at,
            is_refused: false.into(),
        })
    }
}

fn sensitive_header(text: String) -> Result<HeaderValue> {
    let problem = "the token holds a line break or control character";
    let mut value = HeaderValue::try_from(text).map_err(|_| Error::Settings(problem.into()))?;
    value.set_sensitive(true);
    Ok(value)
}
