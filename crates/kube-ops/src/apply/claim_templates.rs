//! Carries a change of a StatefulSet's claim templates through to its claims and pods.
//!
//! The templates are immutable, so the set is recreated around its pods. Its controller then neither resizes the claims
//! that exist, nor gets past a pod that lacks the volume of a new template.

use futures::future::try_join_all;
use kube_client::{
    LiveObject, ObjectRef, Patch, Query, Session, WriteOptions,
    json::{items, text},
};
use serde_json::{Value, json};

use crate::{
    delete::{Reason, Version, await_deletion, delete_object},
    error::{Error, Result},
    object::Quantity,
    set::Owner,
    wait::{Condition, wait_for},
};

/// A claim, and the size that it is to have.
pub(super) struct Expansion {
    claim: ObjectRef,
    size: Value,
}

/// Returns the claims that have to grow. It refuses a change that would leave a claim behind, or that a claim cannot
/// follow, unless `is_allowed`.
pub(super) async fn check(
    session: &Session,
    successor: &Value,
    live: &LiveObject,
    is_allowed: bool,
) -> Result<Vec<Expansion>> {
    let set = live.reference();
    if !set.is("apps", "StatefulSet") || templates(live.json()).is_empty() {
        return Ok(Vec::new());
    }
    let claims = session
        .list(&Query::new("v1", "PersistentVolumeClaim").namespace(set.namespace_or_default()))
        .await?;
    let mut expansions = Vec::new();
    for old in templates(live.json()) {
        let name = name_of(old);
        let claims: Vec<_> = claims
            .iter()
            .filter(|claim| is_made_from(name, set, claim))
            .collect();
        let refusal = |change: String| Error::ClaimTemplate {
            object: set.clone().into(),
            change: format!("its claim template {name} {change}"),
            claims: claims
                .iter()
                .map(|claim| claim.reference().clone())
                .collect(),
        };
        let new = templates(successor).iter().find(|new| name_of(new) == name);
        if let Some(change) = lossy_change(old, new).filter(|_| !is_allowed && !claims.is_empty()) {
            return Err(refusal(change.to_owned()));
        }
        let Some(new) = new.filter(|new| size_of(new) > size_of(old)) else {
            continue;
        };
        for claim in claims
            .iter()
            .filter(|claim| size_of(claim.json()) < size_of(new))
        {
            let expansion = Expansion {
                claim: claim.reference().clone(),
                size: new["spec"]["resources"]["requests"]["storage"].clone(),
            };
            match expansion.send(session, true).await {
                Ok(_) => expansions.push(expansion),
                Err(error) if !error.is_forbidden() && !error.is_invalid() => {
                    return Err(error.into());
                }
                Err(_) if is_allowed => {}
                Err(error) => {
                    return Err(refusal(format!(
                        "grows, and a claim cannot be expanded ({})",
                        error.status().map_or("", |status| &status.message)
                    )));
                }
            }
        }
    }
    Ok(expansions)
}

pub(super) async fn expand(session: &Session, expansions: &[Expansion]) -> Result<()> {
    let writes: Vec<_> = expansions
        .iter()
        .map(|expansion| expansion.send(session, false))
        .collect();
    try_join_all(writes).await?;
    Ok(())
}

impl Expansion {
    async fn send(&self, session: &Session, dry_run: bool) -> kube_client::Result<LiveObject> {
        let patch = json!({"spec": {"resources": {"requests": {"storage": self.size}}}});
        session
            .patch(
                &self.claim,
                Patch::Merge(&patch),
                WriteOptions {
                    dry_run,
                    ..WriteOptions::metadata_only()
                },
            )
            .await
    }
}

/// Replaces the pods that lack the volume of some template, lowest first as the controller needs, each once the one
/// before is ready. This goes by the pods alone, so an apply that was killed on the way is resumed by the next.
pub(super) async fn replace_pods_without_claims(session: &Session, set: &LiveObject) -> Result<()> {
    let (object, spec) = (set.reference(), &set["spec"]);
    if !object.is("apps", "StatefulSet")
        || templates(set.json()).is_empty()
        || spec["updateStrategy"]["type"] == "OnDelete"
    {
        return Ok(());
    }
    let all = Query::new("v1", "Pod")
        .namespace(object.namespace_or_default())
        .labels("statefulset.kubernetes.io/pod-name");
    let mut pods = match session.list(&all).await {
        Err(error) if error.is_forbidden() => return Ok(()),
        pods => pods?,
    };
    let lacks_a_claim = |pod: &LiveObject| {
        let mounts = |claim: String| {
            items(&pod["spec"]["volumes"])
                .iter()
                .any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim)
        };
        !templates(set.json())
            .iter()
            .all(|template| mounts(format!("{}-{}", name_of(template), pod.reference().name)))
    };
    // The set may not have adopted its pods yet.
    let is_its_own = |pod: &LiveObject| {
        pod.owner_references()
            .iter()
            .all(|owner| owner.uid == set.uid())
    };
    let first = spec["ordinals"]["start"].as_u64().unwrap_or(0);
    let wanted = first..first.saturating_add(spec["replicas"].as_u64().unwrap_or(1));
    pods.retain(|pod| {
        ordinal(&object.name, pod).is_some_and(|ordinal| wanted.contains(&ordinal))
            && is_its_own(pod)
    });
    pods.sort_by_key(|pod| ordinal(&object.name, pod));

    let ready = [Condition::Status {
        name: "Ready".into(),
        status: "True".into(),
    }];
    let mut replaced: Option<&LiveObject> = None;
    for pod in &pods {
        if lacks_a_claim(pod) {
            if let Some(previous) = replaced {
                await_deletion(session, previous).await?;
                wait_for(session, previous.reference(), &ready).await?;
            }
            delete_object(
                session,
                pod.reference(),
                Some(Version::from(pod)),
                &Owner::default(),
                Reason::Unblock,
            )
            .await?;
            replaced = Some(pod);
        }
    }
    Ok(())
}

fn templates(set: &Value) -> &[Value] {
    items(&set["spec"]["volumeClaimTemplates"])
}

fn name_of(template: &Value) -> &str {
    text(&template["metadata"]["name"])
}

fn size_of(claim: &Value) -> Option<Quantity> {
    Quantity::from_json(&claim["spec"]["resources"]["requests"]["storage"])
}

fn ordinal(prefix: &str, object: &LiveObject) -> Option<u64> {
    object
        .reference()
        .name
        .strip_prefix(prefix)?
        .strip_prefix('-')?
        .parse()
        .ok()
}

fn is_made_from(template: &str, set: &ObjectRef, claim: &LiveObject) -> bool {
    ordinal(&format!("{template}-{}", set.name), claim).is_some()
}

/// Describes a change that the existing claims cannot follow.
fn lossy_change(old: &Value, new: Option<&Value>) -> Option<&'static str> {
    let Some(new) = new else {
        return Some("is renamed or removed");
    };
    let differs = |field: &str| old["spec"][field] != new["spec"][field];
    let is_block = |template: &Value| template["spec"]["volumeMode"] == "Block";
    if differs("storageClassName") {
        Some("gets another storage class")
    } else if differs("accessModes") || is_block(old) != is_block(new) {
        Some("gets other access modes or another volume mode")
    } else {
        (size_of(new) < size_of(old)).then_some("shrinks")
    }
}
