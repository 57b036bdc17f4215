//! The service: its claim, its Deployment and the ways to reach it.

use anyhow::Result;
use k8s_openapi::api::apps::v1::{
    Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment,
};
use k8s_openapi::api::core::v1::{
    Container, EnvVar, ExecAction, KeyToPath, PersistentVolumeClaim, PersistentVolumeClaimSpec,
    PodSpec, Probe, SecretVolumeSource, SecurityContext, Service, ServiceSpec, TCPSocketAction,
    Volume, VolumeMount, VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube_ops::Object;

use super::credentials::{
    ETCD_PASSWORD_KEY, ETCD_USERNAME_KEY, KUBECONFIG_KEY, OCI_PASSWORD_KEY, OCI_USERNAME_KEY,
    variable_key,
};
use super::labels::{Program, label_set, selecting};
use super::pod::{self, variable};
use super::{API_PORT, Installation};
use crate::resources::chall_manager::arguments::{
    ChallManager, access_modes, is_shared, storage_size,
};

const DATA_PATH: &str = "/etc/chall-manager";
const KUBECONFIG_PATH: &str = "/etc/kube";

/// The image keeps Pulumi's login and the caches where only root may write. The new home is not a
/// volume, since a restart has to clear the locks that a killed Pulumi leaves.
const UNPRIVILEGED_ENVIRONMENT: [(&str, &str); 4] = [
    ("HOME", "/tmp"),
    ("USER", "nonroot"),
    ("GOPATH", "/tmp/go"),
    ("PULUMI_BACKEND_URL", "file:///tmp"),
];

impl Installation<'_> {
    pub(super) fn service(&self) -> Result<Vec<Object>> {
        let arguments = self.arguments;
        let mut objects = vec![
            Object::from_typed(&arguments.claim(self.claim_class))?,
            Object::from_typed(&self.deployment())?,
            Object::from_typed(&arguments.headless_service())?,
        ];
        if arguments.expose {
            objects.push(Object::from_typed(&arguments.exposed_service())?);
        }
        Ok(objects)
    }

    fn deployment(&self) -> Deployment {
        let arguments = self.arguments;
        let labels = arguments.with_lock_store(arguments.versioned_labels(Program::Service));
        let mut template = pod::template(labels, arguments.service_pod());
        template.metadata.get_or_insert_default().annotations = Some(label_set([(
            "checksum/credentials",
            &self.credentials_digest(),
        )]));
        Deployment {
            metadata: arguments.workload_metadata(arguments.stem(), Program::Service),
            spec: DeploymentSpec {
                replicas: Some(arguments.replicas.max(1)),
                selector: selecting(arguments.with_lock_store(arguments.pod_labels())),
                strategy: Some(arguments.strategy()),
                template,
                ..DeploymentSpec::default()
            },
            status: None,
        }
    }
}

/// Some volumes ignore the pod's `fsGroup`. The service would pass its health check on one, and fail every request.
fn volume_check() -> Probe {
    Probe {
        exec: Some(ExecAction {
            command: Some(pod::shell(include_str!("check_volume.sh"))),
        }),
        period_seconds: Some(2),
        timeout_seconds: Some(10),
        failure_threshold: Some(30),
        ..Probe::default()
    }
}

pub(super) fn claim_spec(
    access_modes: Vec<String>,
    size: &str,
    class: Option<&str>,
) -> PersistentVolumeClaimSpec {
    let requests = Some([("storage".into(), Quantity(size.into()))].into());
    PersistentVolumeClaimSpec {
        access_modes: Some(access_modes),
        resources: Some(VolumeResourceRequirements {
            requests,
            limits: None,
        }),
        storage_class_name: class.map(String::from),
        ..PersistentVolumeClaimSpec::default()
    }
}

impl ChallManager {
    pub(crate) fn claim_name(&self) -> String {
        self.named("data")
    }

    pub(crate) fn exposed_service_name(&self) -> String {
        self.named("exposed")
    }

    fn claim(&self, class: Option<&str>) -> PersistentVolumeClaim {
        let (modes, size) = (
            access_modes(&self.pvc_access_modes),
            storage_size(&self.pvc_storage_size),
        );
        PersistentVolumeClaim {
            metadata: self.metadata(self.claim_name()),
            spec: Some(claim_spec(modes, size, class)),
            status: None,
        }
    }

    /// An old and a new pod may run side by side only if they share both locks and volume.
    fn strategy(&self) -> DeploymentStrategy {
        if self.etcd_members().is_none() || !is_shared(&self.pvc_access_modes) {
            return DeploymentStrategy {
                type_: Some("Recreate".into()),
                rolling_update: None,
            };
        }
        let one_more = RollingUpdateDeployment {
            max_surge: Some(IntOrString::Int(1)),
            max_unavailable: Some(IntOrString::Int(0)),
        };
        DeploymentStrategy {
            type_: Some("RollingUpdate".into()),
            rolling_update: Some(one_more),
        }
    }

