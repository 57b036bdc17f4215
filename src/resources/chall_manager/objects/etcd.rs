//! The etcd cluster that holds the service's locks.
//!
//! Its size is in its name. Another size is therefore another cluster, which forms by itself before
//! the service moves to it, and no membership ever changes. Locks need not outlive the service.
//!
//! The etcd image has no shell, and `etcdctl` takes a new password only as an argument or from
//! standard input. So a small container beside each member turns authentication on over HTTP, and
//! keeps the pod unready, and out of the clients' Service, until the password works.

use anyhow::Result;
use k8s_openapi::api::apps::v1::{
    StatefulSet, StatefulSetPersistentVolumeClaimRetentionPolicy, StatefulSetSpec,
};
use k8s_openapi::api::core::v1::{
    Container, EmptyDirVolumeSource, EnvVar, EnvVarSource, ExecAction, Lifecycle, LifecycleHandler,
    ObjectFieldSelector, PersistentVolumeClaim, PodSpec, Probe, Service, ServiceSpec, SleepAction,
    TopologySpreadConstraint, Volume,
};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube_ops::Object;

use super::credentials::ETCD_PASSWORD_KEY;
use super::labels::{LabelSet, Program, selecting};
use super::pod::{self, variable};
use super::service::claim_spec;
use super::strings;
use crate::resources::chall_manager::arguments::ChallManager;

pub(super) const VERSION: &str = "v3.6.14";
pub(super) const CLIENT_PORT: u16 = 2379;
pub(super) const PEER_PORT: u16 = 2380;
const HEALTH_PORT: u16 = 2381;
const DATA_PATH: &str = "/var/lib/etcd";
/// Twice etcd's default quota, which leaves room for its log and snapshots.
const STORAGE: &str = "4Gi";
const ENABLED_FILE: &str = "/tmp/authentication-enabled";
const CURL_IMAGE: &str = "curlimages/curl:8.16.0";

impl ChallManager {
    pub(super) fn etcd(&self, has_sleep_action: bool) -> Result<Vec<Object>> {
        let Some(members) = self.etcd_members() else {
            return Ok(Vec::new());
        };
        let clients = ServiceSpec {
            ports: Some(vec![pod::service_port("client", CLIENT_PORT)]),
            ..ServiceSpec::default()
        };
        // Members become ready only after they have found each other.
        let peers = ServiceSpec {
            cluster_ip: Some("None".into()),
            ports: Some(vec![pod::service_port("peer", PEER_PORT)]),
            publish_not_ready_addresses: Some(true),
            ..ServiceSpec::default()
        };
        Ok(vec![
            Object::from_typed(&self.etcd_service(self.etcd_name(members), clients))?,
            Object::from_typed(&self.etcd_service(self.peers_name(members), peers))?,
            Object::from_typed(&self.stateful_set(members, has_sleep_action))?,
            Object::from_typed(&self.disruption_budget(members))?,
        ])
    }

    pub(super) fn etcd_endpoint(&self, members: i32) -> String {
        format!(
            "{}.{}.svc:{CLIENT_PORT}",
            self.etcd_name(members),
            self.service_namespace()
        )
    }

    pub(super) fn wait_for_etcd(&self, members: i32) -> Container {
        self.script(
            "wait-etcd",
            include_str!("etcd_wait.sh"),
            &self.etcd_endpoint(members),
        )
    }

    fn etcd_name(&self, members: i32) -> String {
        self.named(&format!("etcd{members}"))
    }

    fn peers_name(&self, members: i32) -> String {
        format!("{}-peers", self.etcd_name(members))
    }

    fn member_labels(&self) -> LabelSet {
        self.with_lock_store(self.labels(Program::Etcd))
    }

    fn etcd_service(&self, name: String, spec: ServiceSpec) -> Service {
        let spec = ServiceSpec {
            selector: Some(self.member_labels()),
            ..spec
        };
        Service {
            metadata: self.metadata(name),
            spec: Some(spec),
            status: None,
        }
    }

    fn disruption_budget(&self, members: i32) -> PodDisruptionBudget {
        let spec = PodDisruptionBudgetSpec {
            max_unavailable: Some(IntOrString::Int(1)),
            selector: Some(selecting(self.member_labels())),
            ..PodDisruptionBudgetSpec::default()
        };
        PodDisruptionBudget {
            metadata: self.metadata(self.etcd_name(members)),
            spec: Some(spec),
            status: None,
        }
    }

    fn stateful_set(&self, members: i32, has_sleep_action: bool) -> StatefulSet {
        let data = PersistentVolumeClaim {
            metadata: ObjectMeta {
                name: Some("data".into()),
                ..ObjectMeta::default()
            },
            spec: Some(claim_spec(
                strings(["ReadWriteOnce"]),
                STORAGE,
                self.etcd_storage_class.get(),
            )),
            status: None,
        };
        let retention = StatefulSetPersistentVolumeClaimRetentionPolicy {
            when_deleted: Some("Delete".into()),
            when_scaled: Some("Retain".into()),
        };
        let labels = self.with_lock_store(self.versioned_labels(Program::Etcd));
        let spec = StatefulSetSpec {
            replicas: Some(members),
            service_name: Some(self.peers_name(members)),
            pod_management_policy: Some("Parallel".into()),
            selector: selecting(self.member_labels()),
            template: pod::template(labels, self.member_pod(members, has_sleep_action)),
            volume_claim_templates: Some(vec![data]),
            persistent_volume_claim_retention_policy: Some(retention),
            ..StatefulSetSpec::default()
        };
        StatefulSet {
            metadata: self.workload_metadata(self.etcd_name(members), Program::Etcd),
            spec,
            status: None,
        }
    }

