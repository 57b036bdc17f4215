//! Watches one object until it is ready, and beside it whatever may show that it never will be.

use std::{future::ready, time::Duration};

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use jiff::Timestamp;
use kube_client::{LiveObject, ObjectRef, Session};
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::{
    Condition, Readiness, Verdict,
    events::events_of,
    load_balancer, pods,
    pull::FailedPulls,
    readiness::{lacks_address, readiness},
    report::{SavedPods, report, worst_fault},
    unblock::Unblocker,
};
use crate::{
    error::{Error, Result},
    progress::Progress,
};

/// An object that is ready sooner than this costs no second watch.
const SECOND_WATCH_AFTER: Duration = Duration::from_millis(500);
/// What depends on the time is looked at this often.
const TURN: Duration = Duration::from_secs(1);
const CLAIM: &str = "PersistentVolumeClaim";

struct Watch<'a> {
    session: &'a Session,
    object: &'a ObjectRef,
    wanted: Readiness,
    conditions: &'a [Condition],
    live: Option<LiveObject>,
    /// Whether the object is a Job that has vanished because it finished.
    has_expired: bool,
    /// A workload's pods, or a claim's events.
    pods_or_events: Vec<LiveObject>,
    has_load_balancer_controller: bool,
    failed_pulls: FailedPulls,
    saved_pods: SavedPods,
    unblocker: Unblocker,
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
        has_expired: false,
        pods_or_events: Vec::new(),
        has_load_balancer_controller: false,
        failed_pulls: FailedPulls::default(),
        saved_pods: SavedPods::default(),
        unblocker: Unblocker::new(began),
    };
    let (reason, timed_out) = match Box::pin(watch.run()).await? {
        Verdict::Ready => return Ok(watch.live),
        Verdict::Pending(reason) => (reason, true),
        Verdict::Failed(reason) => (reason, false),
    };
    let report = Box::pin(report(
        session,
        object,
        watch.live.as_ref(),
        &reason,
        watch.saved_pods,
    ));
    Err(Error::NotReady {
        object: object.clone().into(),
        report: session.unless_cancelled(report).await?,
        timed_out,
    })
}

impl Watch<'_> {
    /// Returns the last verdict, which is `Pending` if time ran out.
    async fn run(&mut self) -> Result<Verdict> {
        let mut states = self.session.watch_object(self.object, self.live.as_ref());
        let (mut related, mut progress) = (None, Progress::default());
        let mut turns = interval_at(Instant::now() + TURN, TURN);
        turns.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let reason = match self.verdict() {
                Verdict::Pending(reason) => reason,
                verdict => return Ok(verdict),
            };
            if let Some(live) = self.live.clone().filter(|_| self.wanted != Readiness::Skip) {
                related.get_or_insert_with(|| self.watch_pods_or_events(&live));
                let now = self.session.now().await?;
                if load_balancer::is_overdue(&live, now) && self.gives_up_on_address().await {
                    continue;
                }
                if self.object.runs_pods() && self.is_hopeless(&live, now).await {
                    return Ok(Verdict::Failed(reason));
                }
            }
            progress.note(self.describe(&reason));
            tokio::select! {
                state = states.next() => match state {
                    Some(Ok(live)) => self.see(live),
                    Some(Err(error)) if !error.is_timeout() => return Err(error.into()),
                    _ => break,
                },
                Some(found) = async { related.as_mut()?.next().await } => self.pods_or_events = found,
                _ = turns.tick() => {}
            }
        }
        self.gives_up_on_address().await;
        Ok(self.verdict())
    }

    fn see(&mut self, live: Option<LiveObject>) {
        let expires = |job: &LiveObject| job["spec"]["ttlSecondsAfterFinished"].is_number();
        self.has_expired = live.is_none()
            && self.object.is("batch", "Job")
            && self
                .live
                .as_ref()
                .map_or(self.wanted != Readiness::Skip, expires);
        self.live = live;
    }

    fn verdict(&self) -> Verdict {
        let live = match &self.live {
            Some(live) => live,
            None if self.has_expired => return Verdict::Ready,
            None => return Verdict::Pending("it does not exist".to_owned()),
        };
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

    fn describe(&self, reason: &str) -> String {
        let line = format!(
            "Waiting for {}: {}.",
            self.object,
            reason.trim_end_matches('.')
        );
        match self
            .object
            .runs_pods()
            .then(|| worst_fault(&self.pods_or_events))
            .flatten()
        {
            Some(fault) => format!("{line} {fault}"),
            None => line,
        }
    }

    /// Pods and events only bring a verdict forward, so being unable to read them is no error.
    fn watch_pods_or_events(&self, live: &LiveObject) -> BoxStream<'static, Vec<LiveObject>> {
        let found = if self.object.kind == CLAIM {
            self.session
                .watch(events_of(live))
                .filter_map(|events| ready(events.ok()))
                .boxed()
        } else {
            pods::watch(self.session, live)
        };
        let delayed = async {
            sleep(SECOND_WATCH_AFTER).await;
            found
        };
        stream::once(delayed).flatten().fuse().boxed()
    }

    /// Does what can be done about a workload's pods, and says whether they can never run.
    async fn is_hopeless(&mut self, workload: &LiveObject, now: Timestamp) -> bool {
        let (session, pods) = (self.session, &self.pods_or_events);
        if self.failed_pulls.are_final(session, workload, pods).await {
            return true;
        }
        self.saved_pods.update(session, workload, pods, now).await;
        self.unblocker.act(session, workload, pods, now).await;
        false
    }

    /// Stops waiting for the address of a LoadBalancer Service, if no controller shows a sign of giving it one.
    async fn gives_up_on_address(&mut self) -> bool {
        let is_awaited = self.wanted != Readiness::Skip && !self.has_load_balancer_controller;
        let Some(service) = self
            .live
            .as_ref()
            .filter(|live| is_awaited && lacks_address(live))
        else {
            return false;
        };
        self.has_load_balancer_controller =
            load_balancer::has_controller(self.session, service).await;
        if !self.has_load_balancer_controller {
            self.wanted = Readiness::Skip;
            self.session.warn(format!(
                "{} has no address, and no load balancer controller has shown a sign of giving it one. Install such a controller, or give the Service another type.",
                self.object
            ));
        }
        !self.has_load_balancer_controller
    }
}
