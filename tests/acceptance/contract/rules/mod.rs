//! A file for each subject, and in it a function for each rule.

mod absence;
mod arguments;
mod cancel;
mod create;
mod deleting;
mod destroy;
mod drift;
mod failure;
mod identity;
mod import;
mod left_to_others;
mod on_drift;
mod ownership;
mod plan;
mod preview;
mod pruning;
mod recreating;
mod secrets;
mod waiting;
