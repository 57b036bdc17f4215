//! Runs a chart's templates, or takes their output from the cache.

use std::sync::Arc;

use helm_chart::{Chart, Offline, RenderError, RenderOptions, Values};
use kube_ops::digest;
use serde_json::json;
use tokio::runtime::Handle;

use super::{ClusterView, Purpose};
use crate::call::Call;
use crate::error::Error;
use crate::manifest::Manifest;
use crate::render_cache::{Capabilities, Render};
use crate::storage::StoredHook;

/// All the inputs of one render.
pub(super) struct Templates {
    pub chart: Chart,
    pub values: Values,
    pub options: RenderOptions,
    pub recipe: String,
    /// The APIs that the chart's `crds/` adds.
    pub crd_api_versions: Vec<String>,
    /// Without a cluster, the chart sees what `helm template` shows it.
    pub cluster: Option<ClusterView>,
}

impl Templates {
    pub(super) async fn render(mut self, call: &Call, purpose: Purpose) -> Result<Render, Error> {
        let (cache, key) = (&call.render_cache.renders, self.cache_key());
        let Some(cluster) = &mut self.cluster else {
            return self.run_on_thread(call).await;
        };
        cluster
            .pending_api_versions
            .clone_from(&self.crd_api_versions);
        let render = match cache.take(&key) {
            Some(render) if cluster.still_has(&render.capabilities).await? => render,
            _ => self.run_on_thread(call).await?,
        };
        // A lookup may give another answer by the time of the apply.
        if purpose == Purpose::Plan && !render.used_lookup {
            cache.put(key, render.clone(), render.text.len());
        }
        Ok(render)
    }

    fn cache_key(&self) -> String {
        let options = &self.options;
        let release = (&options.namespace, &options.name);
        let revision = (options.revision, options.is_upgrade);
        let content = (&self.recipe, self.values.digest());
        digest(&json!([release, revision, content]))
    }

    async fn run_on_thread(self, call: &Call) -> Result<Render, Error> {
        let thread = tokio::task::spawn_blocking(move || self.run());
        let result = call.cancel.run_until_cancelled(thread).await;
        let result = result.filter(|_| !call.cancel.is_cancelled());
        result.ok_or_else(Error::cancelled)??
    }

    fn run(self) -> Result<Render, Error> {
        let offline = Offline {
            api_versions: self.crd_api_versions,
            ..Offline::default()
        };
        let rendered = match &self.cluster {
            Some(cluster) => self.chart.render(&self.values, &self.options, cluster),
            None => self.chart.render(&self.values, &self.options, &offline),
        };
        let rendered = rendered.map_err(Box::new)?;
        let consulted = rendered.consulted;
        let checked = rendered.check_objects();
        checked.map_err(|error| Box::new(RenderError { error, consulted }))?;
        let capabilities = match &self.cluster {
            Some(cluster) => Handle::current()
                .block_on(cluster.capabilities(consulted.kube_version, consulted.api_versions))?,
            None => Capabilities::default(),
        };
        Ok(Render {
            text: Arc::new(rendered.manifest()),
            hooks: rendered.hooks.iter().map(StoredHook::from).collect(),
            is_random: rendered.nondeterministic,
            used_lookup: consulted.lookup,
            capabilities,
            manifest: Manifest::new(rendered.documents)?,
            notes: rendered.notes,
        })
    }
}
