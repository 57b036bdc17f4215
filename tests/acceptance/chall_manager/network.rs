//! Evaluates NetworkPolicies as Kubernetes specifies them. No packet is sent.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};
use testbed::Access;

use super::{items, pod_template};

pub(super) struct Endpoint {
    address: IpAddr,
    /// The namespace and the labels of a pod.
    pod: Option<(String, Value)>,
}

impl Endpoint {
    pub(super) fn host(address: &str) -> Self {
        Self {
            address: address.parse().unwrap(),
            pod: None,
        }
    }

    pub(super) fn pod(namespace: &str, labels: Value) -> Self {
        Self {
            pod: Some((namespace.into(), labels)),
            ..Self::host("10.244.0.9")
        }
    }

    pub(super) fn program(namespace: &Access, name: &str) -> Self {
        Self::pod(
            namespace.namespace_name(),
            pod_template(namespace, name)["metadata"]["labels"].clone(),
        )
    }

    pub(super) fn dns() -> Self {
        Self::pod("kube-system", json!({ "k8s-app": "kube-dns" }))
    }
}

/// A description, the two ends, a port such as `TCP/80`, and whether the connection is allowed.
pub(super) type Case<'a> = (&'a str, &'a Endpoint, &'a Endpoint, &'a str, bool);

pub(super) fn assert_connections(namespaces: &[&Access], cases: &[Case<'_>]) {
    let policies: Vec<_> = namespaces
        .iter()
        .flat_map(|namespace| namespace.list("networkpolicy"))
        .collect();
    for (what, from, to, port, expected) in cases {
        let allowed = passes(&policies, from, ("Egress", "egress", "to"), to, port)
            && passes(&policies, to, ("Ingress", "ingress", "from"), from, port);
        assert_eq!(allowed, *expected, "{what} on {port}");
    }
}

/// An end that no policy of this type selects is open. Otherwise one rule must match.
fn passes(
    policies: &[Value],
    end: &Endpoint,
    (kind, rules, peers): (&str, &str, &str),
    other: &Endpoint,
    port: &str,
) -> bool {
    let Some((namespace, labels)) = &end.pod else {
        return true;
    };
    let selecting: Vec<_> = policies
        .iter()
        .filter(|policy| policy["metadata"]["namespace"] == *namespace)
        .map(|policy| &policy["spec"])
        .filter(|spec| {
            items(&spec["policyTypes"]).contains(&json!(kind))
                && selects(&spec["podSelector"], labels)
        })
        .collect();
    let none_or_any = |list: &Value, matches: &dyn Fn(&Value) -> bool| {
        items(list).is_empty() || items(list).iter().any(matches)
    };
    selecting.is_empty()
        || selecting
            .iter()
            .flat_map(|spec| items(&spec[rules]))
            .any(|rule| {
                none_or_any(&rule[peers], &|peer| is_peer(peer, namespace, other))
                    && none_or_any(&rule["ports"], &|open| {
                        format!("{}/{}", open["protocol"].as_str().unwrap(), open["port"]) == port
                    })
            })
}

fn is_peer(peer: &Value, policy_namespace: &str, end: &Endpoint) -> bool {
    if let Some(block) = peer.get("ipBlock") {
        let holds = |cidr: &Value| {
            cidr.as_str()
                .unwrap()
                .parse::<IpNet>()
                .unwrap()
                .contains(&end.address)
        };
        return holds(&block["cidr"]) && !items(&block["except"]).iter().any(holds);
    }
    end.pod.as_ref().is_some_and(|(namespace, labels)| {
        let is_in_reach =
            peer.get("namespaceSelector")
                .map_or(namespace == policy_namespace, |selector| {
                    selects(
                        selector,
                        &json!({ "kubernetes.io/metadata.name": namespace }),
                    )
                });
        is_in_reach && selects(&peer["podSelector"], labels)
    })
}

fn selects(selector: &Value, labels: &Value) -> bool {
    assert!(
        selector.get("matchExpressions").is_none(),
        "expressions are not evaluated"
    );
    selector["matchLabels"]
        .as_object()
        .into_iter()
        .flatten()
        .all(|(key, value)| labels[key] == *value)
}
