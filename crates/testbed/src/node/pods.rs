//! Schedules pods, plays out what their images say, and removes them when they are deleted.

use std::collections::HashMap;
use std::slice;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::image::{self, Trouble};
use super::pod_status::{self, Status};
use super::{NAME, container};
use crate::api::{Api, core_path, items, namespace_of, text};
use crate::background::{Task, spawn};
use crate::events;

const CLAIM_POLL: Duration = Duration::from_millis(50);
const LONGEST_CLAIM_POLL: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// How long containers take to stop, unless an image says otherwise.
const SHUTDOWN: Duration = Duration::from_millis(100);

/// What a pod's task is doing. A change starts it anew.
#[derive(PartialEq)]
enum Goal {
    Run { images: Vec<Value> },
    Remove,
}

pub(super) async fn run(api: Api) {
    let mut tasks = HashMap::<String, (Goal, Task)>::new();
    api.follow("/api/v1/pods", |object, gone| {
        let uid = text(&object["metadata"]["uid"]).to_owned();
        let pod = Pod::new(api.clone(), object);
        let goal = pod.goal();
        if gone {
            tasks.remove(&uid);
        } else if tasks.get(&uid).is_none_or(|(current, _)| *current != goal) {
            let task = if goal == Goal::Remove {
                spawn(pod.remove())
            } else {
                spawn(pod.live())
            };
            tasks.insert(uid, (goal, task));
        }
    })
    .await;
}

struct Pod {
    api: Api,
    object: Value,
    path: String,
}

impl Pod {
    fn new(api: Api, object: Value) -> Self {
        Self {
            path: core_path("pods", &object),
            api,
            object,
        }
    }

    /// How long this trouble lasts, if one of the images has it.
    fn time_of(&self, wanted: Trouble) -> Option<Duration> {
        let troubles = self
            .containers()
            .filter_map(|container| image::trouble(text(&container["image"])));
        troubles
            .filter(|(trouble, _)| *trouble == wanted)
            .map(|(_, time)| time)
            .max()
    }

    fn containers(&self) -> impl Iterator<Item = &Value> {
        let spec = &self.object["spec"];
        items(&spec["initContainers"])
            .iter()
            .chain(items(&spec["containers"]))
    }

    fn goal(&self) -> Goal {
        if self.object["metadata"]["deletionTimestamp"].is_string() {
            return Goal::Remove;
        }
        Goal::Run {
            images: self
                .containers()
                .map(|container| container["image"].clone())
                .collect(),
        }
    }

    async fn remove(self) {
        if self.object["status"]["phase"] == "Running" {
            let grace = self.object["metadata"]["deletionGracePeriodSeconds"]
                .as_u64()
                .unwrap_or(0);
            sleep(
                self.time_of(Trouble::Stubborn)
                    .unwrap_or(SHUTDOWN)
                    .min(Duration::from_secs(grace)),
            )
            .await;
        }
        let uid = &self.object["metadata"]["uid"];
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}});
        self.api
            .send(Method::DELETE, &self.path, Some(&options))
            .await;
    }

    async fn live(self) {
        if let Some(time) = self.time_of(Trouble::Unschedulable) {
            self.refuse("0/1 nodes are available: 1 Insufficient cpu.")
                .await;
            sleep(time).await;
        }
        self.await_claims().await;
        self.bind().await;

        let (spec, mut status) = (&self.object["spec"], Status::new(&self.object));
        for init in items(&spec["initContainers"]) {
            self.play(slice::from_ref(init), true, &mut status).await;
            if !status.has_passed(init) {
                return self.write(status.report()).await;
            }
        }
        self.play(items(&spec["containers"]), false, &mut status)
            .await;
        self.write(status.report()).await;
    }

    /// Plays out the lives of containers that start together. The caller reports the state that they end in.
    async fn play<'a>(&self, containers: &'a [Value], is_init: bool, status: &mut Status<'a>) {
        let mut lives: Vec<_> = containers
            .iter()
            .map(|container| container::life(container, is_init, &self.object).peekable())
            .collect();
        let (start, mut reached) = (Instant::now(), Duration::ZERO);
        while let Some((_, next)) = lives
            .iter_mut()
            .enumerate()
            .filter_map(|(index, life)| Some((life.peek()?.at, index)))
            .min()
            && let Some(change) = lives[next].next()
        {
            if change.at > reached {
                self.write(status.report()).await;
                sleep_until(start + change.at).await;
                reached = change.at;
            }
            status.set(&containers[next], &change.state, change.restarts);
            for (reason, message) in &change.events {
                events::record(&self.api, &self.object, reason, message).await;
            }
        }
    }

    async fn await_claims(&self) {
        let volumes = items(&self.object["spec"]["volumes"]).iter();
        let namespace = namespace_of(&self.object);
        for claim in
            volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
        {
            let path = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims/{claim}");
            let mut pause = CLAIM_POLL;
            while self
                .api
                .get(&path)
                .await
                .is_none_or(|claim| claim["status"]["phase"] != "Bound")
            {
                if pause == CLAIM_POLL {
                    let cause = "pod has unbound immediate PersistentVolumeClaims";
                    self.refuse(&format!("0/1 nodes are available: {cause}."))
                        .await;
                }
                sleep(pause).await;
                pause = (pause + CLAIM_POLL).min(LONGEST_CLAIM_POLL);
            }
        }
    }

    async fn bind(&self) {
        if self.object["spec"]["nodeName"].is_null() {
            let metadata = &self.object["metadata"];
            let binding = json!({
                "metadata": {"name": metadata["name"], "uid": metadata["uid"]},
                "target": {"kind": "Node", "name": NAME},
            });
            self.api
                .send(
                    Method::POST,
                    &format!("{}/binding", self.path),
                    Some(&binding),
                )
                .await;
        }
    }

    async fn refuse(&self, message: &str) {
        events::record(&self.api, &self.object, "FailedScheduling", message).await;
        self.write(pod_status::unschedulable(message)).await;
    }

    /// Retries while the API server is in trouble, as a kubelet does.
    async fn write(&self, status: Value) {
        let change = json!({"metadata": {"uid": self.object["metadata"]["uid"]}, "status": status});
        let path = format!("{}/status?fieldManager=kubelet", self.path);
        while let (0 | 429 | 500.., _) = self.api.send(Method::PATCH, &path, Some(&change)).await {
            sleep(RETRY_PAUSE).await;
        }
    }
}
