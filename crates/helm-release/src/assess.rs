//! Gathers the facts about a release and classifies it. A plan and an apply both start here.

use futures::future::join;
use helm_chart::{Chart, Values};

use crate::context::Context;
use crate::error::Error;
use crate::ownership::token_owner;
use crate::render::{ClusterView, Draft, Purpose};
use crate::spec::{Spec, WriteOnly};
use crate::state::{Desired, Facts, State};
use crate::storage::{History, Revision};
use crate::write_only;

pub(crate) struct Assessment<'a> {
    pub history: History,
    pub desired: Desired<'a>,
    pub state: State,
    cluster: ClusterView,
    purpose: Purpose,
}

impl<'a> Assessment<'a> {
    pub(crate) async fn new(
        cx: &Context<'_>,
        history: impl Future<Output = Result<History, Error>>,
        chart: &'a Chart,
        spec: &'a Spec,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let cluster = ClusterView::new(cx.session(), purpose);
        let history = join(history, cluster.prefetch(chart)).await.0?;
        let kept = match spec.write_only {
            WriteOnly::Keep => write_only::last_sent(cx, &history).await?,
            WriteOnly::None | WriteOnly::Send(_) => Values::default(),
        };
        let live = history.serving().or(history.last());
        let desired = Desired::new(cx.namespace(), &cx.store.name, chart, spec, kept, live)?;
        let state = match history.last() {
            Some(last) => State::classify(Facts {
                token: token_owner(cx, &history.records),
                is_create: cx.is_create,
                // Without a token, the caller could not tell the present owner that it has lost the release.
                may_take_over: cx.options.token.is_some()
                    && (cx.options.is_imported || cx.options.upgrade_install),
                is_unfinished_create: history.is_unfinished_create(),
                serving: history.serving().is_some(),
                upgrade_reason: desired.upgrade_reason(last, cx.last_applied),
            }),
            None => State::Absent,
        };
        Ok(Self {
            history,
            desired,
            state,
            cluster,
            purpose,
        })
    }

    /// Renders the next revision.
    pub(crate) async fn draft(&self, cx: &Context<'_>) -> Result<Draft, Error> {
        let cluster = Some(self.cluster.clone());
        Draft::render(&self.desired, &self.history, cluster, cx.call, self.purpose).await
    }
}

/// The error for a release in the state [`State::Foreign`].
pub(crate) fn not_ours(cx: &Context<'_>, last: &Revision) -> Error {
    if !cx.is_create {
        return Error::TakenOver;
    }
    Error::Taken {
        id: cx.store.id(),
        revision: last.meta.revision,
        chart: last.record.chart_title(),
        status: last.meta.status,
    }
}
