//! Says what a revision changes, from the caller's state, the spec and the chart alone.
//!
//! Terraform plans again during an apply and demands the same result, so nothing here may depend on what can change in
//! between. The one thing read from the cluster is the record that the state names, whose manifest is never rewritten.

use std::collections::BTreeSet;
use std::sync::Arc;

use helm_chart::{Chart, Values};
use kube_ops::{Changes, Inventory, ObjectIndex, ObjectSet};

use super::changes;
use crate::call::Call;
use crate::context::Context;
use crate::error::Error;
use crate::history::read_revision;
use crate::marks;
use crate::render::{Purpose, Scenario, Templates, api_versions_of, crd_digests, load_crds};
use crate::render_cache::Render;
use crate::spec::{Options, Spec, WriteOnly};
use crate::state::{Desired, LastApplied, RenderInputs, UpgradeReason};
use crate::status::Status;
use crate::storage::Revision;

const MOST_ROUNDS: usize = 4;

/// Foresees an install, or returns `None` if what it creates depends on the cluster.
pub async fn forecast_install(
    namespace: &str,
    name: &str,
    chart: &Chart,
    spec: &Spec,
    options: &Options,
    call: &Call,
) -> Result<Option<Changes>, Error> {
    // With `upgrade_install`, the release may be there already.
    if has_unrepeatable_input(spec) || options.upgrade_install {
        return Ok(None);
    }
    let desired = Desired::new(namespace, name, chart, spec, Values::default(), None)?;
    let forecaster = Forecaster {
        desired: &desired,
        last: None,
        last_applied: &LastApplied::EMPTY,
        options,
        call,
    };
    let title = changes::install(&desired.record.chart_title());
    let changes = Box::pin(forecaster.changes()).await?;
    Ok(changes.map(|changes| changes.with_entry(desired.title(), title)))
}

/// Foresees an upgrade, or returns `None` if what it changes depends on the cluster.
pub(crate) async fn forecast_upgrade(
    cx: &Context<'_>,
    chart: &Chart,
    spec: &Spec,
) -> Result<Option<Changes>, Error> {
    // Only the live objects can tell how far an unfinished revision got.
    let observed = cx.last_applied.observed.as_ref().filter(|observed| {
        observed.status == Status::Deployed
            && !(observed.confidential || observed.taken_over || observed.unserved)
    });
    let Some(observed) = observed.filter(|_| !has_unrepeatable_input(spec)) else {
        return Ok(None);
    };
    let last = read_revision(cx, observed.revision).await?;
    let last = last.filter(|last| last.meta.uid == observed.record_uid);
    let mut last = last.ok_or(Error::RevisionGone(observed.revision))?;
    last.meta.status = observed.status;

    let (namespace, name) = (cx.namespace(), &cx.store.name);
    let desired = Desired::new(namespace, name, chart, spec, Values::default(), Some(&last))?;
    let reason = desired.upgrade_reason(&last, cx.last_applied);
    // Anyone may relabel a record, which would decide between these two.
    if matches!(reason, None | Some(UpgradeReason::Settings)) && desired.has_labels(cx.last_applied)
    {
        return Ok(None);
    }
    let Some(reason) = reason else {
        let nothing = Changes::none(cx.options.preview);
        return Ok(Some(nothing.with_entry(desired.title(), changes::keep())));
    };
    let forecaster = Forecaster {
        desired: &desired,
        last: Some(&last),
        last_applied: cx.last_applied,
        options: cx.options,
        call: cx.call,
    };
    let title = changes::upgrade(forecaster.revision(), &reason);
    let changes = Box::pin(forecaster.changes()).await?;
    Ok(changes.map(|changes| changes.with_entry(desired.title(), title)))
}

/// A write-only value may be another in the apply, and a post-renderer may do anything.
fn has_unrepeatable_input(spec: &Spec) -> bool {
    spec.post_renderer.is_some() || !matches!(spec.write_only, WriteOnly::None)
}

struct Forecaster<'a> {
    desired: &'a Desired<'a>,
    last: Option<&'a Revision>,
    last_applied: &'a LastApplied,
    options: &'a Options,
    call: &'a Call,
}

