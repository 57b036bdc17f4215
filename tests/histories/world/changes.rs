//! What others do to the cluster. In place of kubectl, its requests are sent, since its start costs more than a step.

use serde_json::{Value, json};
use testbed::{Program, eventually, run, wait_until};

use super::{World, webhook};
use crate::catalogue::{Choice, Field, Object, Resource};
use crate::configuration::chosen;
use crate::hcl::CHART_PATH;
use crate::step::Change;

impl World {
    pub(super) fn change(&mut self, change: Change) {
        match change {
            Change::KubectlEdit(field, choice) => {
                self.log(format!(
                    "$ kubectl edit {}  # {field:?} = {}",
                    self.kubectl_name(field.object()),
                    field.value(choice)
                ));
                self.update(field.object(), "kubectl-edit", |live| {
                    field.write(live, &field.value(choice));
                });
                self.observe();
                self.model.note_foreign(field);
            }
            Change::KubectlApply(field, choice) if field.object() == Object::Shared => {
                self.model.shared.insert(field, choice);
                self.model.shared_may_be_lost = false;
                self.apply_shared_object();
            }
            Change::KubectlApply(field, choice) => {
                let document = self.edited_copy(field, choice);
                self.server_side_apply("kubectl", document);
                self.observe();
                field
                    .object()
                    .fields()
                    .for_each(|field| self.model.note_foreign(field));
            }
            Change::KubectlReplace(field, choice) => {
                let document = self.edited_copy(field, choice);
                self.log(format!("$ kubectl replace -f - <<< '{document}'"));
                self.update(field.object(), "kubectl-replace", |live| {
                    live.clone_from(&document);
                });
                self.observe();
                self.model.note_stray(field.object());
            }
            Change::KubectlDelete(object) => self.delete(object),
            Change::Backup => self.model.backup = self.snapshot(),
            Change::Restore(object) => {
                self.delete(object);
                self.restore(object);
            }
            Change::Rewind(object) => self.restore(object),
            Change::Autoscaler(on) => self.switch_autoscaler(on),
            Change::Scale(choice) => {
                let path = format!(
                    "{}/scale?fieldManager=kube-controller-manager",
                    Object::Web.path(&self.model.home)
                );
                self.log(format!(
                    "The autoscaler scales to {}.",
                    Field::Replicas.value(choice)
                ));
                self.send(
                    "PATCH",
                    &path,
                    json!({"spec": {"replicas": Field::Replicas.value(choice)}}),
                );
            }
            Change::Webhook(on) => {
                webhook::switch(&self.namespace, on);
                self.model.has_webhook = on;
            }
            Change::HelmUpgrade(field, choice) => self.helm_upgrade(field, choice),
            Change::HelmRollback(release) => self.helm(release, "rollback", &[]),
        }
        self.observe();
    }

    pub(super) fn apply_shared_object(&mut self) {
        let document =
            Object::Shared.document(&self.model.home, |field| chosen(&self.model.shared, field));
        self.server_side_apply("operator", document);
    }

    fn server_side_apply(&mut self, manager: &str, document: Value) {
        self.log(format!("$ kubectl apply --server-side --force-conflicts --field-manager={manager} -f - <<< '{document}'"));
        self.namespace.apply_as(manager, document);
    }

    /// The object as a user would write it from its live values, with one of them changed.
    fn edited_copy(&self, edited: Field, choice: Choice) -> Value {
        let value_of = |field: Field| {
            if field == edited {
                field.value(choice)
            } else {
                self.model.live.value(field).unwrap()
            }
        };
        edited.object().document(&self.model.home, value_of)
    }

    fn kubectl_name(&self, object: Object) -> String {
        format!(
            "{} {}",
            object.kind().to_lowercase(),
            object.name(&self.model.home)
        )
    }

    fn send(&self, method: &str, path: &str, body: Value) {
        let (status, answer) = self.namespace.request(method, path, Some(body));
        assert!(
            matches!(status, 200..300),
            "{method} {path} gave {status}: {answer}"
        );
    }

