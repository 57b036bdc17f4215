//! The types that hold part of an object that belongs to someone else.

use std::sync::Mutex;

use serde_json::json;
use testbed::Cluster;

use super::{
    Applies, FIXED_OBJECTS, Field, MOVES_IN_PLACE, NO_DATA, NO_PODS, NO_RELEASE, NO_SECRET,
    NO_WRITE_ONLY, PASSWORD_IN_SECRET, RESTORES_NOTHING, Readiness, Row, Secret,
};
use crate::contract::harness::{Setting, Site};
use crate::crds;

const NO_TAKEOVER: Applies<&str> =
    Err("a patch takes fields from other managers, and never takes over a patch");
const SHARES_AN_OBJECT: Applies = Err("it holds part of someone else's object");

pub(crate) const PATCH: Row = Row {
    resource_type: "windlass_patch",
    prepare: |site| {
        site.create_namespace();
        let (metadata, original) = (json!({"name": "web"}), site.spell(Setting::Original));
        site.apply_as("installer", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"message": original}}));
        site.apply_as(
            "installer",
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}),
        );
    },
    exclusive: None,
    arguments: &[
        (
            "object",
            r#"{
            apiVersion = "v1", kind = "ConfigMap", metadata = { name = "web", namespace = $name }, data = { message = $value }
        }"#,
        ),
        ("force", "true"),
    ],
    varied_argument: "object",
    field: Field {
        object: "/api/v1/namespaces/$name/configmaps/web",
        pointer: "/data/message",
    },
    field_name: "data.message",
    plan_when_gone: "1 to add",
    owns_objects: SHARES_AN_OBJECT,
    any_objects: FIXED_OBJECTS,
    release: NO_RELEASE,
    readiness: Err("it does not wait for its target to be ready"),
    pods: NO_PODS,
    restores: Ok(()),
    overwrites_unknown_secrets: Ok(()),
    data: NO_DATA,
    replaced_by_name: MOVES_IN_PLACE,
    import_id: Ok("v1/ConfigMap/$name/web/$manager"),
    takeover: NO_TAKEOVER,
    secret: Ok(Secret {
        arguments: &[
            ("object", "null"),
            (
                "yaml",
                r#"yamlencode({
                apiVersion = "v1", kind = "Secret", metadata = { name = "web", namespace = $name }
                stringData = { password = var.password }
            })"#,
            ),
        ],
        field: PASSWORD_IN_SECRET,
    }),
    write_only: NO_WRITE_ONLY,
};

const CERTIFICATE: &str = "/apis/cert-manager.io/v1/namespaces/$name/certificates/web";

pub(crate) const CERTIFICATE_PATCH: Row = Row {
    resource_type: "windlass_certificate_patch",
    prepare: |site| {
        site.create_namespace();
        crds::install(site, crds::CERTIFICATE);
        let host = format!("{}.example.com", site.spell(Setting::Original));
        let spec =
            json!({"secretName": "web-tls", "issuerRef": {"name": "own"}, "dnsNames": [host]});
        site.apply_as("installer", json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": "web"}, "spec": spec}));
    },
    exclusive: None,
    arguments: &[
        ("metadata", r#"{ name = "web", namespace = $name }"#),
        ("spec", r#"{ dns_names = ["${$value}.example.com"] }"#),
        ("force", "true"),
    ],
    varied_argument: "spec",
    field: Field {
        object: CERTIFICATE,
        pointer: "/spec/dnsNames",
    },
    field_name: "spec.dnsNames",
    plan_when_gone: "1 to add",
    owns_objects: SHARES_AN_OBJECT,
    any_objects: FIXED_OBJECTS,
    release: NO_RELEASE,
    readiness: Ok(Readiness {
        delay: |_| {},
        grant: |site| {
            let generation = &site.object().unwrap()["metadata"]["generation"];
            let ready =
                json!({"type": "Ready", "status": "True", "observedGeneration": generation});
            site.patch_status("certificate", "web", json!({"conditions": [ready]}));
        },
    }),
    pods: NO_PODS,
    restores: Ok(()),
    overwrites_unknown_secrets: Err("a Certificate's only secrets are its keystore passwords"),
    data: NO_DATA,
    replaced_by_name: Ok(()),
    import_id: Ok("$name/web/$manager"),
    takeover: NO_TAKEOVER,
    secret: Ok(Secret {
        arguments: &[(
            "spec",
            "{ keystores = { jks = { create = true, password = var.password } } }",
        )],
        field: Field {
            object: CERTIFICATE,
            pointer: "/spec/keystores/jks/password",
        },
    }),
    write_only: NO_WRITE_ONLY,
};

static AWS_AUTH: Mutex<()> = Mutex::new(());

pub(crate) const CLUSTER_AUTH: Row = Row {
    resource_type: "windlass_cluster_auth",
    prepare: reset_aws_auth,
    exclusive: Some(&AWS_AUTH),
    arguments: &[(
        "roles",
        r#"[{ rolearn = "arn:aws:iam::111122223333:role/${$name}", username = "ci", groups = ["team-${$value}"] }]"#,
    )],
    varied_argument: "roles",
    field: Field {
        object: "/api/v1/namespaces/kube-system/configmaps/aws-auth",
        pointer: "/data/mapRoles",
    },
    field_name: "mapRoles[",
    plan_when_gone: "1 to add",
    owns_objects: SHARES_AN_OBJECT,
    any_objects: FIXED_OBJECTS,
    release: NO_RELEASE,
    readiness: Err("an entry has no readiness"),
    pods: NO_PODS,
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: NO_DATA,
    replaced_by_name: MOVES_IN_PLACE,
    import_id: Ok("arn:aws:iam::111122223333:role/$name"),
    takeover: Ok("take_ownership"),
    secret: NO_SECRET,
    write_only: NO_WRITE_ONLY,
};

/// Leaves the one entry that EKS makes for a node group.
fn reset_aws_auth(site: &Site) {
    assert!(
        Cluster::shared().is_simulated(),
        "this test would replace the aws-auth of a real cluster"
    );
    site.delete_by_hand(&[site.path()]);
    let nodes = "- rolearn: arn:aws:iam::111122223333:role/nodes\n  username: node\n  groups: [system:nodes]\n";
    let metadata = json!({"name": "aws-auth", "namespace": "kube-system"});
    site.apply_as("eks", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"mapRoles": nodes}}));
}