    fn member_pod(&self, members: i32, has_sleep_action: bool) -> PodSpec {
        let member = Container {
            lifecycle: has_sleep_action.then(delayed_stop),
            ..self.member(members)
        };
        let scratch = Volume {
            name: "tmp".into(),
            empty_dir: Some(EmptyDirVolumeSource::default()),
            ..Volume::default()
        };
        let spread = TopologySpreadConstraint {
            max_skew: 1,
            topology_key: "kubernetes.io/hostname".into(),
            when_unsatisfiable: "ScheduleAnyway".into(),
            label_selector: Some(selecting(self.member_labels())),
            ..TopologySpreadConstraint::default()
        };
        PodSpec {
            volumes: Some(vec![scratch]),
            topology_spread_constraints: Some(vec![spread]),
            ..self.confined_pod(vec![member, self.authentication()])
        }
    }

    fn member(&self, members: i32) -> Container {
        let pod_name = ObjectFieldSelector {
            api_version: Some("v1".into()),
            field_path: "metadata.name".into(),
        };
        let pod_name = EnvVarSource {
            field_ref: Some(pod_name),
            ..EnvVarSource::default()
        };
        Container {
            command: Some(strings(["etcd"])),
            args: Some(self.member_flags(members)),
            env: Some(vec![EnvVar {
                name: "POD_NAME".into(),
                value: None,
                value_from: Some(pod_name),
            }]),
            ports: Some(vec![
                pod::container_port("client", CLIENT_PORT),
                pod::container_port("peer", PEER_PORT),
            ]),
            readiness_probe: Some(pod::http_probe("/health", HEALTH_PORT)),
            resources: Some(pod::requests("100m", "256Mi")),
            volume_mounts: Some(vec![pod::mount("data", DATA_PATH)]),
            ..pod::container(
                "etcd",
                self.image("quay.io", &format!("coreos/etcd:{VERSION}")),
            )
        }
    }

    fn member_flags(&self, members: i32) -> Vec<String> {
        let name = self.etcd_name(members);
        let domain = format!(
            "{}.{}.svc",
            self.peers_name(members),
            self.service_namespace()
        );
        let peers = (0..members)
            .map(|index| format!("{name}-{index}=http://{name}-{index}.{domain}:{PEER_PORT}"));
        let mut flags = vec![
            "--name=$(POD_NAME)".into(),
            format!("--data-dir={DATA_PATH}/data"),
            format!("--listen-client-urls=http://0.0.0.0:{CLIENT_PORT}"),
            format!("--listen-peer-urls=http://0.0.0.0:{PEER_PORT}"),
            format!("--listen-metrics-urls=http://0.0.0.0:{HEALTH_PORT}"),
            format!("--advertise-client-urls=http://$(POD_NAME).{domain}:{CLIENT_PORT}"),
            format!("--initial-advertise-peer-urls=http://$(POD_NAME).{domain}:{PEER_PORT}"),
            format!("--initial-cluster={}", peers.collect::<Vec<_>>().join(",")),
            format!("--initial-cluster-token={domain}"),
            "--initial-cluster-state=new".into(),
            // Every lock leaves revisions behind, which would otherwise fill the quota.
            "--auto-compaction-retention=1h".into(),
        ];
        if let Some(otel) = self.otel.as_ref().filter(|otel| otel.insecure) {
            let tracing = [
                "--enable-distributed-tracing=true".into(),
                format!(
                    "--distributed-tracing-address={}",
                    otel.endpoint.host_and_port()
                ),
                format!(
                    "--distributed-tracing-service-name={}",
                    self.traced_name(otel, Program::Etcd)
                ),
                "--distributed-tracing-sampling-rate=1000000".into(),
            ];
            flags.extend(tracing.map(|flag: String| pod::literal(&flag)));
        }
        flags
    }

    fn authentication(&self) -> Container {
        let local = format!("127.0.0.1:{CLIENT_PORT}");
        let mut container = self.script("authentication", include_str!("etcd_enable.sh"), &local);
        container
            .env
            .get_or_insert_default()
            .push(variable("ENABLED_FILE", ENABLED_FILE));
        let enabled = ExecAction {
            command: Some(strings(["test", "-e", ENABLED_FILE])),
        };
        Container {
            readiness_probe: Some(Probe {
                exec: Some(enabled),
                timeout_seconds: Some(3),
                ..Probe::default()
            }),
            volume_mounts: Some(vec![pod::mount("tmp", "/tmp")]),
            ..container
        }
    }

    /// A container that runs `steps` against the etcd at `endpoint`.
    fn script(&self, name: &str, steps: &str, endpoint: &str) -> Container {
        let script = [include_str!("etcd_login.sh"), steps].concat();
        Container {
            command: Some(pod::shell(&script)),
            env: Some(vec![
                variable("ETCD_URL", &format!("http://{endpoint}")),
                self.secret_variable("ETCD_PASSWORD", ETCD_PASSWORD_KEY),
            ]),
            resources: Some(pod::requests("10m", "16Mi")),
            ..pod::container(name, self.image("docker.io", CURL_IMAGE))
        }
    }
}

/// etcd closes its port as soon as it is told to stop, but its Service sends it new connections until every node has heard that
/// the pod is going. The image has no shell, so only the kubelet can make it wait for that.
fn delayed_stop() -> Lifecycle {
    let sleep = LifecycleHandler {
        sleep: Some(SleepAction { seconds: 5 }),
        ..LifecycleHandler::default()
    };
    Lifecycle {
        pre_stop: Some(sleep),
        ..Lifecycle::default()
    }
}
