//! Images that cannot be pulled.

use std::time::Duration;

use serde_json::json;

use crate::objects::{MISSING_TAG, With, deployment, idle, pulling};
use crate::release::Release;

#[test]
fn an_invalid_name_fails_at_once() {
    let invalid = idle("app").with("image", json!("Not::an-image"));
    Release::new("invalid")
        .fail_early(&[deployment(invalid)], "")
        .assert_contains("InvalidImageName");
}

#[test]
fn a_missing_tag_fails_early() {
    Release::new("tag")
        .fail_early(&[deployment(pulling(MISSING_TAG))], "")
        .assert_contains("no-such-tag: not found");
}

#[test]
fn a_repository_that_may_be_private_gets_time_for_a_login_to_arrive() {
    let failure = Release::new("private")
        .fail_early(&[deployment(pulling("library/no-such-repository:1"))], "");
    failure.assert_contains("repository does not exist");
    assert!(failure.elapsed > Duration::from_secs(30), "{failure}");
}

#[test]
fn a_missing_tag_is_named_without_the_right_to_list_events() {
    let app = Release::new("rights");
    let rights = json!([{"apiGroups": ["", "apps"], "resources": ["secrets", "pods", "deployments", "replicasets"], "verbs": ["*"]}]);
    app.tf.connect(&app.ns.user(rights));
    app.configure(&[deployment(pulling(MISSING_TAG))], "timeout = 40")
        .apply_error()
        .assert_contains("no-such-tag: not found");
}
