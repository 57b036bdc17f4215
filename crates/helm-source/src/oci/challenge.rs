//! What a registry asks for when it refuses a request.

use std::collections::BTreeSet;

use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Challenge {
    Basic,
    Bearer(TokenRequest),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TokenRequest {
    /// The address of the token service.
    pub(super) realm: Option<String>,
    pub(super) service: Option<String>,
    pub(super) scopes: BTreeSet<String>,
}

impl Challenge {
    /// As in Helm, a token is asked for the right to pull `repository`, besides the scopes that the registry names.
    pub(super) fn of(headers: &HeaderMap, repository: &str) -> Self {
        let bearer = headers
            .get_all(WWW_AUTHENTICATE)
            .into_iter()
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let Some(bearer) = bearer else {
            return Self::Basic;
        };
        let parameter = |name: &str| {
            let found = bearer
                .params
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let named = parameter("scope").unwrap_or_default();
        let scopes = named.split_whitespace().map(str::to_owned);
        Self::Bearer(TokenRequest {
            realm: parameter("realm"),
            service: parameter("service"),
            scopes: scopes
                .chain([format!("repository:{repository}:pull")])
                .collect(),
        })
    }
}
