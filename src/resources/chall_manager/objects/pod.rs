//! What the pods of the service, the janitor and etcd have in common.

use go_semver::Version;
use k8s_openapi::api::core::v1::{
    Capabilities, Container, ContainerPort, EnvVar, HTTPGetAction, LocalObjectReference,
    PersistentVolumeClaimVolumeSource, PodSecurityContext, PodSpec, PodTemplateSpec, Probe,
    ResourceRequirements, SeccompProfile, SecurityContext, ServicePort, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::labels::{LabelSet, Program};
use super::strings;
use crate::resources::chall_manager::arguments::{ChallManager, DEFAULT_TAG, Otel};
use crate::validated::Quantities;

/// The `nonroot` user of distroless images.
const UNPRIVILEGED_USER: i64 = 65532;
const COVERAGE_PATH: &str = "/etc/coverdir";

impl ChallManager {
    /// The image `repository`, from `registry` if there is one and otherwise from `home`.
    pub(super) fn image(&self, home: &str, repository: &str) -> String {
        format!(
            "{}/{repository}",
            self.registry.or(home).trim_end_matches('/')
        )
    }

    /// The container of the service or the janitor, with the settings that both read.
    pub(super) fn program_container(&self, program: Program, mut env: Vec<EnvVar>) -> Container {
        env.push(variable("LOG_LEVEL", self.log_level.as_str()));
        env.extend(
            self.otel
                .iter()
                .flat_map(|otel| self.telemetry(otel, program)),
        );
        let coverage = self.romeo_claim_name.get();
        env.extend(coverage.map(|_| variable("GOCOVERDIR", COVERAGE_PATH)));
        let repository = format!("ctferio/{}:{}", program.name(), self.tag.or(DEFAULT_TAG));
        Container {
            env: Some(env),
            volume_mounts: coverage.map(|_| vec![mount("coverdir", COVERAGE_PATH)]),
            ..container(program.name(), self.image("docker.io", &repository))
        }
    }

    pub(super) fn coverage_volume(&self) -> Option<Volume> {
        self.romeo_claim_name
            .get()
            .map(|claim| claim_volume("coverdir", claim.into()))
    }

    pub(super) fn traced_name(&self, otel: &Otel, program: Program) -> String {
        let prefix = if otel.service_name.is_empty() {
            &*self.name
        } else {
            &otel.service_name
        };
        format!("{prefix}-{}", program.name())
    }

    fn telemetry(&self, otel: &Otel, program: Program) -> Vec<EnvVar> {
        let mut env = vec![
            variable("OTEL_SERVICE_NAME", &self.traced_name(otel, program)),
            variable("OTEL_EXPORTER_OTLP_ENDPOINT", &otel.endpoint.url()),
            variable("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ];
        env.extend(
            otel.insecure
                .then(|| variable("OTEL_EXPORTER_OTLP_INSECURE", "true")),
        );
        // Releases before 0.6.4 export nothing without this switch.
        let version = Version::parse(self.tag.or(DEFAULT_TAG));
        if version
            .is_ok_and(|version| (version.major(), version.minor(), version.patch()) < (0, 6, 4))
        {
            env.push(variable("TRACING", "true"));
        }
        env
    }

    /// A pod that runs as an unprivileged user and has no access to the API server.
    pub(super) fn confined_pod(&self, containers: Vec<Container>) -> PodSpec {
        let pull_secrets = self
            .image_pull_secrets
            .iter()
            .map(|name| LocalObjectReference {
                name: name.to_string(),
            });
        PodSpec {
            containers,
            automount_service_account_token: Some(false),
            enable_service_links: Some(false),
            image_pull_secrets: if_any(pull_secrets.collect()),
            security_context: Some(PodSecurityContext {
                run_as_non_root: Some(true),
                run_as_user: Some(UNPRIVILEGED_USER),
                run_as_group: Some(UNPRIVILEGED_USER),
                fs_group: Some(UNPRIVILEGED_USER),
                seccomp_profile: Some(SeccompProfile {
                    type_: "RuntimeDefault".into(),
                    ..SeccompProfile::default()
                }),
                ..PodSecurityContext::default()
            }),
            ..PodSpec::default()
        }
    }
}

/// A container with no capabilities and a read-only root.
pub(super) fn container(name: &str, image: String) -> Container {
    Container {
        name: name.into(),
        image: Some(image),
        security_context: Some(SecurityContext {
            read_only_root_filesystem: Some(true),
            ..no_privileges()
        }),
        ..Container::default()
    }
}

pub(super) fn no_privileges() -> SecurityContext {
    SecurityContext {
        allow_privilege_escalation: Some(false),
        capabilities: Some(Capabilities {
            add: None,
            drop: Some(strings(["ALL"])),
        }),
        ..SecurityContext::default()
    }
}

pub(super) fn template(labels: LabelSet, pod: PodSpec) -> PodTemplateSpec {
    let metadata = ObjectMeta {
        labels: Some(labels),
        ..ObjectMeta::default()
    };
    PodTemplateSpec {
        metadata: Some(metadata),
        spec: Some(pod),
    }
}

pub(super) fn shell(script: &str) -> Vec<String> {
    // A checkout on Windows may have changed the line endings.
    strings(["sh", "-c", &script.replace('\r', "")])
}

/// Keeps the kubelet from expanding `$(NAME)` in a variable or an argument.
pub(super) fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub(super) fn variable(name: &str, value: &str) -> EnvVar {
    EnvVar {
        name: name.into(),
        value: (!value.is_empty()).then(|| literal(value)),
        value_from: None,
    }
}

pub(super) fn resources(
    requests: &Quantities,
    limits: &Quantities,
) -> Option<ResourceRequirements> {
    let list = |amounts: &Quantities| {
        (!amounts.is_empty()).then(|| {
            amounts
                .iter()
                .map(|(name, amount)| (name.to_string(), amount.into()))
                .collect()
        })
    };
    let resources = ResourceRequirements {
        requests: list(requests),
        limits: list(limits),
        claims: None,
    };
    (resources != ResourceRequirements::default()).then_some(resources)
}

pub(super) fn requests(cpu: &str, memory: &str) -> ResourceRequirements {
    let amounts = [("cpu", cpu), ("memory", memory)]
        .map(|(name, amount)| (name.into(), Quantity(amount.into())));
    ResourceRequirements {
        requests: Some(amounts.into()),
        ..ResourceRequirements::default()
    }
}

pub(super) fn mount(name: &str, path: &str) -> VolumeMount {
    VolumeMount {
        name: name.into(),
        mount_path: path.into(),
        ..VolumeMount::default()
    }
}

pub(super) fn claim_volume(name: &str, claim_name: String) -> Volume {
    let claim = PersistentVolumeClaimVolumeSource {
        claim_name,
        read_only: None,
    };
    Volume {
        name: name.into(),
        persistent_volume_claim: Some(claim),
        ..Volume::default()
    }
}

pub(super) fn container_port(name: &str, port: u16) -> ContainerPort {
    ContainerPort {
        name: Some(name.into()),
        container_port: port.into(),
        ..ContainerPort::default()
    }
}

pub(super) fn service_port(name: &str, port: u16) -> ServicePort {
    ServicePort {
        name: Some(name.into()),
        port: port.into(),
        ..ServicePort::default()
    }
}

pub(super) fn http_probe(path: &str, port: u16) -> Probe {
    let get = HTTPGetAction {
        path: Some(path.into()),
        port: IntOrString::Int(port.into()),
        ..HTTPGetAction::default()
    };
    Probe {
        http_get: Some(get),
        timeout_seconds: Some(3),
        ..Probe::default()
    }
}

pub(super) fn if_any<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
