//! What an organiser configures.

use std::collections::BTreeMap;

use protocol::Model;

use super::values::{
    AccessMode, CollectorAddress, JanitorMode, LogLevel, Name, OrEmpty, Registry, VariableName,
};
use crate::validated::{
    Cidr, Cron, DnsLabel, DnsName, GoDuration, LabelValue, Quantities, Quantity,
};

pub(super) const DEFAULT_TAG: &str = "v0.6.6";
pub(super) const DEFAULT_SCHEDULE: &str = "*/1 * * * *";
pub(super) const DEFAULT_TICKER: &str = "1m";
const DEFAULT_STORAGE: &str = "2Gi";
const SHARED_ACCESS: &str = "ReadWriteMany";

/// Installs Chall-Manager, which starts CTF challenge instances on demand: the service, its janitor,
/// optionally etcd for locking, and an isolated namespace for the instances.
#[derive(Model)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an argument of its own"
)]
pub(crate) struct ChallManager {
    /// Tells installations apart, and is part of every object's name. At most 30 characters.
    #[attribute(forces_replacement)]
    pub name: Name,
    /// An existing namespace for the service, which is neither hardened nor ever deleted. Without
    /// it, the hardened namespace `cm-ns-NAME` is created. Changing it replaces the resource.
    #[attribute(optional)]
    pub namespace: OrEmpty<DnsLabel>,
    /// The tag of the service's and the janitor's image.
    #[attribute(default = OrEmpty::<LabelValue>::from_default(DEFAULT_TAG))]
    pub tag: OrEmpty<LabelValue>,
    /// A prefix for every image, such as `registry.example.com/mirror`.
    #[attribute(optional)]
    pub registry: OrEmpty<Registry>,
    /// Secrets in the service's namespace with which every image is pulled.
    #[attribute(optional)]
    pub image_pull_secrets: Vec<DnsName>,
    /// How much the service and the janitor log.
    #[attribute(default = "info")]
    pub log_level: LogLevel,
    /// The service's pods. More than one need `etcd_replicas`; 0 or less means 1.
    #[attribute(default = 1)]
    pub replicas: i32,
    /// The members of an etcd cluster for locks; 0 or less means 1. Without it, locks are kept in
    /// the service's process. A change starts a new etcd cluster and restarts the service.
    #[attribute(range = ..=9)]
    pub etcd_replicas: Option<i32>,
    /// The storage class of etcd's claims, if not the cluster's default. It can change only
    /// together with `etcd_replicas`.
    #[attribute(optional)]
    pub etcd_storage_class: OrEmpty<DnsName>,
    /// Runs the janitor as a CronJob (`cron`) or as a Deployment (`ticker`).
    #[attribute(default = "cron")]
    pub janitor_mode: OrEmpty<JanitorMode>,
    /// The janitor's schedule in `cron` mode.
    #[attribute(default = OrEmpty::<Cron>::from_default(DEFAULT_SCHEDULE))]
    pub janitor_cron: OrEmpty<Cron>,
    /// The time between the janitor's runs in `ticker` mode, as a Go duration.
    #[attribute(default = OrEmpty::<GoDuration>::from_default(DEFAULT_TICKER))]
    pub janitor_ticker: OrEmpty<GoDuration>,
    /// Resource requests of the janitor's container.
    #[attribute(optional)]
    pub janitor_requests: Quantities,
    /// Resource limits of the janitor's container.
    #[attribute(optional)]
    pub janitor_limits: Quantities,
    /// The access modes of the claim that holds challenges and their states. Changing them
    /// replaces the resource.
    #[attribute(default = ["ReadWriteMany"])]
    pub pvc_access_modes: Vec<AccessMode>,
    /// The size of that claim. It grows in place where the storage class allows; a smaller size
    /// replaces the resource. A claim that was grown by hand keeps its size.
    #[attribute(default = OrEmpty::<Quantity>::from_default(DEFAULT_STORAGE))]
    pub pvc_storage_size: OrEmpty<Quantity>,
    /// The storage class of that claim. Without it, a new claim gets the cluster's default. Naming
    /// another class than the claim has replaces the resource.
    #[attribute(optional)]
    pub pvc_storage_class: OrEmpty<DnsName>,
    /// An existing claim that receives Go coverage data for Romeo.
    #[attribute(optional)]
    pub romeo_claim_name: OrEmpty<DnsName>,
    /// The text of a kubeconfig for another cluster, where the instances then run. New credentials
    /// are an update; another server replaces the resource. It may name no file and no command.
    #[attribute(optional, sensitive)]
    pub kubeconfig: String,
    /// An existing ServiceAccount in `namespace` for the service. No RBAC objects are then created.
    #[attribute(optional)]
    pub service_account: OrEmpty<DnsName>,
    /// Resource requests of the service's container.
    #[attribute(optional)]
    pub requests: Quantities,
    /// Resource limits of the service's container.
    #[attribute(optional)]
    pub limits: Quantities,
    /// Further environment variables of the service, taken literally. They win over built-in ones.
    #[attribute(optional)]
    pub envs: BTreeMap<VariableName, String>,
    /// Like `envs`, but stored in a Secret.
    #[attribute(optional, sensitive)]
    pub secret_envs: BTreeMap<VariableName, String>,
    /// Runs the service as root, for a volume that only root may write to.
    #[attribute(default)]
    pub run_as_root: bool,
    /// Serves Swagger UI at `/swagger`.
    #[attribute(default)]
    pub swagger: bool,
    /// Adds a `NodePort` Service for the API, which has no authentication of its own.
    #[attribute(default)]
    pub expose: bool,
    /// The only source addresses that may use the node port. Without it, all may.
    #[attribute(optional)]
    pub expose_cidrs: Vec<Cidr>,
    /// Private addresses that the service may reach, such as a scenario registry's.
    #[attribute(optional)]
    pub egress_cidrs: Vec<Cidr>,
    /// Private or IPv6 addresses that challenge instances may reach.
    #[attribute(optional)]
    pub target_egress_cidrs: Vec<Cidr>,
    /// The policy that lets the service reach the API server. `auto` is `cilium` where the cluster
    /// has that kind of policy, and otherwise `network_policy`.
    #[attribute(default = "auto")]
    pub api_server_policy: ApiServerPolicy,
    /// The API server's addresses, for `network_policy`. Without it, every private range.
    #[attribute(optional)]
    pub api_server_cidrs: Vec<Cidr>,
    /// The API server's ports, for `network_policy`. Without it, 443, 6443 and 8443.
    #[attribute(optional)]
    pub api_server_ports: Vec<u16>,
    /// A Go template with Sprig's functions, whose YAML documents take the place of
    /// `api_server_policy`. It receives `.Stack`, `.Namespace` and `.PodLabels`.
    #[attribute(optional)]
    pub cm_to_api_server_template: String,
    /// Sends traces, metrics and logs to an OpenTelemetry collector.
    pub otel: Option<Otel>,
    /// Pulls scenarios over plain HTTP.
    #[attribute(default)]
    pub oci_insecure: bool,
    /// The user name for the scenario registry.
    pub oci_username: Option<String>,
    /// The password for the scenario registry.
    #[attribute(sensitive)]
    pub oci_password: Option<String>,
}

