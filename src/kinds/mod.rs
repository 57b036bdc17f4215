//! The four kinds of thing that a resource can manage. Each implements [`Kind`](crate::lifecycle::Kind).

pub(crate) mod aws_auth;
pub(crate) mod field_patch;
pub(crate) mod marks;
pub(crate) mod object_set;
pub(crate) mod release;
