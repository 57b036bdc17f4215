//! An ingress controller behind a load balancer.

use serde_json::{Value, json};

use crate::resources::cluster_addons::arguments::{Arguments, Controller, Exposure, Gateway};

const REPLICAS: u32 = 2;

pub(crate) fn controller(arguments: &Arguments, exposure: Exposure) -> Value {
    let Some(gateway) = arguments.selection.gateway(exposure) else {
        return json!({});
    };
    let annotations = match arguments.selection.region {
        Some(_) => load_balancer_annotations(&gateway),
        None => json!({}),
    };
    let is_default = exposure == Exposure::Default;
    match gateway.controller {
        Controller::Traefik => traefik(&gateway, &annotations, is_default),
        Controller::Nginx => nginx(&gateway, &annotations, is_default),
    }
}

fn traefik(gateway: &Gateway<'_>, annotations: &Value, is_default: bool) -> Value {
    let mut values = json!({
        "deployment": {"replicas": REPLICAS},
        "ingressClass": {"name": gateway.class, "isDefaultClass": is_default},
        // Unfiltered, each Traefik serves the other's classes too, and so the consoles to everyone.
        "providers": {"kubernetesIngress": {"ingressClass": gateway.class}},
        "service": {
            "annotations": annotations,
            "spec": {"externalTrafficPolicy": "Local", "loadBalancerSourceRanges": gateway.whitelist},
        },
    });
    if !is_default {
        values["providers"]["kubernetesCRD"] = json!({"ingressClass": gateway.class});
    }
    if gateway.certificate.is_some() {
        values["ports"]["web"]["http"]["redirections"]["entryPoint"] =
            json!({"to": "websecure", "scheme": "https", "permanent": true});
    }
    values
}

fn nginx(gateway: &Gateway<'_>, annotations: &Value, is_default: bool) -> Value {
    let class = gateway.class;
    let mut controller = json!({
        "replicaCount": REPLICAS,
        "ingressClass": class,
        "ingressClassResource": {
            "name": class,
            "default": is_default,
            "controllerValue": format!("k8s.io/ingress-{class}"),
        },
        "service": {
            "annotations": annotations,
            "externalTrafficPolicy": "Local",
            "loadBalancerSourceRanges": gateway.whitelist,
        },
    });
    if gateway.certificate.is_some() {
        controller["config"] = json!({"force-ssl-redirect": "true"});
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
