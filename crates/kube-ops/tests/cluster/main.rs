//! The crate against a real API server.

#![cfg(test)]

mod apply;
mod drift;
mod fallback;
mod fixture;
mod nulls;
mod ownership;
mod patch;
mod pruning;
mod recreating;
mod round_trips;
mod wait;
mod webhook_order;
