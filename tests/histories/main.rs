//! Random histories of edits, applies and mishaps, with the real CLIs against a real API server.
//!
//! `generate` draws a [`step::Step`], `world` carries it out, and `judge` compares the cluster with the `model`.
//! CONTRIBUTING.md says how to run them.
#![cfg(test)]

mod catalogue;
mod configuration;
mod generate;
mod hcl;
mod history;
mod judge;
mod model;
mod regressions;
mod run;
mod snapshot;
mod soak;
mod step;
mod world;
