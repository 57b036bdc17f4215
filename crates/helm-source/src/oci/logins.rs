//! Where a registry's credentials come from.

use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use docker_credential::{CredentialRetrievalError, DockerCredential};

use super::address::{DOCKER_HUB, canonical_host};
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

#[derive(Clone)]
pub(super) enum Credential {
    Password(Login),
    /// An OAuth 2 refresh token, as `az acr login` leaves.
    IdentityToken(String),
    /// None was found, perhaps for the reason given. A public chart needs none.
    Anonymous(Option<String>),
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
        match stored_in(&path, server) {
            Credential::Anonymous(reason) => trouble = trouble.or(reason),
            found => return found,
        }
    }
    Credential::Anonymous(trouble)
}

fn stored_in(path: &Path, server: &str) -> Credential {
    let Ok(file) = File::open(path) else {
        return Credential::Anonymous(None);
    };
    let reason = match docker_credential::get_credential_from_reader(BufReader::new(file), server) {
        Ok(DockerCredential::IdentityToken(token)) => return Credential::IdentityToken(token),
        Ok(DockerCredential::UsernamePassword(username, password)) => {
            return Login::new(&username, &password)
                .map_or(Credential::Anonymous(None), Credential::Password);
        }
        Err(CredentialRetrievalError::NoCredentialConfigured) => {
            return Credential::Anonymous(None);
        }
        // A helper's output may hold a secret.
        Err(CredentialRetrievalError::HelperFailure { helper, .. }) => format!("{helper} had none"),
        Err(CredentialRetrievalError::HelperCommunicationError) => {
            "its credential helper could not be run; is it on the PATH?".to_owned()
        }
        Err(error) => error.to_string(),
    };
    Credential::Anonymous(Some(format!(
        "{} gave no login ({reason}).",
        path.display()
    )))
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
