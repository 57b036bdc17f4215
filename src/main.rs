//! Windlass: Helm charts, Kubernetes objects and platform components for Terraform and OpenTofu.

mod arguments;
mod data_sources;
mod ephemeral;
mod functions;
mod kinds;
mod lifecycle;
mod lists;
mod provider;
mod resources;
mod validated;

use std::ffi::c_long;
use std::process::ExitCode;

use mimalloc::sys::mi_option_purge_delay;
use protocol::Server;

use crate::kinds::aws_auth::AuthEntries;
use crate::kinds::field_patch::Patch;
use crate::kinds::object_set::Objects;
use crate::kinds::release::Releases;
use crate::lifecycle::Managed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default the allocator keeps freed memory for seconds, so that one call's peak adds to that of the next.
const PURGE_DELAY_MILLISECONDS: c_long = 10;

fn main() -> ExitCode {
    mimalloc::option_set(mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|command| command == "migrate") {
        return migrate::run(arguments);
    }
    Server::<provider::Windlass>::default()
        .listed_resource::<lists::HelmReleases>()
        .listed_resource::<lists::Manifests>()
        .resource::<Managed<Releases<resources::ClusterAddons>>>()
        .resource::<Managed<Objects<resources::ChallManager>>>()
        .resource::<Managed<Objects<resources::ControllerResource>>>()
        .resource::<Managed<Objects<resources::Project>>>()
        .resource::<Managed<Patch<resources::AnyFields>>>()
        .resource::<Managed<Patch<resources::CertificateFields>>>()
        .resource::<Managed<AuthEntries<resources::ClusterAuth>>>()
        .data_source::<data_sources::Certificate>()
        .data_source::<data_sources::HelmTemplate>()
        .data_source::<data_sources::AnyKind>()
        .data_source::<data_sources::SelectedObjects>()
        .data_source::<data_sources::HelmRelease>()
        .ephemeral_resource::<ephemeral::AnyKind>()
        .ephemeral_resource::<ephemeral::Token>()
        .function::<functions::ManifestDecode>()
        .serve()
}
