//! Reads back the arguments that shape the network policies.

use anyhow::Result;
use futures::try_join;
use kube_client::json::items;
use kube_client::{ObjectRef, Session};
use serde_json::{Value, json};

use super::read;
use crate::resources::chall_manager::ChallManager;
use crate::resources::chall_manager::objects::{
    CILIUM_KIND, CILIUM_VERSION, EVERY_ADDRESS, USUAL_PORTS, usual_addresses,
};

pub(super) async fn arguments(session: &Session, bare: &ChallManager) -> Result<Value> {
    let (home, target) = (bare.service_namespace(), bare.target_namespace());
    let policy = |namespace: &str, name: &str| {
        let kind = "NetworkPolicy";
        read(
            session,
            ObjectRef::new("networking.k8s.io/v1", kind, Some(namespace), name),
        )
    };
    let name = bare.named("api-server");
    let (exposed, egress, target_egress, api_server, cilium, has_cilium) = try_join!(
        policy(&home, &bare.named("exposed")),
        policy(&home, &bare.named("egress")),
        policy(&target, "egress"),
        policy(&home, &name),
        read(
            session,
            ObjectRef::new(CILIUM_VERSION, CILIUM_KIND, Some(&home), &name)
        ),
        async {
            Ok(session
                .discovery()
                .serves(CILIUM_VERSION, CILIUM_KIND)
                .await?)
        },
    )?;
    let destinations = |policy: &Value| cidrs(&policy["spec"]["egress"][0]["to"]);
    let ports = items(&api_server["spec"]["egress"][0]["ports"]).iter();
    let ports = ports.map(|port| port["port"].clone()).collect();
    let unless = |usual: Value, found: Value| Some(found).filter(|found| *found != usual);
    Ok(json!({
        "expose_cidrs": unless(json!(EVERY_ADDRESS), cidrs(&exposed["spec"]["ingress"][0]["from"])),
        "egress_cidrs": destinations(&egress),
        "target_egress_cidrs": destinations(&target_egress),
        "api_server_policy": match (api_server.is_null(), cilium.is_null()) {
            (true, true) => "none",
            (false, _) if has_cilium => "network_policy",
            _ => "auto",
        },
        "api_server_cidrs": unless(json!(usual_addresses()), destinations(&api_server)),
        "api_server_ports": unless(json!(USUAL_PORTS), ports),
    }))
}

fn cidrs(peers: &Value) -> Value {
    let blocks = items(peers).iter().map(|peer| &peer["ipBlock"]);
    blocks.filter_map(|block| block["cidr"].as_str()).collect()
}
