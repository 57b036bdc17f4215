//! `values.schema.json`.

mod adapt;
mod format;
mod link;

use std::collections::BTreeMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, PatternSyntax, ValidationError};
use serde_json::Value;

use crate::Error;
use crate::chart::File;
use format::Format;
use link::Linked;

const MAX_REPORTED: usize = 20;

/// The ways in which `values` break the schema of the chart at `path`, each with its path under `prefix` and its rule but not its value.
pub(crate) fn violations(
    path: &str,
    schema: &[u8],
    files: &[File],
    values: &Value,
    prefix: &str,
) -> Result<Vec<String>, Error> {
    let Linked {
        root,
        others,
        draft,
        is_partial,
        patterns,
    } = link::link(path, schema, files)?;
    let validator = jsonschema::options()
        .with_draft(draft)
        .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine))
        // Left on, the crate would also hold the schema's own patterns to ECMAScript's syntax.
        .should_validate_formats(false)
        .with_keyword("format", move |_, name, _| {
            Ok(Box::new(Format::new(name, draft)))
        })
        .with_keyword(link::DEAD_END, |_, reference, _| {
            Err(ValidationError::custom(format!(
                "the $ref {reference} names another file, which Helm cannot open either. Move that schema under $defs"
            )))
        })
        .with_base_uri(link::ROOT_URL)
        .with_retriever(others)
        .build(&root)
        .map_err(|error| {
            Error::file(
                format!("{path}/values.schema.json"),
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
