use std::fs;

use crate::machine::{Machine, PASSWORD, logged_in, web, web_in};

const HELM_3: &str = "name: bucket\nversion: 1.0.0\ndownloaders:\n- {command: bin/get download, protocols: [s3, gs]}\n";
const HELM_4: &str =
    "apiVersion: v1\nname: bucket\nversion: 1.0.0\ntype: getter/v1\nruntime: subprocess
config: {protocols: [s3]}
runtimeConfig:
  protocolCommands:
  - protocols: [s3]
    platformCommand:
    - {os: plan9, command: bin/wrong}
    - {command: bin/get, args: [download]}
";

fn with_plugin(manifest: &str, script: &str) -> Machine {
    let machine = Machine::new();
    machine.write("helm/plugins/bucket/plugin.yaml", manifest);
    machine.script("helm/plugins/bucket/bin/get", script);
    machine
}

#[tokio::test]
async fn a_plugin_is_called_as_helm_calls_it() {
    let script = r#"cd "$HELM_PLUGIN_DIR"; echo "$#|$*|$HELM_PLUGIN_NAME|$HELM_PLUGIN_PASSWORD" >> calls; cat "${5##*/}""#;
    for manifest in [HELM_3, HELM_4] {
        let machine = with_plugin(manifest, script);
        let index =
            "apiVersion: v1\nentries: {web: [{name: web, version: 1.0.0, urls: [web-1.0.0.tgz]}]}";
        machine.write("helm/plugins/bucket/index.yaml", index);
        machine.write("helm/plugins/bucket/web-1.0.0.tgz", web("1.0.0").archive());
        let calls = machine.path("helm/plugins/bucket/calls");
        machine.helm(&[
            "pull",
            "web",
            "--repo",
            "s3://charts/stable",
            "--username",
            "reader",
            "--password",
            PASSWORD,
        ]);
        let helms = fs::read_to_string(&calls).unwrap();
        fs::remove_file(&calls).unwrap();

        assert_eq!(
            machine
                .version(&logged_in(web_in("s3://charts/stable", "")))
                .await,
            "1.0.0"
        );
        assert_eq!(fs::read_to_string(&calls).unwrap(), helms);
    }
}

#[tokio::test]
async fn a_plugins_complaint_is_shown_without_the_password() {
    let machine = with_plugin(
        HELM_3,
        r#"echo "no such bucket for $HELM_PLUGIN_PASSWORD" >&2; exit 3"#,
    );
    machine
        .refuses(
            &logged_in(web_in("gs://charts", "")),
            "bucket failed: no such bucket for (hidden)",
        )
        .await;
}
