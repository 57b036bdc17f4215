//! Deletes the pods that would hold up a corrected rollout, so that their controller replaces them. None of them is ready.

use std::{collections::HashMap, time::Duration};

use jiff::{SignedDuration, Timestamp};
use kube_client::{LiveObject, Session, json::text};
use tokio::time::Instant;

use super::{
    admission::{Admission, admission},
    pods::{created, statuses},
    pull,
    readiness::{condition, condition_is, wanted_replicas},
};
use crate::{
    delete::{Gate, Reason},
    set::{Owner, Rules},
};

/// A pod that has been unready for this long is not merely starting. One that is older than the wait by this much was left by
/// an earlier apply.
const SETTLED: SignedDuration = SignedDuration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(5);
/// A StatefulSet that sets no `partition` may recreate a pod from its old revision, again and again.
const MOST_DELETIONS: u32 = 3;

pub(super) struct Unblocker {
    /// When the wait began, by the server's clock.
    began: Timestamp,
    /// The StatefulSet's pod that was deleted last.
    replacing: Option<LiveObject>,
    /// How often each pod was deleted, by name.
    deletions: HashMap<String, u32>,
    paused_until: Instant,
}

impl Unblocker {
    pub(super) fn new(began: Timestamp) -> Self {
        Self {
            began,
            replacing: None,
            deletions: HashMap::new(),
            paused_until: Instant::now(),
        }
    }

    pub(super) async fn act(
        &mut self,
        session: &Session,
        workload: &LiveObject,
        pods: &[LiveObject],
        now: Timestamp,
    ) {
        if Instant::now() < self.paused_until {
            return;
        }
        if let Some(pod) = self.blocking_rollout(workload, pods, now) {
            // This rollout cannot go on any other way, so only a certain refusal of the successor holds us back.
            if self.successor(session, pod).await != Admission::WebhookIsDown
                && self.delete(session, pod).await
            {
                self.replacing = Some(pod.clone());
            }
            return;
        }
        let left_over = self.left_without_images(workload, pods);
        if let Some(first) = left_over.first()
            && self.successor(session, first).await == Admission::Admitted
        {
            for pod in left_over {
                self.delete(session, pod).await;
            }
        }
    }

    /// The next pod to replace of an earlier revision of a StatefulSet. Its controller waits for such a pod to become ready
    /// before it replaces it, so the revision that would mend the pod never rolls out.
    fn blocking_rollout<'a>(
        &self,
        set: &LiveObject,
        pods: &'a [LiveObject],
        now: Timestamp,
    ) -> Option<&'a LiveObject> {
        let is_parallel = set["spec"]["podManagementPolicy"] == "Parallel";
        let has_successor = |old: &LiveObject| {
            pods.iter()
                .any(|pod| pod.reference() == old.reference() && pod.uid() != old.uid())
        };
        let is_between_pods = pods.iter().any(LiveObject::is_terminating)
            || !self.replacing.as_ref().is_none_or(has_successor)
            || is_parallel
                && i64::try_from(pods.len()).is_ok_and(|count| count < wanted_replicas(set));
        if !replaces_every_pod(set) || is_between_pods {
            return None;
        }
        let unready = pods
            .iter()
            .filter_map(|pod| Some((pod, unready_since(pod)?)));
        let (new, old): (Vec<_>, Vec<_>) = unready.partition(|(pod, _)| is_current(set, pod));
        let has_stayed = |since: Timestamp| now.duration_since(since) >= SETTLED;
        // A new pod gets time to start, but it may need the old ones replaced before it can be ready, as for a quorum.
        if !new.iter().all(|&(_, since)| has_stayed(since)) {
            return None;
        }
        let stuck = old.into_iter().filter(|&(pod, since)| {
            // A pod that was ready until this rollout may only be missing the peer that is being replaced.
            (since <= self.began || new.is_empty())
                && (has_stayed(since) || is_plainly_broken(pod))
                && self.may_delete(pod)
        });
        // In parallel, the controller itself goes from the last pod down. In order, it makes no pod before those below are ready.
        let stuck = stuck.map(|(pod, _)| pod);
        if is_parallel {
            stuck.max_by_key(|pod| ordinal(pod))
        } else {
            stuck.min_by_key(|pod| ordinal(pod))
        }
    }

    /// Such a pod pulls again only after minutes of back-off, whereas its successor pulls at once.
    fn left_without_images<'a>(
        &self,
        workload: &LiveObject,
        pods: &'a [LiveObject],
    ) -> Vec<&'a LiveObject> {
        let is_left_over = |pod: &&LiveObject| {
            workload.reference().group() == "apps"
                && (workload["kind"] != "StatefulSet" || is_current(workload, pod))
                && pod["status"]["phase"] == "Pending"
                && created(pod).is_some_and(|created| self.began.duration_since(created) >= SETTLED)
                && !pull::failures(workload.json(), pod).is_empty()
                && self.may_delete(pod)
        };
        pods.iter().filter(is_left_over).collect()
    }

    fn may_delete(&self, pod: &LiveObject) -> bool {
        self.deletions
            .get(&pod.reference().name)
            .is_none_or(|&count| count < MOST_DELETIONS)
    }

    /// The pod may be the only one that could ever serve the webhook which would refuse its successor.
    async fn successor(&mut self, session: &Session, pod: &LiveObject) -> Admission {
        let admission =
            admission(session, pod.reference().namespace_or_default(), pod.json()).await;
        if admission != Admission::Admitted {
            self.paused_until = Instant::now() + RETRY_PAUSE;
        }
        admission
    }

    /// The guard on the version spares a pod that has become ready in the meantime.
    async fn delete(&mut self, session: &Session, pod: &LiveObject) -> bool {
        let object = pod.reference();
        match Gate::new(
            session,
            &Owner::default(),
            &Rules::default(),
            Reason::Unblock,
        )
        .delete_if_unchanged(pod)
        .await
        {
            Ok(false) => false,
            Ok(true) => {
                tracing::info!("Deleted {object}, which is not ready and holds up the rollout.");
                *self.deletions.entry(object.name.clone()).or_default() += 1;
                true
            }
            Err(error) => {
                tracing::debug!(%error, "{object} holds up the rollout, and could not be deleted.");
                self.paused_until = Instant::now() + RETRY_PAUSE;
                false
            }
        }
    }
}

