//! A release as the state knows it, which is enough to refresh and destroy it.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use helm_release::{Memo, Observation, Options, Release};
use helm_source::Pin;
use protocol::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::kinds::object_set::{Policy, forget_hint, warn};
use crate::provider::Call;

pub(crate) struct Target {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) options: Options,
}

/// What private state holds of one release.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tracked {
    pub(crate) memo: Memo,
    /// The chart last applied. Someone else's upgrade leaves it, so that the next apply goes back to it.
    pub(super) chart: Option<AppliedChart>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AppliedChart {
    pub(super) version: String,
    pub(super) digest: String,
}

impl Tracked {
    /// None until the first apply of an imported release.
    pub(crate) fn pin(&self) -> Option<Pin> {
        let AppliedChart { version, digest } = self.chart.clone()?;
        Some(Pin { version, digest })
    }

    pub(super) fn remember(&mut self, mut observation: Observation) -> Observation {
        self.memo = std::mem::take(&mut observation.memo);
        observation
    }
}

impl Target {
    /// None if the cluster says that the release is gone.
    pub(crate) async fn refresh(
        &self,
        call: &Call,
        tracked: &mut Tracked,
    ) -> Result<Option<Observation>> {
        let observation = self
            .release(call)?
            .observe(&tracked.memo, &self.options, &engine_call(call))
            .await
            .map_err(|error| self.explain_in_state(&error))?;
        Ok(observation.map(|observation| tracked.remember(observation)))
    }

    /// Reads what a change to the release will ask first, so that a check before it costs no round trip.
    pub(crate) async fn read_ahead(&self, call: &Call, tracked: &Tracked) {
        if let Ok(release) = self.release(call) {
            let engine = engine_call(call);
            release
                .read_ahead(&tracked.memo, &self.options, &engine)
                .await;
        }
    }

    pub(super) async fn read_ahead_of_install(&self, call: &Call) {
        if let Ok(release) = self.release(call) {
            let engine = engine_call(call);
            release.read_ahead_of_install(&self.options, &engine).await;
        }
    }

    pub(crate) async fn destroy(&self, call: &Call, tracked: &Tracked) -> Result<()> {
        let warnings = self
            .release(call)?
            .uninstall(&tracked.memo, &self.options, &engine_call(call))
            .await
            .map_err(|error| self.explain_in_state(&error))?;
        warn(call, self, "was uninstalled with warnings", &warnings);
        Ok(())
    }

    /// Opens the connection while the chart is fetched, with a request that is due anyway and whose
    /// answer is kept. A failure is met again by the first request that needs the cluster.
    pub(super) fn connect_ahead(&self, call: &Call) {
        if let Ok(cluster) = call.provider().cluster() {
            let session = cluster.session(call.cancel().clone(), self.options.timeout);
            tokio::spawn(async move { session.identity().await });
        }
    }

    pub(super) fn release(&self, call: &Call) -> Result<Release> {
        let provider = call.provider();
        Ok(Release::new(
            provider.cluster()?.clone(),
            provider.helm_driver(),
            &self.namespace,
            &self.name,
        ))
    }

    pub(super) fn explain(&self, error: &helm_release::Error) -> Diagnostic {
        Diagnostic::new(format!("{self} {}", error.summary())).detail(error.to_string())
    }

    /// For a refresh or a destroy, which leaves the release in state.
    fn explain_in_state(&self, error: &helm_release::Error) -> Diagnostic {
        match error.cluster_error().and_then(forget_hint) {
            Some(hint) => self.explain(error).detail(format!("{error}\n\n{hint}")),
            None => self.explain(error),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Release {}/{}", self.namespace, self.name)
    }
}

pub(super) fn engine_call(call: &Call) -> helm_release::Call {
    let report = protocol::Report::clone(call);
    helm_release::Call {
        cancel: call.cancel().clone(),
        on_secret: Some(Arc::new(move |secret| report.secret(secret))),
        recent: call.provider().recent(),
    }
}

/// What the arguments that every resource has mean for a release.
pub(crate) fn release_options(policy: &Policy) -> Options {
    let rules = policy.rules();
    Options {
        wait: policy.wait,
        timeout: policy.oversight.timeout(),
        preview: policy.oversight.detail(),
        repair_drift: policy.oversight.repairs_drift(),
        take_ownership: rules.take_ownership,
        ignore_fields: rules.ignore_fields,
        allow_recreate: rules.allow_recreate,
        ..Options::default()
    }
}
