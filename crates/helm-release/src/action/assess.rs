//! Gathers the facts on which a release is classified.

use futures::future::{OptionFuture, join3};
use helm_chart::{Chart, Values};

use crate::draft::{Draft, Purpose, Setting};
use crate::operation::Operation;
use crate::state::{Facts, State, Target};
use crate::storage::{History, Revision};
use crate::{Error, Memo, Spec, WriteOnly};

pub(super) struct Assessment<'a> {
    pub memo: Option<&'a Memo>,
    pub history: History,
    pub target: Target<'a>,
    pub state: State,
}

impl Operation<'_> {
    /// Awaits `history`, and meanwhile asks the cluster what the render is likely to ask. The render meets any error.
    pub(super) async fn beside_discovery(
        &self,
        chart: &Chart,
        history: impl Future<Output = Result<History, Error>>,
    ) -> Result<History, Error> {
        let session = self.session();
        let kinds =
            OptionFuture::from(chart.may_use_api_versions().then(|| session.api_versions()));
        join3(history, session.version(), kinds).await.0
    }

    pub(super) async fn assess<'a>(
        &self,
        history: History,
        memo: Option<&'a Memo>,
        chart: &'a Chart,
        spec: &'a Spec,
    ) -> Result<Assessment<'a>, Error> {
        let applied = memo
            .and_then(|memo| memo.applied.as_ref())
            .filter(|applied| !applied.write_only.is_empty());
        let kept = match (&spec.write_only, applied) {
            (WriteOnly::Keep, Some(applied)) => self
                .kept_values(applied, &history)
                .await?
                .ok_or(Error::WriteOnlyLost)?,
            (WriteOnly::Keep, None) => return Err(Error::WriteOnlyLost),
            _ => Values::default(),
        };
        let live = history.serving().or(history.last());
        let target = Target::new(chart, spec, kept, live.map(|live| &live.record))?;
        let facts = match history.last() {
            Some(last) => Some(Facts {
                claimed: memo.is_some()
                    || self.options.upgrade_install
                    || self.has_owner_label(last, spec),
                marked: last.record.mark().is_some(),
                serving: history.serving().is_some(),
                difference: target.difference(last, memo)?,
            }),
            None => None,
        };
        Ok(Assessment {
            memo,
            history,
            target,
            state: State::classify(facts),
        })
    }

    fn has_owner_label(&self, last: &Revision, spec: &Spec) -> bool {
        let label = self
            .options
            .owner_label
            .as_ref()
            .and_then(|key| spec.labels.get_key_value(key));
        label.is_some_and(|(key, value)| last.head.labels.get(key) == Some(value))
    }

    pub(super) async fn draft(
        &self,
        target: &Target<'_>,
        history: &History,
        purpose: Purpose,
    ) -> Result<Draft, Error> {
        let setting = Setting {
            namespace: &self.store.namespace,
            name: &self.store.name,
            history,
            session: Some(self.session()),
            call: self.call,
        };
        Draft::new(target, setting, purpose).await
    }

    pub(super) fn taken(&self, last: &Revision) -> Error {
        Error::Taken {
            namespace: self.store.namespace.clone(),
            name: self.store.name.clone(),
            revision: last.head.revision,
            chart: last.record.chart_title(),
            status: last.head.status,
        }
    }
}
