//! Writes the chart's `crds/` before everything else, and finds drift in them. They are upgraded with the chart and
//! never deleted.
//!
//! The whole cluster shares a CRD, and Helm does not record who installed it, so we add our own annotation.

mod outdated;

use kube_client::ObjectRef;
use kube_ops::{Difference, Finding, Inventory, Object, ObjectIndex, ObjectSet, Owner, Rules};

pub(crate) use outdated::outdated;

use crate::context::Context;
use crate::error::Error;
use crate::manifest::objects_in;
use crate::marks::FIELD_MANAGER;
use crate::render::{Purpose, annotate, load_crds};
use crate::spec::OnDrift;
use crate::state::Desired;

const INSTALLED_BY: &str = "windlass.dev/crd-of";

/// Writes `crds`, and returns their fingerprints.
pub(crate) async fn apply(cx: &Context<'_>, crds: Vec<Object>) -> Result<Inventory, Error> {
    if crds.is_empty() {
        return Ok(Inventory::default());
    }
    let mut set = ObjectSet {
        owner: owner(cx),
        ..cx.object_set(Vec::new())
    };
    for crd in crds {
        let mut document = crd.into_value();
        annotate(&mut document, INSTALLED_BY, cx.store.id());
        set.objects.extend(objects_in("crds/", document)?);
    }
    let outcome =
        kube_ops::apply(&cx.timed_session(), &set, &Inventory::default(), &rules(cx)).await;
    outcome.result()?;
    Ok(outcome.inventory)
}

/// Writes the CRDs again if some have drifted, and returns the fingerprints to remember.
pub(crate) async fn repair(cx: &Context<'_>, desired: &Desired<'_>) -> Result<Inventory, Error> {
    if drifted(cx).is_empty() || cx.options.on_drift != OnDrift::Repair {
        return Ok(written(cx));
    }
    let crds = load_crds(desired, cx.call, Purpose::Apply).await?;
    let mut fingerprints = unchanged(cx, &crds);
    fingerprints.merge(apply(cx, outdated(cx, &crds, true).await?).await?);
    Ok(fingerprints)
}

/// Finds what others have changed in the CRDs that we wrote.
pub(crate) async fn drift(cx: &Context<'_>) -> Result<Vec<Finding>, Error> {
    let (session, written, owner) = (cx.session(), written(cx), owner(cx));
    if written.is_empty() || cx.options.on_drift == OnDrift::Ignore {
        return Ok(Vec::new());
    }
    let partial = match kube_ops::read_metadata(&session, &written, &owner).await {
        // The identity that plans may be confined to a namespace.
        Err(error) if error.is(kube_client::Error::is_forbidden) => return Ok(Vec::new()),
        partial => partial?,
    };
    let mut findings = Vec::new();
    for finding in partial
        .finish_write_only(&session, &owner, &rules(cx))
        .await?
        .findings
    {
        let is_expected = match &finding.difference {
            // A controller fills in the certificate of a conversion webhook.
            Difference::Field(path) => path.to_string().ends_with(".caBundle"),
            // Another release that shares the CRD may have upgraded it.
            Difference::Rewritten => {
                let live = session.get_metadata(&finding.object).await?;
                let release = live.as_ref().and_then(|live| live.annotation(INSTALLED_BY));
                release.is_some_and(|release| release != cx.store.id())
            }
            _ => false,
        };
        if !is_expected {
            findings.push(finding);
        }
    }
    Ok(findings)
}

/// The fingerprints of those of `crds` that we wrote and that have not drifted since.
pub(crate) fn unchanged(cx: &Context<'_>, crds: &[Object]) -> Inventory {
    let (declared, mut written) = (ObjectIndex::new(crds, cx.namespace()), written(cx));
    written.retain(|crd| declared.contains(crd) && !drifted(cx).contains(crd));
    written
}

fn written(cx: &Context<'_>) -> Inventory {
    let applied = cx.last_applied.spec.as_ref();
    applied.map(|spec| spec.crds.clone()).unwrap_or_default()
}

fn drifted<'a>(cx: &Context<'a>) -> &'a [ObjectRef] {
    let observed = cx.last_applied.observed.as_ref();
    observed.map_or(&[], |observed| &observed.drifted_crds)
}

/// The release's own marks would make Helm take the CRDs for part of the manifest.
fn owner(cx: &Context<'_>) -> Owner {
    Owner {
        predecessors: cx.owner().predecessors,
        ..Owner::unmarked(FIELD_MANAGER)
    }
}

fn rules(cx: &Context<'_>) -> Rules {
    Rules {
        ignore_fields: cx.options.ignore_fields.clone(),
        drops_unknown_fields: true,
        // The record lacks the CRDs of subcharts, so a refresh has to do without their values, as it does for
        // write-only objects.
        confidential: true,
        ..Rules::default()
    }
}
