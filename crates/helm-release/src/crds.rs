//! The chart's `crds/`: written before all else, upgraded with the chart, and never deleted.
//!
//! CRDs are shared by the whole cluster and Helm leaves no owner on them, so we add our own mark, and judge a CRD
//! that is not ours by its schema: taking a field or a version away from it would be a downgrade.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use helm_chart::Crd;
use kube_ops::{FieldSet, Inventory, Object, ObjectSet, Owner, Rules, digest};
use serde_json::{Value, json};

use crate::draft::Purpose;
use crate::manifest::objects_in;
use crate::operation::{
    FIELD_MANAGER, HASHICORP_MANAGERS, Operation, RELEASE_NAME, RELEASE_NAMESPACE,
};
use crate::recent::RENDER_LIFE;
use crate::state::Target;
use crate::{Call, Error};

const OWNER: &str = "windlass.dev/crd-of";
/// Spares uploading a CRD that has not changed.
const DIGEST: &str = "windlass.dev/crd-digest";

/// A plan leaves them for its apply, since they may be many times the size of the manifest.
pub(crate) async fn of(
    target: &Target<'_>,
    call: &Call,
    purpose: Purpose,
) -> Result<Vec<Object>, Error> {
    if target.spec.skip_crds {
        return Ok(Vec::new());
    }
    let files = target.chart.crds(&target.values)?;
    let paths: Vec<_> = files.iter().map(|file| &file.path).collect();
    let key = digest(&json!([target.chart.digest(), paths]));
    let bytes = files.iter().map(|file| file.data.len()).sum();
    let crds = match call.recent.crds.take(&key) {
        Some(crds) => crds,
        None => parse(files).await?,
    };
    if matches!(purpose, Purpose::Plan) && !crds.is_empty() {
        call.recent.crds.put(key, crds.clone(), bytes, RENDER_LIFE);
    }
    Ok(crds)
}

async fn parse(files: Vec<Crd>) -> Result<Vec<Object>, Error> {
    let parsed = files.into_iter().map(|file| {
        tokio::task::spawn_blocking(move || {
            let mut objects = Vec::new();
            for mut document in file.objects()? {
                let digest = digest(&document);
                annotate(&mut document, DIGEST, digest);
                objects.extend(objects_in(&file.path, document)?);
            }
            Ok::<_, Error>(objects)
        })
    });
    Ok(try_join_all(parsed)
        .await?
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?
        .concat())
}

fn annotate(document: &mut Value, key: &str, text: String) {
    if let Some(Value::Object(metadata)) = document.get_mut("metadata") {
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        if annotations.is_null() || annotations.is_object() {
            annotations[key] = text.into();
        }
    }
}

/// The entries that a CRD adds to `.Capabilities.APIVersions`.
pub(crate) fn served_by(crd: &Object) -> Vec<String> {
    let spec = &crd.value()["spec"];
    let (Some(group), Some(kind)) = (spec["group"].as_str(), spec["names"]["kind"].as_str()) else {
        return Vec::new();
    };
    let served = versions(crd.value())
        .filter(|version| version["served"] == true)
        .filter_map(|version| version["name"].as_str());
    served
        .flat_map(|version| {
            [
                format!("{group}/{version}"),
                format!("{group}/{version}/{kind}"),
            ]
        })
        .collect()
}

fn versions(crd: &Value) -> impl Iterator<Item = &Value> {
    crd["spec"]["versions"].as_array().into_iter().flatten()
}

/// Every version of a CRD, and every field of each.
fn fields(crd: &Value) -> BTreeSet<String> {
    fn collect(schema: &Value, path: String, found: &mut BTreeSet<String>) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            collect(property, format!("{path}.{name}"), found);
        }
        for nested in ["items", "additionalProperties"]
            .into_iter()
            .filter_map(|key| schema.get(key))
        {
            collect(nested, format!("{path}[]"), found);
        }
        found.insert(path);
    }
    let mut found = BTreeSet::new();
    for version in versions(crd) {
        collect(
            &version["schema"]["openAPIV3Schema"],
            version["name"].as_str().unwrap_or_default().to_owned(),
            &mut found,
        );
    }
    found
}

#[derive(Debug, PartialEq)]
enum Keeper {
    Us,
    /// The `crds/` of another release, or of one that Helm installed, which may be this one.
    Charts(Option<String>),
    Other(String),
}

