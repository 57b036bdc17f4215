//! The rules that every resource follows, and the whole lifecycle of those that are a set of objects.

mod apply;
mod component;
mod diagnostics;
mod home;
mod identity;
mod plan;
mod policy;
mod refresh;
mod resource;
mod run;
mod site;

pub(crate) use component::{Adopted, Component, Remote};
pub(crate) use diagnostics::{failure, failure_in_state, forget_hint, warn};
pub(crate) use home::Home;
pub(crate) use policy::{Oversight, Policy, plan_drift};
pub(crate) use resource::{Arguments, Deployed, Outputs};
