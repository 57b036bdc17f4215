//! Where a registry's credentials come from.

use std::fmt;

use super::address::{DOCKER_HUB, canonical_host};
use super::docker_config;
use crate::Environment;
use crate::access::Login;

/// An entry of the provider's `registries`.
#[derive(Clone)]
pub struct RegistryLogin {
    /// A host, with or without a scheme. A path chooses among several entries for one host.
    pub url: String,
    pub username: String,
    pub password: String,
}

impl fmt::Debug for RegistryLogin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RegistryLogin")
            .finish_non_exhaustive()
    }
}

/// What may be shown to a registry. Which part is used depends on what the registry asks for.
#[derive(Clone, Default)]
pub(super) struct Credential {
    pub(super) login: Option<Login>,
    /// An OAuth 2 refresh token, as `az acr login` leaves.
    pub(super) identity_token: Option<String>,
    /// A token that the registry takes as it is.
    pub(super) registry_token: Option<String>,
    /// Why none was found, if a file or a helper was at fault. A public chart needs none.
    pub(super) trouble: Option<String>,
}

impl Credential {
    /// `None` if no part is given.
    pub(super) fn new(
        login: Option<Login>,
        identity_token: Option<String>,
        registry_token: Option<String>,
    ) -> Option<Self> {
        Some(Self {
            login,
            identity_token,
            registry_token,
            trouble: None,
        })
        .filter(|credential| !credential.is_anonymous())
    }

    pub(super) fn is_anonymous(&self) -> bool {
        self.login.is_none() && self.identity_token.is_none() && self.registry_token.is_none()
    }
}

/// The entry for this host whose path is the longest that holds the repository, else its first.
pub(super) fn configured(logins: &[RegistryLogin], host: &str, repository: &str) -> Option<Login> {
    let repository = format!("{repository}/");
    let for_host = logins.iter().rev().filter_map(|login| {
        let address = login.url.trim();
        let address = address
            .split_once("://")
            .map_or(address, |(_, rest)| rest)
            .trim_end_matches('/');
        let (its_host, path) = address.split_once('/').unwrap_or((address, ""));
        let holds = path.is_empty() || repository.starts_with(&format!("{path}/"));
        (canonical_host(its_host) == host).then_some((holds.then_some(path.len()), login))
    });
    let (_, login) = for_host.max_by_key(|(depth, _)| *depth)?;
    Login::new(&login.username, &login.password)
}

/// What `helm registry login` or else `docker login` has stored. This may run a credential helper.
pub(super) fn stored(environment: &Environment, host: &str) -> Credential {
    let server = if host == DOCKER_HUB {
        "https://index.docker.io/v1/"
    } else {
        host
    };
    let mut trouble = None;
    for path in [environment.helm_registries(), environment.docker_config()]
        .into_iter()
        .flatten()
    {
        match docker_config::credential(&path, server) {
            Ok(Some(found)) => return found,
            Ok(None) => {}
            Err(reason) => {
                trouble.get_or_insert(format!("{} gave no login ({reason}).", path.display()));
            }
        }
    }
    Credential {
        trouble,
        ..Credential::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_entry_for_the_host_is_used() {
        let logins = [
            "oci://a.test/team/",
            "a.test",
            "https://b.test:5000/other",
            "oci://docker.io",
        ]
        .map(|url| RegistryLogin {
            url: url.to_owned(),
            username: url.to_owned(),
            password: "p".to_owned(),
        });
        for (host, repository, expected) in [
            ("a.test", "team/web", Some("oci://a.test/team/")),
            ("a.test", "teams/web", Some("a.test")),
            ("b.test:5000", "web", Some("https://b.test:5000/other")),
            ("b.test", "other/web", None),
            (DOCKER_HUB, "team/web", Some("oci://docker.io")),
        ] {
            let found = configured(&logins, host, repository).map(|login| login.username);
            assert_eq!(found.as_deref(), expected, "{host}/{repository}");
        }
    }
}
