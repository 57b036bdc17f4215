//! Leaves out the nulls that a custom resource's schema forbids.
//!
//! Templates write `field:` for "not set". The API server drops such a null from a create, so charts made for Helm 3
//! rely on it, but refuses it in an apply. Other nulls stay, since a schema may give them a meaning.

use serde_json::Value;

use crate::Error;

/// Removes from `body` the nulls that `error` objects to. Returns whether there were any.
pub(super) fn drop_refused(body: &mut Value, error: &Error) -> bool {
    let causes = error.status().map_or(&[][..], |status| &status.causes);
    let refused: Vec<_> = causes
        .iter()
        .filter(|cause| cause.message.ends_with(": \"null\""))
        .map(|cause| cause.field.as_str())
        .collect();
    !refused.is_empty() && drop_at(body, "", &refused)
}

/// `path` is that of `value`, as the server writes it: its keys are not escaped, so it cannot be parsed.
fn drop_at(value: &mut Value, path: &str, refused: &[&str]) -> bool {
    let mut dropped = false;
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            let path = if path.is_empty() {
                name.clone()
            } else {
                format!("{path}.{name}")
            };
            let goes = field.is_null() && refused.contains(&path.as_str());
            dropped |= goes || drop_at(field, &path, refused);
            !goes
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                dropped |= drop_at(item, &format!("{path}[{index}]"), refused);
            }
        }
        _ => {}
    }
    dropped
}
