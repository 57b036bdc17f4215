//! The repositories that `helm repo add` has saved in `repositories.yaml`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use url::Url;

use crate::access::{Access, Login, Site, TlsFiles};
use crate::background::in_background;
use crate::{Error, Sources};

#[derive(Default)]
pub(crate) struct SavedRepositories(Vec<SavedRepository>);

#[derive(Clone)]
pub(crate) struct SavedRepository {
    name: String,
    pub(crate) url: String,
    pub(crate) access: Access,
}

impl Sources {
    pub(crate) async fn saved_repositories(&self) -> Result<Arc<SavedRepositories>, Error> {
        let path = self.environment.helm_repositories();
        let read = in_background(move || {
            Ok(Arc::new(
                path.as_deref()
                    .map(SavedRepositories::read)
                    .transpose()?
                    .unwrap_or_default(),
            ))
        });
        self.saved_repositories.get((), read).await
    }
}

impl SavedRepositories {
    fn read(path: &Path) -> Result<Self, Error> {
        let text = match std::fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            outcome => outcome.map_err(|error| Error::file("repository", path, error))?,
        };
        let file = go_yaml::parse(text).map_err(|error| Error::file("repository", path, error))?;
        let entries = file.get("repositories").and_then(Value::as_array);
        Ok(Self(
            entries
                .into_iter()
                .flatten()
                .map(SavedRepository::new)
                .collect(),
        ))
    }

    pub(crate) fn named(&self, name: &str) -> Result<SavedRepository, Error> {
        self.0
            .iter()
            .find(|saved| saved.name == name)
            .cloned()
            .ok_or_else(|| Error::NoSuchRepository {
                name: name.to_owned(),
                known: self.0.iter().map(|saved| saved.name.clone()).collect(),
            })
    }

    /// The settings of the innermost repository that `url` lies in.
    pub(crate) fn access_to(&self, url: &Url) -> Option<Access> {
        let depth = |saved: &SavedRepository| {
            let base = Url::parse(&saved.url)
                .ok()
                .filter(|base| Site::of(base).covers(url))?;
            let folder = base.path().trim_end_matches('/');
            let rest = url.path().strip_prefix(folder)?;
            (rest.is_empty() || rest.starts_with('/')).then_some(folder.len())
        };
        let containing = self
            .0
            .iter()
            .filter_map(|saved| Some((depth(saved)?, saved)));
        containing
            .max_by_key(|(depth, _)| *depth)
            .map(|(_, saved)| saved.access.clone())
    }
}

impl SavedRepository {
    fn new(entry: &Value) -> Self {
        let text = |key| {
            entry
                .get(key)
                .and_then(go_yaml::scalar_text)
                .unwrap_or_default()
        };
        let path = |key| {
            Some(text(key))
                .filter(|text| !text.is_empty())
                .map(PathBuf::from)
        };
        let flag = |key| entry.get(key).and_then(Value::as_bool).unwrap_or_default();
        let access = Access {
            login: Login::new(&text("username"), &text("password")),
            pass_credentials: flag("pass_credentials_all"),
            tls: TlsFiles {
                ca: path("caFile"),
                certificate: path("certFile"),
                key: path("keyFile"),
                insecure: flag("insecure_skip_tls_verify"),
            },
            ..Access::default()
        };
        Self {
            name: text("name"),
            url: text("url"),
            access,
        }
    }
}
