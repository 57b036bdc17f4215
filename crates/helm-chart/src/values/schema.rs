//! `values.schema.json`.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ValidationError};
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
    let validator = jsonschema::options()
        .with_draft(draft)
        .with_pattern_options(PatternOptions::regex())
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
        .map(|error| describe(&error, prefix))
        .collect())
}

fn describe(error: &ValidationError, prefix: &str) -> String {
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
    format!(
        "{place}: {} ({})",
        error.masked_with("the value"),
        error.kind().keyword()
    )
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
