//! Runs a revision's hooks in Helm's order.

use std::borrow::Borrow;

use futures::future::{join_all, try_join_all};
use helm_chart::HookEvent;
use jiff::Timestamp;
use kube_ops::{Inventory, Object, ObjectSet, Owner, Query, Readiness, Rules, Wait};
use serde_json::Value;
use uuid::Uuid;

use crate::Error;
use crate::manifest::objects_in;
use crate::operation::{FIELD_MANAGER, Operation};
use crate::storage::{History, LastRun, StoredHook};

const HOOK_ANNOTATION: &str = "helm.sh/hook";
const BEFORE_CREATION: &str = "before-hook-creation";
const SUCCEEDED: &str = "hook-succeeded";
const FAILED: &str = "hook-failed";
const LOG_LINES: u32 = 100;
/// The API server shortens a `generateName` to this before it adds five characters.
const GENERATED_PREFIX: usize = 58;

impl StoredHook {
    pub(crate) fn objects(&self) -> Result<Vec<Object>, Error> {
        let mut objects = Vec::new();
        for mut document in helm_chart::parse_manifest(&self.manifest)? {
            generate_name(&mut document.object);
            objects.extend(objects_in(&self.path, document.object)?);
        }
        Ok(objects)
    }

    /// Deleting a CRD would take its objects along, so no policy applies to one.
    fn is_deleted(&self, policy: &str) -> bool {
        let by_default = self.delete_policies.is_empty() && policy == BEFORE_CREATION;
        self.kind != "CustomResourceDefinition"
            && (by_default || self.delete_policies.iter().any(|own| own == policy))
    }

    fn rank(&self) -> (i64, &str) {
        (self.weight, &self.name)
    }

    fn runs_to_completion(&self) -> bool {
        matches!(self.kind.as_str(), "Job" | "Pod")
    }
}

/// Naming the object here, rather than on the server, makes a retried write harmless.
fn generate_name(object: &mut Value) {
    let metadata = &object["metadata"];
    if let Some(prefix) = metadata["generateName"]
        .as_str()
        .filter(|_| metadata["name"].as_str().is_none_or(str::is_empty))
    {
        let suffix = Uuid::new_v4().to_string();
        object["metadata"]["name"] = prefix
            .chars()
            .take(GENERATED_PREFIX)
            .chain(suffix.chars().take(5))
            .collect::<String>()
            .into();
    }
}

struct Step<'a> {
    hook: &'a mut StoredHook,
    objects: Vec<Object>,
}

