//! Windlass: Helm charts, Kubernetes objects and platform components for Terraform and OpenTofu.

mod arguments;
mod data_sources;
mod kinds;
mod lifecycle;
mod provider;
mod resources;
mod validated;

use std::process::ExitCode;

use protocol::Server;

use crate::kinds::aws_auth::AuthEntries;
use crate::kinds::field_patch::Patch;
use crate::kinds::object_set::Objects;
use crate::kinds::release::Releases;
use crate::lifecycle::Managed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|command| command == "migrate") {
        return migrate::run(arguments);
    }
    Server::<provider::Windlass>::default()
        .resource::<Managed<Releases<resources::HelmRelease>>>()
        .resource::<Managed<Releases<resources::ClusterAddons>>>()
        .resource::<Managed<Objects<resources::Manifest>>>()
        .resource::<Managed<Objects<resources::ChallManager>>>()
        .resource::<Managed<Objects<resources::ControllerResource>>>()
        .resource::<Managed<Objects<resources::Project>>>()
        .resource::<Managed<Patch<resources::AnyFields>>>()
        .resource::<Managed<Patch<resources::CertificateFields>>>()
        .resource::<Managed<AuthEntries<resources::ClusterAuth>>>()
        .data_source::<data_sources::Certificate>()
        .data_source::<data_sources::HelmTemplate>()
        .data_source::<data_sources::AnyKind>()
        .serve()
}
