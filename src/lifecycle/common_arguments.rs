//! The arguments that every resource takes.

use protocol::Model;

#[derive(Model, Clone, Copy)]
pub(crate) struct CommonArguments {
    /// The seconds that an apply or a destroy may spend waiting and retrying. A release has that long
    /// for each hook and for its rollout.
    #[attribute(default = 300, range = 1..)]
    pub(super) timeout: u64,
    /// What to do when someone else changes what was applied. `repair` plans an update that puts it back.
    /// `warn` reports it, and writes only when a change of arguments affects the objects. `ignore` is
    /// like `warn`, but does not look for drift.
    #[attribute(default = "repair")]
    pub(super) on_drift: OnDrift,
    /// What `changes` and a plan's warnings show of each object. `fields` gives the paths, with values only
    /// where they cannot be secret, such as images and RBAC rules. `full` gives every value but secrets, and
    /// `off` gives no fields. Defaults to the provider's `preview`.
    #[attribute(default)]
    pub(super) preview: Option<PreviewDetail>,
}

#[derive(Model, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnDrift {
    Repair,
    Warn,
    Ignore,
}

#[derive(Model, Clone, Copy)]
pub(crate) enum PreviewDetail {
    Fields,
    Full,
    Off,
}
