//! An object is recreated only for a field that the API server calls immutable, and one that holds
//! data only if `allow_recreate` lists it.

use serde_json::{Value, json};

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::objects::{
    claim, config_map, database, group, widget, widget_definition,
};
use crate::contract::harness::{Trial, Webhook, for_every_resource};

for_every_resource!(
    a_refusal_by_admission_recreates_nothing if owns_objects,
    what_holds_data_is_recreated_only_if_it_is_listed if any_objects,
    a_claim_template_grows_in_place_and_is_not_renamed_unasked if any_objects,
);

fn a_refusal_by_admission_recreates_nothing(trial: &Trial) {
    trial.apply(trial.block(First));
    let made = trial.uids();

    let like_the_servers_own = |_: &Value| {
        let message = "Invalid value: \"new\": field is immutable";
        let cause = json!({"reason": "FieldValueInvalid", "field": "spec", "message": message});
        json!({"code": 422, "reason": "Invalid", "message": message, "details": {"causes": [cause]}})
    };
    let _webhook = Webhook::refusing(&trial.site, &trial.site.path(), like_the_servers_own);
    trial
        .configure(trial.block(Second))
        .apply_error()
        .assert_contains("immutable")
        .assert_lacks("allow_recreate");
    trial.assert_survived(&made);
    trial.site.assert_has(First);
}

fn what_holds_data_is_recreated_only_if_it_is_listed(trial: &Trial) {
    let (site, group) = (&trial.site, group(&trial.site, "a"));
    site.apply(immutable_widgets(&group));
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "type": "example.com/old"});
    let mut plain = config_map("plain");
    (plain["immutable"], plain["data"]) = (json!(true), json!({"key": "old"}));
    let old = [claim("data"), widget(&group, "v1"), secret, plain];
    let mut new = old.clone();
    new[0]["spec"]["accessModes"] = json!(["ReadWriteMany"]);
    new[1]["spec"]["version"] = json!("4.0");
    new[2]["type"] = json!("example.com/new");
    new[3]["data"]["key"] = json!("new");
    trial.apply(trial.block(First).with_only(old.clone()));
    site.patch(
        "secret",
        "key",
        json!({"stringData": {"token": "filled in by an operator"}}),
    );
    let (widgets, made) = (format!("widgets.{group}"), trial.uids());
    let uids = || {
        [
            ("pvc", "data"),
            (&widgets, "web"),
            ("secret", "key"),
            ("configmap", "plain"),
        ]
        .map(|(kind, name)| site.uid(kind, name).expect(name))
    };
    let before = uids();

    let holders = ["PersistentVolumeClaim/data", "Widget/web", "Secret/key"];
    for (index, holder) in holders.into_iter().enumerate() {
        let mut objects = old.clone();
        objects[index] = new[index].clone();
        let refusal = trial
            .configure(trial.block(First).with_only(objects))
            .apply_error();
        refusal
            .assert_contains("allow_recreate")
            .assert_contains(holder.split('/').next().unwrap());
        trial.assert_survived(&made);
    }

    trial.apply(
        trial
            .block(First)
            .with_only(new)
            .with("allow_recreate", json!(holders)),
    );
    for (before, after) in before.into_iter().zip(uids()) {
        assert_ne!(before, after);
    }
}

fn a_claim_template_grows_in_place_and_is_not_renamed_unasked(trial: &Trial) {
    let site = &trial.site;
    let with = |template, size| trial.block(First).with_only([database(template, size)]);
    trial.apply(with("data", "1Gi"));
    let uids = || {
        [
            site.uid("pvc", "data-db-0").unwrap(),
            site.uid("pod", "db-0").unwrap(),
        ]
    };
    let before = uids();

    trial.apply(with("data", "5Gi"));
    assert_eq!(
        site.get("pvc", "data-db-0")["spec"]["resources"]["requests"]["storage"],
        "5Gi"
    );
    trial
        .configure(with("store", "5Gi"))
        .apply_error()
        .assert_contains("data-db-0")
        .assert_contains("allow_recreate");
    assert_eq!(uids(), before);
}

fn immutable_widgets(group: &str) -> Value {
    let rule = json!({"rule": "self == oldSelf", "message": "field is immutable"});
    let version = json!({"type": "string", "x-kubernetes-validations": [rule]});
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": {"version": version}}}});
    let mut definition = widget_definition(group);
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema;
    definition
}
