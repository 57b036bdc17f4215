//! Follows a schema's `$ref`s to other documents, with no network.
//!
//! Helm resolves a reference against the schema's `$id`. Where that is a URL it downloads the target, and the chart's
//! own copy of that file stands in here. With no such `$id` it looks in the root of the file system, and so fails.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::error::Error as StdError;

use jsonschema::{Draft, Retrieve, Uri, uri};
use serde_json::{Map, Value};

use super::adapt::{take_draft, translate_keywords};
use crate::Error;
use crate::chart::File;
use crate::limits::MAX_SCHEMA_REFERENCES;

/// Where Helm takes every chart's schema to be.
pub(super) const ROOT_URL: &str = "file:///values.schema.json";
/// Takes the place of a `$ref` that Helm cannot follow, which is a fault only if the schema leads there.
pub(super) const DEAD_END: &str = "x-windlass-dead-end";

pub(super) struct Linked {
    pub root: Value,
    pub others: Documents,
    pub draft: Draft,
    /// Whether it referred to schemas that are not at hand.
    pub is_partial: bool,
    /// Each pattern as its author wrote it, by its translation.
    pub patterns: BTreeMap<String, String>,
}

/// Schemas by their URLs.
pub(super) struct Documents(HashMap<String, Value>);

impl Retrieve for Documents {
    fn retrieve(&self, url: &Uri<String>) -> Result<Value, Box<dyn StdError + Send + Sync>> {
        Ok(self
            .0
            .get(url.as_str())
            .ok_or("it is not in the chart")?
            .clone())
    }
}

/// `files` are those of the chart at `path`, whose `values.schema.json` holds `text`.
pub(super) fn link(path: &str, text: &[u8], files: &[File]) -> Result<Linked, Error> {
    let mut references = 0;
    let mut patterns = BTreeMap::new();
    let mut read = |name: &str, text: &[u8]| {
        let fault = |problem| Error::file(format!("{path}/{name}"), problem);
        references += memchr::memmem::find_iter(text, b"\"$ref\"").count();
        if references > MAX_SCHEMA_REFERENCES {
            return Err(fault(format!(
                "holds more than {MAX_SCHEMA_REFERENCES} references"
            )));
        }
        let mut schema: Value = serde_json::from_slice(text)
            .map_err(|error| fault(format!("invalid JSON: {error}")))?;
        translate_keywords(&mut schema, &mut patterns);
        Ok((take_draft(&mut schema), schema))
    };
    let (draft, mut root) = read("values.schema.json", text)?;
    let mut linker = Linker {
        id_keyword: if draft == Draft::Draft4 { "id" } else { "$id" },
        published: HashMap::new(),
        known: HashSet::from([ROOT_URL.to_owned()]),
        wanted: Vec::new(),
        is_partial: false,
    };
    if let Some(home) = root.as_object().and_then(|root| linker.id(root, ROOT_URL))
        && home.starts_with("http")
    {
        linker.published = files
            .iter()
            .filter_map(|file| Some((resolve(&home, &file.name)?, file)))
            .collect();
    }
    linker.follow(&mut root, ROOT_URL);
    let mut others = HashMap::new();
    while let Some((url, file)) = linker.wanted.pop() {
        let (_, mut schema) = read(&file.name, &file.data)?;
        linker.follow(&mut schema, &url);
        others.insert(url, schema);
    }
    Ok(Linked {
        root,
        others: Documents(others),
        draft,
        is_partial: linker.is_partial,
        patterns,
    })
}

struct Linker<'a> {
    id_keyword: &'static str,
    /// The chart's files that nothing has referred to yet, by the URLs that they have beside the schema's `$id`.
    published: HashMap<String, &'a File>,
    known: HashSet<String>,
    wanted: Vec<(String, &'a File)>,
    is_partial: bool,
}

impl Linker<'_> {
    fn follow(&mut self, schema: &mut Value, url: &str) {
        self.walk(schema, url, Self::note_id);
        self.walk(schema, url, Self::settle_reference);
    }

    /// Visits every map, with the URL that its references are relative to.
    fn walk(
        &mut self,
        schema: &mut Value,
        base: &str,
        visit: fn(&mut Self, &mut Map<String, Value>, &str),
    ) {
        match schema {
            Value::Array(items) => {
                for item in items {
                    self.walk(item, base, visit);
                }
            }
            Value::Object(keywords) => {
                let id = self.id(keywords, base);
                let base = id.as_deref().unwrap_or(base);
                visit(self, keywords, base);
                for value in keywords.values_mut() {
                    self.walk(value, base, visit);
                }
            }
            _ => {}
        }
    }

    fn id(&self, keywords: &Map<String, Value>, base: &str) -> Option<String> {
        resolve(base, keywords.get(self.id_keyword)?.as_str()?)
    }

    fn note_id(&mut self, keywords: &mut Map<String, Value>, base: &str) {
        if keywords.contains_key(self.id_keyword) {
            self.known.insert(base.to_owned());
        }
    }

    fn settle_reference(&mut self, keywords: &mut Map<String, Value>, base: &str) {
        let Some(reference) = keywords.get("$ref").and_then(Value::as_str) else {
            return;
        };
        let url = resolve(base, reference).unwrap_or_default();
        if url == base || self.known.contains(&url) {
            return;
        }
        if let Some(file) = self.published.remove(&url) {
            self.known.insert(url.clone());
            self.wanted.push((url, file));
            return;
        }
        let is_relative = !reference.starts_with('/') && !reference.starts_with("file:");
        let is_dead_end = is_relative && url.starts_with("file:");
        match keywords.remove("$ref") {
            Some(reference) if is_dead_end => drop(keywords.insert(DEAD_END.into(), reference)),
            _ => self.is_partial = true,
        }
    }
}

/// The URL of the document that `reference` points into.
fn resolve(base: &str, reference: &str) -> Option<String> {
    let document = reference
        .split_once('#')
        .map_or(reference, |(document, _)| document);
    if document.is_empty() {
        return Some(base.to_owned());
    }
    let url = uri::resolve_against(&uri::from_str(base).ok()?.borrow(), document).ok()?;
    Some(url.as_str().to_owned())
}
