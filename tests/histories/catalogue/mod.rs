//! The few resources, objects and fields that histories are made of. They are few so that steps collide.

mod field;
mod object;
mod resource;

pub(crate) use field::{Choice, Field};
pub(crate) use object::{Object, role_arn, role_username, widget_definition};
pub(crate) use resource::{Kind, Resource};
