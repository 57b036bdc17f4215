//! Installs, upgrades, repairs and uninstalls releases in their order.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use helm_release::{Converged, Observation};
use protocol::Diagnostic;

use super::installed::{Installed, ReleaseState};
use super::resolve::{Resolved, ResolvedRelease};
use super::schedule::{at_once, in_order};
use super::{ReleaseSet, Releases, attribute_to};
use crate::lifecycle::{Action, Context, StateMut};

struct Failure {
    error: anyhow::Error,
    /// The revision that the failure left, if it made one.
    observation: Option<Box<Observation>>,
}

pub(super) async fn converge<R: ReleaseSet>(
    arguments: &Releases<R>,
    context: &Context,
    resolved: &Resolved<R::Key>,
    previous: Option<&Releases<R>>,
    state: &mut StateMut<'_, Releases<R>>,
) -> Result<()> {
    let (mut installed, mut result) = (BTreeMap::new(), Ok(()));
    if let Some(previous) = previous {
        installed = Installed::all(state.as_prior(previous));
        let (set, obsolete) = (&previous.set, resolved.obsolete.keys().copied().collect());
        // An old release goes first, since it owns cluster-wide objects that a renamed one needs.
        result = uninstall(arguments, context, set, obsolete, &mut installed).await;
    } else if R::MEMBER.is_some() {
        check_vacant::<R>(resolved).await?;
    }
    if result.is_ok() {
        result = apply(
            &arguments.set,
            context,
            resolved,
            &mut installed,
            state.outputs,
        )
        .await;
    }
    if result.is_ok() {
        result = finish::<R>(resolved, &mut installed).await;
    }
    if let Some(member) =
        R::MEMBER.filter(|_| result.is_err() && previous.is_none() && !installed.is_empty())
    {
        let commands = installed.values().map(|Installed { id, .. }| {
            format!(
                "\n  helm uninstall {} --namespace {}",
                id.name, id.namespace
            )
        });
        let advice =
            "The next apply takes them up, if they are still enabled. To remove them instead:\n"
                .to_owned();
        let warning = Diagnostic::new(format!(
            "{member}s stay in the cluster, though not in state"
        ));
        context.warn(warning.detail(commands.fold(advice, |text, command| text + &command)));
    }
    Installed::store(installed, &arguments.set, state);
    result
}

async fn apply<R: ReleaseSet>(
    set: &R,
    context: &Context,
    resolved: &Resolved<R::Key>,
    installed: &mut BTreeMap<R::Key, Installed>,
    outputs: &mut R::Outputs,
) -> Result<()> {
    let tasks = resolved
        .releases
        .iter()
        .map(|(key, release)| (*key, apply_release(Arc::clone(release))));
    let mut applied = in_order(tasks.collect(), |key, other| set.follows(key, other)).await;
    let mut outcomes = Vec::new();
    for (&key, release) in &resolved.releases {
        let (seen, outcome) = match applied.remove(&key) {
            Some(Ok(seen)) => (seen, Some(Ok(()))),
            Some(Err(failure)) => (
                failure.observation.map(|seen| *seen),
                Some(Err(failure.error)),
            ),
            None => (None, None),
        };
        // A new release that made no revision may be a stranger's, so it stays out of the state.
        if let Some(seen) = seen {
            let source = Some((&release.chart).into());
            let current = installed.entry(key).or_insert_with(|| Installed {
                id: release.engine.id.clone(),
                chart_version: seen.chart_version.clone(),
                drift: Vec::new(),
                state: ReleaseState {
                    source: source.clone(),
                    ..ReleaseState::default()
                },
            });
            if matches!(outcome, Some(Ok(()))) && release.action == Some(Action::Converge) {
                (current.state.chart, current.state.source) = (Some(release.pin.clone()), source);
            }
            current.record::<R>(key, seen, outputs, context);
        }
        outcomes.push((key, outcome));
    }
    conclude::<R>(context, "applied", outcomes)
}

/// A create of several releases writes none of them if it would be refused one.
async fn check_vacant<R: ReleaseSet>(resolved: &Resolved<R::Key>) -> Result<()> {
    let checks = resolved.releases.iter().map(|(key, release)| {
        let release = Arc::clone(release);
        (*key, async move { release.engine.check_vacant().await })
    });
    for (key, checked) in at_once(checks.collect()).await {
        checked.map_err(|error| attribute_to::<R>(key, error))?;
    }
    Ok(())
}

