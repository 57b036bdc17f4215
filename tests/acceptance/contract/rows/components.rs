//! The types that build their objects from typed arguments.

use serde_json::json;
use testbed::image;

use super::{
    FIXED_OBJECTS, Field, NO_DATA, NO_PODS, NO_RELEASE, NO_SECRET, NO_WRITE_ONLY, RESTORES_NOTHING,
    Readiness, Row, Secret, WHEN_PODS_RUN,
};
use crate::contract::harness::Site;
use crate::crds;

pub(crate) const CONTROLLER_RESOURCE: Row = Row {
    resource_type: "windlass_namespaced_controller_resource",
    prepare: |site| {
        site.create_namespace();
        crds::install(site, crds::CONTROLLER_RESOURCE);
    },
    exclusive: None,
    arguments: &[
        (
            "metadata",
            r#"{ name = "cnrm-controller-manager", namespace = $name }"#,
        ),
        (
            "spec",
            r#"{ containers = [{ name = "manager", resources = { limits = { memory = "${$value}Mi" } } }] }"#,
        ),
        ("wait", "false"),
    ],
    varied_argument: "spec",
    field: Field {
        object: "/apis/customize.core.cnrm.cloud.google.com/v1beta1/namespaces/$name/namespacedcontrollerresources/cnrm-controller-manager",
        pointer: "/spec/containers",
    },
    field_name: "spec.containers",
    plan_when_gone: "1 to add",
    owns_objects: Ok(()),
    any_objects: FIXED_OBJECTS,
    release: NO_RELEASE,
    readiness: Ok(Readiness {
        delay: |_| {},
        grant: |site| {
            let status = json!({"healthy": true, "observedGeneration": site.object().unwrap()["metadata"]["generation"]});
            site.patch_status(
                "namespacedcontrollerresource",
                "cnrm-controller-manager",
                status,
            );
        },
    }),
    pods: NO_PODS,
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: NO_DATA,
    replaced_by_name: Ok(()),
    import_id: Ok("$name/cnrm-controller-manager"),
    takeover: Ok("take_ownership"),
    secret: NO_SECRET,
    write_only: NO_WRITE_ONLY,
};

pub(crate) const CHALL_MANAGER: Row = Row {
    resource_type: "windlass_chall_manager",
    prepare: Site::create_namespace,
    exclusive: None,
    arguments: &[
        ("name", "$name"),
        ("namespace", "$name"),
        ("envs", "{ MESSAGE = $value }"),
        // Tests leave their installations behind, and each janitor would start a Job every minute.
        ("janitor_cron", r#""0 0 29 2 *""#),
    ],
    varied_argument: "envs",
    field: Field {
        object: "/apis/apps/v1/namespaces/$name/deployments/cm-$name",
        pointer: "/spec/template/spec/containers/0/env",
    },
    field_name: "spec.template.spec.containers[name=chall-manager].env[name=MESSAGE].value",
    plan_when_gone: "1 to add",
    owns_objects: Ok(()),
    any_objects: FIXED_OBJECTS,
    release: NO_RELEASE,
    readiness: Ok(WHEN_PODS_RUN),
    pods: Ok(|block| block.with("registry", json!(image::CRASHING))),
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: Ok("PersistentVolumeClaim $name/cm-$name-data"),
    replaced_by_name: Ok(()),
    import_id: Ok("$name/$name"),
    takeover: Ok("take_ownership"),
    secret: Ok(Secret {
        arguments: &[("secret_envs", "{ TOKEN = var.password }")],
        field: Field {
            object: "/api/v1/namespaces/$name/secrets/cm-$name-creds",
            pointer: "/data/env.TOKEN",
        },
    }),
    write_only: NO_WRITE_ONLY,
};

pub(crate) const PROJECT: Row = Row {
    resource_type: "windlass_project",
    prepare: |_| {},
    exclusive: None,
    arguments: &[
        ("name", "$name"),
        (
            "edit_user_arns",
            r#"["arn:aws:iam::111122223333:user/${$value}"]"#,
        ),
    ],
    varied_argument: "edit_user_arns",
    field: Field {
        object: "/apis/rbac.authorization.k8s.io/v1/namespaces/$name/rolebindings/edit",
        pointer: "/subjects",
    },
    field_name: "subjects",
    plan_when_gone: "1 to add",
    owns_objects: Ok(()),
    any_objects: FIXED_OBJECTS,
    release: NO_RELEASE,
    readiness: Err("its objects are ready once they exist"),
    pods: NO_PODS,
    restores: RESTORES_NOTHING,
    overwrites_unknown_secrets: RESTORES_NOTHING,
    data: Ok("Namespace $name"),
    replaced_by_name: Ok(()),
    import_id: Ok("$name"),
    takeover: Ok("take_ownership"),
    secret: NO_SECRET,
    write_only: NO_WRITE_ONLY,
};
