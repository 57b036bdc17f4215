//! The calls that can be made on a release.

use std::sync::Mutex;

use helm_chart::Chart;
use kube_client::{Cluster, ObjectRef, Session};
use kube_ops::Changes;

use crate::context::Context;
use crate::describe::{self, Description, Inputs};
use crate::storage::Store;
use crate::{Call, Driver, Error, Failure, LastApplied, Observation, Options, Plan, Spec};
use crate::{action, observe, ownership, plan};

/// A release, which need not exist. `last_applied` is `None` in a call as long as the caller does not manage it.
#[derive(Clone)]
pub struct Release {
    cluster: Cluster,
    store: Store,
}

pub struct Converged {
    pub observation: Observation,
    pub warnings: Vec<String>,
}

impl Release {
    pub fn new(cluster: Cluster, driver: Driver, namespace: &str, name: &str) -> Self {
        let store = Store {
            driver,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        };
        Self { cluster, store }
    }

    /// Reads the release's state and drift, or returns `None` if the API server has no such release.
    ///
    /// If nothing has changed, this costs one round trip of metadata reads. An import passes an empty `last_applied`.
    pub async fn observe(
        &self,
        last_applied: &LastApplied,
        options: &Options,
        call: &Call,
    ) -> Result<Option<Observation>, Error> {
        let cx = self.context(Some(last_applied), options, call);
        Box::pin(observe::observe(&cx)).await
    }

    /// Reads the newest `count` revisions, or returns `None` if the release has no records.
    pub async fn describe(
        &self,
        session: &Session,
        count: usize,
    ) -> Result<Option<Description>, Error> {
        Box::pin(describe::describe(&self.store, session, count)).await
    }

    /// Reads what an import can know of the release's arguments, or returns `None` if it is not installed.
    pub async fn inputs(&self, session: &Session) -> Result<Option<Inputs>, Error> {
        Box::pin(describe::inputs(&self.store, session)).await
    }

    /// Says what [`converge`](Self::converge) would do, and changes nothing.
    pub async fn plan(
        &self,
        last_applied: Option<&LastApplied>,
        chart: &Chart,
        spec: &Spec,
        options: &Options,
        call: &Call,
    ) -> Result<Plan, Error> {
        let cx = self.context(last_applied, options, call);
        let mut plan = Box::pin(plan::plan(&cx, chart, spec)).await?;
        plan.warnings.extend(cx.into_warnings());
        Ok(plan)
    }

    /// Says what an upgrade changes, unless that depends on the cluster. The same arguments always give the same answer.
    pub async fn forecast_upgrade(
        &self,
        last_applied: &LastApplied,
        chart: &Chart,
        spec: &Spec,
        options: &Options,
        call: &Call,
    ) -> Result<Option<Changes>, Error> {
        let cx = self.context(Some(last_applied), options, call);
        Box::pin(plan::forecast_upgrade(&cx, chart, spec)).await
    }

    /// Installs, resumes, upgrades or repairs the release, whichever its state calls for.
    pub async fn converge(
        &self,
        last_applied: Option<&LastApplied>,
        chart: &Chart,
        spec: &Spec,
        options: &Options,
        call: &Call,
    ) -> Result<Converged, Failure> {
        let mut cx = self.context(last_applied, options, call);
        if cx.is_create {
            // The same apply may have created the cluster only seconds ago.
            cx.base_session = cx.base_session.first_contact();
        }
        let result = Box::pin(action::converge(&cx, chart, spec)).await;
        with_warnings(result, cx.into_warnings())
    }

    /// Starts a create of several releases, which must not take any while another create is at work on one of them.
    pub async fn check_vacant(&self, options: &Options, call: &Call) -> Result<(), Error> {
        let mut cx = self.context(None, options, call);
        cx.base_session = cx.base_session.first_contact();
        Box::pin(action::check_vacant(&cx)).await
    }

    /// Ends a create with [`Options::unfinished`], and returns what to store. It fails if another create got there first.
    pub async fn finish(
        &self,
        last_applied: &LastApplied,
        options: &Options,
        call: &Call,
    ) -> Result<LastApplied, Error> {
        let cx = self.context(Some(last_applied), options, call);
        Box::pin(ownership::finish(&cx)).await
    }

    /// Repairs drift from the stored manifest, with no chart, no hooks and no new revision.
    ///
    /// Unless `on_drift` is [`Repair`](crate::OnDrift::Repair), this only observes the release.
    pub async fn repair(
        &self,
        last_applied: &LastApplied,
        options: &Options,
        call: &Call,
    ) -> Result<Converged, Failure> {
        let cx = self.context(Some(last_applied), options, call);
        let result = Box::pin(action::repair(&cx)).await;
        with_warnings(result.map_err(Failure::from), cx.into_warnings())
    }

    /// Deletes the release's objects and then its records, and returns warnings. A release that is gone, or that
    /// another owner has taken over, is left alone.
    pub async fn uninstall(
        &self,
        last_applied: &LastApplied,
        options: &Options,
        call: &Call,
    ) -> Result<Vec<String>, Error> {
        let cx = self.context(Some(last_applied), options, call);
        Box::pin(action::uninstall(&cx)).await?;
        Ok(cx.into_warnings())
    }

    /// Names the objects that hold data and that [`uninstall`](Self::uninstall) would delete.
    pub async fn data_at_stake(
        &self,
        last_applied: &LastApplied,
        options: &Options,
        call: &Call,
    ) -> Result<Vec<ObjectRef>, Error> {
        let cx = self.context(Some(last_applied), options, call);
        Box::pin(action::data_at_stake(&cx)).await
    }

    fn context<'a>(
        &'a self,
        last_applied: Option<&'a LastApplied>,
        options: &'a Options,
        call: &'a Call,
    ) -> Context<'a> {
        Context {
            store: &self.store,
            options,
            call,
            last_applied: last_applied.unwrap_or(&LastApplied::EMPTY),
            is_create: last_applied.is_none(),
            base_session: self.cluster.session(call.cancel.clone(), options.timeout),
            warnings: Mutex::default(),
        }
    }
}

fn with_warnings(
    result: Result<Observation, Failure>,
    warnings: Vec<String>,
) -> Result<Converged, Failure> {
    match result {
        Ok(observation) => Ok(Converged {
            observation,
            warnings,
        }),
        Err(failure) => Err(Failure {
            warnings,
            ..failure
        }),
    }
}