impl Keeper {
    fn of(live: &Value, us: &str) -> Self {
        let annotation = |key| live["metadata"]["annotations"][key].as_str();
        if let (Some(namespace), Some(name)) =
            (annotation(RELEASE_NAMESPACE), annotation(RELEASE_NAME))
        {
            let release = format!("{namespace}/{name}");
            return if release == us {
                Self::Us
            } else {
                Self::Other(format!("release {release}"))
            };
        }
        let is_helm = |name: &str| name == FIELD_MANAGER || name.starts_with(HASHICORP_MANAGERS);
        let schema = "spec.versions".parse();
        let managers = FieldSet::managers(live);
        let other = managers.iter().find(|manager| {
            !is_helm(manager.name)
                && schema
                    .as_ref()
                    .is_ok_and(|path| manager.fields.owns(path, live))
        });
        // Our mark outlives a takeover, so whoever holds the schema counts first.
        match (other, annotation(OWNER)) {
            (Some(manager), _) => Self::Other(format!("the field manager {:?}", manager.name)),
            (None, Some(release)) if release == us => Self::Us,
            (None, release) => Self::Charts(release.map(|release| format!("release {release}"))),
        }
    }
}

impl Operation<'_> {
    /// Those of `crds` that have to be written. Reads only.
    pub(crate) async fn crds_due(
        &self,
        crds: &[Object],
        upgrading: bool,
    ) -> Result<Vec<Object>, Error> {
        let due = try_join_all(crds.iter().map(|crd| self.is_due(crd, upgrading))).await?;
        Ok(crds
            .iter()
            .zip(due)
            .filter(|(_, due)| *due)
            .map(|(crd, _)| crd.clone())
            .collect())
    }

    async fn is_due(&self, crd: &Object, upgrading: bool) -> Result<bool, Error> {
        let (session, reference) = (self.session(), self.reference(crd));
        let live = match session.get_metadata(&reference).await {
            Ok(Some(live)) => live,
            Ok(None) => return Ok(true),
            // A user confined to a namespace relies on an administrator for CRDs.
            Err(error) if error.is_forbidden() => {
                let served = session.api_versions().await?;
                return if served_by(crd).iter().all(|kind| served.contains(kind)) {
                    Ok(false)
                } else {
                    Err(error.into())
                };
            }
            Err(error) => return Err(error.into()),
        };
        if crd
            .annotation(DIGEST)
            .is_some_and(|digest| live["metadata"]["annotations"][DIGEST] == digest)
        {
            return Ok(false);
        }
        let keeper = Keeper::of(&live, &self.id());
        if keeper == Keeper::Us || self.options.take_ownership {
            return Ok(true);
        }
        let Some(live) = session.get(&reference).await? else {
            return Ok(true);
        };
        let (ours, theirs) = (fields(crd.value()), fields(&live));
        let (adds, drops) = (
            ours.difference(&theirs).next(),
            theirs.difference(&ours).next(),
        );
        let reason = match (keeper, adds, drops) {
            (Keeper::Other(keeper), Some(field), _) => {
                format!("{keeper} manages it, though it lacks the chart's {field}")
            }
            (Keeper::Charts(keeper), _, Some(field)) => {
                format!(
                    "{} installed it with {field}, which the chart's lacks",
                    keeper.as_deref().unwrap_or("Helm")
                )
            }
            (Keeper::Charts(_), Some(_), None) => return Ok(true),
            (Keeper::Charts(None), None, None) => {
                let schemas = |crd| {
                    versions(crd)
                        .map(|version| &version["schema"])
                        .collect::<Vec<_>>()
                };
                return Ok(upgrading && schemas(crd.value()) != schemas(&live));
            }
            _ => return Ok(false),
        };
        self.warn(format!(
            "{reference} is left as it is: {reason}. Set take_ownership = true to overwrite it."
        ));
        Ok(false)
    }

    pub(crate) async fn write_crds(&self, crds: &[Object]) -> Result<(), Error> {
        if crds.is_empty() {
            return Ok(());
        }
        let marked = crds.iter().map(|crd| {
            let mut value = crd.value().clone();
            annotate(&mut value, OWNER, self.id());
            objects_in("crds/", value)
        });
        let objects = marked.collect::<Result<Vec<_>, _>>()?.concat();
        let owner = Owner {
            predecessors: self.owner().predecessors,
            ..Owner::unmarked(FIELD_MANAGER)
        };
        let set = ObjectSet {
            objects,
            namespace: self.store.namespace.clone(),
            owner,
        };
        let rules = Rules {
            ignore_fields: self.options.ignore_fields.clone(),
            ..Rules::default()
        };
        Ok(self
            .timed()
            .apply(&set, &Inventory::default(), &rules)
            .await
            .result()?)
    }
}
