//! Rewrites a schema so that the `jsonschema` crate reads it as Helm's validator does.

use std::collections::BTreeMap;
use std::mem;

use jsonschema::Draft;
use serde_json::Value;

pub(super) struct Adapted {
    pub draft: Draft,
    /// Whether it referred to schemas that are not at hand.
    pub is_partial: bool,
    /// Each pattern as its author wrote it, by its translation.
    pub patterns: BTreeMap<String, String>,
}

pub(super) fn adapt(schema: &mut Value) -> Adapted {
    let mut own_ids = Vec::new();
    collect_ids(schema, &mut own_ids);
    let mut patterns = BTreeMap::new();
    translate_keywords(schema, &mut patterns);
    Adapted {
        draft: take_draft(schema),
        is_partial: drop_outside_references(schema, &own_ids),
        patterns,
    }
}

/// Helm reads a schema's patterns as Go's regular expressions.
fn translate_keywords(schema: &mut Value, as_written: &mut BTreeMap<String, String>) {
    let translate =
        |pattern: &str| go_template::regex_source(pattern).unwrap_or_else(|_| pattern.to_owned());
    let Value::Object(keywords) = schema else {
        return;
    };
    // The crate checks these in older drafts, and Helm never does.
    keywords.retain(|keyword, _| keyword != "contentEncoding" && keyword != "contentMediaType");
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "examples", _) => {}
            ("pattern", Value::String(pattern)) => {
                let original = mem::take(pattern);
                *pattern = translate(&original);
                as_written.insert(pattern.clone(), original);
            }
            (
                "properties" | "patternProperties" | "definitions" | "$defs",
                Value::Object(schemas),
            ) => {
                if keyword == "patternProperties" {
                    *schemas = mem::take(schemas)
                        .into_iter()
                        .map(|(key, schema)| (translate(&key), schema))
                        .collect();
                }
                schemas
                    .values_mut()
                    .for_each(|schema| translate_keywords(schema, as_written));
            }
            (_, Value::Array(schemas)) => schemas
                .iter_mut()
                .for_each(|schema| translate_keywords(schema, as_written)),
            (_, schema) => translate_keywords(schema, as_written),
        }
    }
}

/// Helm's validator goes by the draft's name, whatever the scheme, and takes the newest by default.
fn take_draft(schema: &mut Value) -> Draft {
    let declared = schema
        .as_object_mut()
        .and_then(|schema| schema.remove("$schema"));
    let declared = declared
        .as_ref()
        .and_then(Value::as_str)
        .unwrap_or_default();
    [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
    ]
    .into_iter()
    .find_map(|(name, draft)| declared.contains(name).then_some(draft))
    .unwrap_or(Draft::Draft202012)
}

fn collect_ids(schema: &Value, ids: &mut Vec<String>) {
    match schema {
        Value::Array(items) => items.iter().for_each(|item| collect_ids(item, ids)),
        Value::Object(map) => {
            let id = map.get("$id").or(map.get("id")).and_then(Value::as_str);
            ids.extend(id.map(|id| without_fragment(id).to_owned()));
            map.values().for_each(|value| collect_ids(value, ids));
        }
        _ => {}
    }
}

/// Rendering reads no URL and no file outside the chart, so what such a reference describes goes unchecked.
fn drop_outside_references(schema: &mut Value, own_ids: &[String]) -> bool {
    let is_outside =
        |target: &str| !target.is_empty() && !own_ids.iter().any(|id| id.ends_with(target));
    let mut dropped = false;
    match schema {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| dropped |= drop_outside_references(item, own_ids)),
        Value::Object(map) => {
            if map
                .get("$ref")
                .and_then(Value::as_str)
                .map(without_fragment)
                .is_some_and(is_outside)
            {
                dropped = map.remove("$ref").is_some();
            }
            map.values_mut()
                .for_each(|value| dropped |= drop_outside_references(value, own_ids));
        }
        _ => {}
    }
    dropped
}

fn without_fragment(url: &str) -> &str {
    url.split_once('#').map_or(url, |(document, _)| document)
}
