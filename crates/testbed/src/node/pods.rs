//! Schedules pods, plays out what their images say, and removes them when they are deleted.

use std::collections::HashMap;
use std::future::pending;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::NAME;
use super::image::{self, Trouble};
use super::pod_status::{self, Report, State};
use crate::api::{Api, core_path, items, name_of, namespace_of, text};
use crate::background::{Task, spawn};
use crate::events;

const CLAIM_POLL: Duration = Duration::from_millis(50);
const LONGEST_CLAIM_POLL: Duration = Duration::from_secs(5);
const FIRST_BACK_OFF: Duration = Duration::from_secs(1);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(5);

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
    address: String,
}

impl Pod {
    fn new(api: Api, object: Value) -> Self {
        // Endpoints may not be loopback addresses. This range is reserved for documentation, and
        // nothing dials it.
        let address = format!("192.0.2.{}", rand::random_range(1..255));
        Self {
            path: core_path("pods", &object),
            api,
            object,
            address,
        }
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
        let uid = &self.object["metadata"]["uid"];
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}});
        self.api
            .send(Method::DELETE, &self.path, Some(&options))
            .await;
    }

    async fn live(self) {
        let troubled = self
            .containers()
            .find_map(|container| Some((container, image::trouble(text(&container["image"]))?)));
        if let Some((_, (Trouble::Unschedulable, time))) = troubled {
            self.refuse("0/1 nodes are available: 1 Insufficient cpu.")
                .await;
            sleep(time).await;
        }
        self.await_claims().await;
        self.bind().await;

        let mut report = Report {
            container: "",
            state: pod_status::healthy(&self.object),
            restarts: 0,
        };
        if let Some((container, (trouble, time))) = troubled {
            report.container = text(&container["name"]);
            if trouble == Trouble::Crashing && self.object["spec"]["restartPolicy"] == "Never" {
                report.state = State::Exited(1);
            } else if trouble != Trouble::Unschedulable {
                let _ = timeout(time, self.suffer(container, trouble, &mut report.restarts)).await;
            }
        }
        self.report(report).await;
    }

    /// Never returns.
    async fn suffer(&self, container: &Value, trouble: Trouble, restarts: &mut u32) {
        let (name, image) = (text(&container["name"]), &container["image"]);
        match trouble {
            Trouble::Unpullable => {
                let cause = format!("failed to pull and unpack image {image}: not found");
                self.warn("Failed", &format!("Failed to pull image {image}: {cause}"))
                    .await;
                self.wait(name, "ErrImagePull", &cause, 0).await;
                sleep(FIRST_BACK_OFF).await;
                let message = format!("Back-off pulling image {image}: ErrImagePull: {cause}");
                self.wait(name, "ImagePullBackOff", &message, 0).await;
            }
            Trouble::Crashing => {
                let subject = format!("container {name} in pod {}", name_of(&self.object));
                self.warn("BackOff", &format!("Back-off restarting failed {subject}"))
                    .await;
                let mut back_off = FIRST_BACK_OFF;
                loop {
                    *restarts += 1;
                    let message = format!("back-off {back_off:?} restarting failed {subject}");
                    self.wait(name, "CrashLoopBackOff", &message, *restarts)
                        .await;
                    sleep(back_off).await;
                    back_off = (back_off * 2).min(LONGEST_BACK_OFF);
                }
            }
            Trouble::Unready => {
                self.report(Report {
                    container: name,
                    state: State::Unready,
                    restarts: 0,
                })
                .await;
                self.warn("Unhealthy", "Readiness probe failed: connection refused")
                    .await;
            }
            Trouble::Unschedulable => {}
        }
        pending::<()>().await;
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
        self.warn("FailedScheduling", message).await;
        self.write(pod_status::unschedulable(message)).await;
    }

    async fn wait(&self, container: &str, reason: &str, message: &str, restarts: u32) {
        self.report(Report {
            container,
            state: State::Waiting { reason, message },
            restarts,
        })
        .await;
    }

    async fn report(&self, report: Report<'_>) {
        self.write(pod_status::scheduled(&self.object, &self.address, report))
            .await;
    }

    /// Retries while the API server is in trouble, as a kubelet does.
    async fn write(&self, status: Value) {
        let change = json!({"metadata": {"uid": self.object["metadata"]["uid"]}, "status": status});
        let path = format!("{}/status?fieldManager=kubelet", self.path);
        while let (0 | 429 | 500.., _) = self.api.send(Method::PATCH, &path, Some(&change)).await {
            sleep(FIRST_BACK_OFF).await;
        }
    }

    async fn warn(&self, reason: &str, message: &str) {
        events::warn(&self.api, &self.object, reason, message).await;
    }
}
