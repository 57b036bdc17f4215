//! `windlass_helm_template`: what `helm template` prints, without Helm or a cluster.

use anyhow::{Context, Result};
use helm_chart::{KubeVersion, Offline, RenderOptions};
use protocol::{At, DataSource, Model};

use crate::arguments::{ChartArguments, Naming, RenderArguments, ValueArguments, source_error};
use crate::provider::{Call, Windlass};

pub(crate) struct HelmTemplate;

/// Renders a chart as `helm template` does. It needs no cluster, so `lookup` finds nothing.
#[derive(Model)]
pub(crate) struct Arguments {
    #[attribute(flatten)]
    naming: Naming,
    #[attribute(flatten)]
    source: ChartArguments,
    #[attribute(flatten)]
    given: ValueArguments,
    #[attribute(flatten)]
    rendering: RenderArguments,
    /// The Kubernetes version that the chart sees, such as `1.34.3`. Defaults to that of Helm 4.2, 1.36.0.
    kube_version: Option<String>,
    /// Added to the built-in `.Capabilities.APIVersions`, as `group/version` or `group/version/Kind`.
    #[attribute(optional)]
    api_versions: Vec<String>,
    /// Puts the chart's `crds/` at the start of `manifest`.
    #[attribute(default)]
    include_crds: bool,
    /// Keeps only these templates, such as `templates/service.yaml`. Patterns are allowed.
    #[attribute(optional)]
    show_only: Vec<String>,
}

#[derive(Model, Default)]
pub(crate) struct Outputs {
    /// `namespace/name`.
    id: String,
    /// The version of the chart that was rendered.
    chart_version: String,
    /// The SHA-256 of the chart's content.
    chart_digest: String,
    /// The `appVersion` in the chart's `Chart.yaml`.
    app_version: String,
    /// The rendered YAML, hooks and Secret data included.
    #[attribute(sensitive)]
    manifest: String,
    /// The rendered `NOTES.txt`.
    #[attribute(sensitive)]
    notes: String,
}

impl Arguments {
    fn cluster(&self) -> Result<Offline> {
        let kube_version = self.kube_version.as_deref().map(str::parse::<KubeVersion>);
        Ok(Offline {
            kube_version: kube_version
                .transpose()
                .at(Self::KUBE_VERSION)?
                .unwrap_or_default(),
            api_versions: self.api_versions.clone(),
        })
    }
}

impl DataSource for HelmTemplate {
    type Provider = Windlass;
    type Arguments = Arguments;
    type Outputs = Outputs;

    const NAME: &'static str = "windlass_helm_template";

    async fn read(call: &Call, arguments: Arguments) -> Result<Outputs> {
        let values = arguments.naming.complete(arguments.given.merged()?)?;
        let cluster = arguments.cluster()?;
        let cancel = call.cancel().clone();
        let options = RenderOptions {
            name: arguments.naming.name().to_owned(),
            namespace: arguments.naming.namespace().to_owned(),
            subchart_notes: arguments.rendering.render_subchart_notes,
            post_renderer: arguments.rendering.post_renderer(),
            patches: arguments.rendering.patches(),
            cancelled: Some(std::sync::Arc::new(move || cancel.is_cancelled())),
            ..RenderOptions::default()
        };
        let found = call
            .provider()
            .charts()?
            .resolve(&arguments.source.reference(None))
            .await
            .map_err(source_error)?;
        call.object("chart", None, &found.chart.metadata().name);

        tokio::task::spawn_blocking(move || {
            let metadata = found.chart.metadata();
            let values = found
                .chart
                .without_forbidden(values, &arguments.naming.implied_keys()?);
            let rendered = found
                .chart
                .render(&values, &options, &cluster)
                .with_context(|| format!("Cannot render the chart {}", metadata.name))?;
            Ok(Outputs {
                id: arguments.naming.id(),
                app_version: metadata.app_version.clone(),
                manifest: rendered
                    .template_output(arguments.include_crds, &arguments.show_only)
                    .at(Arguments::SHOW_ONLY)?,
                notes: rendered.notes,
                chart_version: found.pin.version,
                chart_digest: found.pin.digest,
            })
        })
        .await?
    }
}
