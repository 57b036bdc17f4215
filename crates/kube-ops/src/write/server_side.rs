//! Sends one server-side apply. Sets of objects and patches both write through here.

use kube_client::{Error, LiveObject, ObjectRef, Patch, Result, Session, WriteOptions};
use serde_json::Value;

/// What the live object must be for a write to go through.
#[derive(Clone, Copy)]
pub(crate) enum Guard<'a> {
    Absent,
    Uid(&'a str),
    /// The write creates the object if there is none.
    Version(&'a str),
    /// The object exists, with the UID and version of this one.
    Exactly(&'a LiveObject),
}

/// No object has this version, so an apply guarded by it conflicts with any object that exists.
const NO_SUCH_VERSION: &str = "1";

pub(crate) async fn server_side_apply(
    session: &Session,
    body: &Value,
    guard: Guard<'_>,
    options: WriteOptions<'_>,
) -> Result<LiveObject> {
    let (uid, version) = match guard {
        Guard::Absent => (None, Some(NO_SUCH_VERSION)),
        Guard::Uid(uid) => (Some(uid), None),
        Guard::Version(version) => (None, Some(version)),
        Guard::Exactly(live) => (Some(live.uid()), Some(live.resource_version())),
    };
    let (object, mut body) = (ObjectRef::of(body), body.clone());
    for (field, value) in [("uid", uid), ("resourceVersion", version)] {
        if let Some(value) = value {
            body["metadata"][field] = value.into();
        }
    }
    loop {
        match session.patch(&object, Patch::Apply(&body), options).await {
            Err(error) if drop_refused_nulls(&mut body, &error) => {}
            result => return result,
        }
    }
}

/// Removes from `body` the nulls that `error` objects to, and says whether there were any.
///
/// Templates write `field:` for "not set". The API server drops such a null from a create, so charts made for Helm 3
/// rely on it, but it refuses it in an apply. Other nulls stay, since a schema may give them a meaning.
fn drop_refused_nulls(body: &mut Value, error: &Error) -> bool {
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
