use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde_json::json;

use crate::digest::Digest;
use crate::{Dependency, Lock, Metadata, Values};

/// A loaded chart with its subcharts. Cloning it is cheap.
#[derive(Clone)]
pub struct Chart {
    pub(crate) content: Arc<Content>,
    subcharts: Arc<[Chart]>,
}

/// What a chart holds apart from its subcharts.
#[derive(Default)]
pub(crate) struct Content {
    pub metadata: Metadata,
    /// Helm tells an empty list of dependencies from none.
    pub lists_dependencies: bool,
    pub lock: Option<Lock>,
    pub defaults: Values,
    pub schema: Option<Bytes>,
    pub templates: Vec<File>,
    pub files: Vec<File>,
    pub digest: OnceLock<String>,
}

#[derive(Clone)]
pub(crate) struct File {
    /// The path within the chart, with forward slashes.
    pub name: String,
    pub data: Bytes,
}

impl Chart {
    pub(crate) fn new(content: Content, subcharts: Vec<Self>) -> Self {
        Self {
            content: Arc::new(content),
            subcharts: subcharts.into(),
        }
    }

    pub fn metadata(&self) -> &Metadata {
        &self.content.metadata
    }

    /// The charts in `charts/`.
    pub fn subcharts(&self) -> &[Self] {
        &self.subcharts
    }

    /// `Chart.lock` or `requirements.lock`.
    pub fn lock(&self) -> Option<&Lock> {
        self.content.lock.as_ref()
    }

    /// Whether there is a lock and it was made from the dependencies now declared.
    pub fn lock_is_current(&self) -> bool {
        self.lock()
            .is_some_and(|lock| lock.matches(&self.metadata().dependencies))
    }

    /// The declared dependencies for which `charts/` holds no chart of that name.
    pub fn missing_dependencies(&self) -> Vec<&Dependency> {
        let present = |name: &str| {
            self.subcharts
                .iter()
                .any(|subchart| subchart.metadata().name == name)
        };
        self.metadata()
            .dependencies
            .iter()
            .filter(|dependency| !present(&dependency.name))
            .collect()
    }

    /// This chart with `fetched` in its `charts/`. Another version of that chart stays only if a declared
    /// dependency needs it.
    #[must_use]
    pub fn with_dependency(&self, fetched: Self) -> Self {
        let new = fetched.metadata();
        let still_needed = |old: &Metadata| {
            let mut declared = self.metadata().dependencies.iter();
            old.name != new.name
                || declared
                    .any(|dependency| dependency.is_met_by(old) && !dependency.is_met_by(new))
        };
        let mut subcharts: Vec<_> = self
            .subcharts
            .iter()
            .filter(|old| still_needed(old.metadata()))
            .cloned()
            .collect();
        subcharts.push(fetched);
        Self {
            content: Arc::clone(&self.content),
            subcharts: subcharts.into(),
        }
    }

    /// A digest of all that can affect a render, subcharts included. A folder and its package have the same one.
    pub fn digest(&self) -> String {
        let mut subcharts: Vec<_> = self.subcharts.iter().map(Self::digest).collect();
        subcharts.sort();
        let mut digest = Digest::new();
        digest.add(
            self.content
                .digest
                .get_or_init(|| self.content.compute_digest()),
        );
        for subchart in subcharts {
            digest.add(subchart);
        }
        digest.finish()
    }

    /// Whether a template mentions `APIVersions`: a hint to start discovery before rendering asks for it.
    pub fn may_use_api_versions(&self) -> bool {
        let mentions = |file: &File| memchr::memmem::find(&file.data, b"APIVersions").is_some();
        self.content.templates.iter().any(mentions)
            || self.subcharts.iter().any(Self::may_use_api_versions)
    }
}

impl Content {
    fn compute_digest(&self) -> String {
        let mut files: Vec<_> = self.templates.iter().chain(&self.files).collect();
        files.sort_by_key(|file| &file.name);
        let mut digest = Digest::new();
        // `helm package` rewrites Chart.yaml, so its meaning counts and its text does not.
        digest.add(json!(self.metadata).to_string());
        digest.add(self.defaults.digest());
        digest.add(self.schema.as_deref().unwrap_or_default());
        for file in files {
            digest.add(&file.name);
            digest.add(&file.data);
        }
        digest.finish()
    }
}

impl fmt::Debug for Chart {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "Chart({} {})",
            self.metadata().name,
            self.metadata().version
        )
    }
}
