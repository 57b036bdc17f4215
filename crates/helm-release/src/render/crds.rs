//! Parses the chart's `crds/` folder.

use futures::future::try_join_all;
use helm_chart::Crd;
use kube_client::ObjectRef;
use kube_ops::{Object, digest};
use serde_json::{Value, json};

use super::Purpose;
use crate::call::Call;
use crate::error::Error;
use crate::manifest::objects_in;
use crate::state::Desired;

/// With this annotation, an unchanged CRD need not be uploaded again.
pub(crate) const CRD_DIGEST: &str = "windlass.dev/crd-digest";

/// A plan caches the CRDs for its apply, since they may be many times the size of the manifest.
pub(crate) async fn load_crds(
    desired: &Desired<'_>,
    call: &Call,
    purpose: Purpose,
) -> Result<Vec<Object>, Error> {
    if desired.spec.skip_crds {
        return Ok(Vec::new());
    }
    let files = desired.chart.crds(&desired.record.config)?;
    let paths: Vec<_> = files.iter().map(|file| &file.path).collect();
    let key = digest(&json!([desired.chart.digest(), paths]));
    let bytes = files.iter().map(|file| file.data.len()).sum();
    let mut crds = call.render_cache.crds.take(&key).unwrap_or_default();
    if crds.is_empty() {
        let spawn = |file| tokio::task::spawn_blocking(move || parse(&file));
        for parsed in try_join_all(files.into_iter().map(spawn)).await? {
            crds.extend(parsed?);
        }
    }
    if purpose == Purpose::Plan && !crds.is_empty() {
        call.render_cache.crds.put(key, crds.clone(), bytes);
    }
    Ok(crds)
}

fn parse(file: &Crd) -> Result<Vec<Object>, Error> {
    let mut objects = Vec::new();
    for mut document in file.objects()? {
        let digest = digest(&document);
        annotate(&mut document, CRD_DIGEST, digest);
        objects.extend(objects_in(&file.path, document)?);
    }
    Ok(objects)
}

/// Each of `crds` with enough of its digest to tell whether it has changed.
pub(crate) fn crd_digests(crds: &[Object], namespace: &str) -> Vec<(ObjectRef, String)> {
    let digest = |crd: &Object| format!("{:.16}", crd.annotation(CRD_DIGEST).unwrap_or_default());
    let references = kube_ops::references(crds, namespace).into_iter();
    references.zip(crds.iter().map(digest)).collect()
}

pub(crate) fn annotate(document: &mut Value, key: &str, text: String) {
    if let Some(Value::Object(metadata)) = document.get_mut("metadata") {
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        if annotations.is_null() || annotations.is_object() {
            annotations[key] = text.into();
        }
    }
}

/// The entries that a CRD adds to `.Capabilities.APIVersions`.
pub(crate) fn api_versions_of(crd: &Object) -> Vec<String> {
    let spec = &crd.value()["spec"];
    let (Some(group), Some(kind)) = (spec["group"].as_str(), spec["names"]["kind"].as_str()) else {
        return Vec::new();
    };
    versions_of(crd.value())
        .filter(|version| version["served"] == true)
        .filter_map(|version| version["name"].as_str())
        .flat_map(|name| [format!("{group}/{name}"), format!("{group}/{name}/{kind}")])
        .collect()
}

pub(crate) fn versions_of(crd: &Value) -> impl Iterator<Item = &Value> {
    crd["spec"]["versions"].as_array().into_iter().flatten()
}
