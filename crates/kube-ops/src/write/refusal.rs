//! Tells the API server's refusals of a write apart. For most of them it has no code, only a wording.

use kube_client::{Cause, Error, WriteOptions};

const IMMUTABILITY: [&str; 9] = [
    "immutable",
    "may not change",
    "may not be changed",
    "cannot change",
    "cannot be changed",
    "can not be changed",
    "are forbidden",
    "can not be less than",
    "may not be updated",
];
/// Server-side apply needs every item of a keyed list to have a key of its own.
const UNKEYED_ITEMS: [&str; 2] = ["duplicate entries for key", "omits key field"];
const UNKNOWN_FIELD: &str = "field not declared in schema";
/// A manager's entry names an API version that its CRD no longer has.
const REMOVED_VERSION: &str = "convert CR to an invalid group/version";

/// Whether a write failed on its guard.
pub(crate) fn is_stale(error: &Error) -> bool {
    error.is_conflict()
        || error.is_already_exists()
        || invalid_fields(error).any(|cause| cause.field == "metadata.uid")
}

/// The fields that a refused write would have changed, and that the API server itself calls immutable.
pub(crate) fn immutable_fields(error: &Error) -> Vec<String> {
    let immutable = invalid_fields(error).filter(|cause| {
        IMMUTABILITY
            .iter()
            .any(|phrase| cause.message.contains(phrase))
    });
    immutable.map(|cause| cause.field.clone()).collect()
}

/// The causes that the API server's own validation gave. An admission policy or webhook may say anything.
pub(super) fn invalid_fields(error: &Error) -> impl Iterator<Item = &Cause> {
    let status = error
        .status()
        .filter(|status| status.code == 422 && !status.is_by_admission);
    status
        .into_iter()
        .flat_map(|status| &status.causes)
        .filter(|cause| !cause.field.is_empty())
}

/// Whether an apply was refused for something that a create or an update accepts.
pub(super) fn is_for_its_form(error: &Error, options: WriteOptions<'_>) -> bool {
    UNKEYED_ITEMS
        .into_iter()
        .chain([REMOVED_VERSION])
        .any(|phrase| says(error, phrase))
        || options.drops_unknown_fields && is_for_unknown_field(error)
}

pub(super) fn is_for_unknown_field(error: &Error) -> bool {
    says(error, UNKNOWN_FIELD)
}

fn says(error: &Error, phrase: &str) -> bool {
    error
        .status()
        .is_some_and(|status| !status.is_by_admission && status.message.contains(phrase))
}

/// Whether the cause may be a field that someone else left, and that does not go with one of ours.
pub(super) fn may_be_for_leftovers(error: &Error) -> bool {
    invalid_fields(error).next().is_some() && immutable_fields(error).is_empty() && !is_stale(error)
}
