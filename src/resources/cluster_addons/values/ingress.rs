//! An ingress controller behind a load balancer.

use serde_json::{Value, json};

use crate::resources::cluster_addons::arguments::{Arguments, Controller, Exposure, Gateway};

const REPLICAS: u32 = 2;
/// TLS 1.2 and 1.3. The load balancer controller's default also allows 1.0 and 1.1.
pub(super) const TLS_POLICY: &str = "ELBSecurityPolicy-TLS13-1-2-2021-06";

/// What either program is told beside its [`Gateway`].
struct Behaviour {
    annotations: Value,
    is_default_class: bool,
    redirects_to_https: bool,
    enforces_whitelist: bool,
}

pub(crate) fn controller(arguments: &Arguments, exposure: Exposure) -> Value {
    let Some(gateway) = arguments.selection.gateway(exposure) else {
        return json!({});
    };
    let on_aws = arguments.selection.region.is_some();
    let behaviour = Behaviour {
        annotations: if on_aws {
            load_balancer_annotations(&gateway)
        } else {
            json!({})
        },
        is_default_class: exposure == Exposure::Default,
        // The consoles take passwords and tokens. An application without a certificate may need plain HTTP.
        redirects_to_https: exposure == Exposure::Admin || gateway.certificate.is_some(),
        // Source ranges do not apply to node ports. On AWS, a security group closes those.
        enforces_whitelist: !on_aws && !gateway.admits_everyone(),
    };
    match gateway.controller {
        Controller::Traefik => traefik(&gateway, &behaviour),
        Controller::Nginx => nginx(&gateway, &behaviour),
    }
}

fn traefik(gateway: &Gateway<'_>, behaviour: &Behaviour) -> Value {
    let mut values = json!({
        "deployment": {"replicas": REPLICAS},
        "ingressClass": {"name": gateway.class, "isDefaultClass": behaviour.is_default_class},
        // Unfiltered, each Traefik serves the other's classes too, and so the consoles to everyone.
        "providers": {"kubernetesIngress": {"ingressClass": gateway.class}},
        "service": {
            "annotations": behaviour.annotations,
            "spec": {"externalTrafficPolicy": "Local", "loadBalancerSourceRanges": gateway.whitelist},
        },
    });
    if !behaviour.is_default_class {
        values["providers"]["kubernetesCRD"] = json!({"ingressClass": gateway.class});
    }
    if behaviour.redirects_to_https {
        values["ports"]["web"]["http"]["redirections"]["entryPoint"] =
            json!({"to": "websecure", "scheme": "https", "permanent": true});
    }
    if behaviour.enforces_whitelist {
        let middlewares = json!({"whitelist": {"ipAllowList": {"sourceRange": gateway.whitelist}}});
        values["providers"]["file"] =
            json!({"enabled": true, "content": {"http": {"middlewares": middlewares}}});
        for port in ["web", "websecure"] {
            values["ports"][port]["http"]["middlewares"] = json!(["whitelist@file"]);
        }
    }
    values
}

fn nginx(gateway: &Gateway<'_>, behaviour: &Behaviour) -> Value {
    let class = gateway.class;
    let mut controller = json!({
        "replicaCount": REPLICAS,
        "ingressClass": class,
        "ingressClassResource": {
            "name": class,
            "default": behaviour.is_default_class,
            "controllerValue": format!("k8s.io/ingress-{class}"),
        },
        "service": {
            "annotations": behaviour.annotations,
            "externalTrafficPolicy": "Local",
            "loadBalancerSourceRanges": gateway.whitelist,
        },
    });
    if behaviour.redirects_to_https {
        controller["config"]["force-ssl-redirect"] = json!("true");
    }
    if behaviour.enforces_whitelist {
        controller["config"]["whitelist-source-range"] = json!(gateway.whitelist.join(","));
    }
    json!({"controller": controller})
}

fn load_balancer_annotations(gateway: &Gateway<'_>) -> Value {
    let mut settings = vec![
        ("type", "external"),
        ("nlb-target-type", "instance"),
        (
            "scheme",
            if gateway.public {
                "internet-facing"
            } else {
                "internal"
            },
        ),
        ("attributes", "load_balancing.cross_zone.enabled=true"),
    ];
    if let Some(certificate) = gateway.certificate {
        // Encrypting again tells the controller that a request came over HTTPS, with no forwarded
        // header to trust.
        settings.extend([
            ("ssl-cert", certificate),
            ("ssl-ports", "443"),
            ("ssl-negotiation-policy", TLS_POLICY),
            ("backend-protocol", "ssl"),
        ]);
    }
    let annotation = |(name, value)| {
        (
            format!("service.beta.kubernetes.io/aws-load-balancer-{name}"),
            value,
        )
    };
    settings.into_iter().map(annotation).collect()
}