/// Ends the create of several releases, after which no other create resumes them.
async fn finish<R: ReleaseSet>(
    resolved: &Resolved<R::Key>,
    installed: &mut BTreeMap<R::Key, Installed>,
) -> Result<()> {
    let mut tasks = BTreeMap::new();
    for (key, release) in &resolved.releases {
        if let Some(current) = installed
            .get(key)
            .filter(|_| release.engine.options.unfinished)
        {
            let (release, last_applied) = (Arc::clone(release), current.state.last_applied.clone());
            tasks.insert(
                *key,
                async move { release.engine.finish(&last_applied).await },
            );
        }
    }
    for (key, finished) in at_once(tasks).await {
        let last_applied = finished.map_err(|error| attribute_to::<R>(key, error))?;
        installed
            .entry(key)
            .and_modify(|current| current.state.last_applied = last_applied);
    }
    Ok(())
}

async fn apply_release(release: Arc<ResolvedRelease>) -> Result<Option<Observation>, Failure> {
    let ResolvedRelease {
        engine,
        spec,
        installed,
        ..
    } = &*release;
    let unseen = |error| Failure {
        error,
        observation: None,
    };
    let (helm, options, call) = (
        engine.release().map_err(unseen)?,
        &engine.options,
        engine.call(),
    );
    let outcome = match (
        release.action,
        installed.as_ref().map(|old| &old.state.last_applied),
    ) {
        (None, _) => return Ok(None),
        (Some(Action::Repair), Some(last_applied)) => {
            helm.repair(last_applied, options, &call).await
        }
        (Some(_), last_applied) => {
            let chart = release.load_chart().await.map_err(unseen)?;
            helm.converge(last_applied, &chart, spec, options, &call)
                .await
        }
    };
    match outcome {
        Ok(Converged {
            observation,
            warnings,
        }) => {
            engine.warn("was applied with warnings", &warnings);
            Ok(Some(observation))
        }
        Err(failure) => {
            engine.warn("had warnings before it failed", &failure.warnings);
            Err(Failure {
                error: engine.failure(&failure.error),
                observation: failure.observation,
            })
        }
    }
}

/// Uninstalls `keys` in the reverse of the order that `previous` gave them, and takes them out of `installed`.
pub(super) async fn uninstall<R: ReleaseSet>(
    arguments: &Releases<R>,
    context: &Context,
    previous: &R,
    keys: Vec<R::Key>,
    installed: &mut BTreeMap<R::Key, Installed>,
) -> Result<()> {
    let mut leaving = Installed::ids(installed);
    leaving.retain(|key, _| keys.contains(key));
    let mut tasks = BTreeMap::new();
    for (&key, old) in installed.iter().filter(|(key, _)| keys.contains(key)) {
        let (mut engine, last_applied) = (
            arguments.engine(context, key, &old.id),
            old.state.last_applied.clone(),
        );
        // Among several releases, one may run the controller that has to clean up after another.
        engine.options.wait |= R::MEMBER.is_some();
        // Only a destroy deletes data. An update merely switches a release off, or moves it.
        engine.options.keeps_data = !context.is_delete();
        let grace_period = R::grace_period(context, key, &leaving).await;
        tasks.insert(key, async move {
            if !grace_period.is_zero() {
                engine.context.session()?.sleep(grace_period).await?;
            }
            engine.uninstall(&last_applied).await
        });
    }
    let mut outcomes = in_order(tasks, |key, other| previous.outlives(key, other)).await;
    installed.retain(|key, _| !matches!(outcomes.get(key), Some(Ok(()))));
    conclude::<R>(
        context,
        "removed",
        keys.into_iter()
            .map(|key| (key, outcomes.remove(&key)))
            .collect(),
    )
}

/// Reports each failure, and then fails with how far every release got. One that never started has no outcome.
fn conclude<R: ReleaseSet>(
    context: &Context,
    done: &str,
    outcomes: Vec<(R::Key, Option<Result<()>>)>,
) -> Result<()> {
    let Some(member) = R::MEMBER else {
        return outcomes
            .into_iter()
            .filter_map(|(_, outcome)| outcome)
            .collect();
    };
    let (mut finished, mut failed, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for (key, outcome) in outcomes {
        match outcome {
            Some(Ok(())) => finished.push(key.to_string()),
            Some(Err(error)) => {
                context.error(attribute_to::<R>(key, error));
                failed.push(key.to_string());
            }
            None => skipped.push(key.to_string()),
        }
    }
    if failed.is_empty() && skipped.is_empty() {
        return Ok(());
    }
    let groups = [
        ("Failed", failed),
        ("Not started, as they wait for those", skipped),
        ("Finished", finished),
    ];
    let lines = groups
        .into_iter()
        .filter(|(_, keys)| !keys.is_empty())
        .map(|(label, keys)| format!("{label}: {}.\n", keys.join(", ")));
    let advice = "\nFix the cause and run the command again. It leaves what is finished as it is.";
    bail!(
        Diagnostic::new(format!("Not every {} was {done}", member.to_lowercase()))
            .detail(lines.collect::<String>() + advice)
    )
}
