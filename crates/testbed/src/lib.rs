//! Real parts for tests: a control plane with a simulated or a real node, faulty networks, and the CLIs.
//!
//! Every call is synchronous, works inside or outside an async test, and panics with an
//! explanation when it fails. Everything listens on loopback, and no process or folder outlives
//! the test process.
#![expect(
    clippy::expect_used,
    clippy::missing_panics_doc,
    clippy::panic,
    reason = "a failure here is a failed test"
)]

mod access;
mod api;
mod background;
mod chart;
mod cluster;
mod control_plane;
mod events;
mod namespace;
mod network;
mod node;
pub mod real_node;
mod repository;
mod spy;
mod storage;
mod system;
mod waiting;
mod workspace;

pub use access::Access;
pub use api::{items, text};
pub use chart::Chart;
pub use cluster::Cluster;
pub use namespace::Namespace;
pub use network::{Identity, Proxy, Relay, Server, free_port};
pub use node::image;
pub use repository::Repository;
pub use spy::{Fault, Moment, Request, Spy};
pub use storage::SINGLE_NODE_CLASS;
pub use system::{Output, Process, Program, repository_root, run, scratch};
pub use waiting::{eventually, wait_until};
pub use workspace::{Cli, Handle, Plan, Running, Workspace, peer_binary};
