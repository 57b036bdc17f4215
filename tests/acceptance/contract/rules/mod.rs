//! A file for each subject, and in it a function for each rule.

mod absence;
mod arguments;
mod cancel;
mod destroy;
mod drift;
mod failure;
mod identity;
mod on_drift;
mod plan;
mod preview;
mod secrets;
mod waiting;
