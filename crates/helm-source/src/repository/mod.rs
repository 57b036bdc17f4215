//! Chart repositories: an `index.yaml` that lists archives.

mod index;
mod saved;

use std::sync::Arc;

use reqwest::StatusCode;
use url::Url;

pub(crate) use self::index::Index;
use self::index::MAX_INDEX_BYTES;
pub(crate) use self::saved::SavedRepositories;
use crate::access::{Access, Login, Site, shown};
use crate::background::in_background;
use crate::package::Package;
use crate::transport::Request;
use crate::versions::Wanted;
use crate::{Error, Sources};

impl Sources {
    pub(crate) async fn listed_package(
        &self,
        repository: &Url,
        name: &str,
        wanted: &Wanted,
        access: &Access,
        signed: bool,
    ) -> Result<Package, Error> {
        let index_url = within(repository, "index.yaml")?;
        let load = Box::pin(self.load_index(&index_url, access));
        let index = self
            .indexes
            .get((index_url.clone(), access.clone()), load)
            .await?;
        let entries = index.entries(name).ok_or_else(|| Error::NoSuchChart {
            repository: shown(repository),
            name: name.to_owned(),
            near: index.names_near(name),
        })?;
        let chart = format!("chart {name} in {}", shown(repository));
        let entry = wanted.choose(&chart, entries, |entry| &entry.version)?;

        let mut url = within(repository, &entry.url)?;
        let access = &match Login::take_from(&mut url) {
            Some(login) => Access {
                login: Some(login),
                ..access.towards(&url)
            },
            None => access.clone(),
        };
        let digest = entry.digest.as_ref();
        if url.scheme() == "oci" {
            let listed = Wanted::new(Some(&entry.version), false)?;
            return self.pull(&url, &listed, digest, access, signed).await;
        }
        let package = self.package_at(&url, digest, access, signed).await;
        package.map_err(|error| match error {
            Error::DigestMismatch {
                url,
                expected,
                actual,
            } => Error::StaleIndex {
                url,
                expected,
                actual,
            },
            other => other,
        })
    }

    /// The server is always asked, but an index that it calls unchanged comes from the disk cache.
    async fn load_index(&self, url: &Url, access: &Access) -> Result<Arc<Index>, Error> {
        let turns = self
            .index_turns
            .get(url.clone(), async { Ok(Arc::default()) })
            .await?;
        let _turn = turns.lock().await;
        let cache = self.cache();
        let username = access.login.as_ref().map_or("", |login| &login.username);
        let key = format!("index of {url} for {username}");
        let known: Option<(String, Arc<Index>)> = cache.record(&key).await;

        let mut headers = vec![("accept-encoding", "gzip")];
        headers.extend(
            known
                .as_ref()
                .map(|(etag, _)| ("if-none-match", etag.as_str())),
        );
        let request = Request {
            headers: &headers,
            ..Request::new(url, access, MAX_INDEX_BYTES)
        };
        let origin = shown(url);
        let response = match self.fetch_with(request).await {
            Err(Error::NotFound { .. }) => {
                return Err(Error::NotARepository {
                    url: origin,
                    problem: "the file was not found".to_owned(),
                });
            }
            outcome => outcome?,
        };
        if let Some((_, index)) = known.filter(|_| response.status == StatusCode::NOT_MODIFIED) {
            return Ok(index);
        }

        let etag = response.header("etag").map(str::to_owned);
        let gzipped = response
            .header("content-encoding")
            .is_some_and(|coding| coding.eq_ignore_ascii_case("gzip"));
        let index =
            Arc::new(in_background(move || Index::read(&response.body, gzipped, origin)).await?);
        if let Some(etag) = etag {
            cache.keep_record(&key, (etag, index.clone())).await;
        }
        Ok(index)
    }
}

/// A relative link inherits the repository's query, which may be its access token.
fn within(repository: &Url, link: &str) -> Result<Url, Error> {
    if let Ok(absolute) = Url::parse(link) {
        return Ok(absolute);
    }
    let mut base = repository.clone();
    base.set_path(&format!("{}/", repository.path().trim_end_matches('/')));
    let mut url = base.join(link).map_err(|error| Error::NotARepository {
        url: shown(repository),
        problem: format!("its index has a broken link ({error})"),
    })?;
    if repository.query().is_some() && Site::of(repository).covers(&url) {
        url.set_query(repository.query());
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_resolve_under_the_repository_and_only_its_host_gets_the_query() {
        for (repository, link, expected) in [
            ("https://a.test/x", "web.tgz", "https://a.test/x/web.tgz"),
            ("https://a.test/x/", "../web.tgz", "https://a.test/web.tgz"),
            (
                "https://a.test/a%2Fb?t=1",
                "web.tgz",
                "https://a.test/a%2Fb/web.tgz?t=1",
            ),
            (
                "https://a.test/x?t=1",
                "//b.test/web.tgz",
                "https://b.test/web.tgz",
            ),
            (
                "https://a.test/x?t=1",
                "https://b.test/web.tgz?s=2",
                "https://b.test/web.tgz?s=2",
            ),
            ("s3://bucket", "index.yaml", "s3://bucket/index.yaml"),
        ] {
            assert_eq!(
                within(&repository.parse().unwrap(), link).unwrap().as_str(),
                expected
            );
        }
    }
}
