//! Reads a release's state and drift.

use futures::future::{OptionFuture, join3, try_join_all};
use kube_client::Backoff;
use kube_ops::{Drift, Finding, Inventory, PartialDrift};

use crate::context::Context;
use crate::crds;
use crate::error::Error;
use crate::history::{list_records, read_revision};
use crate::outputs::Outputs;
use crate::ownership::is_taken_over;
use crate::spec::OnDrift;
use crate::state::{AppliedSpec, LastApplied, ObservedRevision};
use crate::status::Status;
use crate::storage::{RecordMeta, Revision};
use crate::write_only;

pub struct Observation {
    pub revision: u32,
    pub status: Status,
    pub chart_name: String,
    pub chart_version: String,
    pub app_version: String,
    /// Each line names someone else's revision, or an object and its fields. No line holds a value.
    pub drift: Vec<String>,
    /// This is `None` if the outputs of the previous observation are still right.
    pub outputs: Option<Outputs>,
    /// The caller passes this to the next call.
    pub last_applied: LastApplied,
}

/// What has been found out so far about the last revision.
pub(crate) struct Inspection {
    pub applied: Option<AppliedSpec>,
    pub observed: ObservedRevision,
    /// How the live objects differ from the revision's manifest.
    pub drift: Vec<String>,
}

pub(crate) async fn observe(cx: &Context<'_>) -> Result<Option<Observation>, Error> {
    let (session, mut backoff) = (cx.session(), Backoff::default());
    let looks_at_objects = cx.options.on_drift != OnDrift::Ignore;
    loop {
        let observed = cx
            .last_applied
            .observed
            .as_ref()
            .filter(|_| looks_at_objects);
        let partial = observed.map(|observed| read_metadata(cx, &observed.inventory));
        let (records, partial, crds) = join3(
            list_records(cx),
            OptionFuture::from(partial),
            crds::drift(cx),
        )
        .await;
        let records = records?;
        let Some(meta) = records
            .last()
            .filter(|meta| meta.status != Status::Uninstalled)
        else {
            return Ok(None);
        };
        let unchanged = cx.last_applied.observation_of(meta);
        let found =
            match unchanged.filter(|it| it.reported_manifest || !cx.options.reports_manifest) {
                Some(observed) => inspect_unchanged(cx, observed, partial.transpose()?)
                    .await?
                    .map(|inspection| (inspection, None)),
                None => match read_revision(cx, meta.revision).await? {
                    Some(last) => Some((
                        inspect(cx, cx.last_applied.spec.clone(), &last, &records).await?,
                        Some(last),
                    )),
                    None => None,
                },
            };
        if let Some((mut inspection, changed)) = found {
            inspection.add_crd_drift(crds?);
            return Ok(Some(match changed {
                Some(last) => inspection.with_outputs(cx, &last).await?,
                None => inspection.without_outputs(cx),
            }));
        }
        // The record was deleted between the list and the read.
        if !backoff.pause(&session).await? {
            return Err(cx
                .store
                .unreadable(meta.revision, "it is listed but cannot be found"));
        }
    }
}

/// A record that is unchanged since the last call is read only if some object may have changed.
async fn inspect_unchanged(
    cx: &Context<'_>,
    observed: &ObservedRevision,
    partial: Option<PartialDrift>,
) -> Result<Option<Inspection>, Error> {
    let mut inspection = Inspection::new(cx.last_applied.spec.clone(), observed.clone());
    match partial {
        Some(partial) if partial.needs_objects() => {
            let Some(last) = read_revision(cx, observed.revision).await? else {
                return Ok(None);
            };
            inspection.compare(cx, partial, &last).await?;
        }
        Some(partial) => inspection.set_drift(cx, partial.finish()).await?,
        None => {}
    }
    Ok(Some(inspection))
}

