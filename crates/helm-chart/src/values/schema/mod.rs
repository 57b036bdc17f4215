//! `values.schema.json`.

mod adapt;
mod format;

use std::collections::BTreeMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, PatternSyntax, ValidationError};
use serde_json::Value;

use crate::Error;
use crate::limits::MAX_SCHEMA_REFERENCES;
use adapt::Adapted;
use format::Format;

const MAX_REPORTED: usize = 20;

/// The ways in which `values` break a schema, each with its path under `prefix` and its rule but not its value.
pub(crate) fn violations(
    file: &str,
    schema: &[u8],
    values: &Value,
    prefix: &str,
) -> Result<Vec<String>, Error> {
    if memchr::memmem::find_iter(schema, b"\"$ref\"").count() > MAX_SCHEMA_REFERENCES {
        return Err(Error::file(
            file,
            format!("holds more than {MAX_SCHEMA_REFERENCES} references"),
        ));
    }
    let mut schema: Value = serde_json::from_slice(schema)
        .map_err(|error| Error::file(file, format!("invalid JSON: {error}")))?;
    let Adapted {
        draft,
        is_partial,
        patterns,
    } = adapt::adapt(&mut schema);
    let validator = jsonschema::options()
        .with_draft(draft)
        .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine))
        // Left on, the crate would also hold the schema's own patterns to ECMAScript's syntax.
        .should_validate_formats(false)
        .with_keyword("format", move |_, name, _| {
            Ok(Box::new(Format::new(name, draft)))
        })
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
        is_partial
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
        .map(|error| describe(&error, prefix, &patterns))
        .collect())
}

fn describe(error: &ValidationError, prefix: &str, patterns: &BTreeMap<String, String>) -> String {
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
                patterns.get(pattern).unwrap_or(pattern)
            )
        }
        _ => error.masked_with("the value").to_string(),
    };
    format!("{place}: {problem} ({})", error.kind().keyword())
}
