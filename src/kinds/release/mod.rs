//! Helm releases: the one of `windlass_helm_release`, or the several of the add-ons.

mod chart_pin;
mod converge;
mod engine;
mod installed;
mod observe;
mod preview;
mod release_set;
mod resolve;
mod schedule;

use std::collections::BTreeMap;

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::Changes;
use protocol::{Diagnostic, Model, Moved, Object, Partial, Plan, Presence, Report};
use serde_json::{Map, Value};

pub(crate) use release_set::{ChartChoice, DeclaredRelease, ReleaseId, ReleaseOutputs, ReleaseSet};

use self::installed::{Installed, ReleaseState};
use self::resolve::Resolved;
use self::schedule::at_once;
use crate::arguments::ApplyOptions;
use crate::lifecycle::{Action, Context, Imported, Kind, Preview, Prior, StateMut};
use crate::provider::Call;

#[derive(Model)]
pub(crate) struct Releases<R: ReleaseSet> {
    #[attribute(flatten)]
    pub(crate) set: R,
    #[attribute(flatten)]
    options: ApplyOptions,
}

impl<R: ReleaseSet> Kind for Releases<R> {
    const TYPE_NAME: &'static str = R::NAME;
    const TYPE_DESCRIPTION: &'static str = R::DESCRIPTION;
    // A release's records say whether its last operation succeeded.
    const OBSERVES_FAILURE: bool = true;

    type Outputs = R::Outputs;
    type Private = BTreeMap<R::Key, ReleaseState>;
    type Resolved = Resolved<R::Key>;

    fn subject(prior: Prior<'_, Self>) -> Result<String> {
        Ok(prior.arguments.set.subject())
    }

    fn validate(config: &Partial<Self>, report: &Report) -> Result<()> {
        R::validate(&config.part(Self::SET), report);
        Ok(())
    }

    async fn plan(
        call: &Call,
        plan: &mut Plan<'_, Self, R::Outputs>,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<()> {
        let mut plan = plan.with_arguments(Self::SET);
        R::plan(&mut plan, prior, call)?;
        if !plan.is_known() && !plan.is_replacement() && call.provider().has_charts() {
            chart_pin::promise_known_charts(call, &mut plan, prior).await?;
        }
        Ok(())
    }

    async fn resolve(
        &self,
        context: &Context,
        prior: Option<Prior<'_, Self>>,
        planned: Option<&Partial<R::Outputs>>,
    ) -> Result<Option<Self::Resolved>> {
        resolve::resolve(self, context, prior, planned).await
    }

    fn promise(
        plan: &mut Plan<'_, Self, R::Outputs>,
        resolved: Option<&Self::Resolved>,
        _: Option<Prior<'_, Self>>,
    ) {
        if let Some(resolved) = resolved {
            let mut plan = plan.with_arguments(Self::SET);
            R::Outputs::promise(&mut plan, resolved.charts(), !resolved.makes_revisions());
        }
    }

    fn is_outdated(&self, resolved: &Self::Resolved, prior: Prior<'_, Self>) -> Result<bool> {
        Ok(resolved.makes_revisions() || self.starts_to_store_manifest(prior.arguments))
    }

    async fn forecast(
        &self,
        context: &Context,
        resolved: &Self::Resolved,
        _: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Option<Changes>> {
        preview::forecast(self, context, resolved, prior).await
    }

    async fn preview(
        &self,
        context: &Context,
        resolved: &Self::Resolved,
        _: Action,
        _: Option<Prior<'_, Self>>,
    ) -> Result<Vec<Preview>> {
        Ok(preview::preview::<R>(context, resolved).await)
    }

    async fn converge(
        &self,
        context: &Context,
        resolved: &Self::Resolved,
        _: Action,
        previous: Option<&Self>,
        mut state: StateMut<'_, Self>,
    ) -> Result<()> {
        converge::converge(self, context, resolved, previous, &mut state).await?;
        if previous.is_some_and(|previous| self.starts_to_store_manifest(previous)) {
            observe::read_outputs(self, context, state).await?;
        }
        Ok(())
    }

    fn record(&self, resolved: &Self::Resolved, state: StateMut<'_, Self>) {
        state.outputs.identify(&self.set);
        if resolved.makes_revisions() {
            state.outputs.pin_files(&self.set);
        }
        for (key, release) in &resolved.releases {
            state.private.entry(*key).or_default().source = Some((&release.chart).into());
        }
    }

    async fn observe(&self, context: &Context, state: StateMut<'_, Self>) -> Result<Presence> {
        observe::observe(self, context, state).await
    }

    async fn warn_of_removal(context: &Context, prior: Prior<'_, Self>) {
        R::warn_of_removal(context, &Installed::ids(&Installed::all(prior))).await;
    }

    fn objects(prior: Prior<'_, Self>) -> Vec<ObjectRef> {
        let mut objects = Vec::new();
        for release in prior.private.values() {
            objects.extend(release.last_applied.observed_objects().objects().cloned());
        }
        objects
    }

    async fn data_at_stake(context: &Context, prior: Prior<'_, Self>) -> Result<Vec<ObjectRef>> {
        let reads = Installed::all(prior).into_iter().map(|(key, release)| {
            let engine = prior.arguments.engine(context, key, &release.id);
            (key, async move {
                engine.data_at_stake(&release.state.last_applied).await
            })
        });
        let found: Result<Vec<_>> = at_once(reads.collect()).await.into_values().collect();
        Ok(found?.concat())
    }

    async fn remove(&self, context: &Context, mut state: StateMut<'_, Self>) -> Result<()> {
        let mut installed = Installed::all(state.as_prior(self));
        let keys = installed.keys().copied().collect();
        let result = converge::uninstall(self, context, &self.set, keys, &mut installed).await;
        Installed::store(installed, &self.set, &mut state);
        result
    }

    async fn import(context: &Context, id: &str) -> Result<Imported<Self>> {
        Self::imported(R::import(context, id).await?)
    }

    fn move_from(source: &Moved, _: &Report) -> Result<Option<Imported<Self>>> {
        R::move_from(source)?.map(Self::imported).transpose()
    }
}

impl<R: ReleaseSet> Releases<R> {
    /// An apply then has to read the release, even if it writes nothing.
    fn starts_to_store_manifest(&self, previous: &Self) -> bool {
        self.set.stores_manifest() && !previous.set.stores_manifest()
    }

    /// The first plan compares the release's record with the configuration, so no apply has to be forced.
    fn imported(mut arguments: Map<String, Value>) -> Result<Imported<Self>> {
        let timeout = arguments
            .remove("timeout")
            .and_then(|seconds| seconds.as_u64());
        let (arguments, mut outputs) = (Self::from_json(arguments.into())?, R::Outputs::default());
        outputs.identify(&arguments.set);
        Ok(Imported {
            arguments,
            outputs,
            private: BTreeMap::new(),
            needs_apply: false,
            timeout,
        })
    }
}

/// The error of one release among several has to name it, and points at arguments that the resource lacks.
fn attribute_to<R: ReleaseSet>(key: R::Key, error: anyhow::Error) -> Diagnostic {
    let cause = Diagnostic::from(error);
    match R::MEMBER {
        Some(member) => {
            Diagnostic::new(format!("{member} {key}: {}", cause.summary)).detail(cause.detail)
        }
        None => cause,
    }
}
