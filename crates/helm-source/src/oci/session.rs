//! Requests to one repository of a registry, logging in when it asks.

use reqwest::StatusCode;
use serde::Deserialize;
use url::{Url, form_urlencoded};

use super::address::Address;
use super::challenge::{Challenge, TokenRequest};
use super::logins::{self, Credential};
use crate::access::{Access, Login, Site, shown};
use crate::background::in_background;
use crate::transport::{Request, Response};
use crate::{Error, Sources};

const MAX_TOKEN_BYTES: u64 = 1 << 20;
/// The first answer to a challenge may be a token from earlier, which has expired since.
const MAX_LOGINS_PER_REQUEST: usize = 2;

pub(super) struct Session<'a> {
    pub(super) sources: &'a Sources,
    pub(super) address: Address,
    pub(super) access: Access,
    /// `https://host/v2/repository/`.
    base: Url,
}

#[derive(Deserialize)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

impl<'a> Session<'a> {
    pub(super) fn new(sources: &'a Sources, url: &Url, access: &Access) -> Result<Self, Error> {
        let address = Address::parse(url)?;
        let scheme = if access.plain_http { "http" } else { "https" };
        let base = Url::parse(&format!(
            "{scheme}://{}/v2/{}/",
            address.host, address.repository
        ))
        .map_err(|error| {
            Error::invalid(
                "repository",
                format!("{} is not a registry: {error}.", shown(url)),
            )
        })?;
        // A repository's index may point into a registry at the same host.
        let own = if access.is_home(&base) {
            access.clone()
        } else {
            access.towards(url)
        };
        Ok(Self {
            sources,
            address,
            access: Access {
                home: Some(Site::of(&base)),
                ..own
            },
            base,
        })
    }

    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url
    }

    pub(super) async fn get(&self, url: &Url, accept: &str, limit: u64) -> Result<Response, Error> {
        let registries = &self.sources.registries;
        let authorizations = &registries.authorizations;
        let key =
            |challenge: &Challenge| (self.base.clone(), self.access.clone(), challenge.clone());
        let expected = registries.challenges().get(&self.base).map(key);
        let headers = [("accept", accept)];
        let mut request = Request {
            headers: &headers,
            authorization: expected.and_then(|key| authorizations.peek(&key)),
            ..Request::new(url, &self.access, limit)
        };
        let mut response = self.send(&request).await?;
        for _ in 0..MAX_LOGINS_PER_REQUEST {
            // Only the registry itself may ask for the login, not a host that it redirects to.
            if response.status != StatusCode::UNAUTHORIZED || !self.access.is_home(&response.url) {
                break;
            }
            let challenge = Challenge::of(&response.headers, &self.address.repository);
            let refused = request.authorization.take();
            authorizations.forget_if(&key(&challenge), |held| {
                held.as_ref().ok() == refused.as_ref()
            });
            let log_in = Box::pin(self.log_in(&challenge, &response));
            request.authorization = Some(authorizations.get(key(&challenge), log_in).await?);
            registries.challenges().insert(self.base.clone(), challenge);
            if request.authorization == refused {
                break;
            }
            response = self.send(&request).await?;
        }
        self.successful(response).await
    }

    /// Answers the challenge with the value of an `Authorization` header.
    async fn log_in(&self, challenge: &Challenge, refusal: &Response) -> Result<String, Error> {
        let credential = self.credential().await?;
        match (challenge, &credential.registry_token, &credential.login) {
            (Challenge::Bearer(_), Some(token), _) => Ok(format!("Bearer {token}")),
            (Challenge::Bearer(wanted), None, _) => self.token(wanted, &credential).await,
            (Challenge::Basic, _, Some(login)) => Ok(login.basic()),
            (Challenge::Basic, _, None) => Err(Error::Denied {
                url: shown(&refusal.url),
                status: refusal.status.to_string(),
                remedy: remedy(&credential),
            }),
        }
    }

    async fn token(&self, wanted: &TokenRequest, credential: &Credential) -> Result<String, Error> {
        let unusable = |cause: &str| Error::Transfer {
            url: shown(&self.base),
            cause: format!("the registry's token service {cause}"),
            remedy: "Ask the registry's owner to check its settings.",
        };
        let mut realm = wanted
            .realm
            .as_ref()
            .and_then(|realm| Url::parse(realm).ok())
            .filter(|realm| realm.scheme() == "https" || realm.scheme() == self.base.scheme())
            .ok_or_else(|| unusable("has no HTTPS address"))?;
        let scopes: Vec<_> = wanted.scopes.iter().map(String::as_str).collect();
        let service = wanted
            .service
            .as_deref()
            .map(|service| ("service", service));

        let (mut authorization, mut form) = (None, None);
        if let Some(token) = &credential.identity_token {
            let scope = scopes.join(" ");
            let fields = [
                ("scope", scope.as_str()),
                ("grant_type", "refresh_token"),
                ("refresh_token", token),
                ("client_id", "windlass"),
            ];
            form = Some(
                form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(fields)
                    .extend_pairs(service)
                    .finish(),
            );
        } else {
            realm
                .query_pairs_mut()
                .extend_pairs(scopes.iter().map(|scope| ("scope", scope)))
                .extend_pairs(service);
            authorization = credential.login.as_ref().map(Login::basic);
        }
        let request = Request {
            authorization,
            form,
            ..Request::new(&realm, &self.access, MAX_TOKEN_BYTES)
        };
        let response = self.successful(self.send(&request).await?).await?;
        let token = serde_json::from_slice(&response.body).ok().and_then(
            |Grant {
                 token,
                 access_token,
             }| {
                [access_token, token]
                    .into_iter()
                    .flatten()
                    .find(|token| !token.is_empty())
            },
        );
        Ok(format!(
            "Bearer {}",
            token.ok_or_else(|| unusable("gave no token"))?
        ))
    }

    async fn credential(&self) -> Result<Credential, Error> {
        let Address {
            host, repository, ..
        } = &self.address;
        let registries = &self.sources.registries;
        let given = self
            .access
            .login
            .clone()
            .or_else(|| logins::configured(&registries.logins, host, repository));
        if let Some(credential) = Credential::new(given, None, None) {
            return Ok(credential);
        }
        let (environment, server) = (self.sources.environment.clone(), host.clone());
        let look_up = in_background(move || Ok(logins::stored(&environment, &server)));
        registries.stored.get(host.clone(), look_up).await
    }

    async fn successful(&self, response: Response) -> Result<Response, Error> {
        let denied = matches!(
            response.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        );
        let remedy = if denied {
            remedy(&self.credential().await?)
        } else {
            String::new()
        };
        response.successful(&remedy)
    }

    async fn send(&self, request: &Request<'_>) -> Result<Response, Error> {
        self.sources
            .http
            .send(&self.sources.environment, request)
            .await
    }
}

fn remedy(credential: &Credential) -> String {
    let advice = if credential.is_anonymous() {
        format!(
            "{} Set `repository_username` and `repository_password`, add the host to the \
             provider's `registries`, or run `helm registry login`.",
            credential
                .trouble
                .as_deref()
                .unwrap_or("No login was found for this registry.")
        )
    } else {
        "Check that the login is current and may pull this chart.".to_owned()
    };
    format!("{advice} Some registries also answer this for a chart that does not exist.")
}
