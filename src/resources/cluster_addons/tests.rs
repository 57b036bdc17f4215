use protocol::{Object, Report};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::catalogue::Addon;
use crate::kinds::release::ReleaseSet;

const CERTIFICATE: &str = "arn:aws:acm:eu-west-1:123456789012:certificate/1";

fn parse(mut arguments: Value) -> anyhow::Result<Arguments> {
    arguments["cluster_name"] = json!("shop");
    Arguments::from_json(arguments)
}

fn installed(arguments: Value) -> String {
    let keys: Vec<_> = parse(arguments)
        .unwrap()
        .selection
        .installed()
        .map(|addon| addon.as_str())
        .collect();
    keys.join(" ")
}

fn values(addon: Addon, arguments: Value) -> Value {
    parse(arguments)
        .unwrap()
        .releases(None, &Report::default())
        .unwrap()[&addon]
        .spec
        .values
        .to_json()
}

#[test]
fn the_switches_choose_the_addons() {
    let aws = |mut arguments: Value| {
        arguments["region"] = json!("eu-west-1");
        installed(arguments)
    };
    assert_eq!(installed(json!({})), "cert_manager argocd dashboard");
    assert_eq!(
        installed(json!({"ingress": {"admin": {}, "default": {"domain": "a.test"}}})),
        "cert_manager ingress_default argocd dashboard"
    );
    assert_eq!(aws(json!({})).split(' ').count(), 12);
    assert_eq!(aws(json!({"addons": {"enabled": false}})), "vpc_cni");
    assert_eq!(
        aws(json!({"addons": {"enabled": false}, "overrides": {"calico": {"enabled": true}}})),
        "vpc_cni calico"
    );
    let observers = json!({"only": ["adot", "fluent_bit"]});
    assert_eq!(aws(json!({"addons": observers})), "adot fluent_bit");
    assert_eq!(
        aws(
            json!({"addons": observers, "metrics": {"enabled": false}, "logging": {"applications": {"enabled": false}}})
        ),
        ""
    );
}

#[test]
fn the_order_has_no_cycle_and_puts_webhooks_first() {
    for controller in ["traefik", "nginx"] {
        let arguments = parse(json!({"ingress": {"controller": controller}})).unwrap();
        for (position, addon) in Addon::ALL.into_iter().enumerate() {
            assert!(
                Addon::ALL[position..]
                    .iter()
                    .all(|later| !addon.follows(*later, &arguments)),
                "{addon}"
            );
        }
        assert!(Addon::CertManager.follows(Addon::LoadBalancerController, &arguments));
        assert!(!Addon::EbsCsi.follows(Addon::LoadBalancerController, &arguments));
        assert_eq!(
            Addon::Argocd.follows(Addon::IngressDefault, &arguments),
            controller == "nginx"
        );
    }
}

