//! Takes over objects that exist: by import, or from another provider's resource.

use anyhow::{Context, Result, bail};
use futures::future::try_join_all;
use kube_client::{ObjectRef, Session};
use kube_ops::{Declared, Object, listing, parse_objects};
use protocol::{Diagnostic, Moved, Object as _, Report};
use serde_json::{Value, json};

use super::inherited::Inherited;
use super::{Manifest, typed};
use crate::kinds::marks;
use crate::kinds::object_set::Adopted;
use crate::lifecycle::nothing_to_import;

/// What the kubectl providers call themselves, with client-side and with server-side apply.
const KUBECTL_MANAGERS: [&str; 4] = [
    "HashiCorp",
    "kubectl",
    "kubectl-client-side-apply",
    "terraform-provider-kubectl*",
];
const KUBERNETES_MANAGER: &str = "Terraform";
/// The field managers of tools that declare whole objects, as opposed to controllers and edits by hand.
const DECLARING_TOOLS: [&str; 6] = [
    "HashiCorp",
    "Terraform",
    "kubectl",
    "kubectl-client-side-apply",
    "kubectl-create",
    "terraform-provider-*",
];

fn parse_id(id: &str) -> Result<ObjectRef> {
    let parts: Vec<_> = id.trim().split('/').collect();
    // Only a kind starts with a capital, which tells `v1/Secret/a/b` from `storage.k8s.io/v1/StorageClass/a`.
    let kind = parts
        .iter()
        .position(|part| part.starts_with(char::is_uppercase));
    match kind.map(|kind| parts.split_at(kind)) {
        Some((version @ ([_] | [_, _]), [kind, namespace @ .., name]))
            if namespace.len() < 2 && !name.is_empty() =>
        {
            Ok(ObjectRef::new(
                &version.join("/"),
                kind,
                namespace.first().copied(),
                name,
            ))
        }
        _ => bail!(
            "Invalid import ID\nWrite `apiVersion/kind/namespace/name`, such as `apps/v1/Deployment/shop/web`, or \
             `v1/Namespace/shop` for an object of the whole cluster. Separate several objects with commas."
        ),
    }
}

pub(super) async fn import(session: &Session, id: &str) -> Result<Adopted<Manifest>> {
    let targets: Vec<_> = id.split(',').map(parse_id).collect::<Result<_>>()?;
    let found = try_join_all(
        targets
            .iter()
            .map(|target| async { session.cache().get(target).await }),
    )
    .await?;
    let (mut objects, mut managers, mut unread_secrets) = (Vec::new(), Vec::new(), Vec::new());
    for (target, live) in targets.iter().zip(found) {
        let live = live.with_context(|| nothing_to_import(target))?;
        let mut declared = Declared::of(&live, &DECLARING_TOOLS, &[marks::OWNER]);
        // The configuration may use `yaml_wo`, and then the data must reach neither the plan nor the state.
        if target.is("", "Secret") {
            kube_ops::take_secret_data(&mut declared.object);
            unread_secrets.push(live.reference().clone());
        }
        objects.push(declared.object);
        managers.extend(declared.managers);
    }
    // A generated configuration would have null in place of `yaml`, which is sensitive.
    let object = match &objects[..] {
        [only] => only.clone(),
        several => json!({"apiVersion": "v1", "kind": "List", "items": several}),
    };
    Ok(Adopted {
        unread_secrets,
        facts: Inherited::Imported { imported: objects },
        ..Adopted::new(Manifest::from_json(json!({"object": object}))?, managers)
    })
}

