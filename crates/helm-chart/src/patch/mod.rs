//! Edits rendered objects, as kustomize's `patches` do.

mod selector;
mod strategic;
mod target;

use serde_json::Value;

pub use target::PatchTarget;

use crate::limits::Budget;
use crate::{Document, Error};
use target::Matcher;

/// An edit to the objects that a chart renders.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Patch {
    /// YAML or JSON. A map is a strategic merge patch, and a list is a JSON patch.
    pub patch: String,
    /// Without it, a strategic merge patch names its object by `kind` and `metadata.name`.
    pub target: Option<PatchTarget>,
}

enum Edit {
    Merge(Value),
    Operations(json_patch::Patch),
}

impl Patch {
    /// Checks all that can be checked without a render.
    pub fn validate(&self) -> Result<(), Error> {
        self.edits().map(drop)
    }

    /// `namespace` is the one that objects get when they name none.
    pub(crate) fn apply(
        &self,
        documents: &mut Vec<Document>,
        namespace: &str,
    ) -> Result<(), Error> {
        let mut budget = Budget::parsed_yaml();
        for (matcher, edit) in self.edits()? {
            let mut matched = false;
            for document in documents.iter_mut() {
                let mut changed = false;
                for object in objects(&mut document.object)
                    .filter(|object| matcher.matches(object, namespace))
                {
                    edit.apply(object, &document.path, &mut budget)?;
                    changed = true;
                }
                if changed {
                    if let Some(Value::Array(items)) = document.object.get_mut("items") {
                        items.retain(|item| !item.is_null());
                    }
                    let deleted = document.object.is_null();
                    document.text = if deleted {
                        String::new()
                    } else {
                        go_yaml::to_string(&document.object)
                    };
                    // The manifest ends each document's last line.
                    document.text.pop();
                    matched = true;
                }
            }
            if !matched {
                return Err(invalid(
                    "it matches no object that the chart renders; check its target",
                ));
            }
            documents.retain(|document| !document.text.is_empty());
        }
        Ok(())
    }

    fn edits(&self) -> Result<Vec<(Matcher, Edit)>, Error> {
        let documents = go_yaml::parse_all(&self.patch)
            .map_err(Error::Yaml)?
            .into_iter()
            .map(|document| document.value);
        let edits: Vec<_> = documents
            .filter(|value| !value.is_null())
            .map(|value| self.edit(value))
            .collect();
        if edits.is_empty() {
            return Err(invalid("the patch is empty"));
        }
        edits.into_iter().collect()
    }

    fn edit(&self, mut patch: Value) -> Result<(Matcher, Edit), Error> {
        let matcher = match &self.target {
            Some(target) => Matcher::new(target)?,
            None => Matcher::new(&PatchTarget::named_by(&patch)?)?,
        };
        let edit = match &mut patch {
            Value::Object(fields) => {
                // These say which object is meant, and are not changes.
                fields.retain(|key, _| key != "apiVersion" && key != "kind");
                if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
                    metadata.retain(|key, _| key != "name" && key != "namespace");
                }
                Edit::Merge(patch)
            }
            // serde's own message would quote the patch.
            _ => Edit::Operations(serde_json::from_value(patch).map_err(|_| {
                invalid(
                    "a patch must be a map, or a list of operations that each have an `op` (add, remove, replace, \
                     move, copy or test), a `path` starting with \"/\", and a `value` or `from` if the op needs one",
                )
            })?),
        };
        Ok((matcher, edit))
    }
}

impl Edit {
    fn apply(&self, object: &mut Value, file: &str, budget: &mut Budget) -> Result<(), Error> {
        let subject = format!(
            "{} {} in {file}",
            object["kind"], object["metadata"]["name"]
        )
        .replace('"', "");
        match self {
            Self::Merge(patch) => {
                budget.spend_on(patch, file)?;
                strategic::apply(object, patch)
                    .map_err(|problem| invalid(format!("{subject}: {problem}")))
            }
            Self::Operations(operations) => operations.iter().try_for_each(|operation| {
                // Copying can double an object at each step.
                if let json_patch::PatchOperation::Copy(copy) = operation {
                    budget.spend(
                        object
                            .pointer(copy.from.as_str())
                            .map_or(0, go_yaml::footprint),
                        file,
                    )?;
                }
                json_patch::patch_unsafe(object, std::slice::from_ref(operation)).map_err(
                    |error| invalid(format!("{subject}: at {}: {}", error.path, error.kind)),
                )?;
                if go_yaml::height(object) > go_yaml::MAX_DEPTH {
                    return Err(invalid(format!("{subject}: the result nests too deep")));
                }
                Ok(())
            }),
        }
    }
}

/// The items of a `List`, or else the object itself.
fn objects(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    let is_list = object["kind"]
        .as_str()
        .is_some_and(|kind| kind.ends_with("List"))
        && object["items"].is_array();
    let objects = if is_list {
        object["items"]
            .as_array_mut()
            .map(Vec::as_mut_slice)
            .unwrap_or_default()
    } else {
        std::slice::from_mut(object)
    };
    objects.iter_mut().filter(|object| object.is_object())
}

fn invalid(problem: impl Into<String>) -> Error {
    Error::InvalidPatch(problem.into())
}
