use super::*;
use crate::{
    object::{ObjectIndex, parse_objects},
    set::{IgnoredField, Inventory, ObjectSet, Owner, Rules},
};

fn between(old: &str, new: &str, rules: &Rules, detail: Detail) -> Changes {
    let set = ObjectSet {
        objects: parse_objects(new).unwrap(),
        namespace: "shop".to_owned(),
        owner: Owner::default(),
    };
    let old = ObjectIndex::new(&parse_objects(old).unwrap(), "shop");
    Changes::between(&old, &set, &Inventory::default(), rules, detail)
}

fn text(changes: &Changes) -> String {
    changes.to_text(&|text| text.replace("first\nsecond", "(sensitive value)"))
}

fn shop(version: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: key, labels: {{helm.sh/chart: shop-{version}}}}}, \
         stringData: {{image: secret-{version}}}}}\n---\n\
         {{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web, labels: {{helm.sh/chart: shop-{version}}}}}, \
         spec: {{template: {{spec: {{containers: \
         [{{name: app, image: 'app:{version}', env: [{{name: KEY, value: env-{version}}}]}}]}}}}}}}}\n---\n\
         {{apiVersion: v1, kind: Namespace, metadata: {{name: v{version}}}}}"
    )
}

fn upgrade(rules: &Rules, detail: Detail) -> String {
    text(&between(&shop("1"), &shop("2"), rules, detail))
}

#[test]
fn shows_values_only_where_they_cannot_be_secret_and_folds_shared_labels() {
    let expected = r#"  Namespace v1: keep (it stays in the cluster, and is no longer managed here)
  Deployment shop/web: update (restarts its pods)
      ~ spec.template.spec.containers[name=app].env[name=KEY].value
      ~ spec.template.spec.containers[name=app].image: "app:1" -> "app:2"
  Secret shop/key: update
      ~ data.image
  Namespace v2: create
  Labels of several objects: update
      ~ helm.sh/chart: "shop-1" -> "shop-2" (in 2 objects)"#;
    assert_eq!(upgrade(&Rules::default(), Detail::Fields), expected);
}

#[test]
fn each_detail_hides_what_it_must() {
    let full = upgrade(&Rules::default(), Detail::Full);
    assert!(full.contains(r#""env-1" -> "env-2""#) && full.contains("~ data.image\n"));
    let off = upgrade(&Rules::default(), Detail::Off);
    assert!(off.contains("Secret shop/key: update") && !off.contains('~'));
    let confidential = Rules {
        confidential: true,
        ..Rules::default()
    };
    assert!(!upgrade(&confidential, Detail::Full).contains("->"));
}

#[test]
fn leaves_ignored_fields_out() {
    let rules = Rules {
        ignore_fields: vec![IgnoredField {
            kind: Some("deployment".into()),
            name: None,
            path: "spec.template.spec.containers[*].env".parse().unwrap(),
        }],
        ..Rules::default()
    };
    assert!(!upgrade(&rules, Detail::Fields).contains("KEY"));
}

#[test]
fn shows_grants_and_privileges_by_default() {
    let set = |verb: &str, kind: &str, volumes: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: app}}, \
             rules: [{{resources: [secrets], verbs: [{verb}]}}]}}\n---\n\
             {{apiVersion: v1, kind: Service, metadata: {{name: app}}, spec: {{type: {kind}}}}}\n---\n\
             {{apiVersion: v1, kind: Pod, metadata: {{name: app}}, spec: {{volumes: [{volumes}]}}}}"
        )
    };
    let new = set("list", "NodePort", "{name: root, hostPath: {path: /}}")
        + "\n---\n{apiVersion: x.io/v1, kind: Thing, metadata: {name: t}, spec: {securityContext: {privileged: true}}}";
    let old = set("get", "ClusterIP", "");
    let expected = r#"  Pod shop/app: update
      + spec.volumes[name=root]
      + spec.volumes[name=root].hostPath: {"path":"/"}
  Role shop/app: update
      ~ rules:
        - {"resources":["secrets"],"verbs":["get"]}
        + {"resources":["secrets"],"verbs":["list"]}
  Service shop/app: update
      ~ spec.type: "ClusterIP" -> "NodePort"
  Thing t: create
      + spec.securityContext: {"privileged":true}"#;
    let changes = between(&old, &new, &Rules::default(), Detail::Fields);
    assert_eq!(text(&changes), expected);
}

#[test]
fn scaling_down_admits_that_it_deletes_claims() {
    let [two, one] = [2, 1].map(|replicas| {
        format!(
            "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{replicas: {replicas}, \
             persistentVolumeClaimRetentionPolicy: {{whenScaled: Delete}}, volumeClaimTemplates: [{{}}]}}}}"
        )
    });
    let alarms = |old, new| text(&between(old, new, &Rules::default(), Detail::Off).alarming());
    assert!(alarms(&two, &one).contains("the loss of its data"));
    assert_eq!(alarms(&one, &two), "");
}

fn config_map(data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: app}}, data: {{{data}}}}}")
}

#[test]
fn a_long_text_gives_its_changed_lines_and_no_line_of_a_secret() {
    let [old, new] = [r"a\nb\nc\nd\n", r"a\nb\nc\nfirst\nsecond\n"]
        .map(|file| config_map(&format!("file: \"{file}\"")));
    let changes = between(&old, &new, &Rules::default(), Detail::Full);
    let expected = "  ConfigMap shop/app: update
      ~ data.file:
          c
        - d
        + (sensitive value)";
    assert_eq!(text(&changes), expected);
}

#[test]
fn two_accounts_agree_only_on_the_same_fields() {
    let from = |data| {
        let (old, new) = (config_map("a: old"), config_map(data));
        between(&old, &new, &Rules::default(), Detail::Full)
    };
    let common = from("a: one").common_with(&from("a: two")).unwrap();
    assert!(text(&common).ends_with("~ data.a: (known after apply)"));
    assert!(from("a: one").common_with(&from("a: old")).is_none());
    let unforeseen = from("a: one, b: two").beyond(&common);
    assert!(text(&unforeseen).ends_with("update\n      + data.b: \"two\""));
}
