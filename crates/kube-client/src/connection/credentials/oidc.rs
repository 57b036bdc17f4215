//! The `oidc` auth-provider, which trades a refresh token for a new ID token when the old one has expired.
//!
//! Many issuers accept each refresh token only once. So the new tokens are saved in the kubeconfig, as kubectl saves
//! them, or the next process would find a token that has been used.

use std::{fs::File, fs::TryLockError, time::Duration};

use backon::{ConstantBuilder, Retryable};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::{Issued, RENEWAL_MARGIN};
use crate::connection::config::{UserEntry, trust};
use crate::{Error, Result, error::with_causes, json::text};

pub(super) struct Oidc {
    /// The auth-provider's `config`, with the latest tokens.
    config: Value,
    /// Where new tokens are saved. After a failure to save, the file is outdated and is no longer used.
    entry: Option<UserEntry>,
}

impl Oidc {
    pub(super) fn new(config: Value, entry: Option<UserEntry>) -> Self {
        Self { config, entry }
    }

    pub(super) async fn id_token(&mut self) -> Result<Issued> {
        if !self.has_valid_token() {
            // Another provider process, or kubectl, may be refreshing the token or may have done so.
            let _lock = self.lock().await;
            if let Some(config) = self
                .entry
                .as_ref()
                .and_then(UserEntry::read_provider_config)
            {
                self.config = config;
            }
            if !self.has_valid_token() {
                let tokens = self.refresh().await.map_err(|problem| {
                    Error::Settings(format!("the OIDC token has expired and cannot be refreshed: {problem}\n\nLog in again, so that the kubeconfig gets new tokens."))
                })?;
                self.save(&tokens);
            }
        }
        let token = text(&self.config["id-token"]);
        Ok(Issued {
            expiry: expiry_of(token),
            ..Issued::token(token)
        })
    }

    fn has_valid_token(&self) -> bool {
        let token = text(&self.config["id-token"]);
        let is_distant =
            |expiry: Timestamp| expiry.duration_since(Timestamp::now()) > RENEWAL_MARGIN;
        !token.is_empty() && expiry_of(token).is_none_or(is_distant)
    }

    /// Locks the kubeconfig's folder, where the system allows it. The file itself is about to be replaced.
    async fn lock(&self) -> Option<File> {
        let folder = File::open(self.entry.as_ref()?.file.parent()?).ok()?;
        let pauses = ConstantBuilder::new()
            .with_delay(Duration::from_millis(50))
            .without_max_times();
        let attempts = (|| async { folder.try_lock() }).retry(pauses);
        attempts
            .when(|error| matches!(error, TryLockError::WouldBlock))
            .await
            .ok()?;
        Some(folder)
    }

    fn save(&mut self, tokens: &[(&str, String)]) {
        for (name, token) in tokens {
            self.config[name] = json!(token);
        }
        if let Some(Err(error)) = self
            .entry
            .as_ref()
            .map(|entry| entry.update_provider_config(tokens))
        {
            tracing::warn!(%error, "cannot save the new OIDC tokens in the kubeconfig");
            self.entry = None;
        }
    }

    /// Returns the fields of `config` that have changed.
    async fn refresh(&self) -> Result<Vec<(&'static str, String)>, String> {
        let required = |name| {
            self.config[name]
                .as_str()
                .ok_or_else(|| format!("the kubeconfig has no {name}"))
        };
        let (refresh_token, id) = (required("refresh-token")?, required("client-id")?);
        let (issuer, secret) = (
            required("idp-issuer-url")?.trim_end_matches('/'),
            text(&self.config["client-secret"]),
        );
        let url = format!("{issuer}/.well-known/openid-configuration");
        let metadata = send(self.client_for(&url)?.get(url)).await?;
        let endpoint = text(&metadata["token_endpoint"]);
        let client = self.client_for(endpoint)?;
        let post = |login: &[(&str, &str)]| {
            let mut form = form_urlencoded::Serializer::new(String::new());
            form.extend_pairs([
                ("grant_type", "refresh_token"),
                ("refresh_token", refresh_token),
            ]);
            form.extend_pairs(login.iter().filter(|(_, value)| !value.is_empty()));
            let request = client.post(endpoint).body(form.finish());
            request.header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        };
        // Issuers differ in where they want the client's login. Go tries the header first, and then the form.
        let escape =
            |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let granted = match send(post(&[]).basic_auth(escape(id), Some(escape(secret)))).await {
            Ok(granted) => granted,
            Err(_) => send(post(&[("client_id", id), ("client_secret", secret)])).await?,
        };
        let token = |name| granted[name].as_str().filter(|token| !token.is_empty());
        let id_token = token("id_token").ok_or("the issuer's answer has no id_token")?;
        let refresh_token = token("refresh_token").unwrap_or(refresh_token);
        Ok(vec![
            ("id-token", id_token.into()),
            ("refresh-token", refresh_token.into()),
        ])
    }

    fn client_for(&self, url: &str) -> Result<Client, String> {
        let url =
            Url::parse(url).map_err(|_| "the issuer's URL, or its token_endpoint, is not a URL")?;
        let [data, file] = [
            "idp-certificate-authority-data",
            "idp-certificate-authority",
        ]
        .map(|name| self.config[name].as_str());
        let trust =
            trust("the issuer's CA certificate", data, file).map_err(|error| error.to_string())?;
        let tls = trust
            .client_config(None)
            .map_err(|error| error.to_string())?;
        let mut builder = Client::builder().tls_backend_preconfigured(tls).no_proxy();
        let (host, port) = (
            url.host_str().unwrap_or_default(),
            url.port_or_known_default().unwrap_or_default(),
        );
        if let Some(proxy) =
            go_net::proxy_for(url.scheme(), host, port, |name| std::env::var(name).ok())
        {
            builder = builder.proxy(reqwest::Proxy::all(proxy).map_err(describe)?);
        }
        builder.build().map_err(describe)
    }
}

/// Of a refusal only the OAuth error code is reported, since its description may quote the token.
async fn send(request: RequestBuilder) -> Result<Value, String> {
    let response = request.send().await.map_err(describe)?;
    let status = response.status();
    let body: Value = response.json().await.unwrap_or_default();
    if status.is_success() {
        return Ok(body);
    }
    Err(
        format!("the issuer answered {status} {}", text(&body["error"]))
            .trim_end()
            .into(),
    )
}

fn describe(error: reqwest::Error) -> String {
    with_causes(&error.without_url())
}

/// The `exp` claim of a JSON Web Token, which may have a fraction.
fn expiry_of(token: &str) -> Option<Timestamp> {
    let payload = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    let claims: Value = serde_json::from_slice(&payload).ok()?;
    let since_epoch = Duration::try_from_secs_f64(claims["exp"].as_f64()?).ok()?;
    Timestamp::UNIX_EPOCH.checked_add(since_epoch).ok()
}
