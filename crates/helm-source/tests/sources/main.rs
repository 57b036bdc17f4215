//! Every kind of source, against servers on loopback and the real `helm` and `docker-registry`.

#![cfg(test)]

mod cache;
mod credentials;
mod dependencies;
mod local;
#[cfg(unix)]
mod logins;
mod machine;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(unix)]
mod plugins;
mod registries;
mod registry;
mod repositories;
mod server;
mod signatures;
mod tls;
