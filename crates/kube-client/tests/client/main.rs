//! The crate against a real API server.

#![cfg(test)]

mod connection;
mod fixture;
mod kubeconfig;
mod kubectl;
mod logins;
mod objects;
mod tls;
mod watches;