    fn service_pod(&self) -> PodSpec {
        let mut volumes = vec![pod::claim_volume("dir", self.claim_name())];
        volumes.extend(self.has_remote_target().then(|| self.kubeconfig_volume()));
        volumes.extend(self.coverage_volume());
        PodSpec {
            init_containers: self
                .etcd_members()
                .map(|members| vec![self.wait_for_etcd(members)]),
            service_account_name: self.account(),
            automount_service_account_token: Some(self.account().is_some()),
            volumes: Some(volumes),
            ..self.confined_pod(vec![self.service_container()])
        }
    }

    /// Its root file system is writable, since it compiles scenarios there.
    fn service_security(&self) -> SecurityContext {
        SecurityContext {
            run_as_user: self.run_as_root.then_some(0),
            run_as_non_root: self.run_as_root.then_some(false),
            ..pod::no_privileges()
        }
    }

    pub(crate) fn service_container(&self) -> Container {
        let mut container = self.program_container(Program::Service, self.built_in_variables());
        let env = container.env.get_or_insert_default();
        let given = self.given_variables();
        env.retain(|built_in| given.iter().all(|variable| variable.name != built_in.name));
        env.extend(given);
        let mounts = container.volume_mounts.get_or_insert_default();
        mounts.push(pod::mount("dir", DATA_PATH));
        if self.has_remote_target() {
            mounts.push(VolumeMount {
                read_only: Some(true),
                ..pod::mount("kubeconfig", KUBECONFIG_PATH)
            });
        }
        // The health check fails while etcd is down, which a restart would not fix.
        let listening = TCPSocketAction {
            host: None,
            port: IntOrString::Int(API_PORT.into()),
        };
        Container {
            ports: Some(vec![pod::container_port("grpc", API_PORT)]),
            startup_probe: (!self.run_as_root).then(volume_check),
            readiness_probe: Some(pod::http_probe("/healthcheck", API_PORT)),
            liveness_probe: Some(Probe {
                tcp_socket: Some(listening),
                failure_threshold: Some(6),
                ..Probe::default()
            }),
            resources: pod::resources(&self.requests, &self.limits),
            security_context: Some(self.service_security()),
            ..container
        }
    }

    fn built_in_variables(&self) -> Vec<EnvVar> {
        let mut env = vec![
            variable("PORT", &API_PORT.to_string()),
            variable("SWAGGER", &self.swagger.to_string()),
            variable("DIR", DATA_PATH),
            variable("KUBERNETES_TARGET_NAMESPACE", &self.target_namespace()),
        ];
        if !self.run_as_root {
            env.extend(UNPRIVILEGED_ENVIRONMENT.map(|(name, value)| variable(name, value)));
        }
        if let Some(members) = self.etcd_members() {
            env.push(variable("ETCD_ENDPOINT", &self.etcd_endpoint(members)));
            env.push(self.secret_variable("ETCD_USERNAME", ETCD_USERNAME_KEY));
            env.push(self.secret_variable("ETCD_PASSWORD", ETCD_PASSWORD_KEY));
        }
        if self.has_remote_target() {
            env.push(variable(
                "KUBECONFIG",
                &format!("{KUBECONFIG_PATH}/{KUBECONFIG_KEY}"),
            ));
        }
        if self.oci_insecure {
            env.push(variable("OCI_INSECURE", "true"));
        }
        if self.oci_username.is_some() {
            env.push(self.secret_variable("OCI_USERNAME", OCI_USERNAME_KEY));
            env.push(self.secret_variable("OCI_PASSWORD", OCI_PASSWORD_KEY));
        }
        env
    }

    fn given_variables(&self) -> Vec<EnvVar> {
        let plain = self.envs.iter().map(|(name, value)| variable(name, value));
        let secret = self
            .secret_envs
            .keys()
            .map(|name| self.secret_variable(name, &variable_key(name)));
        plain.chain(secret).collect()
    }

    fn kubeconfig_volume(&self) -> Volume {
        let item = KeyToPath {
            key: KUBECONFIG_KEY.into(),
            path: KUBECONFIG_KEY.into(),
            ..KeyToPath::default()
        };
        let secret = SecretVolumeSource {
            secret_name: Some(self.secret_name()),
            items: Some(vec![item]),
            ..SecretVolumeSource::default()
        };
        Volume {
            name: "kubeconfig".into(),
            secret: Some(secret),
            ..Volume::default()
        }
    }

    fn api_service_spec(&self) -> ServiceSpec {
        ServiceSpec {
            ports: Some(vec![pod::service_port("grpc", API_PORT)]),
            selector: Some(self.pod_labels()),
            ..ServiceSpec::default()
        }
    }

    fn headless_service(&self) -> Service {
        let spec = ServiceSpec {
            cluster_ip: Some("None".into()),
            ..self.api_service_spec()
        };
        Service {
            metadata: self.metadata(self.stem()),
            spec: Some(spec),
            status: None,
        }
    }

    fn exposed_service(&self) -> Service {
        // A node that forwards to another puts its own address in place of the one to be judged.
        let forwarding = if self.expose_cidrs.is_empty() {
            "Cluster"
        } else {
            "Local"
        };
        let spec = ServiceSpec {
            type_: Some("NodePort".into()),
            external_traffic_policy: Some(forwarding.into()),
            ..self.api_service_spec()
        };
        let metadata = self.workload_metadata(self.exposed_service_name(), Program::Service);
        Service {
            metadata,
            spec: Some(spec),
            status: None,
        }
    }
}
