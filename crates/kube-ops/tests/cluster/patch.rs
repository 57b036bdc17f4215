//! Patches, against the API server.

use std::time::Duration;

use kube_client::{LiveObject, Session};
use kube_ops::{
    Detail, Error, Manager, Object,
    patch::{FieldPatch, OnDestroy, PatchOwner, PatchState},
};
use serde_json::{Value, json};
use testbed::{Namespace, Spy};

use crate::fixture::{connect, settings};

/// An object that the manager `installer` has applied.
struct Target {
    ns: Namespace,
    session: Session,
    identity: Value,
}

impl Target {
    fn new(api_version: &str, kind: &str, fields: Value) -> Self {
        let ns = Namespace::new("patch");
        let session = connect(settings(&ns));
        let identity = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "it", "namespace": ns.name()}});
        let target = Self {
            ns,
            session,
            identity,
        };
        target.install(fields);
        target
    }

    fn map(data: &Value) -> Self {
        Self::new("v1", "ConfigMap", json!({"data": data}))
    }

    fn object(&self, mut fields: Value) -> Object {
        fields
            .as_object_mut()
            .unwrap()
            .extend(self.identity.as_object().unwrap().clone());
        Object::new(fields).unwrap()
    }

    fn install(&self, fields: Value) {
        self.ns
            .apply_as("installer", self.object(fields).into_value());
    }

    fn live(&self) -> LiveObject {
        LiveObject::new(self.ns.get(self.identity["kind"].as_str().unwrap(), "it")).unwrap()
    }

    fn patch(&self, fields: Value) -> FieldPatch {
        FieldPatch {
            object: self.object(fields),
            manager: None,
            force: true,
            on_destroy: OnDestroy::Restore,
            owner: owner("first"),
            is_unfinished: false,
            detail: Detail::Full,
        }
    }

    async fn take(&self, patch: &FieldPatch, hold: &mut PatchState) -> Result<(), Error> {
        kube_ops::patch::apply(&self.session, patch, hold, self.live())
            .await
            .map(drop)
    }

    fn drift(&self, hold: &PatchState, fields: Value) -> Vec<String> {
        hold.drift(&self.patch(fields), &self.live())
            .into_iter()
            .map(String::from)
            .collect()
    }

    async fn hold(&self, fields: Value) -> PatchState {
        let mut hold = PatchState::default();
        self.take(&self.patch(fields), &mut hold).await.unwrap();
        hold
    }

    async fn release(&self, hold: &PatchState, on_destroy: OnDestroy) -> Result<(), Error> {
        kube_ops::patch::release(
            &self.session,
            &self.object(json!({})).reference(),
            hold,
            &owner("first"),
            on_destroy,
        )
        .await
    }

    fn fields_of(&self, manager: &str) -> Vec<String> {
        let live = self.live();
        let named = Manager::all(&live).filter(|found| found.name == manager);
        named
            .flat_map(|found| found.fields.paths())
            .map(String::from)
            .collect()
    }
}

fn owner(token: &str) -> PatchOwner {
    PatchOwner {
        token: token.into(),
        is_imported: false,
    }
}

