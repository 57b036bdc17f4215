//! Windlass: Helm charts, Kubernetes objects and platform components for Terraform and OpenTofu.

mod object_set;
mod provider;
mod validated;

use std::process::ExitCode;

use protocol::Server;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Server::<provider::Windlass>::default().serve()
}
