//! Shows what an apply will do to each release.

use std::sync::Arc;

use anyhow::Result;
use kube_ops::{ObjectIndex, Rules};

use super::engine::Engine;
use super::resolve::{Resolved, ResolvedRelease};
use super::schedule::at_once;
use super::{ReleaseSet, attribute_to};
use crate::lifecycle::{Action, Context, Preview, warn};

pub(super) async fn preview<R: ReleaseSet>(
    context: &Context,
    resolved: &Resolved<R::Key>,
) -> Vec<Preview> {
    for (key, id) in &resolved.obsolete {
        let reason = if resolved.releases.contains_key(key) {
            "has a new name or namespace"
        } else {
            "is off"
        };
        let reason = format!("{} {key} {reason}.", R::MEMBER.unwrap_or("The"));
        let rest = "What holds data stays, and so does what it adopted.".to_owned();
        warn(context, id, "will be uninstalled", &[reason, rest]);
    }
    let mut leaving = resolved.obsolete.clone();
    leaving.retain(|key, _| !resolved.releases.contains_key(key));
    if context.provider().has_cluster() {
        R::warn_of_removal(context, &leaving).await;
    }
    let changing = resolved
        .releases
        .iter()
        .filter(|(_, release)| release.action.is_some());
    let tasks = changing.map(|(key, release)| (*key, preview_release(Arc::clone(release))));
    let mut previews = Vec::new();
    for (key, preview) in at_once(tasks.collect()).await {
        match preview {
            Ok(preview) => previews.push(preview),
            Err(error) => context.error(attribute_to::<R>(key, error)),
        }
    }
    previews
}

async fn preview_release(release: Arc<ResolvedRelease>) -> Result<Preview> {
    let Engine { context, id, .. } = &release.engine;
    let (predicate, changes, mut unseen) = if release.action == Some(Action::Converge) {
        preview_revision(&release).await?
    } else {
        ("will be repaired, with no new revision", None, Vec::new())
    };
    if let Some(old) = release
        .installed
        .as_ref()
        .filter(|_| release.ignores_other_fields)
    {
        let seen = release.engine.observe(&old.state.last_applied).await?;
        unseen.extend(seen.into_iter().flat_map(|seen| seen.drift));
    }
    let nothing = ObjectIndex::default();
    let drift = release.installed.as_ref().map_or(&[][..], |old| &old.drift);
    let repairs =
        kube_ops::Preview::between(&nothing, &nothing, context.detail(), &Rules::default())
            .repairing(drift)
            .repairing(&unseen);
    let paragraphs = changes
        .into_iter()
        .chain((!repairs.is_empty()).then(|| repairs.to_string()));
    Ok(Preview {
        subject: id.to_string(),
        predicate,
        paragraphs: paragraphs.collect(),
    })
}

/// Returns the predicate, the changes, and the repairs beside them.
async fn preview_revision(
    release: &ResolvedRelease,
) -> Result<(&'static str, Option<String>, Vec<String>)> {
    let (engine, spec, installed) = (&release.engine, &release.spec, &release.installed);
    let (id, options, call) = (&engine.id, &engine.options, engine.call());
    let chart = release.load_chart().await?;
    let plan = if engine.context.provider().has_cluster() {
        let (helm, last_applied) = (
            engine.release()?,
            installed.as_ref().map(|old| &old.state.last_applied),
        );
        helm.plan(last_applied, &chart, spec, options, &call).await
    } else {
        helm_release::plan_offline(&id.namespace, &id.name, &chart, spec, options, &call).await
    };
    let plan = plan.map_err(|error| engine.failure(&error))?;
    engine.warn("needs attention", &plan.warnings);
    let (predicate, changes) = match plan.action {
        helm_release::Action::Install => ("will be installed", plan.preview),
        helm_release::Action::Upgrade => ("will be upgraded", plan.preview),
        helm_release::Action::Keep => {
            let reason = "Its chart and values already match the configuration, so the apply makes no new revision.";
            ("will keep its revision", Some(reason.to_owned()))
        }
    };
    Ok((predicate, changes, plan.repairs))
}
