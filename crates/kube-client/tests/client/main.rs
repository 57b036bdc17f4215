//! The crate against a real API server.

#![cfg(test)]

mod connection;
mod fixture;
mod objects;
