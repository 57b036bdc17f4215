//! The crate against a real API server.

#![cfg(test)]

mod apply;
mod drift;
mod fixture;
mod interception;
mod nulls;
mod ownership;
mod patch;
mod round_trips;
mod wait;
