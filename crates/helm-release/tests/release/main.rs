//! Releases against a real API server.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod caller;
mod compatibility;
mod crds;
mod data;
mod failure;
mod hand_over;
mod hooks;
mod identity;
mod lifecycle;
mod locks;
mod ownership;
mod planning;
mod speed;
mod values;
