use std::time::Duration;

use kube_client::{Cluster, Session, Settings};
use testbed::Access;
use tokio_util::sync::CancellationToken;

pub(crate) const PATIENCE: Duration = Duration::from_mins(2);

pub(crate) fn settings(access: &Access) -> Settings {
    Settings {
        config_raw: Some(access.kubeconfig_text()),
        ..Settings::default()
    }
}

pub(crate) fn connect(settings: Settings) -> Session {
    Cluster::new(settings).session(CancellationToken::new(), PATIENCE)
}