#[test]
fn the_consoles_are_open_to_everyone_only_when_that_is_written() {
    let private = json!(["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]);
    for (controller, service, ranges) in [
        (
            "traefik",
            "/service",
            "/service/spec/loadBalancerSourceRanges",
        ),
        (
            "nginx",
            "/controller/service",
            "/controller/service/loadBalancerSourceRanges",
        ),
    ] {
        for (addon, whitelist, scheme, expected) in [
            (
                Addon::IngressAdmin,
                Value::Null,
                "internal",
                private.clone(),
            ),
            (
                Addon::IngressAdmin,
                json!(["0.0.0.0/0"]),
                "internet-facing",
                json!(["0.0.0.0/0"]),
            ),
            (
                Addon::IngressDefault,
                Value::Null,
                "internet-facing",
                json!(["0.0.0.0/0"]),
            ),
            (
                Addon::IngressDefault,
                json!(["203.0.113.0/24"]),
                "internet-facing",
                json!(["203.0.113.0/24"]),
            ),
        ] {
            let ingress = json!({"domain": "a.test", "whitelist": whitelist, "tls": {"certificate_arn": CERTIFICATE}});
            let values = values(
                addon,
                json!({"region": "eu-west-1", "ingress": {"controller": controller, "admin": ingress, "default": ingress}}),
            );
            assert_eq!(values.pointer(ranges), Some(&expected));
            let annotations = &values.pointer(service).unwrap()["annotations"];
            assert_eq!(
                annotations["service.beta.kubernetes.io/aws-load-balancer-scheme"],
                scheme
            );
            assert_eq!(
                annotations["service.beta.kubernetes.io/aws-load-balancer-ssl-cert"],
                CERTIFICATE
            );
            assert_eq!(
                annotations["service.beta.kubernetes.io/aws-load-balancer-ssl-negotiation-policy"],
                "ELBSecurityPolicy-TLS13-1-2-2021-06"
            );
        }
    }
    let elsewhere = values(
        Addon::IngressDefault,
        json!({"ingress": {"default": {"domain": "a.test", "public": false}}}),
    );
    assert_eq!(
        elsewhere["service"]["spec"]["loadBalancerSourceRanges"],
        private
    );
    assert_eq!(
        elsewhere["providers"]["kubernetesIngress"]["ingressClass"],
        "traefik"
    );
}

#[test]
fn off_aws_the_controller_redirects_the_consoles_and_enforces_the_whitelist() {
    let of = |addon, controller: &str, default: Value| {
        let admin =
            json!({"domain": "admin.test", "whitelist": ["192.0.2.0/24", "198.51.100.7/32"]});
        values(
            addon,
            json!({"ingress": {"controller": controller, "admin": admin, "default": {"domain": "a.test", "whitelist": default}}}),
        )
    };
    assert_eq!(
        of(Addon::IngressAdmin, "nginx", Value::Null)["controller"]["config"],
        json!({"force-ssl-redirect": "true", "whitelist-source-range": "192.0.2.0/24,198.51.100.7/32"})
    );
    let admin = of(Addon::IngressAdmin, "traefik", Value::Null);
    assert_eq!(
        admin["ports"]["web"]["http"]["redirections"]["entryPoint"]["scheme"],
        "https"
    );
    assert_eq!(
        admin["ports"]["websecure"]["http"]["middlewares"],
        json!(["whitelist@file"])
    );
    assert_eq!(
        admin["providers"]["file"]["content"]["http"]["middlewares"]["whitelist"]["ipAllowList"]["sourceRange"],
        json!(["192.0.2.0/24", "198.51.100.7/32"])
    );

    assert_eq!(
        of(Addon::IngressDefault, "traefik", Value::Null)["ports"],
        Value::Null
    );
    assert_eq!(
        of(Addon::IngressDefault, "traefik", json!(["192.0.2.0/24"]))["ports"]["web"]["http"],
        json!({"middlewares": ["whitelist@file"]})
    );
}

#[test]
fn the_cni_annotates_pods_only_for_calico() {
    let annotates = |only: &[&str]| {
        values(
            Addon::VpcCni,
            json!({"region": "eu-west-1", "addons": {"only": only}}),
        )["env"]["ANNOTATE_POD_IP"]
            .clone()
    };
    assert_eq!(annotates(&["vpc_cni", "calico"]), "true");
    assert_eq!(annotates(&["vpc_cni"]), Value::Null);
}

#[test]
fn only_the_streams_that_are_on_are_read_and_sent() {
    let logging = json!({"applications": {"enabled": false}, "host": {"enabled": true, "data_retention": 30}});
    let config = &values(
        Addon::FluentBit,
        json!({"region": "eu-west-1", "logging": logging}),
    )["config"];
    assert_eq!(
        config["outputs"],
        "[OUTPUT]\n    Name cloudwatch_logs\n    Match host.*\n    region eu-west-1\n    \
         log_group_name /aws/containerinsights/shop/host\n    log_stream_prefix ${NODE_NAME}.\n    \
         auto_create_group On\n    log_retention_days 30\n"
    );
    assert!(
        !config["inputs"]
            .as_str()
            .unwrap()
            .contains("/var/log/containers")
    );
}

#[test]
fn overrides_win_over_the_mirror_and_the_catalogue() {
    let arguments = json!({
        "chart_mirror": "oci://mirror.test",
        "overrides": {
            "argocd": {"chart": "./argo", "values": ["configs: {params: {a: 1}}", "configs: {params: {a: 2}}"]},
            "dashboard": {"repository": "https://own.test", "version": "^1"},
        },
    });
    let addons = parse(arguments.clone()).unwrap();
    let source = |addon| {
        let chart = addons.chart(addon).reference;
        json!([chart.repository, chart.chart, chart.version])
    };
    assert_eq!(
        source(Addon::CertManager),
        json!(["oci://mirror.test", "cert-manager", "v1.21.1"])
    );
    assert_eq!(source(Addon::Argocd), json!([null, "./argo", null]));
    assert_eq!(
        source(Addon::Dashboard),
        json!(["https://own.test", "headlamp", "^1"])
    );
    assert_eq!(
        values(Addon::Argocd, arguments)["configs"]["params"],
        json!({"server.insecure": true, "a": 2})
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let admin = |mut settings: Value| {
        settings["domain"] = json!("a.test");
        json!({"ingress": {"admin": settings}})
    };
    let same_place = json!({"name": "a", "namespace": "a"});
    for (arguments, cause) in [
        (json!({"region": "Ireland"}), "Invalid AWS region"),
        (json!({"addons": {"only": ["argo"]}}), "argocd"),
        (json!({"overrides": {"argo": {}}}), "argocd"),
        (
            json!({"overrides": {"calico": {"enabled": true}}}),
            "`region` is not set",
        ),
        (
            json!({"overrides": {"argocd": {"values": ["a: ["]}}}),
            "values of add-on argocd",
        ),
        (
            json!({"overrides": {"argocd": same_place, "dashboard": same_place}}),
            "are both",
        ),
        (
            json!({"role_arns": {"adot": CERTIFICATE}}),
            "Not the ARN of a role",
        ),
        (
            json!({"metrics": {"data_retention": 2}}),
            "no retention of 2 days",
        ),
        (
            json!({"region": "eu-west-1", "ingress": {"default": {"domain": "a.test"}}}),
            "needs a certificate",
        ),
        (admin(json!({"whitelist": ["10.0.0.0"]})), "CIDR"),
        (admin(json!({"whitelist": []})), "empty whitelist"),
        (admin(json!({"public": true})), "needs a whitelist"),
        (admin(json!({"enable_tls_termination": true})), "needs AWS"),
        (
            admin(json!({"enable_tls_termination": true, "tls": {"enabled": false}})),
            "disagree",
        ),
    ] {
        let error = parse(arguments)
            .and_then(|arguments| arguments.releases(None, &Report::default()))
            .err()
            .unwrap();
        assert!(
            format!("{error:#}").contains(cause),
            "{cause:?} is not in: {error:#}"
        );
    }
}
