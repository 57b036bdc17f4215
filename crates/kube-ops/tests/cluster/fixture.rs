//! A set that is applied again and again in a namespace of its own.

use std::time::Duration;

use kube_client::{Cluster, Session, Settings};
use kube_ops::{Inventory, Mark, ObjectSet, Outcome, Owner, Rules, parse_objects};
use testbed::{Access, Namespace};
use tokio_util::sync::CancellationToken;

pub(crate) const PATIENCE: Duration = Duration::from_mins(2);

pub(crate) fn settings(access: &Access) -> Settings {
    Settings {
        config_raw: Some(access.kubeconfig_text()),
        ..Settings::default()
    }
}

pub(crate) fn connect(settings: Settings) -> Session {
    Cluster::new(settings).session(CancellationToken::new(), PATIENCE)
}

const OWNER: &str = "example.com/owner";

pub(crate) fn owner(id: &str) -> Owner {
    let own = Mark {
        annotations: &[OWNER],
        is_token: false,
        describe: |live| format!("another set ({})", live.annotation(OWNER).unwrap()),
    };
    let other = Mark {
        annotations: &["example.com/tool"],
        is_token: false,
        describe: |live| format!("the tool {}", live.annotation("example.com/tool").unwrap()),
    };
    Owner {
        annotations: [(OWNER.to_owned(), id.to_owned())].into(),
        known_marks: vec![other, own],
        ..Owner::unmarked("windlass")
    }
}

pub(crate) struct Fixture {
    pub(crate) ns: Namespace,
    pub(crate) session: Session,
    pub(crate) set: ObjectSet,
    pub(crate) inventory: Inventory,
    pub(crate) rules: Rules,
}

impl Fixture {
    pub(crate) fn new(label: &str) -> Self {
        let ns = Namespace::new(label);
        let set = ObjectSet {
            objects: Vec::new(),
            namespace: ns.name().to_owned(),
            owner: owner(ns.name()),
        };
        Self {
            session: connect(settings(&ns)),
            ns,
            set,
            inventory: Inventory::default(),
            rules: Rules::default(),
        }
    }

    /// Goes on as a new process would, through `access`.
    pub(crate) fn reconnect(&mut self, access: &Access) {
        self.session = connect(settings(access));
    }

    /// Sets the objects. `NS` in them stands for the namespace's name.
    pub(crate) fn want(&mut self, documents: &[&str]) {
        self.set.objects =
            parse_objects(&documents.join("\n---\n").replace("NS", self.ns.name())).unwrap();
    }

    pub(crate) async fn attempt(&mut self, documents: &[&str]) -> Outcome {
        self.want(documents);
        let outcome = kube_ops::apply(&self.session, &self.set, &self.inventory, &self.rules).await;
        self.inventory =
            serde_json::from_value(serde_json::to_value(&outcome.inventory).unwrap()).unwrap();
        outcome
    }

    /// Applies, and lists what was done as `Action name`.
    pub(crate) async fn apply(&mut self, documents: &[&str]) -> Vec<String> {
        let outcome = self.attempt(documents).await;
        outcome.result().unwrap_or_else(|error| panic!("{error}"));
        let mut actions: Vec<_> = outcome
            .changes
            .iter()
            .map(|change| format!("{:?} {}", change.action, change.object.name))
            .collect();
        actions.sort();
        actions
    }

    pub(crate) async fn dry_run(&mut self, documents: &[&str]) -> kube_ops::DryRun {
        self.want(documents);
        kube_ops::dry_run(&self.session, &self.set, &self.inventory, &self.rules)
            .await
            .unwrap()
    }

    pub(crate) async fn refusal(&mut self, documents: &[&str]) -> String {
        self.attempt(documents)
            .await
            .result()
            .unwrap_err()
            .to_string()
    }

    pub(crate) async fn drift(&mut self) -> Vec<String> {
        let partial = kube_ops::read_metadata(&self.session, &self.inventory, &self.set.owner)
            .await
            .unwrap();
        let drift = partial
            .compare(&self.session, &self.set, &self.rules)
            .await
            .unwrap();
        let lines = drift
            .lines()
            .iter()
            .map(|line| line.replace(&format!("{}/", self.ns), ""))
            .collect();
        self.inventory = drift.inventory;
        lines
    }

    /// No drift is found by the fingerprints, nor without them.
    pub(crate) async fn assert_no_drift(&mut self) {
        assert_eq!(self.drift().await, [""; 0]);
        self.inventory.forget_fingerprints();
        assert_eq!(self.drift().await, [""; 0]);
    }

    pub(crate) async fn remove(&mut self) -> kube_ops::Result<()> {
        let outcome = kube_ops::delete(
            &self.session,
            &self.inventory,
            &self.set.owner,
            &self.rules,
            kube_ops::Reason::Destroy,
        )
        .await;
        self.inventory = outcome.inventory.clone();
        outcome.result()
    }
}

pub(crate) fn config_map(name: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}")
}

/// A workload named `web` that has one container, `app`.
pub(crate) fn workload(kind: &str, spec: &str, container: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: web}}, spec: {{{spec} selector: {{matchLabels: {{app: web}}}}, \
         template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: app, {container}}}]}}}}}}}}"
    )
}

pub(crate) fn claim(mode: &str, size: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, \
         spec: {{accessModes: [{mode}], resources: {{requests: {{storage: {size}}}}}}}}}"
    )
}

pub(crate) fn bound_claim(it: &Fixture, name: &str) -> serde_json::Value {
    it.ns
        .wait_for("pvc", name, |claim| claim["status"]["phase"] == "Bound")
}

pub(crate) fn job(image: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: task}}, spec: {{{spec} backoffLimit: 0, \
         template: {{spec: {{restartPolicy: Never, containers: [{{name: app, image: '{image}'}}]}}}}}}}}"
    )
}

pub(crate) const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NS.example.com}
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";

pub(crate) const WIDGET: &str =
    "{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}";
