//! Says what an apply will do to each release.

use std::sync::Arc;

use anyhow::Result;
use kube_ops::{Changes, Fate, Rules};

use super::engine::Engine;
use super::installed::Installed;
use super::resolve::{Resolved, ResolvedRelease};
use super::schedule::at_once;
use super::{ReleaseSet, Releases, attribute_to};
use crate::lifecycle::{Action, Context, Preview, Prior, warn};

pub(super) async fn forecast<R: ReleaseSet>(
    arguments: &Releases<R>,
    context: &Context,
    resolved: &Resolved<R::Key>,
    prior: Option<Prior<'_, Releases<R>>>,
) -> Result<Option<Changes>> {
    let mut changes = Changes::none(context.detail());
    for (key, old) in prior.map(Installed::all).unwrap_or_default() {
        if resolved.obsolete.contains_key(&key) {
            let objects = old.state.last_applied.observed_objects();
            changes = changes
                .dropping(&objects, &arguments.options.rules())
                .with_entry(old.id.to_string(), Fate::Whole("uninstall".to_owned()));
        }
    }
    let tasks = resolved.changing().map(|(key, release)| {
        let engine = arguments.engine(context, key, &release.engine.id);
        (key, forecast_release(engine, release))
    });
    for (key, forecast) in at_once(tasks.collect()).await {
        match forecast.map_err(|error| attribute_to::<R>(key, error))? {
            Some(forecast) => changes.extend(forecast),
            None => return Ok(None),
        }
    }
    Ok(Some(changes))
}

async fn forecast_release(
    engine: Engine,
    release: Arc<ResolvedRelease>,
) -> Result<Option<Changes>> {
    let Engine {
        context,
        id,
        options,
    } = &engine;
    if release.action != Some(Action::Converge) {
        return Ok(Some(release.repairing(Changes::none(context.detail()))));
    }
    let (chart, spec, call) = (release.load_chart().await?, &release.spec, engine.call());
    let forecast = match &release.installed {
        None => {
            helm_release::forecast_install(&id.namespace, &id.name, &chart, spec, options, &call)
                .await
        }
        Some(_) if !context.provider().has_cluster() => Ok(None),
        Some(old) => {
            let (helm, last_applied) = (engine.release()?, &old.state.last_applied);
            helm.forecast_upgrade(last_applied, &chart, spec, options, &call)
                .await
        }
    };
    let forecast = forecast.map_err(|error| engine.failure(&error))?;
    Ok(forecast.map(|changes| release.repairing(changes)))
}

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
    let tasks = (resolved.changing()).map(|(key, release)| (key, preview_release(release)));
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
    let mut preview = Preview {
        subject: id.to_string(),
        predicate: "will be repaired, with no new revision",
        changes: Changes::none(context.detail()),
        is_read_only: false,
    };
    if release.action == Some(Action::Converge) {
        let plan = plan_revision(&release).await?;
        preview.predicate = match plan.action {
            helm_release::Action::Install => "will be installed",
            helm_release::Action::Upgrade => "will be upgraded",
            helm_release::Action::Keep => "will keep its revision",
        };
        (preview.changes, preview.is_read_only) = (plan.changes, plan.is_read_only);
    }
    preview.changes = release.repairing(preview.changes);
    if let Some(old) = &release.installed
        && release.ignores_other_fields
        && context.provider().has_cluster()
        && let Some(seen) = release.engine.observe(&old.state.last_applied).await?
    {
        preview.changes = preview.changes.repairing(&seen.drift, &preview.subject);
    }
    Ok(preview)
}

async fn plan_revision(release: &ResolvedRelease) -> Result<helm_release::Plan> {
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
    Ok(plan)
}

impl<K: Copy + Ord> Resolved<K> {
    fn changing(&self) -> impl Iterator<Item = (K, Arc<ResolvedRelease>)> {
        let changing = self.releases.iter().filter(|it| it.1.action.is_some());
        changing.map(|(key, release)| (*key, Arc::clone(release)))
    }
}

impl ResolvedRelease {
    /// Adds the drift that the last refresh found.
    fn repairing(&self, changes: Changes) -> Changes {
        let rules = Rules {
            ignore_fields: self.engine.options.ignore_fields.clone(),
            ..Rules::default()
        };
        match &self.installed {
            Some(old) => changes
                .repairing(&old.drift, &old.id.to_string())
                .reverting(&old.state.last_applied.observed_objects(), &rules),
            None => changes,
        }
    }
}