fn replaces_every_pod(workload: &LiveObject) -> bool {
    let strategy = &workload["spec"]["updateStrategy"];
    workload["kind"] == "StatefulSet"
        && strategy["type"] == "RollingUpdate"
        && strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0) == 0
        && workload["status"]["observedGeneration"].as_i64() == workload.metadata().generation
}

fn is_current(set: &LiveObject, pod: &LiveObject) -> bool {
    pod.label("controller-revision-hash") == set["status"]["updateRevision"].as_str()
}

fn ordinal(pod: &LiveObject) -> Option<u32> {
    pod.reference().name.rsplit('-').next()?.parse().ok()
}

/// `None` for a pod that is ready.
fn unready_since(pod: &LiveObject) -> Option<Timestamp> {
    if condition_is(pod, "Ready", "True").is_some() {
        return None;
    }
    condition(pod, "Ready")
        .and_then(|ready| text(&ready["lastTransitionTime"]).parse().ok())
        .or_else(|| created(pod))
}

/// Whether the pod has started no container, or has one that is in a crash loop.
fn is_plainly_broken(pod: &LiveObject) -> bool {
    pod["status"]["phase"] == "Pending"
        && statuses(pod).all(|status| status["state"]["running"].is_null())
        || statuses(pod).any(|status| status["state"]["waiting"]["reason"] == "CrashLoopBackOff")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const BEGAN: i64 = 1000;

    /// Each pod is given by its revision, and by when it became unready if it has. It is 30 s after the wait began.
    fn next_to_replace(policy: &str, pods: &[(&str, Option<i64>)]) -> Option<u32> {
        let at = |second| Timestamp::from_second(second).unwrap();
        let spec = json!({"replicas": pods.len(), "podManagementPolicy": policy, "updateStrategy": {"type": "RollingUpdate"}});
        let set = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": spec, "status": {"updateRevision": "new"}});
        let pod = |(index, (revision, since)): (usize, &(&str, Option<i64>))| {
            let ready = json!({"type": "Ready", "status": if since.is_some() { "False" } else { "True" }, "lastTransitionTime": since.map(at)});
            let metadata = json!({"name": format!("db-{index}"), "labels": {"controller-revision-hash": revision}});
            LiveObject::new(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"phase": "Running", "conditions": [ready]}})).unwrap()
        };
        let pods: Vec<_> = pods.iter().enumerate().map(pod).collect();
        Unblocker::new(at(BEGAN))
            .blocking_rollout(&LiveObject::new(set).unwrap(), &pods, at(BEGAN + 30))
            .and_then(ordinal)
    }

    #[test]
    fn only_an_old_pod_that_has_stayed_unready_is_replaced() {
        let (long, lately) = (Some(BEGAN - 60), Some(BEGAN + 25));
        assert_eq!(
            next_to_replace(
                "OrderedReady",
                &[("old", None), ("old", long), ("old", long)]
            ),
            Some(1)
        );
        assert_eq!(
            next_to_replace("Parallel", &[("old", long), ("old", long), ("old", None)]),
            Some(1)
        );
        assert_eq!(
            next_to_replace(
                "OrderedReady",
                &[("old", None), ("old", lately), ("new", long)]
            ),
            None
        );
    }

    #[test]
    fn a_new_pod_gets_its_time_and_does_not_cost_its_peers_their_places() {
        let (before, early, lately) = (Some(BEGAN - 60), Some(BEGAN + 5), Some(BEGAN + 25));
        assert_eq!(
            next_to_replace("Parallel", &[("old", before), ("new", lately)]),
            None
        );
        assert_eq!(
            next_to_replace("Parallel", &[("old", before), ("new", early)]),
            Some(0)
        );
        assert_eq!(
            next_to_replace("Parallel", &[("old", early), ("new", early)]),
            None
        );
    }
}
