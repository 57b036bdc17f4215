//! Stories that control the registry, and so run only on the testbed's own node.

use testbed::real_node::{RATE_LIMITED, add_tag};

use crate::objects::{BUSYBOX, deployment, pulling};
use crate::release::{Release, uid};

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
