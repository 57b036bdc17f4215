//! Watches one object until it is ready, and beside it whatever may show that it never will be.

use std::time::Duration;

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::{
    Readiness, Test, Verdict,
    pods::{blocking_rollout, has_never_started, pods_of},
    pull, readiness,
    report::events_of,
};
use crate::{Error, ObjectRef, Result, Session, discovery::built_in_scope, object::text};

/// An object that is ready sooner costs no second watch.
const CLUES_AFTER: Duration = Duration::from_millis(500);
/// A pod that is older than the wait by this much was left by an earlier apply.
const LEFT_OVER_AGE: SignedDuration = SignedDuration::from_secs(10);
const PULL_CHECK: Duration = Duration::from_secs(5);
const CLAIM: &str = "PersistentVolumeClaim";

struct Vigil<'a> {
    session: &'a Session,
    object: &'a ObjectRef,
    wanted: Readiness,
    tests: &'a [&'a Test],
    live: Option<Value>,
    /// A workload's pods, or a claim's events.
    clues: Vec<Value>,
    /// When an image that cannot be pulled is given up on.
    doom: Option<Instant>,
    /// When the wait began, by the server's clock.
    began: Timestamp,
}

impl Session {
    /// `known` is the whole object as it was a moment ago.
    pub(crate) async fn await_ready(
        &self,
        object: &ObjectRef,
        known: Option<&Value>,
        wanted: Readiness,
        tests: &[&Test],
    ) -> Result<()> {
        let wanted = if tests.is_empty() || built_in_scope(object).is_some() {
            wanted
        } else {
            Readiness::Skip
        };
        let mut vigil = Vigil {
            session: self,
            object,
            wanted,
            tests,
            live: known.cloned(),
            clues: Vec::new(),
            doom: None,
            began: self.now().await?,
        };
        let (reason, timed_out) = match vigil.keep().await? {
            Verdict::Ready => return Ok(()),
            Verdict::Pending(reason) => (reason, true),
            Verdict::Failed(reason) => (reason, false),
        };
        let report = self
            .unless_cancelled(self.report(object, vigil.live.as_ref(), &reason))
            .await?;
        Err(Error::NotReady {
            object: object.clone().into(),
            report,
            timed_out,
        })
    }
}

impl Vigil<'_> {
    /// The last verdict, which is `Pending` if time ran out.
    async fn keep(&mut self) -> Result<Verdict> {
        let mut states = self.session.follow_object(self.object, self.live.as_ref());
        let mut clues = None;
        loop {
            let reason = match self.live.as_ref().map(|live| self.judge(live)) {
                None => "it does not exist".to_owned(),
                Some(Verdict::Pending(reason)) => reason,
                Some(verdict) => return Ok(verdict),
            };
            if let Some(live) = &self.live {
                clues.get_or_insert_with(|| self.follow_clues(live));
                self.act_on_pods().await;
            }
            tokio::select! {
                state = states.next() => match state {
                    Some(Ok(None)) if self.has_expired() => return Ok(Verdict::Ready),
                    Some(Ok(live)) => self.live = live,
                    Some(Err(error)) if !error.is_timeout() => return Err(error),
                    _ => return Ok(Verdict::Pending(reason)),
                },
                Some(found) = async { clues.as_mut()?.next().await } => self.clues = found,
                () = sleep_until(self.doom.unwrap_or(self.session.deadline)), if self.doom.is_some() => {
                    if !self.may_be_pulling().await {
                        return Ok(Verdict::Failed(reason));
                    }
                    self.doom = Some(Instant::now() + PULL_CHECK);
                }
            }
        }
    }

    fn judge(&self, live: &Value) -> Verdict {
        // Such a claim binds only once a pod uses it, and that pod may be waiting for this very apply.
        let awaits_consumer = self.object.kind == CLAIM
            && live["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_null()
            && self
                .clues
                .iter()
                .any(|event| event["reason"] == "WaitForFirstConsumer");
        let verdict = if awaits_consumer {
            Verdict::Ready
        } else {
            readiness(live, self.wanted)
        };
        self.tests
            .iter()
            .fold(verdict, |verdict, test| verdict.and(|| test.judge(live)))
    }

    /// Whether a Job that has vanished did so because it finished.
    fn has_expired(&self) -> bool {
        self.object.is("batch", "Job")
            && self
                .live
                .as_ref()
                .is_none_or(|job| job["spec"]["ttlSecondsAfterFinished"].is_number())
    }

    /// Clues only make a verdict earlier, so being unable to read them is no error.
    fn follow_clues(&self, live: &Value) -> BoxStream<'static, Vec<Value>> {
        let query = if self.object.kind == CLAIM {
            Some(events_of(live))
        } else {
            pods_of(live)
        };
        let Some(query) = query else {
            return stream::empty().boxed();
        };
        let clues = self
            .session
            .follow(query)
            .filter_map(|found| std::future::ready(found.ok()));
        stream::once(async {
            sleep(CLUES_AFTER).await;
            clues
        })
        .flatten()
        .fuse()
        .boxed()
    }

    /// The pods that cannot get their images: those of this apply, and those that an earlier one left.
    fn unpulled(&self) -> (Vec<&Value>, Vec<&Value>) {
        let is_failing = |pod: &&Value| {
            self.live
                .as_ref()
                .is_some_and(|live| !pull::failures(live, pod).is_empty())
        };
        self.clues.iter().filter(is_failing).partition(|pod| {
            let created = text(&pod["metadata"]["creationTimestamp"]).parse::<Timestamp>();
            created.is_ok_and(|created| self.began.duration_since(created) < LEFT_OVER_AGE)
        })
    }

    async fn may_be_pulling(&self) -> bool {
        let Some(pod) = self.unpulled().0.first().copied() else {
            return true;
        };
        self.session
            .list(&events_of(pod))
            .await
            .map_or(true, |events| pull::is_under_way(&events))
    }

    async fn act_on_pods(&mut self) {
        let Some(workload) = &self.live else { return };
        let (failing, mut left_over) = self.unpulled();
        // A left-over pod repeats an old failure, and pulls again only after minutes. Its successor pulls at once.
        left_over.retain(|pod| self.object.group() == "apps" && has_never_started(pod));
        for pod in blocking_rollout(workload, &self.clues)
            .into_iter()
            .chain(left_over)
        {
            let guard = json!({"uid": pod["metadata"]["uid"], "resourceVersion": pod["metadata"]["resourceVersion"]});
            if let Err(error) = self.session.delete_if(&ObjectRef::of(pod), &guard).await {
                tracing::debug!(%error, "a pod that blocks a rollout stays");
            }
        }

        // The kubelet alternates between the cause and a bare back-off, so the clock runs while either shows.
        let grace = failing
            .iter()
            .flat_map(|pod| pull::failures(workload, pod))
            .filter_map(pull::grace_for)
            .min();
        let doom = self.doom.or(grace.map(|grace| Instant::now() + grace));
        self.doom = doom.filter(|_| !failing.is_empty());
    }
}
