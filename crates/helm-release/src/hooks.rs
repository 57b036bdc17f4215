//! Runs a revision's hooks in Helm's order.

use std::borrow::Borrow;

use futures::future::{join_all, try_join_all};
use helm_chart::HookEvent;
use jiff::Timestamp;
use kube_client::ObjectRef;
use kube_ops::{
    ContainerLog, Inventory, ObjectIndex, ObjectSet, Owner, Readiness, Reason, Rules, Wait,
    references,
};

use crate::context::Context;
use crate::error::Error;
use crate::manifest::Manifest;
use crate::marks::{FIELD_MANAGER, HOOK};
use crate::spec::Options;
use crate::storage::{LastRun, Revision, StoredHook};

const BEFORE_CREATION: &str = "before-hook-creation";
const ON_SUCCESS: &str = "hook-succeeded";
const ON_FAILURE: &str = "hook-failed";
const LOG_LINES: u32 = 100;

/// One hook while the hooks of an event run.
struct HookRun<'a> {
    hook: &'a mut StoredHook,
    event: HookEvent,
    set: ObjectSet,
    references: Vec<ObjectRef>,
    /// The policy that the run's result triggers, once it has succeeded or failed.
    ending: Option<&'static str>,
}

/// The hooks of `event`, in the order in which they run.
pub(crate) fn of_event<H: Borrow<StoredHook>>(
    options: &Options,
    hooks: impl IntoIterator<Item = H>,
    event: HookEvent,
) -> Vec<H> {
    let is_enabled = match event {
        HookEvent::Test => options.run_tests,
        _ => !options.disable_hooks,
    };
    let runs = |hook: &H| is_enabled && hook.borrow().runs_on(event);
    let mut hooks: Vec<_> = hooks.into_iter().filter(runs).collect();
    hooks.sort_by_cached_key(|hook| (hook.borrow().weight, hook.borrow().name.clone()));
    hooks
}

/// Runs the hooks of `event` one at a time, and records each run in `hooks`.
pub(crate) async fn run(
    cx: &Context<'_>,
    hooks: &mut [StoredHook],
    event: HookEvent,
) -> Result<(), Error> {
    let mut runs = Vec::new();
    for hook in of_event(cx.options, hooks, event) {
        let mut set = cx.object_set(hook.objects()?);
        set.owner = Owner::unmarked(FIELD_MANAGER);
        hook.last_run = LastRun::default();
        runs.push(HookRun {
            hook,
            event,
            references: references(&set.objects, cx.namespace()),
            set,
            ending: None,
        });
    }
    let result = Box::pin(run_in_order(cx, &mut runs)).await;
    let cleanups = join_all(runs.iter().map(|run| run.clean_up(cx))).await;
    result.and(cleanups.into_iter().collect())
}

async fn run_in_order(cx: &Context<'_>, runs: &mut [HookRun<'_>]) -> Result<(), Error> {
    // Nothing runs between one Job and the next, so the old objects of the hooks in between can be deleted together.
    for batch in runs.split_inclusive_mut(|run| run.hook.runs_to_completion()) {
        try_join_all(batch.iter().map(|run| run.delete_previous(cx))).await?;
        for run in batch {
            run.execute(cx).await?;
        }
    }
    Ok(())
}

impl HookRun<'_> {
    async fn delete_previous(&self, cx: &Context<'_>) -> Result<(), Error> {
        let result = async {
            let objects = &self.references;
            let is_clear = if has_delete_policy(self.hook, BEFORE_CREATION) {
                delete(cx, objects, Reason::Unblock).await?
            } else {
                if self.hook.runs_to_completion() {
                    // A Job that a failed or killed run left behind would never run again.
                    delete_leftovers(cx, objects).await?;
                }
                false
            };
            if is_clear {
                return Ok(());
            }
            // The hook is about to be applied over whatever is there, which must not be another owner's.
            let (set, mut unmarked) = (
                cx.object_set(self.set.objects.clone()),
                Inventory::default(),
            );
            unmarked.assume(&set.objects, cx.namespace());
            match kube_ops::check(
                &cx.timed_session(),
                &set,
                &unmarked,
                &cx.options.rules(false),
            )
            .await
            {
                // An earlier hook may add the kind.
                Err(error) if error.is(kube_client::Error::is_unknown_kind) => Ok(()),
                checked => checked,
            }
        };
        result.await.map_err(|source| self.error(source))
    }

    async fn execute(&mut self, cx: &Context<'_>) -> Result<(), Error> {
        let started_at = Timestamp::now().to_string();
        let result = self.apply_and_wait(cx).await;
        let (phase, ending) = match &result {
            Ok(()) => ("Succeeded", Some(ON_SUCCESS)),
            Err(error) if error.is_cancelled() => ("Unknown", None),
            Err(_) => ("Failed", Some(ON_FAILURE)),
        };
        self.ending = ending;
        self.hook.last_run = LastRun {
            started_at,
            completed_at: Timestamp::now().to_string(),
            phase: phase.to_owned(),
        };
        result.map_err(|source| self.error(source))
    }

    async fn apply_and_wait(&self, cx: &Context<'_>) -> kube_ops::Result<()> {
        let session = cx.timed_session();
        let rules = Rules {
            drops_unknown_fields: true,
            ..Rules::default()
        };
        let outcome = kube_ops::apply(&session, &self.set, &Inventory::default(), &rules).await;
        outcome.result()?;
        let wait = Wait {
            readiness: Readiness::Hook,
            ..Wait::default()
        };
        kube_ops::wait(&session, &outcome, &wait).await
    }

    /// Shows the hook's logs and deletes its objects, as far as its policies ask for that.
    async fn clean_up(&self, cx: &Context<'_>) -> Result<(), Error> {
        let Some(policy) = self.ending else {
            return Ok(());
        };
        let wants_logs = self.hook.output_log_policies.iter().any(|p| p == policy);
        if wants_logs && self.hook.runs_to_completion() {
            for object in &self.references {
                if let Err(error) = show_logs(cx, object).await {
                    let name = &object.name;
                    cx.warn(format!(
                        "The log of the hook {name} could not be read: {error}"
                    ));
                }
            }
        }
        if has_delete_policy(self.hook, policy) {
            // A Job that has succeeded has no running pod to wait for.
            let has_finished = policy == ON_SUCCESS && self.hook.runs_to_completion();
            delete(
                cx,
                &self.references,
                if has_finished {
                    Reason::Destroy
                } else {
                    Reason::Unblock
                },
            )
            .await?;
        }
        Ok(())
    }

    fn error(&self, source: kube_ops::Error) -> Error {
        Error::Hook {
            event: self.event,
            kind: self.hook.kind.clone(),
            name: self.hook.name.clone(),
            source: Box::new(source),
        }
    }
}

