//! HTTP with retries, size limits, and redirects that leave credentials behind.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use go_net::SystemRoots;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, StatusCode, redirect};
use url::Url;

use super::failure::Failure;
use super::tls::Tls;
use crate::access::{Access, Site, remove_login, shown};
use crate::background::in_background;
use crate::memo::Memo;
use crate::{Environment, Error};

/// Some repository managers serve Helm's layout only to a client that calls itself Helm.
const USER_AGENT: &str = concat!("Helm/4.2.0 Windlass/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 10;
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_times(4)
    .with_jitter();
const MAX_RETRY_AFTER_SECONDS: u64 = 30;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const SILENCE_TIMEOUT: Duration = Duration::from_mins(1);
const MAX_ERROR_BODY_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(crate) struct Http {
    clients: Memo<(Tls, Option<Url>), Client>,
    system_roots: SystemRoots,
}

pub(crate) struct Request<'a> {
    pub(crate) url: &'a Url,
    pub(crate) access: &'a Access,
    pub(crate) limit: u64,
    pub(crate) headers: &'a [(&'static str, &'a str)],
    /// Goes to the site of `url` and no other.
    pub(crate) authorization: Option<String>,
    /// Makes it a POST, likewise only to that site.
    pub(crate) form: Option<String>,
}

impl<'a> Request<'a> {
    pub(crate) fn new(url: &'a Url, access: &'a Access, limit: u64) -> Self {
        Self {
            url,
            access,
            limit,
            headers: &[],
            authorization: None,
            form: None,
        }
    }

    pub(crate) fn reaches(&self, hop: &Url) -> bool {
        Site::of(self.url).covers(hop)
    }
}

pub(crate) struct Response {
    /// After redirects.
    pub(crate) url: Url,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Bodies are never quoted, since an error page may repeat the request's credentials.
    pub(crate) fn successful(self, if_denied: &str) -> Result<Self, Error> {
        let (url, status) = (shown(&self.url), self.status.to_string());
        Err(match self.status {
            StatusCode::OK | StatusCode::NOT_MODIFIED => return Ok(self),
            StatusCode::NOT_FOUND | StatusCode::GONE => Error::NotFound { url },
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Error::Denied {
                url,
                status,
                remedy: if_denied.to_owned(),
            },
            other => Error::Transfer {
                url,
                cause: format!("the server answered {status}"),
                remedy: match other {
                    StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                        "Put the proxy's login in HTTP_PROXY."
                    }
                    _ if self.is_transient() => "Retries did not help; try again later.",
                    _ => "Check the address, and whether the server needs a client certificate.",
                },
            },
        })
    }

    fn is_transient(&self) -> bool {
        matches!(
            self.status,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT
        ) || (self.status.is_server_error() && self.status != StatusCode::NOT_IMPLEMENTED)
    }

    fn retry_after(&self) -> Duration {
        let seconds = self
            .header("retry-after")
            .and_then(|text| text.parse().ok());
        Duration::from_secs(seconds.unwrap_or(0).min(MAX_RETRY_AFTER_SECONDS))
    }

    fn redirection(&self) -> Option<Url> {
        let location = self
            .header("location")
            .filter(|_| self.status.is_redirection())?;
        let mut url = self.url.join(location).ok()?;
        remove_login(&mut url);
        matches!(url.scheme(), "http" | "https").then_some(url)
    }
}

impl Http {
    /// The last answer, whatever its status.
    pub(crate) async fn send(
        &self,
        environment: &Environment,
        request: &Request<'_>,
    ) -> Result<Response, Error> {
        let (mut hop, mut own_site) = (request.url.clone(), true);
        for _ in 0..=MAX_REDIRECTS {
            // Another site must not be able to send the credentials back to a path of its choosing.
            own_site &= request.reaches(&hop);
            let client = self.client(environment, request, &hop).await?;
            let response =
                with_retries(|| exchange(&client, request, &hop, own_site), &hop).await?;
            match response.redirection() {
                Some(next) if hop.scheme() == "https" && next.scheme() == "http" => {
                    return Err(Error::Transfer {
                        url: shown(&hop),
                        cause: format!("it redirects to {}, without TLS", shown(&next)),
                        remedy: "Ask the repository's owner to redirect to HTTPS.",
                    });
                }
                Some(next) => hop = next,
                None => return Ok(response),
            }
        }
        Err(Error::Transfer {
            url: shown(request.url),
            cause: format!("it redirects more than {MAX_REDIRECTS} times"),
            remedy: "Check the address.",
        })
    }

