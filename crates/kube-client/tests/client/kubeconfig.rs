//! Reading and merging kubeconfigs, beside kubectl.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use testbed::{Identity, Namespace};

use crate::kubectl::{Files, kubeconfig, with_user};

#[tokio::test]
async fn files_merge_as_in_kubectl() {
    let ns = Namespace::new("merge");
    let good = with_user(&ns, &json!({}));
    let bad = with_user(&ns, &json!({"token": "wrong"}));
    let only = |field: &str| json!({field: good[field]});
    let unused = json!({"contexts": [{"name": "half-made", "context": {"namespace": "a"}}], "users": [{"name": "nobody"}], "clusters": null});
    let cases: [(&str, &[&Value]); 5] = [
        (
            "an empty current context",
            &[&json!({"current-context": ""}), &good],
        ),
        ("an empty file", &[&json!(""), &good]),
        ("the first entry wins", &[&good, &bad]),
        ("incomplete entries that are not used", &[&unused, &good]),
        (
            "a file for each part",
            &[
                &only("users"),
                &only("current-context"),
                &only("contexts"),
                &only("clusters"),
            ],
        ),
    ];
    for (case, contents) in cases {
        Files::new(contents).assert_both_accept(case).await;
    }
    Files::new(&[&bad, &good]).assert_both_refuse("401").await;
    let elsewhere = json!({"current-context": "gone"});
    Files::new(&[&elsewhere, &good])
        .assert_both_refuse("no context \"gone\"")
        .await;
    let twice = json!({"users": [good["users"][0], good["users"][0]]});
    Files::new(&[&twice, &good])
        .assert_both_refuse("two users named")
        .await;

    let files = Files::new(&[&bad, &good]);
    fs::remove_file(&files.paths[0]).unwrap();
    files.assert_both_accept("a missing file").await;
    fs::remove_file(&files.paths[1]).unwrap();
    let error = files.read().await.unwrap_err().to_string();
    assert!(error.contains("cannot read the kubeconfig"), "{error}");
}

#[tokio::test]
async fn empty_strings_are_unset() {
    let ns = Namespace::new("empty");
    let cluster = json!({"certificate-authority": "", "proxy-url": "", "tls-server-name": ""});
    let user = json!({"client-certificate": "", "client-certificate-data": "", "client-key": "", "client-key-data": "", "tokenFile": "", "username": "", "password": "", "as": ""});
    Files::new(&[&kubeconfig(&ns, &cluster, &user)])
        .assert_both_accept("empty fields")
        .await;
}

#[tokio::test]
async fn base64_may_be_wrapped_in_lines() {
    let ns = Namespace::new("wrapped");
    let wrap = |pem: &str, separator| {
        let encoded = BASE64_STANDARD.encode(pem);
        let lines = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy);
        lines.collect::<Vec<_>>().join(separator)
    };
    let identity = Identity::new(&["someone"]);
    let files = |separator| {
        let cluster = json!({"certificate-authority-data": wrap(ns.ca_pem(), separator)});
        let user = json!({"client-certificate-data": wrap(&identity.certificate_pem, separator), "client-key-data": wrap(&identity.key_pem, separator)});
        Files::new(&[&kubeconfig(&ns, &cluster, &user)])
    };
    files("\n").assert_both_accept("Unix lines").await;
    files("\r\n").assert_both_accept("Windows lines").await;
    files(" ").assert_both_refuse("not base64").await;
}

#[tokio::test]
async fn paths_are_relative_to_their_kubeconfig() {
    let ns = Namespace::new("relative");
    let cluster = json!({"certificate-authority-data": null, "certificate-authority": "ca.crt"});
    let files = Files::new(&[&kubeconfig(
        &ns,
        &cluster,
        &json!({"token": null, "tokenFile": "token"}),
    )]);
    fs::write(files.folder.path().join("ca.crt"), ns.ca_pem()).unwrap();
    fs::write(files.folder.path().join("token"), ns.token()).unwrap();
    files.assert_both_accept("relative paths").await;

    let fallback = with_user(&ns, &json!({"tokenFile": "missing"}));
    Files::new(&[&fallback])
        .assert_both_accept("a token beside a missing token file")
        .await;
}

#[tokio::test]
async fn impersonation_takes_effect_and_a_malformed_field_is_named() {
    let ns = Namespace::new("impersonate");
    let admin = with_user(&ns, &json!({"as": "ann", "as-groups": ["system:masters"]}));
    Files::new(&[&admin]).assert_both_accept("an admin").await;
    let nobody = with_user(&ns, &json!({"as": "ann"}));
    Files::new(&[&nobody])
        .assert_both_refuse("User \"ann\" cannot get")
        .await;
    let malformed = with_user(&ns, &json!({"as": "ann", "as-groups": "system:masters"}));
    Files::new(&[&malformed])
        .assert_both_refuse("malformed `as-groups`")
        .await;
}
