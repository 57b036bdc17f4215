//! The crate against a real API server.

#![cfg(test)]

mod patch;
