//! Reads a project's arguments back from its objects.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use kube_client::{LiveObject, ObjectRef, Session};
use protocol::Object;
use serde_json::{Value, json};

use super::Project;
use super::objects::{ENFORCE_LABEL, ROLES};
use crate::kinds::object_set::Adopted;
use crate::validated::Arn;

pub(super) async fn project(session: &Session, id: &str) -> Result<Adopted<Project>> {
    let (namespace, name) = id.split_once('/').unwrap_or((id, id));
    Project::from_json(json!({ "name": name, "namespace": namespace }))?;
    let inside = |api_version, kind, name| ObjectRef::new(api_version, kind, Some(namespace), name);
    let mut wanted = vec![
        ObjectRef::new("v1", "Namespace", None, namespace),
        inside("v1", "ResourceQuota", "default"),
        inside("v1", "LimitRange", "default"),
    ];
    wanted.extend(ROLES.map(|role| inside("rbac.authorization.k8s.io/v1", "RoleBinding", role)));
    let found = try_join_all(
        wanted
            .iter()
            .map(|object| async { session.cache().get(object).await }),
    )
    .await?;
    let found: Value = found
        .into_iter()
        .map(|live| live.map(LiveObject::into_json))
        .collect();
    ensure!(
        !found[0].is_null(),
        "The namespace {namespace} does not exist\nImport `NAME`, or `NAMESPACE/NAME` if they differ."
    );

    let (hard, defaults) = (&found[1]["spec"]["hard"], &found[2]["spec"]["limits"][0]);
    let (requests, limits) = (&defaults["defaultRequest"], &defaults["default"]);
    let mut arguments = json!({
        "name": name,
        "namespace": (namespace != name).then_some(namespace),
        "pod_security": found[0]["metadata"]["labels"][ENFORCE_LABEL].as_str().unwrap_or("privileged"),
        "resources": amounts([&hard["requests.cpu"], &hard["requests.memory"], &hard["limits.cpu"], &hard["limits.memory"]]),
        "container_defaults": amounts([&requests["cpu"], &requests["memory"], &limits["cpu"], &limits["memory"]]),
    });
    for (index, role) in ROLES.into_iter().enumerate() {
        let names = found[3 + index]["subjects"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|subject| subject["name"].as_str());
        arguments[format!("{role}_user_arns")] =
            names.filter(|name| name.parse::<Arn>().is_ok()).collect();
    }
    Ok(Adopted::new(Project::from_json(arguments)?, Vec::new()))
}

fn amounts([cpu, memory, limit_cpu, limit_memory]: [&Value; 4]) -> Value {
    json!({ "cpu": cpu, "memory": memory, "limit_cpu": limit_cpu, "limit_memory": limit_memory })
}