#[derive(Model, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ApiServerPolicy {
    Auto,
    Cilium,
    NetworkPolicy,
    None,
}

#[derive(Model)]
pub(crate) struct Otel {
    /// The collector's OTLP gRPC address, as `host:port` or a URL with a port.
    pub endpoint: CollectorAddress,
    /// A prefix for the reported service names. Without it, `name`.
    #[attribute(optional)]
    pub service_name: String,
    /// Connects without TLS. etcd has no TLS for traces, so it sends them only then.
    #[attribute(default)]
    pub insecure: bool,
}

impl ChallManager {
    pub(super) fn service_namespace(&self) -> String {
        self.namespace
            .get()
            .map_or_else(|| format!("cm-ns-{}", self.name), str::to_owned)
    }

    pub(super) fn target_namespace(&self) -> String {
        format!("cm-target-{}", self.name)
    }

    pub(super) fn etcd_members(&self) -> Option<i32> {
        self.etcd_replicas.map(members)
    }

    pub(super) fn has_remote_target(&self) -> bool {
        !self.kubeconfig.is_empty()
    }
}

pub(super) fn members(etcd_replicas: i32) -> i32 {
    etcd_replicas.max(1)
}

pub(super) fn storage_size(size: &OrEmpty<Quantity>) -> &str {
    size.or(DEFAULT_STORAGE)
}

/// The modes in a fixed order, since the claim's cannot change even in that.
pub(super) fn access_modes(given: &[AccessMode]) -> Vec<String> {
    if given.is_empty() {
        return vec![SHARED_ACCESS.into()];
    }
    let chosen = AccessMode::CHOICES
        .iter()
        .filter(|mode| given.iter().any(|given| **given == ***mode));
    chosen.map(ToString::to_string).collect()
}

pub(super) fn is_shared(given: &[AccessMode]) -> bool {
    access_modes(given).iter().any(|mode| mode == SHARED_ACCESS)
}
