use testbed::{Chart, Cli, Namespace, Program, Workspace};

/// No test here starts Windlass, so any file will do as its binary.
fn workspace(cli: Cli) -> Workspace {
    Workspace::empty(cli, Program::Kubectl.path())
}

#[test]
fn both_clis_drive_a_provider_without_init() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("driver");
        let tf = workspace(cli);
        tf.require("helm");
        tf.chart(&Chart::web());
        tf.set("namespace", ns.name());
        tf.env("KUBE_CONFIG_PATH", ns.kubeconfig());
        tf.write(
            r#"resource "helm_release" "web" {
                name      = "web"
                namespace = var.namespace
                chart     = "./charts/web"
                wait      = false
            }"#,
        );

        let plan = tf.plan();
        plan.assert_contains("1 to add").assert_lacks("Warning");
        assert_eq!(plan.actions("helm_release.web"), ["create"]);
        plan.apply();
        assert_eq!(tf.attributes("helm_release.web")["status"], "deployed");
    }
}

#[test]
fn a_running_command_can_be_interrupted_or_killed() {
    let tf = workspace(Cli::Tofu);
    tf.write(
        r#"resource "terraform_data" "slow" {
            provisioner "local-exec" { command = "echo under $((1 + 1)) ways; sleep 600" }
        }"#,
    );

    let apply = tf.start_apply();
    apply.wait_for_output("under 2 ways");
    apply.interrupt();
    apply.wait().assert_contains("Interrupt received");

    let apply = tf.start_apply();
    apply.wait_for_output("under 2 ways");
    tf.handle().kill();
    assert_eq!(apply.wait().code, None);
}