/// Deleting a CRD would delete its custom resources too, so no policy applies to one.
fn has_delete_policy(hook: &StoredHook, policy: &str) -> bool {
    let is_default = hook.delete_policies.is_empty() && policy == BEFORE_CREATION;
    hook.kind != "CustomResourceDefinition"
        && (is_default || hook.delete_policies.iter().any(|own| own == policy))
}

async fn show_logs(cx: &Context<'_>, hook: &ObjectRef) -> kube_ops::Result<()> {
    for ContainerLog {
        pod,
        container,
        text,
    } in kube_ops::logs(&cx.session(), hook, LOG_LINES).await?
    {
        cx.warn(format!(
            "Log of the hook {}, pod {pod}, container {container}:\n{text}",
            hook.name
        ));
    }
    Ok(())
}

/// Deletes the `hook-succeeded` hooks that unfinished revisions left, except those that are among `current` too.
pub(crate) async fn sweep(
    cx: &Context<'_>,
    earlier: &[Revision],
    current: &[StoredHook],
) -> Result<(), Error> {
    // A hook that cannot be parsed was never created.
    let objects_of = |hook: &StoredHook| hook.objects().unwrap_or_default();
    let left = earlier
        .iter()
        .filter(|revision| !revision.meta.status.has_succeeded())
        .flat_map(|revision| &revision.record.hooks)
        .filter(|hook| has_delete_policy(hook, ON_SUCCESS));
    let left: Vec<_> = left.flat_map(objects_of).collect();
    let mut left = references(&left, cx.namespace());
    if left.is_empty() {
        return Ok(());
    }
    let current: Vec<_> = current.iter().flat_map(objects_of).collect();
    let current = ObjectIndex::new(&current, cx.namespace());
    left.retain(|object| !current.contains(object));
    match delete_leftovers(cx, &left).await {
        Err(error) if !error.is(kube_client::Error::is_forbidden) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Deletes those of `objects` that exist and are hooks.
async fn delete_leftovers(cx: &Context<'_>, objects: &[ObjectRef]) -> kube_ops::Result<()> {
    let session = &cx.timed_session();
    let deletions = objects.iter().map(|object| async move {
        match session.get_metadata(object).await? {
            Some(live) if live.annotation(HOOK).is_some() => {
                delete_one(cx, object, Reason::Unblock).await
            }
            _ => Ok(false),
        }
    });
    try_join_all(deletions).await.map(drop)
}

/// Returns whether all of `objects` are gone.
async fn delete(cx: &Context<'_>, objects: &[ObjectRef], reason: Reason) -> kube_ops::Result<bool> {
    let deletions = objects.iter().map(|object| delete_one(cx, object, reason));
    Ok(!try_join_all(deletions).await?.contains(&false))
}

async fn delete_one(
    cx: &Context<'_>,
    object: &ObjectRef,
    reason: Reason,
) -> kube_ops::Result<bool> {
    // As in Helm, a hook's delete policy counts, and its resource policy does not.
    let owner = Owner {
        keep: None,
        ..cx.owner()
    };
    let is_gone = kube_ops::delete_and_wait(&cx.timed_session(), object, &owner, reason).await?;
    if !is_gone {
        cx.warn(format!(
            "The hook {object} was not deleted, because it holds data or belongs to someone else."
        ));
    }
    Ok(is_gone)
}

/// The objects of `manifest` that are in the cluster as hooks of the `earlier` revisions. A hook has no owner's mark.
pub(crate) async fn former_hooks(
    cx: &Context<'_>,
    earlier: &[Revision],
    manifest: &Manifest,
) -> Result<ObjectIndex, Error> {
    let is_named_in_manifest =
        |hook: &&StoredHook| manifest.iter().any(|object| object.name() == hook.name);
    let hooks = earlier
        .iter()
        .flat_map(|revision| &revision.record.hooks)
        .filter(is_named_in_manifest);
    let hooks: Vec<_> = hooks.flat_map(StoredHook::objects).flatten().collect();
    let (declared, mut found) = (manifest.index(cx.namespace()), Vec::new());
    for (reference, hook) in ObjectIndex::new(&hooks, cx.namespace()).iter() {
        if declared.contains(reference)
            && let Some(live) = cx.session().get_metadata(reference).await?
            && live.annotation(HOOK).is_some()
        {
            found.push(hook.clone());
        }
    }
    Ok(ObjectIndex::new(&found, cx.namespace()))
}
