//! The arguments that say how objects are applied and watched over.

use std::fmt::Display;
use std::time::Duration;

use anyhow::Result;
use kube_ops::{Detail, FieldPath, IgnoredField, Rules, Session};
use protocol::{Model, Parsed, Report};

use super::warn;
use crate::provider::Call;

#[derive(Model, Clone, Copy, PartialEq, Eq)]
enum OnDrift {
    Repair,
    Warn,
}

#[derive(Model, Clone, Copy)]
enum PreviewDetail {
    Fields,
    Full,
    Off,
}

/// What every resource takes.
#[derive(Model)]
pub(crate) struct Oversight {
    /// The seconds that an apply or a destroy may spend waiting and retrying. A release has that long
    /// for each hook and for its rollout.
    #[attribute(default = 300, range = 1..)]
    timeout: u64,
    /// What a plan does when `drift` is not empty: plan an update that repairs it, or only warn.
    #[attribute(default = "repair")]
    on_drift: OnDrift,
    /// What a plan's warning shows of each changed object. `fields` gives the paths, with values only
    /// where they cannot be secret, such as replicas and images. `full` gives every value but secrets.
    #[attribute(default = "fields")]
    preview: PreviewDetail,
}

impl Oversight {
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    pub(crate) fn detail(&self) -> Detail {
        match self.preview {
            PreviewDetail::Fields => Detail::Fields,
            PreviewDetail::Full => Detail::Full,
            PreviewDetail::Off => Detail::Off,
        }
    }

    pub(crate) fn repairs_drift(&self) -> bool {
        self.on_drift == OnDrift::Repair
    }

    pub(crate) fn session(&self, call: &Call) -> Result<Session> {
        let cluster = call.provider().cluster()?;
        Ok(cluster.session(call.cancel().clone(), self.timeout()))
    }

    /// Whether `drift` calls for an update. If it is only to be reported, this reports it.
    pub(crate) fn plan_drift(
        &self,
        report: &Report,
        subject: impl Display,
        drift: &[String],
    ) -> bool {
        plan_drift(self.repairs_drift(), report, subject, drift)
    }
}

pub(crate) fn plan_drift(
    repairs: bool,
    report: &Report,
    subject: impl Display,
    drift: &[String],
) -> bool {
    if !drift.is_empty() && !repairs {
        let advice = "It stays as it is, since on_drift is \"warn\".".to_owned();
        warn(report, subject, "has drifted", &[drift.join("\n"), advice]);
    }
    !drift.is_empty() && repairs
}

#[derive(Model)]
struct Ignored {
    /// The kind of the objects. Without it, any kind.
    kind: Option<String>,
    /// The name of the objects. Without it, any name.
    name: Option<String>,
    /// The field's path as `drift` prints it, such as `spec.template.spec.containers[name=app].image`.
    path: Parsed<FieldPath>,
}

/// What every resource that owns objects takes.
#[derive(Model)]
pub(crate) struct Policy {
    #[attribute(flatten)]
    pub(crate) oversight: Oversight,
    /// Waits until the objects are ready. A rollout that cannot succeed fails early.
    #[attribute(default = true)]
    pub(crate) wait: bool,
    /// Fields left to someone else. They are not drift, and an update keeps their live values.
    #[attribute(optional)]
    ignore_fields: Vec<Ignored>,
    /// Takes over objects that already exist and belong to something else.
    #[attribute(default)]
    take_ownership: bool,
    /// Objects that hold data, such as claims, namespaces, CRDs and custom resources, and may still be
    /// deleted and created again when an immutable field changes. Each is `Kind/name` or
    /// `Kind/namespace/name`.
    #[attribute(optional)]
    allow_recreate: Vec<String>,
}

impl Policy {
    pub(crate) fn rules(&self) -> Rules {
        let ignored = |field: &Ignored| IgnoredField {
            kind: field.kind.clone(),
            name: field.name.clone(),
            path: field.path.0.clone(),
        };
        Rules {
            ignore_fields: self.ignore_fields.iter().map(ignored).collect(),
            take_ownership: self.take_ownership,
            allow_recreate: self.allow_recreate.clone(),
            ..Rules::default()
        }
    }
}
