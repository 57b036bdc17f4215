//! The kinds of thing that a resource can manage in a cluster.

pub(crate) mod field_patch;
pub(crate) mod object_set;
pub(crate) mod release;
