//! Decides which CRDs have to be written.
//!
//! A CRD that is not as we left it is judged by its schema. Removing a field or a version from it would be a
//! downgrade, and would drop what custom resources have stored there.

use std::collections::BTreeSet;
use std::slice;

use futures::future::try_join_all;
use kube_client::{Freshness, LiveObject, ObjectRef};
use kube_ops::{Manager, Object};
use serde_json::Value;

use super::{INSTALLED_BY, drifted, unchanged};
use crate::context::Context;
use crate::error::Error;
use crate::marks::{FIELD_MANAGER, HASHICORP_MANAGERS, release_of};
use crate::render::{CRD_DIGEST, api_versions_of, versions_of};

#[derive(PartialEq)]
enum CrdOwner {
    ThisRelease,
    /// This release installed it, and someone else has changed it since.
    Edited(String),
    /// It came from the `crds/` of the named release. There is no name if Helm installed it, perhaps for this release.
    CrdsFolder(Option<String>),
    /// It belongs to the templates of another release, or to another tool.
    Other(String),
}

impl CrdOwner {
    fn of(live: &LiveObject, this_release: &str, has_drifted: bool) -> Self {
        match release_of(live) {
            Some(release) if release == this_release => return Self::ThisRelease,
            Some(release) => return Self::Other(format!("release {release}")),
            None => {}
        }
        let is_helm = |it: &Manager| it.name == FIELD_MANAGER || it.is_named(HASHICORP_MANAGERS);
        let schema = "spec.versions".parse();
        let owns_schema =
            |it: &Manager| schema.as_ref().is_ok_and(|path| it.fields.owns(path, live));
        let other = Manager::all(live).find(|manager| !is_helm(manager) && owns_schema(manager));
        let other = other.map(|manager| format!("the field manager {:?}", manager.name));
        let installed_by = live.annotation(INSTALLED_BY);
        let was_ours = has_drifted || installed_by == Some(this_release);
        match (other, installed_by) {
            (Some(manager), _) if was_ours => Self::Edited(manager),
            (Some(manager), _) => Self::Other(manager),
            (None, _) if has_drifted => Self::Edited("another run".to_owned()),
            (None, _) if was_ours => Self::ThisRelease,
            (None, release) => Self::CrdsFolder(release.map(|id| format!("release {id}"))),
        }
    }
}

/// Returns those of `crds` that have to be written.
pub(crate) async fn outdated(
    cx: &Context<'_>,
    crds: &[Object],
    is_upgrade: bool,
) -> Result<Vec<Object>, Error> {
    let references = kube_ops::references(crds, cx.namespace());
    let checks = crds
        .iter()
        .zip(&references)
        .map(|(crd, reference)| async move {
            let is_outdated = is_outdated(cx, crd, reference, is_upgrade).await?;
            Ok::<_, Error>(is_outdated.then(|| crd.clone()))
        });
    Ok(try_join_all(checks).await?.into_iter().flatten().collect())
}

async fn is_outdated(
    cx: &Context<'_>,
    crd: &Object,
    reference: &ObjectRef,
    is_upgrade: bool,
) -> Result<bool, Error> {
    let session = cx.session();
    let live = match session.get_metadata(reference).await {
        Ok(Some(live)) => live,
        Ok(None) => return Ok(true),
        // A user who is confined to a namespace relies on an administrator to install CRDs.
        Err(error) if error.is_forbidden() => {
            let served = session.discovery().api_versions(Freshness::Current).await?;
            let is_served = api_versions_of(crd).iter().all(|api| served.contains(api));
            return if is_served {
                Ok(false)
            } else {
                Err(error.into())
            };
        }
        Err(error) => return Err(error.into()),
    };
    let (release, has_drifted) = (cx.store.id(), drifted(cx).contains(reference));
    let digest = crd.annotation(CRD_DIGEST);
    // A CRD of ours that has no fingerprint is written again, so that it gets one.
    let is_ours = has_drifted || live.annotation(INSTALLED_BY) == Some(&release);
    let is_in_doubt = is_ours && unchanged(cx, slice::from_ref(crd)).is_empty();
    if digest.is_some() && digest == live.annotation(CRD_DIGEST) && !is_in_doubt {
        return Ok(false);
    }
    let owner = CrdOwner::of(&live, &release, has_drifted);
    if owner == CrdOwner::ThisRelease || cx.options.take_ownership {
        return Ok(true);
    }
    let Some(live) = session.get(reference).await? else {
        return Ok(true);
    };
    let (ours, theirs) = (field_paths(crd.value()), field_paths(live.json()));
    let added = ours.difference(&theirs).next();
    let removed = theirs.difference(&ours).next();
    let reason = match (owner, added, removed) {
        (CrdOwner::Other(owner), Some(field), _) => {
            format!("{owner} manages it, though it lacks the chart's {field}")
        }
        (CrdOwner::CrdsFolder(release), _, Some(field)) => {
            let owner = release.as_deref().unwrap_or("Helm");
            format!("{owner} installed it with {field}, which the chart's CRD lacks")
        }
        (CrdOwner::Edited(editor), _, Some(field)) => {
            format!("{editor} has added {field}, which the chart's CRD lacks")
        }
        (CrdOwner::Edited(_), _, None) | (CrdOwner::CrdsFolder(_), Some(_), None) => {
            return Ok(true);
        }
        (CrdOwner::CrdsFolder(None), None, None) => {
            let schemas = |crd| versions_of(crd).map(|version| &version["schema"]);
            return Ok(is_upgrade && schemas(crd.value()).ne(schemas(live.json())));
        }
        _ => return Ok(false),
    };
    cx.warn(format!(
        "{reference} is left as it is: {reason}. Set take_ownership = true to overwrite it."
    ));
    Ok(false)
}

/// The name of every version of a CRD, and the path of every field in each.
fn field_paths(crd: &Value) -> BTreeSet<String> {
    fn collect(schema: &Value, path: String, found: &mut BTreeSet<String>) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            collect(property, format!("{path}.{name}"), found);
        }
        let nested = ["items", "additionalProperties"].map(|key| schema.get(key));
        for nested in nested.into_iter().flatten() {
            collect(nested, format!("{path}[]"), found);
        }
        found.insert(path);
    }
    let mut found = BTreeSet::new();
    for version in versions_of(crd) {
        let name = version["name"].as_str().unwrap_or_default().to_owned();
        collect(&version["schema"]["openAPIV3Schema"], name, &mut found);
    }
    found
}
