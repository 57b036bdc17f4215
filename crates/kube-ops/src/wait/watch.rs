//! Watches one object until it is ready, and beside it whatever may show that it never will be.

use std::time::Duration;

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use jiff::{SignedDuration, Timestamp};
use kube_client::{LiveObject, ObjectRef, Session};
use tokio::time::{Instant, sleep, sleep_until};

use super::{
    Condition, Readiness, Verdict,
    pods::{blocking_rollout, has_never_started, pods_of},
    pull, readiness,
    report::{events_of, report},
};
use crate::{
    delete::{Reason, Version, delete_object},
    error::{Error, Result},
    set::Owner,
};

/// An object that is ready sooner than this costs no second watch.
const SECOND_WATCH_AFTER: Duration = Duration::from_millis(500);
/// A pod that is older than the wait by this much was left by an earlier apply.
const LEFT_OVER_AGE: SignedDuration = SignedDuration::from_secs(10);
const PULL_CHECK: Duration = Duration::from_secs(5);
const CLAIM: &str = "PersistentVolumeClaim";

struct Watch<'a> {
    session: &'a Session,
    object: &'a ObjectRef,
    wanted: Readiness,
    conditions: &'a [Condition],
    live: Option<LiveObject>,
    /// A workload's pods, or a claim's events.
    pods_or_events: Vec<LiveObject>,
    /// When an image that cannot be pulled is given up on.
    pull_deadline: Option<Instant>,
    /// When the wait began, by the server's clock.
    began: Timestamp,
}

/// `known` is the whole object as it was a moment ago. Returns the object as it was last seen, which is none only for
/// a Job that expired at once.
pub(crate) async fn await_ready(
    session: &Session,
    object: &ObjectRef,
    known: Option<&LiveObject>,
    wanted: Readiness,
    conditions: &[Condition],
) -> Result<Option<LiveObject>> {
    let began = if wanted == Readiness::Skip {
        Timestamp::MIN
    } else {
        session.now().await?
    };
    let mut watch = Watch {
        session,
        object,
        wanted,
        conditions,
        live: known.cloned(),
        pods_or_events: Vec::new(),
        pull_deadline: None,
        began,
    };
    let (reason, timed_out) = match watch.run().await? {
        Verdict::Ready => return Ok(watch.live),
        Verdict::Pending(reason) => (reason, true),
        Verdict::Failed(reason) => (reason, false),
    };
    let report = session
        .unless_cancelled(report(session, object, watch.live.as_ref(), &reason))
        .await?;
    Err(Error::NotReady {
        object: object.clone().into(),
        report,
        timed_out,
    })
}

