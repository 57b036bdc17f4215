//! The types that take objects of the user's choice.

use testbed::image;

use super::{
    Field, MOVES_IN_PLACE, NO_RELEASE, NO_WRITE_ONLY, PASSWORD_IN_SECRET, RESTORES_NOTHING, Row,
    Secret, WHEN_PODS_RUN,
};
use crate::contract::harness::{Block, Site, objects};

const MESSAGE: Field = Field {
    object: "/api/v1/namespaces/$name/configmaps/web",
    pointer: "/data/message",
};

pub(crate) const HELM_RELEASE: Row = Row {
    resource_type: "windlass_helm_release",
    prepare: Site::create_namespace,
    exclusive: None,
    arguments: &[
        ("name", r#""web""#),
        ("namespace", "$name"),
        ("chart", r#""./charts/web""#),
        ("values", "[yamlencode({ objects = $objects })]"),
        ("set_string", "{ message = $value }"),
    ],
    varied_argument: "set_string",
    field: MESSAGE,
    field_name: "data.message",
    plan_when_gone: "1 to add",
    owns_objects: Ok(()),
    any_objects: Ok(()),
    release: Ok("web"),
    readiness: Ok(WHEN_PODS_RUN),
    pods: Ok(add_crashing_deployment),
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: Ok("PersistentVolumeClaim $name/data"),
    replaced_by_name: Ok(()),
    import_id: Ok("$name/web"),
    takeover: Ok("upgrade_install"),
    secret: Ok(Secret {
        arguments: &[("set_sensitive", "{ password = var.password }")],
        field: PASSWORD_IN_SECRET,
    }),
    write_only: Ok(Secret {
        arguments: &[
            ("values_wo", "yamlencode({ password = var.password })"),
            ("values_wo_version", "1"),
        ],
        field: PASSWORD_IN_SECRET,
    }),
};

const SECRET_YAML: &str = r#"yamlencode({
    apiVersion = "v1", kind = "Secret", metadata = { name = "web" }, stringData = { password = var.password }
})"#;

pub(crate) const MANIFEST: Row = Row {
    resource_type: "windlass_manifest",
    prepare: Site::create_namespace,
    exclusive: None,
    arguments: &[
        ("namespace", "$name"),
        (
            "yaml",
            r#"join("---\n", [
            yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "web" }, data = { message = $value } }),
            $objects,
        ])"#,
        ),
    ],
    varied_argument: "yaml",
    field: MESSAGE,
    field_name: "data.message",
    plan_when_gone: "1 to add",
    owns_objects: Ok(()),
    any_objects: Ok(()),
    release: NO_RELEASE,
    readiness: Ok(WHEN_PODS_RUN),
    pods: Ok(add_crashing_deployment),
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: Ok("PersistentVolumeClaim $name/data"),
    replaced_by_name: MOVES_IN_PLACE,
    import_id: Ok("v1/ConfigMap/$name/web,apps/v1/Deployment/$name/web"),
    takeover: Ok("take_ownership"),
    secret: Ok(Secret {
        arguments: &[("yaml", SECRET_YAML)],
        field: PASSWORD_IN_SECRET,
    }),
    write_only: Ok(Secret {
        arguments: &[
            ("yaml", "null"),
            ("yaml_wo", SECRET_YAML),
            ("yaml_wo_version", "1"),
        ],
        field: PASSWORD_IN_SECRET,
    }),
};

pub(crate) const CLUSTER_ADDONS: Row = Row {
    resource_type: "windlass_cluster_addons",
    prepare: Site::create_namespace,
    exclusive: None,
    arguments: &[
        ("cluster_name", r#""shop""#),
        ("addons", r#"{ only = ["argocd", "dashboard"] }"#),
        (
            "overrides",
            r#"{
            argocd    = { name = "other", namespace = $name, chart = "./charts/web" }
            dashboard = {
                name = "web", namespace = $name, chart = "./charts/web"
                values = [yamlencode({ message = $value, objects = $objects })]
            }
        }"#,
        ),
    ],
    varied_argument: "overrides",
    field: MESSAGE,
    field_name: "data.message",
    // Each release leaves state by itself, and the resource stays.
    plan_when_gone: "1 to change",
    owns_objects: Ok(()),
    any_objects: Ok(()),
    release: Ok("web"),
    readiness: Ok(WHEN_PODS_RUN),
    pods: Ok(add_crashing_deployment),
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: Ok("PersistentVolumeClaim $name/data"),
    replaced_by_name: MOVES_IN_PLACE,
    import_id: Err("it has no import, and takes releases over with upgrade_install"),
    takeover: Ok("upgrade_install"),
    secret: Ok(Secret {
        arguments: &[
            ("addons", r#"{ only = ["dashboard"] }"#),
            (
                "overrides",
                r#"{ dashboard = {
                name = "web", namespace = $name, chart = "./charts/web", values = [yamlencode({ password = var.password })]
            } }"#,
            ),
        ],
        field: PASSWORD_IN_SECRET,
    }),
    write_only: NO_WRITE_ONLY,
};

fn add_crashing_deployment(block: Block) -> Block {
    block.with_objects([objects::deployment("broken", image::CRASHING)])
}