impl Operation<'_> {
    /// The hooks of `event`, in the order in which they run.
    pub(crate) fn hooks_of<H: Borrow<StoredHook>>(
        &self,
        hooks: impl IntoIterator<Item = H>,
        event: HookEvent,
    ) -> Vec<H> {
        let mut due: Vec<_> = hooks
            .into_iter()
            .filter(|hook| !self.options.disable_hooks && H::borrow(hook).runs_on(event))
            .collect();
        due.sort_by(|a, b| H::borrow(a).rank().cmp(&H::borrow(b).rank()));
        due
    }

    /// Runs the hooks of `event` one at a time, noting each run in `hooks`.
    pub(crate) async fn run_hooks(
        &self,
        hooks: &mut [StoredHook],
        event: HookEvent,
    ) -> Result<(), Error> {
        let mut steps = Vec::new();
        for hook in self.hooks_of(hooks, event) {
            steps.push(Step {
                objects: hook.objects()?,
                hook,
            });
        }
        let result = self.run_steps(&mut steps, event).await;

        let ended = |step: &Step<'_>| match step.hook.last_run.phase.as_str() {
            "Succeeded" => Some(SUCCEEDED),
            "Failed" => Some(FAILED),
            _ => None,
        };
        let mut tidying = Vec::new();
        for step in &steps {
            tidying.extend(ended(step).map(|policy| self.tidy(step, policy)));
        }
        let tidied = join_all(tidying).await;
        result?;
        tidied.into_iter().collect()
    }

    async fn run_steps(&self, steps: &mut [Step<'_>], event: HookEvent) -> Result<(), Error> {
        for step in steps.iter_mut() {
            step.hook.last_run = LastRun::default();
        }
        // Nothing runs between one Job and the next, so what stands in the way of those hooks can go at once.
        for stretch in steps.split_inclusive_mut(|step| step.hook.runs_to_completion()) {
            let mut clearing = Vec::new();
            for step in stretch.iter() {
                clearing.push(self.make_way(step, event));
            }
            try_join_all(clearing).await?;
            for step in stretch {
                let started_at = Timestamp::now().to_string();
                let result = self.run_step(step).await;
                let phase = match &result {
                    Ok(()) => "Succeeded",
                    Err(error) if error.is_cancelled() => "Unknown",
                    Err(_) => "Failed",
                };
                step.hook.last_run = LastRun {
                    started_at,
                    completed_at: Timestamp::now().to_string(),
                    phase: phase.to_owned(),
                };
                result.map_err(|source| failure(step.hook, event, source))?;
            }
        }
        Ok(())
    }

    async fn make_way(&self, step: &Step<'_>, event: HookEvent) -> Result<(), Error> {
        let result = if step.hook.is_deleted(BEFORE_CREATION) {
            self.delete(&step.objects).await
        } else if step.hook.runs_to_completion() {
            // A Job left by a failed or killed run would never run again.
            self.delete_leftovers(&step.objects).await
        } else {
            Ok(())
        };
        result.map_err(|source| failure(step.hook, event, source))
    }

    async fn run_step(&self, step: &Step<'_>) -> Result<(), kube_ops::Error> {
        let session = self.timed();
        let set = ObjectSet {
            objects: step.objects.clone(),
            namespace: self.store.namespace.clone(),
            owner: Owner::unmarked(FIELD_MANAGER),
        };
        let outcome = session
            .apply(&set, &Inventory::default(), &Rules::default())
            .await;
        outcome.result()?;
        session
            .wait(
                &outcome,
                &Wait {
                    readiness: Readiness::Hook,
                    ..Wait::default()
                },
            )
            .await
    }

    async fn tidy(&self, step: &Step<'_>, policy: &str) -> Result<(), Error> {
        if step
            .hook
            .output_log_policies
            .iter()
            .any(|own| own == policy)
            && step.hook.runs_to_completion()
        {
            for object in &step.objects {
                if let Err(error) = self.show_logs(object).await {
                    self.warn(format!(
                        "The log of the hook {} could not be read: {error}",
                        object.name()
                    ));
                }
            }
        }
        if step.hook.is_deleted(policy) {
            self.delete(&step.objects).await?;
        }
        Ok(())
    }

    async fn show_logs(&self, hook: &Object) -> Result<(), kube_ops::Error> {
        let (session, namespace) = (
            self.session(),
            hook.namespace().unwrap_or(&self.store.namespace),
        );
        let pods = Query::new("v1", "Pod").namespace(namespace);
        let pods = if hook.kind() == "Job" {
            pods.labels(&format!("job-name={}", hook.name()))
        } else {
            pods.name(hook.name())
        };
        for pod in session.list(&pods).await? {
            let name = pod["metadata"]["name"].as_str().unwrap_or_default();
            for container in pod["spec"]["containers"].as_array().into_iter().flatten() {
                let container = container["name"].as_str().unwrap_or_default();
                let log = session
                    .pod_log(namespace, name, Some(container), LOG_LINES)
                    .await?;
                self.warn(format!(
                    "Log of the hook {}, pod {name}, container {container}:\n{}",
                    hook.name(),
                    log.trim_end()
                ));
            }
        }
        Ok(())
    }

    /// Deletes the short-lived hooks of revisions that never finished, except those that `current` looks after.
    pub(crate) async fn sweep_hooks(
        &self,
        history: &History,
        current: &[StoredHook],
    ) -> Result<(), Error> {
        let is_current = |hook: &StoredHook| {
            current
                .iter()
                .any(|own| (&own.kind, &own.name) == (&hook.kind, &hook.name))
        };
        let mut objects = Vec::new();
        for revision in history
            .standing
            .iter()
            .filter(|revision| !revision.head.status.has_succeeded())
        {
            for hook in revision
                .record
                .hooks
                .iter()
                .filter(|hook| hook.is_deleted(SUCCEEDED) && !is_current(hook))
            {
                // One that cannot be parsed was never created.
                objects.extend(hook.objects().unwrap_or_default());
            }
        }
        match self.delete_leftovers(&objects).await {
            Err(error) if !error.is_forbidden() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Deletes those of `objects` that exist as hooks.
    async fn delete_leftovers(&self, objects: &[Object]) -> Result<(), kube_ops::Error> {
        let session = self.timed();
        let references: Vec<_> = objects
            .iter()
            .map(|object| self.reference(object))
            .collect();
        let found = try_join_all(
            references
                .iter()
                .map(|reference| session.get_metadata(reference)),
        )
        .await?;
        let is_hook = |live: &Option<Value>| {
            live.as_ref().is_some_and(|live| {
                live["metadata"]["annotations"]
                    .get(HOOK_ANNOTATION)
                    .is_some()
            })
        };
        let leftovers: Vec<_> = objects
            .iter()
            .zip(&found)
            .filter(|(_, live)| is_hook(live))
            .map(|(object, _)| object.clone())
            .collect();
        self.delete(&leftovers).await
    }

    async fn delete(&self, objects: &[Object]) -> Result<(), kube_ops::Error> {
        let session = self.timed();
        let references: Vec<_> = objects
            .iter()
            .map(|object| self.reference(object))
            .collect();
        try_join_all(
            references
                .iter()
                .map(|reference| session.delete_and_wait(reference)),
        )
        .await?;
        Ok(())
    }
}

fn failure(hook: &StoredHook, event: HookEvent, source: kube_ops::Error) -> Error {
    Error::Hook {
        event,
        kind: hook.kind.clone(),
        name: hook.name.clone(),
        source: Box::new(source),
    }
}
