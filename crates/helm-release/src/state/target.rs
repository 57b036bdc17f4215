//! The revision that a chart and a spec ask for, before it is rendered.

use std::sync::Arc;

use helm_chart::{Chart, KeyPath, Values};
use serde_json::Value;

use super::digest::{as_written, masked, recipe};
use super::memo::arguments;
use super::{Applied, Content, Difference, Memo};
use crate::storage::{Head, Mark, Record, Revision, Strings};
use crate::{Error, Spec, Status, WriteOnly};

/// The value with which Helm removes an inherited label.
const REMOVED_LABEL: &str = "null";

pub(crate) struct Target<'a> {
    pub chart: &'a Chart,
    pub spec: &'a Spec,
    /// All values, those carried over from records included.
    pub values: Values,
    pub mark: Mark,
    /// Holds only the chart and the values.
    pub record: Record,
    write_only: Vec<KeyPath>,
}

impl<'a> Target<'a> {
    /// `kept` holds the write-only values for [`WriteOnly::Keep`], and `live` is the source of ignored values.
    pub(crate) fn new(
        chart: &'a Chart,
        spec: &'a Spec,
        kept: Values,
        live: Option<&Record>,
    ) -> Result<Self, Error> {
        let mut values = spec.values.clone();
        for path in &spec.ignore_values {
            if let Some(value) = live.and_then(|live| live.config.get(path)) {
                values.insert(path, as_written(value));
            }
        }
        let hidden = match &spec.write_only {
            WriteOnly::None => Values::default(),
            WriteOnly::Send(values) => values.clone(),
            WriteOnly::Keep => kept,
        };
        // An empty map sets nothing, and its path would hide the ordinary values beneath it.
        let write_only: Vec<_> = hidden
            .leaves_where(|value| !value.is_object())
            .into_iter()
            .map(|(path, _)| path)
            .collect();
        values.merge(hidden);

        let mark = Mark {
            recipe: recipe(&chart.digest(), spec),
            write_only: !write_only.is_empty(),
        };
        let mut stored_chart = chart.record(&values)?;
        mark.put_on(&mut stored_chart);
        let record = Record {
            chart: Arc::new(stored_chart),
            config: values.clone(),
            ..Record::default()
        };
        Ok(Self {
            chart,
            spec,
            values,
            mark,
            record,
            write_only,
        })
    }

    pub(crate) fn difference(
        &self,
        last: &Revision,
        memo: Option<&Memo>,
    ) -> Result<Option<Difference>, Error> {
        if last.head.status != Status::Deployed {
            return Ok(Some(Difference::Status(last.head.status)));
        }
        let (from, to) = (last.record.chart_title(), self.record.chart_title());
        if from != to {
            return Ok(Some(Difference::ChartVersion { from, to }));
        }
        if !self.has_values_of(&last.record) {
            return Ok(Some(Difference::Values));
        }
        let chart =
            |record| Content::of(record, &self.spec.ignore_values).map(|content| content.chart);
        if chart(&last.record)? != chart(&self.record)? {
            return Ok(Some(Difference::ChartContent));
        }
        let applied = memo.and_then(|memo| memo.applied.as_ref());
        let same_recipe = match last.record.mark() {
            Some(mark) => mark.recipe == self.mark.recipe,
            // Another tool's record tells no more, except that it cannot have applied patches.
            None => {
                self.spec.patches.is_empty()
                    && applied.is_none_or(|applied| applied.recipe == self.mark.recipe)
            }
        };
        if !same_recipe || self.labels(Some(&last.head), memo) != last.head.user_labels() {
            return Ok(Some(Difference::Settings));
        }
        let unserved = memo
            .and_then(|memo| memo.seen_of(&last.head))
            .is_some_and(|seen| seen.unserved);
        Ok(unserved.then_some(Difference::UnservedKind))
    }

    fn has_values_of(&self, record: &Record) -> bool {
        let digest = |values: &Values| masked(values.clone(), &self.spec.ignore_values).digest();
        digest(&record.config) == digest(&self.values)
    }

    /// Of the keys that `record` sets, those that an upgrade would drop and those that it would change.
    pub(crate) fn lost_keys(&self, record: &Record) -> Result<(Vec<KeyPath>, Vec<KeyPath>), Error> {
        // Numbers compare as they would once these values too had been stored and read.
        let (old, new) = (&record.config, Values::from_json(self.values.to_json())?);
        let is_lost = |(path, value): &(KeyPath, &Value)| {
            new.get(path)
                .is_none_or(|new| new != *value && !(value.is_object() && new.is_object()))
        };
        Ok(old
            .leaves()
            .into_iter()
            .filter(is_lost)
            .map(|(path, _)| path)
            .partition(|path| new.get(path).is_none()))
    }

    /// As in Helm, labels that others set are inherited. Those that the caller no longer sets go.
    pub(crate) fn labels(&self, last: Option<&Head>, memo: Option<&Memo>) -> Strings {
        let mut labels = last.map(Head::user_labels).unwrap_or_default();
        if let Some(applied) = memo.and_then(|memo| memo.applied.as_ref()) {
            labels.retain(|key, _| !applied.labels.contains(key));
        }
        labels.extend(self.spec.labels.clone());
        labels.retain(|_, value| value != REMOVED_LABEL);
        labels
    }

    /// What to remember once `revision` stands for this target.
    pub(crate) fn applied_as(&self, revision: &Revision) -> Result<Applied, Error> {
        let ignored = self.spec.ignore_values.clone();
        Ok(Applied {
            record_uid: revision.head.uid.clone(),
            recipe: self.mark.recipe.clone(),
            arguments: arguments(self.spec, &self.write_only),
            content: Content::of(
                &revision.record,
                &[self.write_only.as_slice(), &ignored].concat(),
            )?,
            write_only: self.write_only.clone(),
            ignored,
            labels: self.spec.labels.keys().cloned().collect(),
            patched: !self.spec.patches.is_empty(),
        })
    }
}