impl Forecaster<'_> {
    async fn changes(&self) -> Result<Option<Changes>, Error> {
        let crds = load_crds(self.desired, self.call, Purpose::Plan).await?;
        let seen = match self.last_applied.render_inputs() {
            Some(seen) => seen,
            None if self.last.is_some() && !crds.is_empty() => return Ok(None),
            None => &RenderInputs::default(),
        };
        let pending: Vec<_> = crds.iter().flat_map(api_versions_of).collect();
        let as_before = Arc::new(Scenario::as_before(seen, &pending, self.known_objects()));
        let Some(render) = self.render(&as_before).await? else {
            return Ok(None);
        };
        let mut changes = self.changes_in(&render);
        if render.is_random || render.consulted.kube_version || render.consulted.api_versions {
            let asked = render.asked_api_versions;
            let other = self.render_grown(&as_before, seen, asked).await?;
            match other.and_then(|other| changes.common_with(&self.changes_in(&other))) {
                Some(common) => changes = common,
                None => return Ok(None),
            }
        }
        let namespace = self.namespace();
        let digests = crd_digests(&crds, namespace).into_iter();
        let written = digests.filter(|crd| !seen.crds.contains(crd));
        changes::add_crds(
            &mut changes,
            written.map(|(crd, _)| crd),
            [
                &ObjectIndex::new(&crds, namespace),
                &render.manifest.index(namespace),
            ],
            self.last_applied,
        );
        Ok(Some(changes))
    }

    /// An API that is added may make the chart ask for another.
    async fn render_grown(
        &self,
        as_before: &Scenario,
        seen: &RenderInputs,
        mut asked: BTreeSet<String>,
    ) -> Result<Option<Render>, Error> {
        for _ in 0..MOST_ROUNDS {
            let grown = Arc::new(as_before.grown(seen, asked.clone()));
            match self.render(&grown).await? {
                Some(render) if !render.asked_api_versions.is_subset(&asked) => {
                    asked.extend(render.asked_api_versions);
                }
                settled => return Ok(settled),
            }
        }
        Ok(None)
    }

    /// Returns `None` if the chart fails in this scenario, or looks for something that is not its own.
    async fn render(&self, scenario: &Arc<Scenario>) -> Result<Option<Render>, Error> {
        let templates = Templates::new(
            self.desired,
            self.revision(),
            self.last.is_some(),
            self.call,
        );
        let render = match templates.render_in(Arc::clone(scenario), self.call).await {
            Err(error) if !error.is_cancelled() => return Ok(None),
            render => render?,
        };
        self.call
            .report_secrets_and_names(&render.manifest, &render.hooks);
        // An object that the revision adds cannot be there yet, or the apply would refuse it as someone else's.
        let (old, new) = (self.old_objects(), render.manifest.index(self.namespace()));
        let is_added = |object| new.contains(object) && !old.contains(object);
        let missed = scenario.missed();
        Ok(missed.iter().all(is_added).then_some(render))
    }

    /// The release's own Secrets and ConfigMaps are as its manifest has them, unless they have drifted.
    fn known_objects(&self) -> ObjectIndex {
        let (old, inventory) = (self.old_objects(), self.inventory());
        let known = inventory
            .in_sync()
            .filter(|object| object.is("", "Secret") || object.is("", "ConfigMap"));
        let known: Vec<_> = known.filter_map(|it| old.get(it).cloned()).collect();
        ObjectIndex::new(&known, self.namespace())
    }

    fn changes_in(&self, render: &Render) -> Changes {
        let (options, record) = (self.options, &self.desired.record);
        let set = ObjectSet {
            objects: render.manifest.objects(),
            namespace: record.namespace.clone(),
            owner: marks::owner(&record.namespace, &record.name, &options.known_marks),
        };
        let last = self.last.map(std::slice::from_ref).unwrap_or_default();
        let detail = changes::detail_after(last, self.last_applied, options.preview);
        let (old, rules) = (self.old_objects(), options.rules(false));
        let changes = Changes::between(&old, &set, &self.inventory(), &rules, detail);
        changes::with_hooks(changes, &render.hooks, self.last.is_some(), options)
    }

    fn old_objects(&self) -> ObjectIndex {
        let objects = self.last.map(|last| last.manifest.index(self.namespace()));
        objects.unwrap_or_default()
    }

    fn inventory(&self) -> Inventory {
        self.last_applied.observed_objects()
    }

    fn revision(&self) -> u32 {
        self.last
            .map_or(1, |last| last.meta.revision.saturating_add(1))
    }

    fn namespace(&self) -> &str {
        &self.desired.record.namespace
    }
}
