//! Windlass: Helm charts, Kubernetes objects and platform components for Terraform and OpenTofu.

mod arguments;
mod data_sources;
mod kinds;
mod provider;
mod resources;
mod validated;

use std::process::ExitCode;

use protocol::Server;

use crate::kinds::field_patch::Patched;
use crate::kinds::object_set::Deployed;
use crate::resources::{
    certificate_patch, chall_manager, cluster_addons, cluster_auth, controller_resource,
    helm_release, manifest, patch, project,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Server::<provider::Windlass>::default()
        .resource::<cluster_addons::ClusterAddons>()
        .resource::<helm_release::HelmRelease>()
        .resource::<Deployed<manifest::Manifest>>()
        .data_source::<data_sources::HelmTemplate>()
        .resource::<Patched<patch::AnyObject>>()
        .resource::<Patched<certificate_patch::CertificateFields>>()
        .resource::<Deployed<controller_resource::ControllerResource>>()
        .resource::<Deployed<chall_manager::ChallManager>>()
        .resource::<Deployed<project::Project>>()
        .resource::<cluster_auth::ClusterAuth>()
        .data_source::<data_sources::AnyKind>()
        .data_source::<data_sources::Certificate>()
        .serve()
}