impl Watch<'_> {
    /// Returns the last verdict, which is `Pending` if time ran out.
    async fn run(&mut self) -> Result<Verdict> {
        let mut states = self.session.watch_object(self.object, self.live.as_ref());
        let mut related = None;
        loop {
            let reason = match self.live.as_ref().map(|live| self.judge(live)) {
                None => "it does not exist".to_owned(),
                Some(Verdict::Pending(reason)) => reason,
                Some(verdict) => return Ok(verdict),
            };
            if let Some(live) = self
                .live
                .as_ref()
                .filter(|_| self.wanted != Readiness::Skip)
            {
                related.get_or_insert_with(|| self.watch_pods_or_events(live));
                self.act_on_pods().await;
            }
            tokio::select! {
                state = states.next() => match state {
                    Some(Ok(None)) if self.has_expired() => return Ok(Verdict::Ready),
                    Some(Ok(live)) => self.live = live,
                    Some(Err(error)) if !error.is_timeout() => return Err(error.into()),
                    _ => return Ok(Verdict::Pending(reason)),
                },
                Some(found) = async { related.as_mut()?.next().await } => self.pods_or_events = found,
                () = sleep_until(self.pull_deadline.unwrap_or(self.session.deadline())), if self.pull_deadline.is_some() => {
                    if !self.may_be_pulling().await {
                        return Ok(Verdict::Failed(reason));
                    }
                    self.pull_deadline = Some(Instant::now() + PULL_CHECK);
                }
            }
        }
    }

    fn judge(&self, live: &LiveObject) -> Verdict {
        // Such a claim binds only once a pod uses it, and that pod may be waiting for this very apply.
        let awaits_consumer = self.object.kind == CLAIM
            && live
                .annotation("volume.kubernetes.io/selected-node")
                .is_none()
            && self
                .pods_or_events
                .iter()
                .any(|event| event["reason"] == "WaitForFirstConsumer");
        let verdict = if awaits_consumer {
            Verdict::Ready
        } else {
            readiness(live, self.wanted)
        };
        self.conditions.iter().fold(verdict, |verdict, condition| {
            verdict.and(|| condition.judge(live))
        })
    }

    /// Whether a Job that has vanished did so because it finished.
    fn has_expired(&self) -> bool {
        let expires = |job: &LiveObject| job["spec"]["ttlSecondsAfterFinished"].is_number();
        self.object.is("batch", "Job")
            && self
                .live
                .as_ref()
                .map_or(self.wanted != Readiness::Skip, expires)
    }

    /// Pods and events only bring a verdict forward, so being unable to read them is no error.
    fn watch_pods_or_events(&self, live: &LiveObject) -> BoxStream<'static, Vec<LiveObject>> {
        let query = if self.object.kind == CLAIM {
            Some(events_of(live))
        } else {
            pods_of(live)
        };
        let Some(query) = query else {
            return stream::empty().boxed();
        };
        let found = self
            .session
            .watch(query)
            .filter_map(|found| std::future::ready(found.ok()));
        let delayed = async {
            sleep(SECOND_WATCH_AFTER).await;
            found
        };
        stream::once(delayed).flatten().fuse().boxed()
    }

    /// The pods that cannot get their images: first those of this apply, then those that an earlier one left.
    fn pods_without_images(&self) -> (Vec<&LiveObject>, Vec<&LiveObject>) {
        let is_failing = |pod: &&LiveObject| {
            self.live
                .as_ref()
                .is_some_and(|live| !pull::failures(live.json(), pod).is_empty())
        };
        self.pods_or_events
            .iter()
            .filter(is_failing)
            .partition(|pod| {
                let created = pod.metadata().creation_timestamp.as_ref();
                created.is_some_and(|created| self.began.duration_since(created.0) < LEFT_OVER_AGE)
            })
    }

    async fn may_be_pulling(&self) -> bool {
        let Some(pod) = self.pods_without_images().0.first().copied() else {
            return true;
        };
        let events = self.session.list(&events_of(pod)).await;
        events.map_or(true, |events| pull::is_under_way(&events))
    }

    async fn act_on_pods(&mut self) {
        let Some(workload) = &self.live else { return };
        let (failing, mut left_over) = self.pods_without_images();
        // A left-over pod repeats an old failure, and pulls again only after minutes. Its successor pulls at once.
        left_over.retain(|pod| self.object.group() == "apps" && has_never_started(pod));
        for pod in blocking_rollout(workload, &self.pods_or_events)
            .into_iter()
            .chain(left_over)
        {
            let version = Some(Version::from(pod));
            if let Err(error) = delete_object(
                self.session,
                pod.reference(),
                version,
                &Owner::default(),
                Reason::Unblock,
            )
            .await
            {
                tracing::debug!(%error, "a pod that blocks a rollout was not deleted");
            }
        }

        // The kubelet alternates between the cause and a bare back-off, so the clock runs while either shows.
        let grace = failing
            .iter()
            .flat_map(|pod| pull::failures(workload.json(), pod))
            .filter_map(pull::grace_for)
            .min();
        let deadline = self
            .pull_deadline
            .or(grace.map(|grace| Instant::now() + grace));
        self.pull_deadline = deadline.filter(|_| !failing.is_empty());
    }
}
