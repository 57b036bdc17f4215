//! The calls that can be made on a release.

use futures::future::join3;
use helm_chart::Chart;
use kube_ops::Cluster;

use crate::operation::Operation;
use crate::storage::Store;
use crate::{Call, Converged, Driver, Error, Failure, Memo, Observation, Options, Plan, Spec};

/// A release, which need not exist. In each call, `memo` is `None` while the caller does not manage it yet.
#[derive(Clone)]
pub struct Release {
    cluster: Cluster,
    store: Store,
}

impl Release {
    pub fn new(cluster: Cluster, driver: Driver, namespace: &str, name: &str) -> Self {
        Self {
            cluster,
            store: Store {
                driver,
                namespace: namespace.to_owned(),
                name: name.to_owned(),
            },
        }
    }

    /// Reads the release's state and drift; `None` if the API server has no such release.
    ///
    /// When nothing has changed since `memo`, this is one wave of metadata reads. An import passes an empty memo.
    pub async fn observe(
        &self,
        memo: &Memo,
        options: &Options,
        call: &Call,
    ) -> Result<Option<Observation>, Error> {
        Box::pin(self.operation(options, call).observe(memo)).await
    }

    /// Reads what a [`plan`](Self::plan) of an install will ask first, for a caller that has a chart to fetch.
    pub async fn read_ahead_of_install(&self, options: &Options, call: &Call) {
        let operation = self.operation(options, call);
        let session = operation.session();
        let reads = join3(
            operation.read_ahead(None),
            session.version(),
            session.api_versions(),
        );
        _ = Box::pin(reads).await;
    }

    /// Reads what the next call will ask first, for a caller that has a check of its own to make.
    pub async fn read_ahead(&self, memo: &Memo, options: &Options, call: &Call) {
        Box::pin(self.operation(options, call).read_ahead(Some(memo))).await;
    }

    /// Says what [`converge`](Self::converge) would do, and changes nothing.
    pub async fn plan(
        &self,
        memo: Option<&Memo>,
        chart: &Chart,
        spec: &Spec,
        options: &Options,
        call: &Call,
    ) -> Result<Plan, Error> {
        let operation = self.operation(options, call);
        let mut plan = Box::pin(operation.plan(memo, chart, spec)).await?;
        plan.warnings.extend(operation.into_warnings());
        Ok(plan)
    }

    /// Installs, resumes, upgrades or repairs the release, whichever its state calls for.
    pub async fn converge(
        &self,
        memo: Option<&Memo>,
        chart: &Chart,
        spec: &Spec,
        options: &Options,
        call: &Call,
    ) -> Result<Converged, Failure> {
        let mut operation = self.operation(options, call);
        if memo.is_none() {
            operation = operation.on_first_contact();
        }
        let result = Box::pin(operation.converge(memo, chart, spec)).await;
        conclude(result, operation)
    }

    /// Repairs drift from the stored manifest, with no chart, no hooks and no new revision.
    pub async fn repair(
        &self,
        memo: &Memo,
        options: &Options,
        call: &Call,
    ) -> Result<Converged, Failure> {
        let operation = self.operation(options, call);
        let result = Box::pin(operation.repair(memo)).await;
        conclude(result.map_err(Failure::from), operation)
    }

    /// Removes the release's objects and then its records, and returns warnings. A release that is gone is no error.
    pub async fn uninstall(
        &self,
        memo: &Memo,
        options: &Options,
        call: &Call,
    ) -> Result<Vec<String>, Error> {
        let operation = self.operation(options, call);
        Box::pin(operation.uninstall(memo)).await?;
        Ok(operation.into_warnings())
    }

    fn operation<'a>(&'a self, options: &'a Options, call: &'a Call) -> Operation<'a> {
        Operation::new(&self.cluster, &self.store, options, call)
    }
}

fn conclude(
    result: Result<Observation, Failure>,
    operation: Operation<'_>,
) -> Result<Converged, Failure> {
    let warnings = operation.into_warnings();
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
