use std::fmt;

use serde_json::Value;

use super::split;
use crate::Error;
use crate::fields::Fields;
use crate::limits::Budget;

const SOURCE_COMMENT: &str = "# Source: ";

/// One YAML document of a release.
#[derive(Clone, PartialEq)]
pub struct Document {
    /// The template that it came from, such as `web/templates/service.yaml`.
    pub path: String,
    pub text: String,
    /// Null for a document of comments alone.
    pub object: Value,
}

impl Document {
    /// The documents in the output of one template.
    pub(crate) fn split(path: &str, output: &str, budget: &mut Budget) -> Result<Vec<Self>, Error> {
        let documents = split::rendered(output).into_iter().map(|part| {
            // A manifest adds a newline to each document, which a block scalar at its end may keep.
            let object = part.followed_by_newline().map_err(|error| {
                Error::file(
                    path,
                    format!("its output is invalid YAML at {error}; check the values that it uses"),
                )
            })?;
            budget.spend_on(&object, path)?;
            Ok(Self {
                path: path.to_owned(),
                text: part.text.to_owned(),
                object,
            })
        });
        documents.collect()
    }

    pub(crate) fn kind(&self) -> String {
        Fields::of(&self.object, "")
            .and_then(|fields| fields.text("kind"))
            .unwrap_or_default()
    }

    pub(super) fn check_object(&self) -> Result<(), Error> {
        let has = |key: &str| {
            self.object[key]
                .as_str()
                .is_some_and(|text| !text.is_empty())
        };
        match (has("apiVersion"), has("kind")) {
            _ if self.object.is_null() => Ok(()),
            (true, true) => Ok(()),
            // Control Plane's objects carry their name at the top.
            (false, true) if self.object["metadata"].is_null() => Err(Error::ControlPlane {
                file: self.path.clone(),
                kind: self.kind(),
            }),
            (false, _) => Err(Error::file(&self.path, "an object has no apiVersion")),
            (true, false) => Err(Error::file(&self.path, "an object has no kind")),
        }
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Document({} in {})", self.kind(), self.path)
    }
}

/// Reads a stored manifest, or a hook's, as Helm does when it applies one.
pub fn parse_manifest(text: &str) -> Result<Vec<Document>, Error> {
    parse_stream(text, "")
}

/// `path` stands until a source comment names another.
pub(super) fn parse_stream<'a>(text: &'a str, mut path: &'a str) -> Result<Vec<Document>, Error> {
    let mut budget = Budget::parsed_yaml();
    let mut documents = Vec::new();
    for part in split::stream(text) {
        let mut text = part.text.strip_prefix('\n').unwrap_or(part.text);
        (path, text) = source(text).unwrap_or((path, text));
        let file = if path.is_empty() {
            "the manifest"
        } else {
            path
        };
        let object = part
            .parse()
            .map_err(|error| Error::file(file, Error::Yaml(error)))?;
        budget.spend_on(&object, file)?;
        if !text.is_empty() {
            let text = text.strip_suffix('\n').unwrap_or(text).to_owned();
            documents.push(Document {
                path: path.to_owned(),
                text,
                object,
            });
        }
    }
    Ok(documents)
}

/// The path in a leading source comment, and the text after it.
pub(crate) fn source(text: &str) -> Option<(&str, &str)> {
    let comment = text.strip_prefix(SOURCE_COMMENT)?;
    Some(comment.split_once('\n').unwrap_or((comment, "")))
}

pub(crate) fn join<'a>(documents: impl IntoIterator<Item = &'a Document>) -> String {
    let mut manifest = String::new();
    for document in documents {
        append(&mut manifest, &document.path, &document.text);
    }
    manifest
}

pub(super) fn append(manifest: &mut String, path: &str, text: &str) {
    manifest.extend(["---\n", SOURCE_COMMENT, path, "\n", text, "\n"]);
}
