//! What runs on the node beside the control plane.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::confinement::STATE;
use super::{ADDRESS, BRIDGE, NAME, POD_RANGE, images, registry, unpacked};
use crate::api::{has_condition, items};
use crate::background::Task;
use crate::system::write_file;
use crate::waiting::poll;
use crate::{Access, Process, storage};

pub(super) struct Daemons {
    _processes: [Process; 5],
    _provisioner: Task,
}

/// Returns when pods can be scheduled.
pub(super) fn start(cluster: &Access) -> Daemons {
    let kubeconfig = cluster.kubeconfig();
    let mut processes = [
        containerd(),
        scheduler(kubeconfig),
        kubelet(kubeconfig),
        kube_proxy(kubeconfig),
        coredns(kubeconfig),
    ]
    .map(Process::spawn);
    let provisioner = storage::provision(cluster, local_folder);
    let is_schedulable =
        |node: Value| has_condition(&node, "Ready") && items(&node["spec"]["taints"]).is_empty();
    let started = poll(|| {
        for process in &mut processes {
            assert!(
                process.is_running(),
                "a part of the node ended:\n{}",
                process.log()
            );
        }
        cluster
            .find("node", NAME)
            .is_some_and(is_schedulable)
            .then_some(())
    });
    assert!(
        started.is_some(),
        "the node did not become ready:\n{}",
        processes.each_ref().map(Process::log).join("\n")
    );
    Daemons {
        _processes: processes,
        _provisioner: provisioner,
    }
}

/// Unlike `hostPath`, a `local` volume honours a pod's `fsGroup`.
fn local_folder(claim_uid: &str) -> Value {
    let folder = Path::new(STATE).join("volumes").join(claim_uid);
    fs::create_dir_all(&folder).expect("a folder for a volume");
    let here = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [NAME]});
    json!({"local": {"path": folder}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}}})
}

fn settings_file(name: &str, contents: &impl ToString) -> PathBuf {
    let path = Path::new(STATE).join("settings").join(name);
    write_file(&path, contents.to_string());
    path
}

fn containerd() -> Command {
    let addresses =
        json!({"type": "host-local", "subnet": POD_RANGE, "routes": [{"dst": "0.0.0.0/0"}]});
    let bridge = json!({"type": "bridge", "bridge": BRIDGE, "isGateway": true, "hairpinMode": true, "ipam": addresses});
    let network = settings_file(
        "cni/pods.conflist",
        &json!({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}),
    );
    let settings = format!(
        r#"version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{}/{}"
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
cni = {{ bin_dir = {}, conf_dir = {} }}
"#,
        registry::ADDRESS,
        images::PAUSE,
        json!(unpacked().join("usr/lib/cni")),
        json!(network.parent()),
    );
    let mut command = Command::new("containerd");
    command
        .arg("--config")
        .arg(settings_file("containerd.toml", &settings));
    command
}

fn scheduler(kubeconfig: &Path) -> Command {
    let mut command = Command::new("kube-scheduler");
    command
        .args(["--leader-elect=false", "--secure-port=0", "--kubeconfig"])
        .arg(kubeconfig);
    command
}

fn kubelet(kubeconfig: &Path) -> Command {
    let settings = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "featureGates": {"KubeletInUserNamespace": true},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "address": ADDRESS,
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "clusterDNS": [ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "volumePluginDir": format!("{STATE}/volume-plugins"),
        // Tests start many pods at once, and a pull that is over the default rate would fail.
        "registryPullQPS": 0,
        // The rest keeps the kubelet from managing a machine that is not its own.
        "cgroupsPerQOS": false,
        "enforceNodeAllocatable": [],
        "evictionHard": {"memory.available": "0%", "nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
        "failSwapOn": false,
        "imageGCHighThresholdPercent": 100,
        "localStorageCapacityIsolation": false,
        "makeIPTablesUtilChains": false,
        "oomScoreAdj": 0,
    });
    let mut command = Command::new("kubelet");
    command
        .args(["--node-ip", ADDRESS, "--kubeconfig"])
        .arg(kubeconfig);
    command
        .arg("--config")
        .arg(settings_file("kubelet.json", &settings));
    command
}

fn kube_proxy(kubeconfig: &Path) -> Command {
    let settings = json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "clientConnection": {"kubeconfig": kubeconfig},
        "clusterCIDR": POD_RANGE,
        "mode": "nftables",
        // Zero leaves a setting of the machine alone.
        "conntrack": {"maxPerCore": 0, "tcpEstablishedTimeout": "0s", "tcpCloseWaitTimeout": "0s"},
        "oomScoreAdj": 0,
    });
    let mut command = Command::new("kube-proxy");
    command
        .arg("--config")
        .arg(settings_file("kube-proxy.json", &settings));
    command
}

/// Answers are valid for 30 s, as in the clusters that kubeadm makes.
fn coredns(kubeconfig: &Path) -> Command {
    let settings = format!(
        ".:53 {{\nbind {ADDRESS}\nkubernetes cluster.local in-addr.arpa {{\nkubeconfig {} testbed\nttl 30\n}}\n}}\n",
        kubeconfig.display()
    );
    let mut command = Command::new("coredns");
    command
        .arg("-conf")
        .arg(settings_file("Corefile", &settings));
    command
}
