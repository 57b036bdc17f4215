//! `values.schema.json`.

use std::collections::BTreeMap;
use std::mem;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, PatternSyntax, ValidationError};
use serde_json::Value;

use crate::Error;

const MAX_REPORTED: usize = 20;

/// The ways in which `values` break a schema, each with its path under `prefix` and its rule but not its value.
pub(crate) fn violations(
    file: &str,
    schema: &[u8],
    values: &Value,
    prefix: &str,
) -> Result<Vec<String>, Error> {
    let mut schema: Value = serde_json::from_slice(schema)
        .map_err(|error| Error::file(file, format!("invalid JSON: {error}")))?;
    let draft = take_draft(&mut schema);
    let mut own_ids = Vec::new();
    collect_ids(&schema, &mut own_ids);
    let partial = drop_outside_references(&mut schema, &own_ids);
    let mut as_written = BTreeMap::new();
    translate_patterns(&mut schema, &mut as_written);
    let validator = jsonschema::options()
        .with_draft(draft)
        .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine))
        .offline()
        .build(&schema)
        .map_err(|error| {
            Error::file(
                file,
                format!(
                    "invalid schema at {}: {}",
                    error.instance_path(),
                    error.masked()
                ),
            )
        })?;
    // With a part of the schema missing, a value may match more than it otherwise would.
    let doubtful = |error: &ValidationError| {
        partial
            && matches!(
                error.kind(),
                ValidationErrorKind::OneOfMultipleValid { .. } | ValidationErrorKind::Not { .. }
            )
    };
    let errors = validator
        .iter_errors(values)
        .filter(|error| !doubtful(error));
    Ok(errors
        .take(MAX_REPORTED)
        .map(|error| describe(&error, prefix, &as_written))
        .collect())
}

fn describe(
    error: &ValidationError,
    prefix: &str,
    as_written: &BTreeMap<String, String>,
) -> String {
    let path = format!(
        "{prefix}{}",
        error.instance_path().as_str().replace('/', ".")
    );
    let path = path
        .trim_start_matches('.')
        .replace("~1", "/")
        .replace("~0", "~");
    let place = if path.is_empty() {
        "the top level"
    } else {
        &path
    };
    let problem = match error.kind() {
        ValidationErrorKind::Pattern { pattern } => {
            format!(
                "the value does not match {:?}",
                as_written.get(pattern).unwrap_or(pattern)
            )
        }
        _ => error.masked_with("the value").to_string(),
    };
    format!("{place}: {problem} ({})", error.kind().keyword())
}

/// Helm reads a schema's patterns as Go's regular expressions.
fn translate_patterns(schema: &mut Value, as_written: &mut BTreeMap<String, String>) {
    let translate =
        |pattern: &str| go_template::regex_source(pattern).unwrap_or_else(|_| pattern.to_owned());
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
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
                    .for_each(|schema| translate_patterns(schema, as_written));
            }
            (_, Value::Array(schemas)) => schemas
                .iter_mut()
                .for_each(|schema| translate_patterns(schema, as_written)),
            (_, schema) => translate_patterns(schema, as_written),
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
