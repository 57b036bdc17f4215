//! The marks that Windlass puts on the objects of manifests and components.

use helm_release::marks::{KEEP, RELEASE_MARK, RESOURCE_POLICY};
use kube_ops::{Mark, Owner};

/// The annotation that holds the token of the resource which owns an object.
pub(crate) const OWNER: &str = "windlass.dev/owner";
/// The label on the objects of a create that has not finished.
pub(super) const INCOMPLETE: &str = "windlass.dev/incomplete";

pub(super) const WINDLASS: Mark = Mark {
    annotations: &[OWNER],
    is_token: true,
    describe: |live| {
        format!(
            "another Windlass resource (whose output `owner` is {})",
            live.annotation(OWNER).unwrap_or_default()
        )
    },
};

pub(super) fn owner(field_manager: &str, token: &str) -> Owner {
    Owner {
        annotations: [(OWNER.to_owned(), token.to_owned())].into(),
        keep: Some((RESOURCE_POLICY.to_owned(), KEEP.to_owned())),
        known_marks: vec![RELEASE_MARK, WINDLASS],
        ..Owner::unmarked(field_manager)
    }
}
