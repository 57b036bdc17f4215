//! Stories that control the registry, and so run only on the testbed's own node.

use serde_json::json;
use testbed::real_node::{RATE_LIMITED, add_tag};

use crate::objects::{BUSYBOX, With, deployment, pulling};
use crate::release::{Release, uid};
use crate::webhook;

#[test]
fn a_rate_limit_gets_its_time() {
    let app = Release::new("limited");
    let failure = app
        .configure(&[deployment(pulling(RATE_LIMITED))], "timeout = 35")
        .apply_error();
    failure.assert_contains("429 Too Many Requests");
    assert!(failure.elapsed.as_secs() >= 35, "{failure}");
}

#[test]
fn a_pod_that_an_earlier_apply_left_without_its_image_is_replaced() {
    let (app, name) = (Release::new("left"), "library/busybox:after-the-failure");
    app.fail_early(&[deployment(pulling(name))], "");
    let left = app.await_pod("not found");
    add_tag(BUSYBOX, name);
    app.tf.apply();
    assert!(app.ns.list("pods").iter().any(|pod| uid(pod) != uid(&left)));
}

#[test]
fn an_image_that_is_pushed_after_the_first_pull_arrives() {
    let (app, name) = (Release::new("late"), "library/busybox:a-moment-late");
    let container = pulling(name).with("imagePullPolicy", json!("Always"));
    let apply = app
        .configure(&[deployment(container).with("spec/replicas", json!(4))], "")
        .start_apply();
    app.await_pod("not found");
    add_tag(BUSYBOX, name);
    apply.wait().assert_success();
}

#[test]
fn the_only_pod_of_a_webhook_is_kept_until_its_image_arrives() {
    let (app, name) = (Release::new("only-pod"), "alpine/socat:after-the-failure");
    app.fail_early(&webhook::objects(&app.ns, name), "");
    let only = app.await_pod("not found");
    add_tag(webhook::SOCAT, name);
    app.tf.apply();
    assert_eq!(
        app.ns.list("pods").iter().map(uid).collect::<Vec<_>>(),
        [uid(&only)]
    );
    app.tf.destroy();
}