/// Compares the last revision, whoever made it, with what was applied and with the live objects.
pub(crate) async fn inspect(
    cx: &Context<'_>,
    mut applied: Option<AppliedSpec>,
    last: &Revision,
    records: &[RecordMeta],
) -> Result<Inspection, Error> {
    let mut observed = ObservedRevision::new(cx.store.driver, last, applied.as_ref());
    observed.taken_over = is_taken_over(cx, records);
    let is_deployed = observed.status == Status::Deployed;
    if let Some(applied) = &mut applied
        && applied.record_uid != last.meta.uid
    {
        observed.diverged = !is_deployed
            || !applied.matches(&last.record)
            || !write_only::are_unchanged(cx, applied, last, records).await?;
        if !observed.diverged {
            applied.record_uid.clone_from(&last.meta.uid);
        }
    }
    if is_deployed {
        let known = cx.last_applied.observation_of(&last.meta);
        if let Some(known) = known.filter(|known| known.confidential == observed.confidential) {
            observed.inventory = known.inventory.clone();
        }
        observed
            .inventory
            .assume(&last.manifest.objects(), cx.namespace());
    }
    let mut inspection = Inspection::new(applied, observed);
    if is_deployed && cx.options.on_drift != OnDrift::Ignore {
        let partial = read_metadata(cx, &inspection.observed.inventory).await?;
        inspection.compare(cx, partial, last).await?;
    }
    Ok(inspection)
}

async fn read_metadata(cx: &Context<'_>, inventory: &Inventory) -> Result<PartialDrift, Error> {
    Ok(kube_ops::read_metadata(&cx.session(), inventory, &cx.owner()).await?)
}

impl Inspection {
    pub(crate) fn new(applied: Option<AppliedSpec>, observed: ObservedRevision) -> Self {
        Self {
            applied,
            observed,
            drift: Vec::new(),
        }
    }

    async fn compare(
        &mut self,
        cx: &Context<'_>,
        partial: PartialDrift,
        last: &Revision,
    ) -> Result<(), Error> {
        let rules = cx.options.rules(self.observed.confidential);
        let set = cx.object_set(last.manifest.objects());
        let drift = partial.compare(&cx.session(), &set, &rules).await?;
        self.set_drift(cx, drift).await
    }

    async fn set_drift(&mut self, cx: &Context<'_>, drift: Drift) -> Result<(), Error> {
        let (session, mut served) = (cx.session(), Vec::new());
        if cx.options.on_drift == OnDrift::Repair {
            for finding in &drift.findings {
                served.push(
                    session
                        .discovery()
                        .serves(&finding.object.api_version, &finding.object.kind),
                );
            }
        }
        self.observed.unserved = try_join_all(served).await?.contains(&false);
        self.drift = drift.lines();
        self.observed.inventory = drift.inventory;
        Ok(())
    }

    fn add_crd_drift(&mut self, findings: Vec<Finding>) {
        self.drift.extend(findings.iter().map(Finding::to_string));
        self.observed.drifted_crds = findings.into_iter().map(|it| it.object).collect();
        self.observed.drifted_crds.dedup();
    }

    pub(crate) async fn with_outputs(
        mut self,
        cx: &Context<'_>,
        last: &Revision,
    ) -> Result<Observation, Error> {
        let outputs = if self.observed.confidential {
            Outputs::default()
        } else if cx.options.reports_manifest {
            Outputs::of(last, cx.namespace(), &cx.session()).await?
        } else {
            Outputs::notes_of(last)
        };
        self.observed.reported_manifest = true;
        Ok(Observation {
            outputs: Some(outputs),
            ..self.without_outputs(cx)
        })
    }

    pub(crate) fn without_outputs(mut self, cx: &Context<'_>) -> Observation {
        let mut observed = self.observed;
        observed.reported_manifest &= cx.options.reports_manifest;
        if self.applied.is_some() && cx.options.on_drift != OnDrift::Ignore {
            self.drift.splice(..0, observed.drift_line());
        }
        Observation {
            revision: observed.revision,
            status: observed.status,
            chart_name: observed.chart_name.clone(),
            chart_version: observed.chart_version.clone(),
            app_version: observed.app_version.clone(),
            drift: self.drift,
            outputs: None,
            last_applied: LastApplied {
                spec: self.applied,
                observed: Some(observed),
            },
        }
    }
}
