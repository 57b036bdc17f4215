use protocol::Object;
use serde_json::{Value, json};

use super::ClusterAuth;
use crate::kinds::aws_auth::{AwsAuth, Entry, Principals};
use crate::validated::tests::assert_refused;

const NODES: &str = "  # Added by EKS
  - rolearn: arn:aws:iam::111122223333:role/nodes
    username: system:node:{{EC2PrivateDNSName}}
    groups:
      - system:bootstrappers
      - system:nodes
";

fn entries(arguments: Value) -> Vec<Entry> {
    ClusterAuth::from_json(arguments)
        .unwrap()
        .entries()
        .unwrap()
}

fn role(name: &str, username: &str) -> Vec<Entry> {
    entries(
        json!({ "roles": [{ "rolearn": format!("arn:aws:iam::111122223333:role/{name}"), "username": username }] }),
    )
}

fn holding(data: &Value) -> AwsAuth {
    AwsAuth::new(Some(json!({ "metadata": {}, "data": data }))).unwrap()
}

fn text<'a>(map: &'a AwsAuth, list: &str) -> &'a str {
    map.object()["data"][list].as_str().unwrap()
}

#[test]
fn a_role_loses_its_path_and_a_user_keeps_it() {
    let made = entries(json!({
        "account_id": "012345678901",
        "cluster_admins": ["ops/alice"],
        "roles": [{ "rolearn": "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/dev", "username": "dev" }],
    }));
    assert_eq!(
        made[0].value,
        json!({ "rolearn": "arn:aws:iam::111122223333:role/dev", "username": "dev" })
    );
    let admin = json!({ "userarn": "arn:aws:iam::012345678901:user/ops/alice", "username": "alice", "groups": ["system:masters"] });
    assert_eq!(made[1].value, admin);
}

#[test]
fn bad_principals_are_refused_on_their_attribute() {
    let user = "arn:aws:iam::111122223333:user/alice";
    assert_refused::<ClusterAuth>(json!({ "accounts": ["1234"] }), "accounts[0]", "12 digits");
    assert_refused::<ClusterAuth>(
        json!({ "cluster_admins": [user] }),
        "cluster_admins[0]",
        "`users`",
    );
    assert_refused::<ClusterAuth>(
        json!({ "roles": [{ "rolearn": user, "username": "a" }] }),
        "roles[0].rolearn",
        "role's ARN",
    );

    let refusal = |arguments| {
        ClusterAuth::from_json(arguments)
            .unwrap()
            .entries()
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(json!({ "cluster_admins": ["alice"] })).contains("`account_id`"));
    let twice = json!({ "account_id": "111122223333", "cluster_admins": ["Alice"], "users": [{ "userarn": user, "username": "a" }] });
    assert!(refusal(twice).contains("listed twice"));
}

#[test]
fn the_text_of_other_entries_survives_to_the_byte() {
    let map = holding(&json!({ "mapRoles": NODES }))
        .set_entries("a", &role("ci", "no"), false)
        .unwrap();
    let ours = "  - rolearn: arn:aws:iam::111122223333:role/ci\n    username: \"no\"\n";
    assert_eq!(text(&map, "mapRoles"), [NODES, ours].concat());
    let map = map.set_entries("a", &[], false).unwrap();
    assert_eq!(map.object()["data"], json!({ "mapRoles": NODES }));
    assert_eq!(map.object()["metadata"]["annotations"], json!({}));
}

#[test]
fn lists_are_read_however_they_were_written() {
    let other = r#"{"rolearn": "arn:aws:iam::111122223333:role/other", "username": "other"}"#;
    let crlf = NODES.replace('\n', "\r\n");
    let (flow, anchored) = (
        format!("[{other}]"),
        format!("---\n- &first {other}\n...\n"),
    );
    for (given, others) in [
        ("", 0),
        ("[]\n", 0),
        ("''", 0),
        (NODES.trim_end(), 1),
        (&crlf, 1),
        (&flow, 1),
        (&anchored, 1),
    ] {
        let map = holding(&json!({ "mapRoles": given }))
            .set_entries("a", &role("ci", "ci"), false)
            .unwrap();
        let written = go_yaml::parse(text(&map, "mapRoles")).unwrap();
        assert_eq!(written.as_array().unwrap().len(), others + 1, "{given}");
        assert_eq!(written[others]["username"], "ci");
    }
    assert!(AwsAuth::new(Some(json!({ "data": { "mapRoles": "rolearn: a" } }))).is_err());
}

#[test]
fn a_bare_account_keeps_its_digits() {
    let desired = entries(json!({ "accounts": ["000000000002"] }));
    let map = holding(&json!({ "mapAccounts": "[001234567012] # since 2020" }))
        .set_entries("a", &desired, false)
        .unwrap();
    assert_eq!(
        text(&map, "mapAccounts"),
        "- \"001234567012\"\n- \"000000000002\"\n"
    );
}

#[test]
fn a_node_role_is_shared_but_never_overwritten_or_removed() {
    let same = entries(json!({ "roles": [{
        "rolearn": "arn:aws:iam::111122223333:role/nodes",
        "username": "system:node:{{EC2PrivateDNSName}}",
        "groups": ["system:nodes", "system:bootstrappers"],
    }] }));
    let map = holding(&json!({ "mapRoles": NODES }))
        .set_entries("a", &same, true)
        .unwrap();
    let map = map.set_entries("a", &[], true).unwrap();
    assert_eq!(text(&map, "mapRoles"), NODES);
    let refusal = map
        .set_entries("a", &role("nodes", "admin"), true)
        .err()
        .unwrap();
    assert!(refusal.to_string().contains("never overwritten"));
}

#[test]
fn an_entry_stays_while_any_resource_wants_it() {
    let ci = role("ci", "ci");
    let both = || {
        holding(&json!({}))
            .set_entries("a", &ci, false)
            .unwrap()
            .set_entries("b", &ci, false)
            .unwrap()
    };
    let refusal = both()
        .set_entries("a", &role("ci", "other"), false)
        .err()
        .unwrap();
    assert!(
        refusal
            .to_string()
            .contains("Another windlass_cluster_auth")
    );
    let map = both().set_entries("a", &[], false).unwrap();
    assert_eq!(map.find(ci[0].key()).count(), 1);
    assert_eq!(
        map.set_entries("b", &[], false)
            .unwrap()
            .find(ci[0].key())
            .count(),
        0
    );
}

#[test]
fn state_stands_in_for_a_lost_annotation() {
    let ci = role("ci", "ci");
    let map = holding(&json!({})).set_entries("a", &ci, false).unwrap();
    let replaced = holding(&map.object()["data"]).remembering("a", &map.owned_by("a"));
    assert_eq!(
        text(&replaced.set_entries("a", &[], false).unwrap(), "mapRoles"),
        ""
    );
}
