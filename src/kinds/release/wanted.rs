//! A release as the configuration wants it: planning it, and getting there.

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::{OptionFuture, try_join};
use helm_chart::Chart;
use helm_release::{Action, Converged, Failure, Memo, Observation, Spec};
use helm_source::{ChartRef, Pin, Resolved};
use kube_ops::{Detail, Preview, Rules};

use super::target::{AppliedChart, Target, Tracked, engine_call};
use crate::arguments::source_error;
use crate::kinds::object_set::{plan_drift, warn};
use crate::provider::Call;

const KEPT: &str =
    "Its chart and values already match the configuration, so the apply makes no new revision.";

pub(crate) struct Wanted {
    pub(crate) target: Target,
    pub(crate) chart: ChartRef,
    pub(crate) spec: Spec,
}

/// How much of the last choice of chart still holds. A local chart is read again whatever this says.
pub(crate) enum Held {
    Nothing,
    /// This version, if the source has it and the configuration allows it.
    Version(String),
    /// Exactly this content, which a plan need not download.
    Content(Pin),
}

/// The release as the last refresh found it.
pub(crate) struct Prior<'a> {
    pub(crate) tracked: &'a Tracked,
    pub(crate) drift: &'a [String],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Nothing,
    /// Objects are put back from the stored manifest. Only `drift` changes.
    Repair,
    /// Any output may change.
    Converge,
}

pub(crate) struct Failed {
    pub(crate) error: anyhow::Error,
    /// What the failure left, if that could be seen.
    pub(crate) observation: Option<Box<Observation>>,
}

impl From<anyhow::Error> for Failed {
    fn from(error: anyhow::Error) -> Self {
        Self {
            error,
            observation: None,
        }
    }
}

impl Held {
    /// Settles on a chart, which comes along if it had to be loaded for that.
    pub(crate) async fn choose(
        self,
        call: &Call,
        reference: &ChartRef,
    ) -> Result<(Pin, Option<Chart>)> {
        let sources = || call.provider().charts();
        let loaded = |found: Resolved| (found.pin, Some(found.chart));
        match self {
            _ if reference.is_local() => {}
            Self::Content(pin) => return Ok((pin, None)),
            Self::Version(version) if allows(reference, &version) => {
                let exact = ChartRef {
                    version: Some(version),
                    ..reference.clone()
                };
                match sources()?.resolve(&exact).await {
                    Err(helm_source::Error::NoSuchVersion { .. }) => {}
                    outcome => return outcome.map(loaded).map_err(source_error),
                }
            }
            Self::Version(_) | Self::Nothing => {}
        }
        sources()?
            .resolve(reference)
            .await
            .map(loaded)
            .map_err(source_error)
    }
}

fn allows(reference: &ChartRef, version: &str) -> bool {
    let Some(range) = reference
        .version
        .as_deref()
        .filter(|range| !range.is_empty())
    else {
        return true;
    };
    let parsed = range
        .parse::<go_semver::Constraints>()
        .ok()
        .zip(version.parse().ok());
    parsed.is_some_and(|(range, version)| range.matches(&version))
}

impl Wanted {
    /// Terraform plans again during the apply, which needs no second preview: that is `is_for_apply`.
    pub(crate) async fn plan(
        &self,
        call: &Call,
        held: Held,
        prior: Option<Prior<'_>>,
        is_for_apply: bool,
    ) -> Result<(Pin, Step)> {
        self.target.connect_ahead(call);
        let previews = !is_for_apply && call.provider().has_charts();
        let reading =
            (previews && prior.is_none()).then(|| self.target.read_ahead_of_install(call));
        let reading = OptionFuture::from(reading).map(Ok);
        let ((pin, chart), _) = try_join(held.choose(call, &self.chart), reading).await?;
        if let Some(prior) = &prior
            && prior.tracked.memo.is_current(&pin.digest, &self.spec)
        {
            return Ok((pin, self.plan_repair(call, prior.drift)));
        }
        if previews {
            let chart = match chart {
                Some(chart) => chart,
                None => self.load(call, &pin).await?,
            };
            self.preview(call, &chart, prior.map(|prior| &prior.tracked.memo))
                .await?;
        }
        Ok((pin, Step::Converge))
    }

    /// `tracked` is brought up to date also on failure.
    pub(crate) async fn apply(
        &self,
        call: &Call,
        pin: &Pin,
        tracked: &mut Tracked,
        is_new: bool,
    ) -> Result<Observation, Failed> {
        let (release, options) = (self.target.release(call)?, &self.target.options);
        let engine = engine_call(call);
        let outcome = match Some(&tracked.memo).filter(|_| !is_new) {
            Some(memo) if memo.is_current(&pin.digest, &self.spec) => {
                release.repair(memo, options, &engine).await
            }
            memo => {
                let chart = self.load(call, pin).await?;
                release
                    .converge(memo, &chart, &self.spec, options, &engine)
                    .await
            }
        };
        match outcome {
            Ok(Converged {
                observation,
                warnings,
            }) => {
                warn(call, &self.target, "was applied with warnings", &warnings);
                let Pin { version, digest } = pin.clone();
                tracked.chart = Some(AppliedChart { version, digest });
                Ok(tracked.remember(observation))
            }
            Err(Failure {
                error,
                observation,
                warnings,
            }) => {
                warn(
                    call,
                    &self.target,
                    "had warnings before it failed",
                    &warnings,
                );
                Err(Failed {
                    error: self.target.explain(&error).into(),
                    observation: observation.map(|seen| Box::new(tracked.remember(*seen))),
                })
            }
        }
    }

    async fn load(&self, call: &Call, pin: &Pin) -> Result<Chart> {
        let download = call.provider().charts()?.pinned(&self.chart, pin);
        let found = call.cancel().run_until_cancelled(download).await;
        let found = found.with_context(|| format!("{} was interrupted", self.target))?;
        Ok(found.map_err(source_error)?.chart)
    }

    fn plan_repair(&self, call: &Call, drift: &[String]) -> Step {
        let (target, options) = (&self.target, &self.target.options);
        if !plan_drift(options.repair_drift, call, target, drift) {
            return Step::Nothing;
        }
        let preview = Preview::between(
            &[],
            &[],
            &target.namespace,
            options.preview,
            &Rules::default(),
        );
        let preview = Some(preview.repairing(drift)).filter(|preview| !preview.is_empty());
        warn(
            call,
            target,
            "will be repaired, with no new revision",
            preview.as_slice(),
        );
        Step::Repair
    }

    async fn preview(&self, call: &Call, chart: &Chart, memo: Option<&Memo>) -> Result<()> {
        let (target, engine) = (&self.target, engine_call(call));
        let Target {
            namespace,
            name,
            options,
        } = target;
        let plan = if call.provider().has_cluster() {
            let release = target.release(call)?;
            release
                .plan(memo, chart, &self.spec, options, &engine)
                .await
        } else {
            helm_release::plan_offline(namespace, name, chart, &self.spec, options, &engine).await
        }
        .map_err(|error| target.explain(&error))?;
        let (what, preview) = match plan.action {
            Action::Install => ("will be installed", plan.preview),
            Action::Upgrade => ("will be upgraded", plan.preview),
            Action::Keep => (
                "will keep its revision",
                (options.preview != Detail::Off).then(|| KEPT.to_owned()),
            ),
        };
        warn(call, target, what, preview.as_slice());
        warn(call, target, "needs attention", &plan.warnings);
        Ok(())
    }
}
