//! The revision that a chart and a spec ask for, before it is rendered.

use std::sync::Arc;

use helm_chart::{Chart, KeyPath, Values};
use kube_ops::Inventory;
use serde_json::Value;

use super::classify::UpgradeReason;
use super::digest::{
    ContentDigests, arguments_digest, chart_digest, masked, recipe_digest, with_integers,
};
use super::{AppliedSpec, LastApplied, RenderInputs};
use crate::error::Error;
use crate::spec::{Spec, WriteOnly};
use crate::status::Status;
use crate::storage::{RecipeMark, Record, Revision, StringMap};

/// The value with which Helm removes an inherited label.
const REMOVED_LABEL: &str = "null";

pub(crate) struct Desired<'a> {
    pub chart: &'a Chart,
    pub spec: &'a Spec,
    pub mark: RecipeMark,
    /// This holds only the release's name, the chart and the values, including those taken from earlier records.
    pub record: Record,
    write_only: Vec<KeyPath>,
}

impl<'a> Desired<'a> {
    /// `kept` holds the values for [`WriteOnly::Keep`], and `live` supplies the ignored values.
    pub(crate) fn new(
        namespace: &str,
        name: &str,
        chart: &'a Chart,
        spec: &'a Spec,
        kept: Values,
        live: Option<&Revision>,
    ) -> Result<Self, Error> {
        let mut values = spec.values.clone();
        for path in &spec.ignore_values {
            if let Some(value) = live.and_then(|live| live.record.config.get(path)) {
                values.insert(path, with_integers(value));
            }
        }
        let hidden = match &spec.write_only {
            WriteOnly::None => Values::default(),
            WriteOnly::Send(values) => values.clone(),
            WriteOnly::Keep => kept,
        };
        // An empty map sets nothing, and its path would hide the ordinary values beneath it.
        let leaves = hidden.leaves_where(|value| !value.is_object());
        let write_only: Vec<_> = leaves.into_iter().map(|(path, _)| path).collect();
        values.merge(hidden);
        let values = chart.without_forbidden(values, &spec.optional_values);

        let mark = RecipeMark {
            recipe: recipe_digest(&chart.digest(), spec),
            write_only: !write_only.is_empty(),
        };
        let mut stored_chart = chart.record(&values)?;
        mark.add_to(&mut stored_chart);
        let record = Record {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            chart: Arc::new(stored_chart),
            config: values,
            ..Record::default()
        };
        Ok(Self {
            chart,
            spec,
            mark,
            record,
            write_only,
        })
    }

    /// The name under which a preview lists the release itself.
    pub(crate) fn title(&self) -> String {
        format!("Release {}/{}", self.record.namespace, self.record.name)
    }

    /// Returns `None` if `last` is already the desired revision.
    pub(crate) fn upgrade_reason(
        &self,
        last: &Revision,
        last_applied: &LastApplied,
    ) -> Option<UpgradeReason> {
        let ignored = &self.spec.ignore_values;
        let [old, new] = [&last.record, &self.record].map(|it| masked(it.config.clone(), ignored));
        let (from, to) = (last.record.chart_title(), self.record.chart_title());
        if last.meta.status != Status::Deployed {
            Some(UpgradeReason::Status(last.meta.status))
        } else if from != to {
            Some(UpgradeReason::ChartVersion { from, to })
        } else if old.digest() != new.digest() {
            Some(UpgradeReason::Values)
        } else if chart_digest(&last.record, &new) != chart_digest(&self.record, &new) {
            Some(UpgradeReason::ChartContent)
        } else if !self.has_recipe_of(&last.record, last_applied)
            || self.labels(Some(last), last_applied) != last.meta.user_labels()
        {
            Some(UpgradeReason::Settings)
        } else {
            let observed = last_applied.observation_of(&last.meta);
            observed.and_then(|observed| observed.unserved.then_some(UpgradeReason::UnservedKind))
        }
    }

    fn has_recipe_of(&self, record: &Record, last_applied: &LastApplied) -> bool {
        if let Some(mark) = record.recipe_mark() {
            return mark.recipe == self.mark.recipe;
        }
        // Another tool's record does not state its recipe, but that tool cannot have applied our patches.
        let applied = last_applied.spec.as_ref();
        self.spec.patches.is_empty()
            && applied.is_none_or(|applied| applied.recipe == self.mark.recipe)
    }

    /// Returns the keys of `record` that an upgrade would drop, and those that it would change.
    pub(crate) fn lost_keys(&self, record: &Record) -> Result<(Vec<KeyPath>, Vec<KeyPath>), Error> {
        // The new values go through JSON too, so that their numbers have the same types as the stored ones.
        let new = Values::from_json(self.record.config.to_json())?;
        let is_lost = |(path, old): &(KeyPath, &Value)| {
            new.get(path)
                .is_none_or(|new| new != *old && !(old.is_object() && new.is_object()))
        };
        let lost = record.config.leaves().into_iter().filter(is_lost);
        Ok(lost
            .map(|(path, _)| path)
            .partition(|path| new.get(path).is_none()))
    }

    /// As in Helm, a revision inherits the labels that others set. Those that the caller no longer sets are removed.
    pub(crate) fn labels(&self, last: Option<&Revision>, last_applied: &LastApplied) -> StringMap {
        let mut labels = last.map(|last| last.meta.user_labels()).unwrap_or_default();
        if let Some(applied) = &last_applied.spec {
            labels.retain(|key, _| !applied.labels.contains(key));
        }
        labels.extend(self.spec.labels.clone());
        labels.retain(|_, value| value != REMOVED_LABEL);
        labels
    }

    /// Whether the caller sets labels on the release's records, or has done so.
    pub(crate) fn has_labels(&self, last_applied: &LastApplied) -> bool {
        let applied = last_applied.spec.as_ref();
        !self.spec.labels.is_empty() || applied.is_some_and(|applied| !applied.labels.is_empty())
    }

    /// What to remember once `revision` is the desired one.
    pub(crate) fn applied_as(
        &self,
        revision: &Revision,
        crds: Inventory,
        render_inputs: Option<RenderInputs>,
    ) -> AppliedSpec {
        let masked = [self.write_only.as_slice(), &self.spec.ignore_values].concat();
        AppliedSpec {
            record_uid: revision.meta.uid.clone(),
            recipe: self.mark.recipe.clone(),
            arguments: arguments_digest(self.spec, &self.write_only),
            content: ContentDigests::of(&revision.record, &masked),
            write_only: self.write_only.clone(),
            ignored: self.spec.ignore_values.clone(),
            labels: self.spec.labels.keys().cloned().collect(),
            patched: !self.spec.patches.is_empty(),
            crds,
            render_inputs,
        }
    }
}