fn deployment(containers: &Value) -> Value {
    let labels = json!({"app": "it"});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
    json!({"spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}})
}

fn containers(containers: &Value) -> Value {
    json!({"spec": {"template": {"spec": {"containers": containers}}}})
}

#[tokio::test]
async fn only_a_change_of_fields_needs_a_dry_run_and_both_restore() {
    let mut target = Target::map(&json!({"a": "theirs", "b": "theirs"}));
    let mut hold = target.hold(json!({"data": {"a": "one"}})).await;
    let spy = Spy::on(&target.ns);
    target.session = connect(settings(&spy.access()));
    for (data, requests) in [
        (json!({"a": "two"}), 1),
        (json!({"a": "two", "b": "two"}), 2),
    ] {
        let patch = target.patch(json!({"data": data}));
        target.take(&patch, &mut hold).await.unwrap();
        assert_eq!(target.live()["data"]["a"], "two");
        assert_eq!(spy.requests().len(), requests);
        spy.reset();
    }
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(target.live()["data"], json!({"a": "theirs", "b": "theirs"}));
}

#[tokio::test]
async fn a_new_key_needs_no_dry_run_and_goes_with_the_patch() {
    let mut target = Target::map(&json!({"a": "theirs"}));
    let spy = Spy::on(&target.ns);
    target.session = connect(settings(&spy.access()));
    let hold = target.hold(json!({"data": {"b": "ours"}})).await;
    assert_eq!(spy.requests().len(), 1);
    assert_eq!(target.live()["data"], json!({"a": "theirs", "b": "ours"}));
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(target.live()["data"], json!({"a": "theirs"}));
}

#[tokio::test]
async fn a_dry_run_reads_a_target_again_that_has_changed() {
    let target = Target::map(&json!({"a": "old"}));
    let stale = target.live();
    target.install(json!({"data": {"a": "new"}}));
    let (patch, hold) = (
        target.patch(json!({"data": {"a": "ours"}})),
        PatchState::default(),
    );
    let tried = kube_ops::patch::dry_run(&target.session, &patch, &hold, &stale).await;
    let (before, after) = tried.unwrap().unwrap();
    assert_eq!([&before["data"]["a"], &after["data"]["a"]], ["new", "ours"]);
}

#[tokio::test]
async fn each_way_of_parting_leaves_what_it_promises() {
    for (on_destroy, left) in [
        (OnDestroy::Restore, json!({"mode": "slow", "same": "s"})),
        (OnDestroy::Release, json!({"same": "s"})),
        (
            OnDestroy::Keep,
            json!({"mode": "fast", "same": "s", "added": "a"}),
        ),
    ] {
        let target = Target::map(&json!({"mode": "slow", "same": "s"}));
        let hold = target
            .hold(json!({"data": {"mode": "fast", "same": "s", "added": "a"}}))
            .await;
        target.release(&hold, on_destroy).await.unwrap();
        let live = target.live().into_json();
        assert_eq!(live["data"], left, "{on_destroy:?}");
        assert!(!live["metadata"].to_string().contains("windlass"), "{live}");
    }
}

#[tokio::test]
async fn fields_within_list_items_return_to_their_owner() {
    let app =
        json!([{"name": "app", "image": "app:1", "ports": [{"containerPort": 80, "name": "old"}]}]);
    let target = Target::new("apps/v1", "Deployment", deployment(&app));
    let (before, owned) = (target.live()["spec"].clone(), target.fields_of("installer"));
    let mut app = json!([{
        "name": "app",
        "image": "app:2",
        "imagePullPolicy": "Always",
        "ports": [{"containerPort": 80, "name": "new"}],
        "resources": {"limits": {"cpu": "1000m"}},
    }]);
    let mut hold = target.hold(containers(&app)).await;
    assert_eq!(target.drift(&hold, containers(&app)), [""; 0]);

    app[0].as_object_mut().unwrap().remove("image");
    target
        .take(&target.patch(containers(&app)), &mut hold)
        .await
        .unwrap();
    assert_eq!(
        target.live()["spec"]["template"]["spec"]["containers"][0]["image"],
        "app:1"
    );
    assert!(
        !target
            .fields_of(hold.manager())
            .iter()
            .any(|path| path.ends_with("].image"))
    );

    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(
        (&target.live()["spec"], target.fields_of("installer")),
        (&before, owned)
    );
}

#[tokio::test]
async fn a_later_change_by_someone_else_is_drift_and_is_not_undone() {
    let target = Target::map(&json!({"mode": "slow"}));
    let hold = target
        .hold(json!({"data": {"mode": "fast", "period": "60s", "lost": "x"}}))
        .await;
    target.ns.patch(
        "configmap",
        "it",
        json!({"data": {"mode": "theirs", "period": "1m", "lost": "y"}}),
    );
    target
        .ns
        .patch("configmap", "it", json!({"data": {"lost": "x"}}));
    let drift = target.drift(&hold, json!({}));
    assert_eq!(drift, ["data.lost", "data.mode", "data.period"]);
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(target.live()["data"]["mode"], "theirs");
}

#[tokio::test]
async fn a_finished_patch_is_refused_and_an_unfinished_one_is_resumed() {
    let target = Target::map(&json!({"mode": "slow"}));
    let attempt = |token, data: Value, is_unfinished| FieldPatch {
        owner: owner(token),
        is_unfinished,
        ..target.patch(json!({"data": data}))
    };
    let mut abandoned = PatchState::default();
    target
        .take(
            &attempt("killed", json!({"mode": "typo", "extra": "x"}), true),
            &mut abandoned,
        )
        .await
        .unwrap();
    let hold = target.hold(json!({"data": {"mode": "fast"}})).await;
    assert_eq!(target.live()["data"], json!({"mode": "fast"}));
    assert!(abandoned.is_taken(&target.live(), &owner("killed")));

    for mode in ["fast", "other"] {
        let second = target
            .take(
                &attempt("second", json!({"mode": mode}), false),
                &mut PatchState::default(),
            )
            .await;
        assert!(matches!(second, Err(Error::ManagerInUse { .. })));
    }
    let unforced = FieldPatch {
        force: false,
        ..attempt("second", json!({"mode": "other", "more": "x"}), false)
    };
    let refusal = target
        .take(&unforced, &mut PatchState::default())
        .await
        .unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains(&format!("data.mode: {}", hold.manager())),
        "{refusal}"
    );
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(target.live()["data"], json!({"mode": "slow"}));
}

#[tokio::test]
async fn the_owners_latest_value_is_restored_and_not_an_edit_by_hand() {
    let target = Target::map(&json!({"a": "first", "b": "first"}));
    let fields = json!({"data": {"a": "ours", "b": "ours"}});
    let mut hold = target.hold(fields.clone()).await;
    target.install(json!({"data": {"a": "latest"}}));
    target.ns.kubectl(&[
        "patch",
        "configmap/it",
        "-p",
        r#"{"data": {"b": "by hand"}}"#,
    ]);
    target.take(&target.patch(fields), &mut hold).await.unwrap();
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(target.live()["data"], json!({"a": "latest", "b": "first"}));
}

#[tokio::test]
async fn a_field_that_an_unrecorded_update_added_is_drift() {
    let target = Target::map(&json!({}));
    let fields = json!({"data": {"a": "one"}});
    let mut saved = target.hold(fields.clone()).await;
    target
        .take(
            &target.patch(json!({"data": {"a": "one", "b": "two"}})),
            &mut saved.clone(),
        )
        .await
        .unwrap();
    assert_eq!(target.drift(&saved, fields.clone()), ["data.b"]);
    target
        .take(&target.patch(fields), &mut saved)
        .await
        .unwrap();
    assert_eq!(target.live()["data"], json!({"a": "one"}));
}

#[tokio::test]
async fn the_annotation_holds_only_values_that_a_preview_may_show() {
    let app = |image, password| json!([{"name": "app", "image": image, "env": [{"name": "KEY", "value": password}]}]);
    let target = Target::new(
        "apps/v1",
        "Deployment",
        deployment(&app("app:1", "hunter2")),
    );
    let mut hold = PatchState::default();
    let patch = FieldPatch {
        detail: Detail::Fields,
        ..target.patch(containers(&app("app:2", "new")))
    };
    target.take(&patch, &mut hold).await.unwrap();
    let metadata = target.live()["metadata"].to_string();
    assert!(
        metadata.contains("app:1") && !metadata.contains("hunter2"),
        "{metadata}"
    );
    let (imported, _) = PatchState::import(&target.live(), hold.manager()).unwrap();
    assert_eq!(imported.unrestorable().len(), 1);
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert!(target.live()["spec"].to_string().contains("hunter2"));
}

#[tokio::test]
async fn a_manager_is_renamed_but_never_shared() {
    let target = Target::map(&json!({"mode": "slow"}));
    let mut hold = target.hold(json!({"data": {"mode": "fast"}})).await;
    let old = hold.manager().to_owned();
    let named = |data: Value| FieldPatch {
        manager: Some("tuning".into()),
        force: false,
        ..target.patch(json!({"data": data}))
    };
    target
        .take(&named(json!({"mode": "faster"})), &mut hold)
        .await
        .unwrap();
    assert!(target.fields_of(&old).is_empty());
    let second = target
        .take(
            &FieldPatch {
                owner: owner("second"),
                ..named(json!({"other": "x"}))
            },
            &mut PatchState::default(),
        )
        .await;
    assert!(matches!(second, Err(Error::ManagerInUse { .. })));

    // The name is all that is left of a tainted resource.
    target
        .release(&PatchState::of("tuning"), OnDestroy::Restore)
        .await
        .unwrap();
    assert_eq!(target.live()["data"], json!({"mode": "slow"}));
}

#[tokio::test]
async fn a_secrets_earlier_value_stays_out_of_its_metadata() {
    let target = Target::new("v1", "Secret", json!({"data": {"token": "b2xk"}}));
    let hold = target.hold(json!({"stringData": {"token": "new"}})).await;
    let live = target.live();
    assert!(live["data"]["token"] == "bmV3" && !live["metadata"].to_string().contains("b2xk"));
    assert_eq!(target.drift(&hold, json!({})), [""; 0]);
    target.release(&hold, OnDestroy::Restore).await.unwrap();
    assert_eq!(target.live()["data"]["token"], "b2xk");
}

#[tokio::test]
async fn a_required_field_cannot_simply_be_released() {
    let target = Target::new(
        "apps/v1",
        "Deployment",
        deployment(&json!([{"name": "app", "image": "app:1"}])),
    );
    let hold = target
        .hold(containers(&json!([{"name": "app", "image": "app:2"}])))
        .await;
    assert!(matches!(
        target.release(&hold, OnDestroy::Release).await,
        Err(Error::RequiredFields(_))
    ));
}

#[tokio::test]
async fn a_target_that_went_after_it_was_read_is_not_created() {
    let target = Target::map(&json!({}));
    let read = target.live();
    target.ns.delete("configmap", "it");
    let session = target.session.with_timeout(Duration::from_secs(2));
    let taken = kube_ops::patch::apply(
        &session,
        &target.patch(json!({"data": {"a": "b"}})),
        &mut PatchState::default(),
        read,
    )
    .await;
    assert!(taken.is_err() && !target.ns.exists("configmap", "it"));
}