    /// Reads, edits and replaces an object, again if a controller has written in between.
    fn update(&self, object: Object, manager: &str, edit: impl Fn(&mut Value)) {
        let path = object.path(&self.model.home);
        let (status, answer) = eventually("an update without a conflict", || {
            let (_, mut live) = self.namespace.request("GET", &path, None);
            let version = live["metadata"]["resourceVersion"].clone();
            edit(&mut live);
            live["metadata"]["resourceVersion"] = version;
            let reply = self.namespace.request(
                "PUT",
                &format!("{path}?fieldManager={manager}"),
                Some(live),
            );
            (reply.0 != 409).then_some(reply)
        });
        assert_eq!(status, 200, "updating {object:?}: {answer}");
    }

    fn delete(&mut self, object: Object) {
        self.log(format!(
            "$ kubectl delete --ignore-not-found {}",
            self.kubectl_name(object)
        ));
        let path = object.path(&self.model.home);
        self.namespace.request(
            "DELETE",
            &path,
            Some(json!({"propagationPolicy": "Background"})),
        );
        wait_until("the object to go", || {
            self.namespace.request("GET", &path, None).0 == 404
        });
        self.observe();
    }

    fn restore(&mut self, object: Object) {
        let mut saved = self.model.backup.get(object).unwrap().clone();
        let metadata = saved["metadata"].as_object_mut().unwrap();
        let managed_fields = metadata.remove("managedFields");
        metadata.retain(|key, _| matches!(key.as_str(), "name" | "labels" | "annotations"));
        self.log(format!(
            "{} is restored from the backup, with its managed fields.",
            self.kubectl_name(object)
        ));
        if self.model.live.has(object) {
            self.update(object, "restore", |live| live.clone_from(&saved));
        } else {
            // Another Service may have been given the address since.
            if object == Object::Front && saved["spec"]["clusterIP"] != "None" {
                saved["spec"]
                    .as_object_mut()
                    .unwrap()
                    .retain(|key, _| !key.starts_with("clusterIP"));
            }
            self.send(
                "POST",
                &format!(
                    "{}?fieldManager=restore",
                    object.collection_path(&self.model.home)
                ),
                saved,
            );
        }
        let path = format!("{}?fieldManager=restore", object.path(&self.model.home));
        self.send(
            "PATCH",
            &path,
            json!({"metadata": {"managedFields": managed_fields}}),
        );
        self.observe();
        self.model.note_stray(object);
        self.model.note_abandoned(object);
    }

    pub(super) fn autoscalers_path(&self) -> String {
        format!(
            "/apis/autoscaling/v2/namespaces/{}/horizontalpodautoscalers",
            self.model.home
        )
    }

    /// There are no metrics and every count is within its range, so it never scales by itself.
    fn switch_autoscaler(&mut self, on: bool) {
        self.model.is_autoscaled = on;
        if on {
            self.log("$ kubectl autoscale deployment web --min=1 --max=10");
            let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
            let spec = json!({"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 10});
            self.send(
                "POST",
                &self.autoscalers_path(),
                json!({"metadata": {"name": "web"}, "spec": spec}),
            );
        } else {
            self.log("$ kubectl delete hpa web");
            self.send(
                "DELETE",
                &format!("{}/web", self.autoscalers_path()),
                json!({}),
            );
        }
    }

    fn helm_upgrade(&mut self, edited: Field, choice: Choice) {
        let configuration = &self.model.configuration;
        let release = configuration.owner(edited.object()).unwrap();
        let value_of = |field: Field| {
            if field == edited {
                field.value(choice)
            } else {
                configuration.planned(field)
            }
        };
        let objects: Value = configuration
            .objects_of(release)
            .map(|object| object.document(&self.model.home, value_of))
            .collect();
        self.helm(
            release,
            "upgrade",
            &[
                CHART_PATH,
                "--disable-openapi-validation",
                "--set-json",
                &format!("objects={objects}"),
            ],
        );
    }

    /// Helm may well fail, as when an object has moved. What it leaves is then part of the history.
    fn helm(&mut self, release: Resource, verb: &str, arguments: &[&str]) {
        let name = release.name(&self.model.home);
        let mut command = self.namespace.command(Program::Helm);
        command
            .current_dir(self.workspace.path())
            .args([verb, &name])
            .args(arguments)
            .arg("--force-conflicts");
        let output = run(command);
        self.log(
            format!(
                "$ helm {verb} {name} {} --force-conflicts\n{}",
                arguments.join(" "),
                output.stderr
            )
            .trim_end(),
        );
        self.model.upgraded.insert(release);
        let before = self.model.live.clone();
        self.observe();
        for object in before.changed_in(&self.model.live) {
            self.model.note_writer(object, release);
        }
    }
}