pub(super) fn move_from(source: &Moved, report: &Report) -> Result<Option<Adopted<Manifest>>> {
    let state = &source.state;
    let (objects, managers) = match source.type_name.as_str() {
        "kubectl_manifest" => {
            warn_of_lost_arguments(state, report);
            let own = state["field_manager"].as_str();
            (
                kubectl_objects(state)?,
                KUBECTL_MANAGERS.into_iter().chain(own).collect(),
            )
        }
        "kubernetes_manifest" => {
            // State keeps a dynamic value beside its type.
            let manifest = state["manifest"].get("value").unwrap_or(&state["manifest"]);
            let object = Object::new(manifest.clone())
                .context("The moved resource has no manifest\nApply it first.")?;
            (
                vec![object.into_value()],
                vec![
                    state["field_manager"][0]["name"]
                        .as_str()
                        .unwrap_or(KUBERNETES_MANAGER),
                ],
            )
        }
        _ => return typed::move_from(source),
    };
    adopted(&objects, managers.into_iter().map(str::to_owned).collect()).map(Some)
}

/// That provider applies only the first document, and records where it went.
fn kubectl_objects(state: &Value) -> Result<Vec<Value>> {
    let objects = parse_objects(state["yaml_body"].as_str().unwrap_or_default())?;
    let first = objects
        .into_iter()
        .next()
        .context("The moved resource has no `yaml_body`\nApply it first.")?;
    let mut object = first.into_value();
    let namespaces = [&state["override_namespace"], &state["namespace"]];
    if let Some(namespace) = namespaces
        .into_iter()
        .filter_map(Value::as_str)
        .find(|namespace| !namespace.is_empty())
    {
        object["metadata"]["namespace"] = namespace.into();
    }
    Ok(vec![object])
}

fn warn_of_lost_arguments(state: &Value, report: &Report) {
    if state["apply_only"] == true {
        report.warn(
            Diagnostic::new(format!("{} {} will be deleted on destroy", state["kind"], state["name"]))
                .detail("`apply_only` has no counterpart. To keep the object, forget the resource with `state rm`, or with a `removed` block that has `destroy = false`."),
        );
    }
    if let Some(fields) = state["ignore_fields"]
        .as_array()
        .filter(|fields| !fields.is_empty())
    {
        report.warn(
            Diagnostic::new(format!("{} {} had ignored fields", state["kind"], state["name"])).detail(format!(
                "The apply overwrites them, unless `ignore_fields` lists each as `{{ path = \"...\" }}`:\n{}",
                listing(fields)
            )),
        );
    }
}

/// The objects go into `yaml`, which a plan does not print.
fn adopted(objects: &[Value], managers: Vec<String>) -> Result<Adopted<Manifest>> {
    let yaml = objects
        .iter()
        .map(go_yaml::to_string)
        .collect::<Vec<_>>()
        .join("---\n");
    Ok(Adopted::new(
        Manifest::from_json(json!({"yaml": yaml}))?,
        managers,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_warns_of_the_fields_that_were_ignored() {
        let report = Report::default();
        warn_of_lost_arguments(&json!({"ignore_fields": []}), &report);
        assert!(report.warnings().is_empty());
        warn_of_lost_arguments(&json!({"ignore_fields": ["spec.replicas"]}), &report);
        assert!(report.warnings()[0].detail.contains("spec.replicas"));
    }

    #[test]
    fn reads_every_form_of_id() {
        let forms = [
            ("v1/Secret/shop/key", "v1/Secret/shop/key"),
            ("apps/v1/Deployment/shop/web", "apps/v1/Deployment/shop/web"),
            (
                "storage.k8s.io/v1/StorageClass/fast",
                "storage.k8s.io/v1/StorageClass//fast",
            ),
            ("v1/Namespace//shop", "v1/Namespace//shop"),
        ];
        for (id, canonical) in forms {
            assert_eq!(
                crate::arguments::object_id(&parse_id(id).unwrap()),
                canonical
            );
        }
        for id in [
            "",
            "shop/web",
            "Secret/shop/key",
            "v1/Secret",
            "v1/Secret/a/b/c",
            "v1/Secret/shop/",
        ] {
            assert!(parse_id(id).is_err(), "{id}");
        }
    }
}
