//! `windlass_cluster_auth`. A cluster has one `aws-auth`, so this is one test, on the second cluster.

use serde_json::json;
use testbed::{Access, Cluster, Fault, Moment, Spy, Workspace};

use crate::tofu;

const ADDRESS: &str = "windlass_cluster_auth.it";
const CI: &str = "arn:aws:iam::111122223333:role/ci";

fn roles(system: &Access) -> String {
    system.get("configmap", "aws-auth")["data"]["mapRoles"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn set_roles(system: &Access, text: &str) {
    system.patch(
        "configmap",
        "aws-auth",
        json!({ "data": { "mapRoles": text } }),
    );
}

fn node_role(name: &str) -> String {
    format!(
        "- rolearn: arn:aws:iam::111122223333:role/{name}\n  username: system:node:{{{{EC2PrivateDNSName}}}}\n  groups: [system:nodes]\n"
    )
}

fn configure(tf: &Workspace, group: &str) {
    tf.write(format!(
        r#"resource "windlass_cluster_auth" "it" {{
        account_id = "111122223333"
        cluster_admins = ["alice"]
        accounts = ["012345678901"]
        roles = [{{ rolearn = "{CI}", username = "ci", groups = ["{group}"] }}]
    }}"#
    ));
}

#[test]
fn entries_come_and_go_beside_those_of_eks() {
    let system = Cluster::second().within("kube-system");
    let spy = Spy::on(&system);
    let tf = tofu(&spy.access());
    configure(&tf, "readers");
    let handle = tf.handle();
    spy.at_write(
        1,
        Fault::call_and_cut(Moment::After, move || handle.kill_provider()),
    );
    tf.apply_error();
    let id = format!("{CI},arn:aws:iam::111122223333:user/alice,012345678901");
    tf.apply_error().assert_contains(&id);
    tf.import(ADDRESS, &id);
    tf.apply();
    tf.assert_empty_plan();

    // EKS adds a node role between the provider's read and its write.
    let (eks, node) = (system.clone(), node_role("late"));
    spy.reset();
    spy.at_write(
        1,
        Fault::call(Moment::Before, move || {
            set_roles(&eks, &(roles(&eks) + &node));
        }),
    );
    configure(&tf, "writers");
    tf.apply().assert_contains(format!("mapRoles[{CI}]"));
    assert!(roles(&system).contains("writers") && roles(&system).contains(&node_role("late")));

    set_roles(
        &system,
        &roles(&system).replace("writers", "system:masters"),
    );
    tf.apply().assert_contains(format!("mapRoles[{CI}]"));
    assert!(!roles(&system).contains("system:masters"));

    tf.run(&["state", "rm", ADDRESS]).assert_success();
    tf.import(ADDRESS, id);
    tf.destroy();
    let left = system.get("configmap", "aws-auth")["data"].to_string();
    assert!(
        left.contains("role/late")
            && !left.contains(CI)
            && !left.contains("alice")
            && !left.contains("012345678901")
    );
    set_roles(&system, &roles(&system).replace(&node_role("late"), ""));
}
