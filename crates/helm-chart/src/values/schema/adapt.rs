//! Rewrites a schema so that the `jsonschema` crate reads it as Helm's validator does.

use std::collections::BTreeMap;
use std::mem;

use jsonschema::Draft;
use serde_json::Value;

/// Helm reads a schema's patterns as Go's regular expressions.
pub(super) fn translate_keywords(schema: &mut Value, as_written: &mut BTreeMap<String, String>) {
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
pub(super) fn take_draft(schema: &mut Value) -> Draft {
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
