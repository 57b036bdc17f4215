//! What goes to CloudWatch.

use protocol::Model;

use super::aws::Retention;

#[derive(Model)]
pub(crate) struct Metrics {
    /// Whether to collect Container Insights metrics.
    #[attribute(default = true)]
    pub(crate) enabled: bool,
    /// Days to keep the log group `/aws/containerinsights/CLUSTER/performance`: one of CloudWatch's
    /// periods. The collector sets it when it creates the group, and cannot set 1096.
    #[attribute(default)]
    pub(crate) data_retention: Retention,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            enabled: true,
            data_retention: Retention::default(),
        }
    }
}

#[derive(Model, Default)]
pub(crate) struct Logging {
    /// The output of containers. On unless turned off.
    applications: Option<StreamSettings>,
    /// The logs of containerd, the kubelet, the CNI and kube-proxy. Off unless turned on.
    dataplane: Option<StreamSettings>,
    /// The nodes' kernel and system messages. Off unless turned on.
    host: Option<StreamSettings>,
}

#[derive(Model)]
pub(crate) struct StreamSettings {
    /// Whether to read this stream and send it to CloudWatch.
    enabled: bool,
    /// Days to keep its log group: one of CloudWatch's periods.
    #[attribute(default)]
    data_retention: Retention,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Application,
    Dataplane,
    Host,
}

impl Logging {
    /// The streams that are on.
    pub(crate) fn streams(&self) -> Vec<(Stream, Retention)> {
        [
            (Stream::Application, &self.applications),
            (Stream::Dataplane, &self.dataplane),
            (Stream::Host, &self.host),
        ]
        .into_iter()
        .filter_map(|(stream, settings)| match settings {
            Some(settings) => settings
                .enabled
                .then_some((stream, settings.data_retention)),
            None => (stream == Stream::Application).then(|| (stream, Retention::default())),
        })
        .collect()
    }
}
