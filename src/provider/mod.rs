//! The `provider` block, and the clients that its resources share.

mod connection;
mod settings;
mod variables;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use helm_release::{Driver, RenderCache};
use helm_source::Sources;
use kube_client::Cluster;
use protocol::{Partial, Provider, Report};

use connection::Connection;
use settings::{HelmDriver, Registry, Settings};
use variables::Variables;

use crate::lifecycle::PreviewDetail;

pub(crate) type Call = protocol::Call<Windlass>;

/// The configured provider. Its clients read no file and open no connection until they are first used.
pub(crate) struct Windlass {
    /// This is `None` while its settings are unknown.
    cluster: Option<Cluster>,
    /// This is `None` while `registries` is unknown.
    charts: Option<Sources>,
    helm_driver: Driver,
    /// This is `None` while it is unknown.
    preview: Option<PreviewDetail>,
    render_cache: Arc<RenderCache>,
    is_applying: AtomicBool,
    has_read_ahead: AtomicBool,
}

impl Provider for Windlass {
    type Settings = Settings;

    const LOGGED_CRATES: &'static [&'static str] = &[
        env!("CARGO_CRATE_NAME"),
        "helm_chart",
        "helm_release",
        "helm_source",
        "kube_client",
        "kube_ops",
    ];

    fn validate(settings: &Partial<Settings>, _: &Report) -> Result<()> {
        Connection::check_sources(&settings.part(Settings::CONNECTION))
    }

    fn configure(settings: &Partial<Settings>, report: &Report) -> Result<Self> {
        let variables = Variables::of_process();
        let driver = settings.get(Settings::HELM_DRIVER);
        let helm_driver = HelmDriver::choose(driver.flatten(), &variables)?;
        // Looking for releases among the wrong kind of record would find them gone.
        let connection = settings
            .get(Settings::CONNECTION)
            .filter(|_| driver.is_some());
        let connection = connection
            .map(|connection| connection.resolve(&variables, report))
            .transpose()?;
        let logins = settings.get(Settings::REGISTRIES);
        Ok(Self {
            cluster: connection.map(Cluster::new),
            charts: logins
                .map(|logins| Sources::new(logins.into_iter().map(Registry::into).collect())),
            helm_driver,
            preview: settings.get(Settings::PREVIEW),
            render_cache: Arc::default(),
            is_applying: AtomicBool::new(false),
            has_read_ahead: AtomicBool::new(false),
        })
    }

    /// The connection opens while the CLI is still handing over the state, which can take longer.
    fn anticipate(&self) {
        if let Some(cluster) = &self.cluster {
            cluster.connect_ahead();
        }
    }

    fn can_refresh(&self) -> bool {
        self.cluster.is_some()
    }
}

impl Windlass {
    /// The cluster, once its settings are known. If they name none, its first request says so.
    pub(crate) fn cluster(&self) -> Result<&Cluster> {
        self.cluster
            .as_ref()
            .with_context(|| not_known_yet("cluster settings"))
    }

    /// Whether a plan can consult the cluster.
    pub(crate) fn has_cluster(&self) -> bool {
        self.cluster.as_ref().is_some_and(Cluster::is_configured)
    }

    /// Only the first caller gets `true`. If the cluster is down, the others' attempts would fail one after another.
    pub(crate) fn claim_read_ahead(&self) -> bool {
        !self.has_read_ahead.swap(true, Ordering::Relaxed)
    }

    pub(crate) fn note_apply(&self) {
        self.is_applying.store(true, Ordering::Relaxed);
    }

    /// Whether a resource has been created, updated or destroyed. Any plan after that is the one which
    /// Terraform repeats just before an apply, and which nobody reviews.
    pub(crate) fn is_applying(&self) -> bool {
        self.is_applying.load(Ordering::Relaxed)
    }

    /// A cluster that a resource names for itself.
    pub(crate) fn other_cluster(&self, kubeconfig: &str) -> Cluster {
        Cluster::new(kube_client::Settings {
            config_raw: Some(kubeconfig.to_owned()),
            allow_cluster_change: self.cluster.as_ref().is_some_and(Cluster::may_be_another),
            unlisted_label: Some(connection::release_record_label()),
            ..kube_client::Settings::default()
        })
    }

    pub(crate) fn charts(&self) -> Result<&Sources> {
        self.charts
            .as_ref()
            .with_context(|| not_known_yet("registries"))
    }

    /// Whether a plan can fetch charts.
    pub(crate) fn has_charts(&self) -> bool {
        self.charts.is_some()
    }

    pub(crate) fn helm_driver(&self) -> Driver {
        self.helm_driver
    }

    pub(crate) fn preview(&self) -> Option<PreviewDetail> {
        self.preview
    }

    pub(crate) fn render_cache(&self) -> Arc<RenderCache> {
        Arc::clone(&self.render_cache)
    }
}

fn not_known_yet(settings: &str) -> String {
    format!(
        "The provider's {settings} are not known yet\n\
         They come from something that has not been applied. For a data source, add `depends_on` with \
         that resource, so that it is read during the apply. For an import, apply that resource first."
    )
}