    async fn client(
        &self,
        environment: &Environment,
        request: &Request<'_>,
        hop: &Url,
    ) -> Result<Client, Error> {
        let access = request.access;
        let identified = access.is_home(hop) || (access.trusts(hop) && request.reaches(hop));
        let tls = Tls::new(&access.tls, identified);
        let (host, port) = (
            hop.host_str().unwrap_or_default(),
            hop.port_or_known_default().unwrap_or_default(),
        );
        let proxy = go_net::proxy_for(hop.scheme(), host, port, |name| environment.text(name));
        let (key, system_roots) = ((tls.clone(), proxy.clone()), self.system_roots.clone());
        let build = in_background(move || {
            let mut builder = Client::builder()
                .tls_backend_preconfigured(tls.config(system_roots)?)
                .user_agent(USER_AGENT)
                .redirect(redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(SILENCE_TIMEOUT)
                .no_gzip()
                .no_proxy();
            if let Some(proxy) = proxy {
                builder = builder.proxy(reqwest::Proxy::all(proxy).map_err(|_| Error::invalid("repository", "HTTPS_PROXY or HTTP_PROXY is not a URL such as http://proxy.example.com:3128."))?);
            }
            builder
                .build()
                .map_err(|error| Error::Interrupted(error.to_string()))
        });
        self.clients.get(key, build).await
    }
}

async fn with_retries<F: Future<Output = Result<Response, Failure>>>(
    attempt: impl Fn() -> F,
    hop: &Url,
) -> Result<Response, Error> {
    let mut pauses = RETRIES.build();
    loop {
        let outcome = attempt().await;
        let asked = match &outcome {
            Ok(response) if response.is_transient() => Some(response.retry_after()),
            Err(failure) if failure.transient => Some(Duration::ZERO),
            _ => None,
        };
        match asked
            .zip(pauses.next())
            .map(|(asked, pause)| asked.max(pause))
        {
            Some(pause) => {
                tracing::debug!(url = shown(hop), ?pause, "retrying a download");
                tokio::time::sleep(pause).await;
            }
            None => return outcome.map_err(|failure| failure.error),
        }
    }
}

async fn exchange(
    client: &Client,
    request: &Request<'_>,
    hop: &Url,
    own_site: bool,
) -> Result<Response, Failure> {
    let mut builder = match request.form.clone().filter(|_| own_site) {
        Some(form) => client
            .post(hop.clone())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form),
        None => client.get(hop.clone()),
    };
    for (name, value) in request.headers {
        builder = builder.header(*name, *value);
    }
    let authorization = request.authorization.as_deref().filter(|_| own_site);
    if let Some(mut value) = authorization.and_then(|text| HeaderValue::from_str(text).ok()) {
        value.set_sensitive(true);
        builder = builder.header(AUTHORIZATION, value);
    }

    let failed = |error| Failure::of(error, hop);
    let mut answer = builder.send().await.map_err(failed)?;
    let status = answer.status();
    tracing::debug!(url = shown(hop), %status, "downloading");
    // An unwanted body is still read, so that the connection can serve the next request.
    let limit = if status.is_success() {
        request.limit
    } else {
        MAX_ERROR_BODY_BYTES
    };
    let announced = answer.content_length().unwrap_or(0);
    let mut too_large = announced > limit;
    let mut body = Vec::new();
    if !too_large {
        // Growing by doubling would hold a large index twice. Should this fail, it still may grow.
        let _ = body.try_reserve_exact(usize::try_from(announced).unwrap_or(0));
    }
    while !too_large && let Some(chunk) = answer.chunk().await.map_err(failed)? {
        body.extend_from_slice(&chunk);
        too_large = body.len() as u64 > limit;
    }
    if too_large && status.is_success() {
        return Err(Failure {
            error: Error::TooLarge {
                url: shown(hop),
                limit,
            },
            transient: false,
        });
    }
    Ok(Response {
        url: hop.clone(),
        status,
        headers: std::mem::take(answer.headers_mut()),
        body,
    })
}
