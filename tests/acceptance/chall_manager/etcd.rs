//! Runs the containers of the etcd pods as processes, each member on loopback ports of its own.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use testbed::{Access, Output, Process, Program, free_port, run, scratch, wait_until};

use super::{items, pod_template};

struct Member {
    name: String,
    /// Each port of the pod, and the one that stands in for it.
    ports: [(u16, u16); 3],
}

impl Member {
    fn client_address(&self) -> String {
        format!("127.0.0.1:{}", self.ports[0].1)
    }

    fn etcdctl(&self, password: Option<&str>, arguments: &[&str]) -> Output {
        let mut command = Program::Etcdctl.command();
        command.args([
            "--command-timeout=60s",
            "--dial-timeout=60s",
            "--endpoints",
            &self.client_address(),
        ]);
        command
            .args(arguments)
            .envs(password.map(|password| ("ETCDCTL_USER", format!("root:{password}"))));
        run(command)
    }
}

struct Loopback<'a> {
    members: Vec<Member>,
    /// The domain under which the StatefulSet's pods have their names.
    domain: String,
    /// The address of the clients' Service.
    service: String,
    password: &'a str,
    folder: &'a Path,
}

impl Loopback<'_> {
    /// Does the kubelet's and the network's work on an argument or a variable.
    fn localise(&self, member: &Member, text: &str) -> String {
        let mut text = text
            .replace("$(POD_NAME)", &member.name)
            .replace(&self.service, &member.client_address());
        for (inside, outside) in member.ports {
            for host in ["0.0.0.0", "127.0.0.1"] {
                text = text.replace(&format!("{host}:{inside}"), &format!("127.0.0.1:{outside}"));
            }
        }
        for peer in &self.members {
            for (inside, outside) in peer.ports {
                text = text.replace(
                    &format!("{}.{}:{inside}", peer.name, self.domain),
                    &format!("127.0.0.1:{outside}"),
                );
            }
        }
        let is_local = text
            .split("://")
            .skip(1)
            .all(|rest| rest.starts_with("127.0.0.1:"));
        assert!(
            is_local,
            "{text} names an address that is none of the pods'"
        );
        let home = format!("{}/{}", self.folder.display(), member.name);
        text.replace("/tmp/", &format!("{home}-"))
            .replace("/var/lib/etcd", &home)
    }

    fn command(&self, member: &Member, container: &Value) -> Command {
        let words: Vec<_> = ["command", "args"]
            .iter()
            .flat_map(|list| items(&container[list]))
            .map(text)
            .collect();
        assert!(!words.concat().contains(self.password));
        let mut command = if words[0] == "etcd" {
            Program::Etcd.command()
        } else {
            Command::new(words[0])
        };
        command.args(words[1..].iter().map(|word| self.localise(member, word)));
        for variable in items(&container["env"]) {
            if variable["valueFrom"]["secretKeyRef"]["key"] == "etcd.password" {
                command.env(text(&variable["name"]), self.password);
            } else if let Some(value) = variable["value"].as_str() {
                command.env(text(&variable["name"]), self.localise(member, value));
            }
        }
        command
    }

    fn probe(&self, member: &Member, container: &Value) -> bool {
        let probe = &container["readinessProbe"];
        if let Some(get) = probe.get("httpGet") {
            let url = self.localise(
                member,
                &format!("http://127.0.0.1:{}{}", get["port"], text(&get["path"])),
            );
            let mut curl = Command::new("curl");
            curl.args(["--fail", "--noproxy", "*", &url]);
            return run(curl).success();
        }
        run(self.command(member, &probe["exec"])).success()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(super) fn assert_needs_password(namespace: &Access, password: &str) {
    let set = namespace.list("statefulset").remove(0);
    let (name, peers) = (
        text(&set["metadata"]["name"]),
        text(&set["spec"]["serviceName"]),
    );
    assert_eq!(
        namespace.get("service", peers)["spec"]["publishNotReadyAddresses"],
        true
    );
    let client_port = &namespace.get("service", name)["spec"]["ports"][0]["port"];
    let member = |index| Member {
        name: format!("{name}-{index}"),
        ports: [2379, 2380, 2381].map(|port| (port, free_port())),
    };
    let folder = scratch();
    let etcd = Loopback {
        members: (0..set["spec"]["replicas"].as_u64().unwrap())
            .map(member)
            .collect(),
        domain: format!("{peers}.{}.svc", namespace.namespace_name()),
        service: format!("{name}.{}.svc:{client_port}", namespace.namespace_name()),
        password,
        folder: folder.path(),
    };
    let containers = items(&set["spec"]["template"]["spec"]["containers"]);
    let start = |member: &Member| -> Vec<_> {
        containers
            .iter()
            .map(|container| Process::spawn(etcd.command(member, container)))
            .collect()
    };
    let await_ready = |member: &Member| {
        wait_until("an etcd pod to be ready", || {
            containers
                .iter()
                .all(|container| etcd.probe(member, container))
        });
    };
    let mut pods: Vec<_> = etcd.members.iter().map(start).collect();

    let [first, second, third] = &etcd.members[..] else {
        panic!("there are not three members")
    };
    let wait = &pod_template(namespace, "chall-manager")["spec"]["initContainers"][0];
    run(etcd.command(first, wait)).assert_success();
    for member in &etcd.members {
        await_ready(member);
        member
            .etcdctl(None, &["put", "lock", "anyone"])
            .assert_failure()
            .assert_contains("user name is empty");
    }
    first
        .etcdctl(Some("wrong"), &["get", "lock"])
        .assert_failure()
        .assert_contains("authentication failed");
    first
        .etcdctl(Some(password), &["put", "lock", "held"])
        .assert_success();
    let listed = second
        .etcdctl(Some(password), &["member", "list"])
        .assert_success();
    assert_eq!(listed.stdout.matches("started").count(), 3);

    // A restarted pod rejoins with the same arguments.
    pods.pop();
    pods.push(start(third));
    await_ready(third);
    third
        .etcdctl(Some(password), &["get", "lock"])
        .assert_success()
        .assert_contains("held");
}
