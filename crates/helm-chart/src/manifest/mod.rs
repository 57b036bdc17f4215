//! What a render produces.

pub(crate) mod document;
mod hook;
mod order;
pub(crate) mod split;

use std::collections::BTreeSet;

use bytes::Bytes;
use serde_json::Value;

pub use document::{Document, parse_manifest};
pub use hook::{Hook, HookEvent};
pub use order::{install_rank, uninstall_rank};

use crate::{Consulted, Error, glob};
use hook::Role;

/// A rendered chart. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
pub struct Rendered {
    /// All but hooks, in install order.
    pub documents: Vec<Document>,
    /// In the order of their kinds, as in a release's record.
    pub hooks: Vec<Hook>,
    pub crds: Vec<Crd>,
    pub notes: String,
    pub consulted: Consulted,
    /// What the chart asked `.Capabilities.APIVersions.Has`.
    pub asked_api_versions: BTreeSet<String>,
    /// Whether chance, the time or a post-renderer had a part, so that the same inputs may give another result.
    pub nondeterministic: bool,
    /// The steps that its costliest template took, which are limited.
    pub most_steps: usize,
}

/// A file in `crds/`.
#[derive(Clone, Debug)]
pub struct Crd {
    pub path: String,
    pub data: Bytes,
}

impl Crd {
    pub fn objects(&self) -> Result<Vec<Value>, Error> {
        let text = str::from_utf8(&self.data).map_err(|error| Error::file(&self.path, error))?;
        let objects = document::parse_stream(text, &self.path)?
            .into_iter()
            .map(|document| document.object);
        Ok(objects.filter(|object| !object.is_null()).collect())
    }
}

impl Rendered {
    /// Sets hooks apart and sorts by kind, keeping the given order within a kind.
    pub(crate) fn sort(mut documents: Vec<Document>) -> Result<Self, Error> {
        documents.sort_by_cached_key(|document| {
            let kind = document.kind();
            (install_rank(&kind), kind)
        });
        let mut rendered = Self::default();
        for document in documents {
            match Role::of(document)? {
                Role::Object(document) => rendered.documents.push(document),
                Role::Hook(hook) => rendered.hooks.push(hook),
                Role::UnknownHook => {}
            }
        }
        Ok(rendered)
    }

    /// The `manifest` of a release's record.
    pub fn manifest(&self) -> String {
        document::join(&self.documents)
    }

    /// What `helm template` prints. `show_only` holds patterns for paths within the chart.
    pub fn template_output(
        &self,
        include_crds: bool,
        show_only: &[String],
    ) -> Result<String, Error> {
        let mut manifest = String::new();
        for crd in self.crds.iter().filter(|_| include_crds) {
            document::append(
                &mut manifest,
                &crd.path,
                &String::from_utf8_lossy(&crd.data),
            );
        }
        manifest.push_str(&self.manifest());
        let hooks = document::join(self.hooks.iter().map(|hook| &hook.document));
        let output = format!("{}\n{hooks}", manifest.trim());
        if show_only.is_empty() {
            Ok(output)
        } else {
            select(&output, show_only)
        }
    }

    /// Whether a Kubernetes cluster could take the objects: each needs an `apiVersion` and a `kind`.
    pub fn check_objects(&self) -> Result<(), Error> {
        self.documents
            .iter()
            .chain(self.hooks.iter().map(|hook| &hook.document))
            .try_for_each(Document::check_object)
    }
}

fn select(output: &str, patterns: &[String]) -> Result<String, Error> {
    let parts = split::rendered(output);
    let mut selected = String::new();
    for pattern in patterns {
        let regex = glob::path_pattern(pattern);
        let matches = |part: &&split::Part| {
            let within_chart =
                document::source(part.text).and_then(|(path, _)| path.split_once('/'));
            within_chart
                .zip(regex.as_ref())
                .is_some_and(|((_, path), regex)| regex.is_match(path))
        };
        let before = selected.len();
        selected.extend(
            parts
                .iter()
                .filter(matches)
                .flat_map(|part| ["---\n", part.text, "\n"]),
        );
        if selected.len() == before {
            return Err(Error::NoSuchTemplate(pattern.clone()));
        }
    }
    Ok(selected)
}
