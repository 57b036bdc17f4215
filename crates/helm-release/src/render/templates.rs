//! Runs a chart's templates, or takes their output from the cache.

use std::sync::Arc;

use helm_chart::{Chart, Cluster, Offline, RenderError, RenderOptions, Values};
use kube_ops::digest;
use serde_json::json;

use super::{ClusterView, Purpose, Scenario};
use crate::call::Call;
use crate::error::Error;
use crate::manifest::Manifest;
use crate::render_cache::{Capabilities, Render};
use crate::state::Desired;
use crate::storage::StoredHook;

/// All the inputs of one render, apart from the cluster.
pub(crate) struct Templates {
    chart: Chart,
    values: Values,
    options: RenderOptions,
    recipe: String,
}

impl Templates {
    pub(crate) fn new(desired: &Desired<'_>, revision: u32, is_upgrade: bool, call: &Call) -> Self {
        let cancel = call.cancel.clone();
        call.report_name("chart", None, &desired.chart.metadata().name);
        Self {
            chart: desired.chart.clone(),
            values: desired.record.config.clone(),
            options: RenderOptions {
                name: desired.record.name.clone(),
                namespace: desired.record.namespace.clone(),
                revision,
                is_upgrade,
                subchart_notes: desired.spec.subchart_notes,
                post_renderer: desired.spec.post_renderer.clone(),
                patches: desired.spec.patches.clone(),
                seed: None,
                cancelled: Some(Arc::new(move || cancel.is_cancelled())),
            },
            recipe: desired.mark.recipe.clone(),
        }
    }

    /// Without a `cluster`, the chart sees what `helm template` shows it. The `pending` APIs are those that `crds/` adds.
    pub(super) async fn render(
        self,
        cluster: Option<ClusterView>,
        pending: Vec<String>,
        call: &Call,
        purpose: Purpose,
    ) -> Result<Render, Error> {
        let (cache, key) = (&call.render_cache.renders, self.cache_key());
        let Some(mut cluster) = cluster else {
            let offline = Offline {
                api_versions: pending,
                ..Offline::default()
            };
            return self.run_on_thread(Arc::new(offline), call).await;
        };
        cluster.pending_api_versions = pending;
        let render = match cache.take(&key) {
            Some(render) if cluster.still_has(&render.capabilities).await? => render,
            _ => {
                let mut render = self.run_on_thread(Arc::new(cluster.clone()), call).await?;
                let (version, apis) =
                    (render.consulted.kube_version, render.consulted.api_versions);
                render.capabilities = cluster.capabilities(version, apis).await?;
                render
            }
        };
        // A lookup may give another answer by the time of the apply.
        if purpose == Purpose::Plan && !render.consulted.lookup {
            cache.put(key, render.clone(), render.text.len());
        }
        Ok(render)
    }

    /// Renders with chance and the clock fixed, for comparing only.
    pub(crate) async fn render_in(
        mut self,
        scenario: Arc<Scenario>,
        call: &Call,
    ) -> Result<Render, Error> {
        self.options.seed = Some(scenario.seed);
        self.run_on_thread(scenario, call).await
    }

    fn cache_key(&self) -> String {
        let options = &self.options;
        let release = (&options.namespace, &options.name);
        let revision = (options.revision, options.is_upgrade);
        let content = (&self.recipe, self.values.digest());
        digest(&json!([release, revision, content]))
    }

    async fn run_on_thread(
        self,
        cluster: Arc<dyn Cluster + Send>,
        call: &Call,
    ) -> Result<Render, Error> {
        let thread = tokio::task::spawn_blocking(move || self.run(&*cluster));
        let result = call.cancel.run_until_cancelled(thread).await;
        let result = result.filter(|_| !call.cancel.is_cancelled());
        result.ok_or_else(Error::cancelled)??
    }

    fn run(self, cluster: &dyn Cluster) -> Result<Render, Error> {
        let rendered = self.chart.render(&self.values, &self.options, cluster);
        let rendered = rendered.map_err(Box::new)?;
        let consulted = rendered.consulted;
        let checked = rendered.check_objects();
        checked.map_err(|error| Box::new(RenderError { error, consulted }))?;
        Ok(Render {
            text: Arc::new(rendered.manifest()),
            hooks: rendered.hooks.iter().map(StoredHook::from).collect(),
            is_random: rendered.nondeterministic,
            consulted,
            asked_api_versions: rendered.asked_api_versions,
            capabilities: Capabilities::default(),
            manifest: Manifest::new(rendered.documents)?,
            notes: rendered.notes,
        })
    }
}
