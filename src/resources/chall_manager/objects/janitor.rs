//! The janitor, which removes expired instances.
//!
//! It does not wait for the service: a scheduled run that fails is restarted, and a ticker tries
//! again at its next tick.

use anyhow::Result;
use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec};
use k8s_openapi::api::batch::v1::{CronJob, CronJobSpec, JobSpec, JobTemplateSpec};
use k8s_openapi::api::core::v1::{Container, EnvVar, PodSpec, PodTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube_ops::Object;

use super::labels::{Program, selecting};
use super::pod::{self, variable};
use crate::resources::chall_manager::arguments::{ChallManager, DEFAULT_SCHEDULE, DEFAULT_TICKER};

/// Runs may not overlap, so one that hangs would otherwise be the last.
const RUN_DEADLINE_SECONDS: i64 = 3600;

impl ChallManager {
    pub(super) fn janitor(&self) -> Result<Object> {
        let metadata = self.workload_metadata(self.named("janitor"), Program::Janitor);
        Ok(match self.janitor_mode.get() {
            Some("ticker") => Object::from_typed(&self.ticking_janitor(metadata))?,
            _ => Object::from_typed(&self.scheduled_janitor(metadata))?,
        })
    }

    fn scheduled_janitor(&self, metadata: ObjectMeta) -> CronJob {
        let job = JobSpec {
            active_deadline_seconds: Some(RUN_DEADLINE_SECONDS),
            template: self.janitor_pod("OnFailure", None),
            ..JobSpec::default()
        };
        let spec = CronJobSpec {
            schedule: self.janitor_cron.or(DEFAULT_SCHEDULE).into(),
            concurrency_policy: Some("Forbid".into()),
            job_template: JobTemplateSpec {
                metadata: None,
                spec: Some(job),
            },
            ..CronJobSpec::default()
        };
        CronJob {
            metadata,
            spec,
            status: None,
        }
    }

    fn ticking_janitor(&self, metadata: ObjectMeta) -> Deployment {
        let ticker = variable("TICKER", self.janitor_ticker.or(DEFAULT_TICKER));
        let spec = DeploymentSpec {
            replicas: Some(1),
            selector: selecting(self.labels(Program::Janitor)),
            template: self.janitor_pod("Always", Some(ticker)),
            ..DeploymentSpec::default()
        };
        Deployment {
            metadata,
            spec,
            status: None,
        }
    }

    fn janitor_pod(&self, restart_policy: &str, ticker: Option<EnvVar>) -> PodTemplateSpec {
        let mut env = vec![variable("URL", &self.endpoint())];
        env.extend(ticker);
        let container = Container {
            resources: pod::resources(&self.janitor_requests, &self.janitor_limits),
            ..self.program_container(Program::Janitor, env)
        };
        let pod = PodSpec {
            restart_policy: Some(restart_policy.into()),
            volumes: self.coverage_volume().map(|volume| vec![volume]),
            ..self.confined_pod(vec![container])
        };
        pod::template(self.versioned_labels(Program::Janitor), pod)
    }
}
