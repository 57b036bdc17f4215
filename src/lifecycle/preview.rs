//! Shows in a plan what its apply will do: in the output `changes`, and in a warning where a person has to look.

use anyhow::Result;
use futures::future::join;
use kube_ops::{Changes, Detail, Fate};
use protocol::{Diagnostic, Plan, State};

use super::diagnostics::in_cluster;
use super::{Action, Arguments, Context, Kind, Managed, Outputs, Prior, warn};

/// What an apply will do to one set of objects, release or ConfigMap, as far as the cluster can tell now.
pub(crate) struct Preview {
    pub(crate) subject: String,
    /// The words that follow the subject, such as "will be upgraded".
    pub(crate) predicate: &'static str,
    pub(crate) changes: Changes,
    /// Whether the dry run was skipped, because the user may not write.
    pub(crate) is_read_only: bool,
}

pub(super) async fn show<K: Kind>(
    context: &Context,
    plan: &mut Plan<'_, Arguments<K>, Outputs<K>>,
    (kind, resolved): (&K, &K::Resolved),
    action: Action,
    state: Option<&State<Managed<K>>>,
) -> Result<()> {
    let prior = state.map(Prior::of);
    // The secrets that a preview finds in the cluster must not change how the forecast is scrubbed.
    let isolated = context.isolated();
    let previewing = async {
        // The write follows at once and refuses the same things, so a dry run would only cost a round trip.
        if context.provider().is_applying() {
            return Ok(Vec::new());
        }
        kind.preview(context, resolved, action, prior).await
    };
    let forecasting = kind.forecast(&isolated, resolved, action, prior);
    let (forecast, previews) = join(forecasting, previewing).await;
    let (previews, mut forecast) = (previews?, forecast?.filter(|_| context.knows_detail()));
    if let Some(state) =
        state.filter(|it| it.private.unfinished.is_some() && !it.private.is_imported)
    {
        let subject = K::subject(Prior::of(state))?;
        let fate = Fate::Whole("repair (the last apply did not finish)".to_owned());
        forecast = forecast.map(|changes| changes.with_entry(subject, fate));
    }
    if let Some(forecast) = &forecast {
        let changes = forecast.to_map(&|text| isolated.scrub(text));
        plan.set(Outputs::CHANGES, Some(changes));
    }
    if previews.iter().any(|preview| preview.is_read_only) {
        // The summary is the same for every resource, so Terraform prints it once.
        let summary = in_cluster(context, "Dry runs were skipped");
        context.warn(Diagnostic::new(summary).detail("The provider's user may not write."));
    }
    for preview in previews {
        preview.warn(context, forecast.as_ref());
    }
    Ok(())
}

/// Says why there is no preview, since silence would pass for a plan that changes no object.
pub(super) fn explain_absence<K: Kind>(
    context: &Context,
    prior: Option<Prior<'_, K>>,
    cause: &str,
) -> Result<()> {
    let subject = prior.map_or_else(|| Ok(format!("A new {}", K::TYPE_NAME)), K::subject)?;
    if context.detail() != Detail::Off {
        let reason = format!("It depends on {cause}, which only the apply will know.");
        warn(context, subject, "has no preview", &[reason]);
    }
    Ok(())
}

impl Preview {
    fn warn(self, context: &Context, forecast: Option<&Changes>) {
        let is_on = context.detail() != Detail::Off;
        let changes = match forecast {
            _ if !is_on => self.changes.alarming(),
            Some(forecast) => self.changes.beyond(forecast),
            None => self.changes,
        };
        let (predicate, heading) = if is_on && forecast.is_none() {
            (
                self.predicate,
                "`changes` is not known, since it depends on the cluster. As the cluster is now:",
            )
        } else if changes.has(&Fate::Recreate) {
            (
                "will have objects recreated",
                "A recreated object is deleted, with whatever it holds, and created again. A StatefulSet's claims stay, \
                 unless its selector changes and its retention policy deletes them:",
            )
        } else if changes.has(&Fate::ScaleDown) {
            (
                "will delete data",
                "Kubernetes deletes the claims of the pods that it removes:",
            )
        } else if changes.is_alarming() {
            (
                "drops objects that hold data or are marked to be kept",
                "An object that holds data is kept in the cluster, unless allow_delete lists it:",
            )
        } else {
            (
                "will do more than `changes` shows",
                "The live objects show what `changes` cannot:",
            )
        };
        if !changes.is_empty() {
            let list = changes.to_text(&|text| context.scrub(text));
            warn(
                context,
                self.subject,
                predicate,
                &[format!("{heading}\n{list}")],
            );
        }
    }
}
