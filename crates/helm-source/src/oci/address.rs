//! `oci://host/repository[:tag][@sha256:digest]`.

use url::Url;

use crate::Error;
use crate::access::shown;
use crate::blob::Digest;

#[derive(Debug, PartialEq)]
pub(super) struct Address {
    /// With its port.
    pub(super) host: String,
    pub(super) repository: String,
    pub(super) tag: Option<String>,
    pub(super) digest: Option<Digest>,
}

impl Address {
    pub(super) fn parse(url: &Url) -> Result<Self, Error> {
        let invalid = |part| {
            let form = "oci://host/path/name, with an optional :tag or @sha256:digest";
            Error::invalid(
                "chart",
                format!("{} has no valid {part}. Write it as {form}.", shown(url)),
            )
        };
        let (name, digest) = split(url.path().trim_matches('/'), '@');
        let (repository, tag) = split(name, ':');
        let is_name = |byte: u8| {
            byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-/".contains(&byte)
        };
        if repository.is_empty() || !repository.bytes().all(is_name) {
            return Err(invalid("name, which is in lower case"));
        }
        let is_tag = |byte: u8| byte.is_ascii_alphanumeric() || b"._-+".contains(&byte);
        if tag.is_some_and(|tag| tag.is_empty() || tag.starts_with('.') || !tag.bytes().all(is_tag))
        {
            return Err(invalid("tag"));
        }
        Ok(Self {
            host: canonical_host(url.authority()),
            repository: repository.to_owned(),
            tag: tag.map(str::to_owned),
            digest: digest
                .map(|text| Digest::parse(text).ok_or_else(|| invalid("digest")))
                .transpose()?,
        })
    }

    pub(super) fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }
}

/// Whether the URL is a registry's, and names no tag or digest.
pub(crate) fn leaves_version_open(url: &Url) -> bool {
    url.scheme() == "oci" && !url.path().contains(':')
}

pub(super) const DOCKER_HUB: &str = "registry-1.docker.io";

/// Docker Hub has three names, of which one serves the API.
pub(super) fn canonical_host(host: &str) -> String {
    let host = host.to_ascii_lowercase();
    if matches!(host.as_str(), "docker.io" | "index.docker.io") {
        DOCKER_HUB.to_owned()
    } else {
        host
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator)
        .map_or((text, None), |(head, tail)| (head, Some(tail)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Address, Error> {
        Address::parse(&text.parse().unwrap())
    }

    #[test]
    fn every_part_is_found() {
        let digest = Digest::of(b"");
        assert_eq!(
            parse(&format!(
                "oci://Registry.test:5000/team/web:1.0.0+a@{digest}"
            ))
            .unwrap(),
            Address {
                host: "registry.test:5000".to_owned(),
                repository: "team/web".to_owned(),
                tag: Some("1.0.0+a".to_owned()),
                digest: Some(digest),
            }
        );
        assert_eq!(parse("oci://docker.io/team/web").unwrap().host, DOCKER_HUB);
    }

    #[test]
    fn text_that_would_change_the_request_is_refused() {
        for path in [
            "",
            "/Web",
            "/a b",
            "/web:",
            "/web:a/b",
            "/web:..",
            "/web@sha256:12",
        ] {
            assert_eq!(
                parse(&format!("oci://registry.test{path}"))
                    .unwrap_err()
                    .argument(),
                "chart"
            );
        }
    }
}
