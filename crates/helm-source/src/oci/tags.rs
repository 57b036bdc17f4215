//! A repository's versions, from its list of tags.

use std::sync::Arc;

use go_semver::Version;
use serde::Deserialize;
use url::Url;

use super::session::Session;
use crate::Error;
use crate::transport::Response;

const MAX_PAGE_BYTES: u64 = 16 << 20;
const MAX_PAGES: usize = 1000;

#[derive(Deserialize)]
struct Page {
    tags: Option<Vec<String>>,
}

impl Session<'_> {
    /// The newest first.
    pub(super) async fn versions(&self) -> Result<Arc<[String]>, Error> {
        let url = self.url("tags/list");
        let list = async { Ok(versions(&self.tags(url.clone()).await?)) };
        match self
            .sources
            .registries
            .tags
            .get((url.clone(), self.access.clone()), Box::pin(list))
            .await
        {
            Err(Error::NotFound { .. }) => Err(Error::NoSuchChart {
                repository: format!("oci://{}", self.address.host),
                name: self.address.repository.clone(),
                near: Vec::new(),
            }),
            outcome => outcome,
        }
    }

    async fn tags(&self, mut url: Url) -> Result<Vec<String>, Error> {
        let unusable = |cause: &str| Error::Transfer {
            url: self.shown(),
            cause: format!("its list of tags {cause}"),
            remedy: "Set `version` to an exact version, which needs no list.",
        };
        let mut tags = Vec::new();
        for _ in 0..MAX_PAGES {
            let response = self.get(&url, "application/json", MAX_PAGE_BYTES).await?;
            let page: Page =
                serde_json::from_slice(&response.body).map_err(|_| unusable("is not valid"))?;
            tags.extend(page.tags.into_iter().flatten());
            match next_page(&response) {
                None => return Ok(tags),
                Some(next) if self.access.is_home(&next) => url = next,
                Some(_) => return Err(unusable("continues at another host")),
            }
        }
        Err(unusable("does not end"))
    }
}

fn next_page(response: &Response) -> Option<Url> {
    let next = response.header("link")?.split('<').find_map(|link| {
        let (target, parameters) = link.split_once('>')?;
        parameters.contains("next").then_some(target)
    })?;
    response.url.join(next).ok()
}

/// Helm takes only strict versions. Tags with a `v` count where a repository has no others.
fn versions(tags: &[String]) -> Arc<[String]> {
    let with_prefix = |prefix: &str| -> Vec<_> {
        let texts = tags.iter().map(|tag| tag.replace('_', "+"));
        texts
            .filter_map(|text| {
                Some((
                    Version::parse_strict(text.strip_prefix(prefix)?).ok()?,
                    text,
                ))
            })
            .collect()
    };
    let mut versions = Some(with_prefix(""))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| with_prefix("v"));
    versions.sort_by(|left, right| right.cmp(left));
    versions.into_iter().map(|(_, text)| text).collect()
}
