//! Fluent Bit, for nodes that run containerd and keep their own logs in the journal.

use serde_json::{Value, json};

use super::{from_field, log_groups, service_account};
use crate::resources::cluster_addons::arguments::{Arguments, Stream};
use crate::resources::cluster_addons::catalogue::Addon;

const DATAPLANE_CONTAINERS: &str = "/var/log/containers/aws-node*, /var/log/containers/kube-proxy*";
const AGENT_CONTAINERS: &str =
    "/var/log/containers/cloudwatch-agent*, /var/log/containers/fluent-bit*";

pub(crate) fn fluent_bit(arguments: &Arguments) -> Value {
    let (mut inputs, mut filters, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
    for (stream, retention) in arguments.selection.logging.streams() {
        inputs.extend(sources(stream));
        filters.extend(enrichment(stream));
        outputs.push(section(
            "OUTPUT",
            "cloudwatch_logs",
            &[
                ("Match", &format!("{}.*", name(stream))),
                ("region", arguments.region()),
                (
                    "log_group_name",
                    &format!("{}/{}", log_groups(arguments), name(stream)),
                ),
                ("log_stream_prefix", "${NODE_NAME}."),
                ("auto_create_group", "On"),
                ("log_retention_days", &retention.0.to_string()),
            ],
        ));
    }
    json!({
        "serviceAccount": service_account(arguments, Addon::FluentBit, "fluent-bit"),
        // The instance metadata service answers one hop only.
        "hostNetwork": true,
        "dnsPolicy": "ClusterFirstWithHostNet",
        "tolerations": [{"operator": "Exists"}],
        "env": [from_field("NODE_NAME", "spec.nodeName")],
        "config": {"inputs": inputs.join("\n"), "filters": filters.join("\n"), "outputs": outputs.join("\n")},
    })
}

/// Both its tag and its log group.
fn name(stream: Stream) -> &'static str {
    match stream {
        Stream::Application => "application",
        Stream::Dataplane => "dataplane",
        Stream::Host => "host",
    }
}

fn sources(stream: Stream) -> Vec<String> {
    match stream {
        Stream::Application => vec![containers(
            "application",
            &[
                ("Path", "/var/log/containers/*.log"),
                (
                    "Exclude_Path",
                    &format!("{AGENT_CONTAINERS}, {DATAPLANE_CONTAINERS}"),
                ),
            ],
        )],
        Stream::Dataplane => vec![
            journal(
                "dataplane.systemd",
                &[
                    "_SYSTEMD_UNIT=containerd.service",
                    "_SYSTEMD_UNIT=kubelet.service",
                ],
            ),
            containers("dataplane.tail", &[("Path", DATAPLANE_CONTAINERS)]),
        ],
        // What older systems wrote to /var/log/dmesg, messages and secure.
        Stream::Host => vec![journal(
            "host",
            &[
                "_TRANSPORT=kernel",
                "_TRANSPORT=syslog",
                "_TRANSPORT=journal",
            ],
        )],
    }
}

fn enrichment(stream: Stream) -> Vec<String> {
    let instance = |tags| section("FILTER", "aws", &[("Match", tags), ("imds_version", "v2")]);
    match stream {
        Stream::Application => vec![section(
            "FILTER",
            "kubernetes",
            &[
                ("Match", "application.*"),
                ("Kube_Tag_Prefix", "application.var.log.containers."),
                ("Merge_Log", "On"),
                ("Merge_Log_Key", "log_processed"),
                ("Labels", "Off"),
                ("Annotations", "Off"),
            ],
        )],
        Stream::Dataplane => vec![trim_journal("dataplane.systemd.*"), instance("dataplane.*")],
        Stream::Host => vec![trim_journal("host.*"), instance("host.*")],
    }
}

fn containers(tag: &str, paths: &[(&str, &str)]) -> String {
    let parsing = [
        ("multiline.parser", "cri"),
        ("Mem_Buf_Limit", "50MB"),
        ("Skip_Long_Lines", "On"),
    ];
    input("tail", tag, &[paths, &parsing].concat())
}

fn journal(tag: &str, any_of: &[&str]) -> String {
    let mut settings = vec![("Path", "/var/log/journal"), ("Read_From_Tail", "On")];
    settings.extend(any_of.iter().map(|filter| ("Systemd_Filter", *filter)));
    input("systemd", tag, &settings)
}

/// Its position is kept on the node, so that a restart neither repeats nor loses lines.
fn input(plugin: &str, tag: &str, settings: &[(&str, &str)]) -> String {
    let (tags, position) = (format!("{tag}.*"), format!("/var/log/fluent-bit-{tag}.db"));
    section(
        "INPUT",
        plugin,
        &[&[("Tag", tags.as_str()), ("DB", &position)], settings].concat(),
    )
}

fn trim_journal(tags: &str) -> String {
    section(
        "FILTER",
        "modify",
        &[
            ("Match", tags),
            ("Rename", "_HOSTNAME hostname"),
            ("Rename", "_SYSTEMD_UNIT systemd_unit"),
            ("Rename", "MESSAGE message"),
            // The journal's own fields are those in upper case.
            ("Remove_regex", "^[A-Z_]"),
        ],
    )
}

fn section(kind: &str, plugin: &str, settings: &[(&str, &str)]) -> String {
    let lines: Vec<_> = settings
        .iter()
        .map(|(key, value)| format!("    {key} {value}\n"))
        .collect();
    format!("[{kind}]\n    Name {plugin}\n{}", lines.concat())
}
