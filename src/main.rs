//! Windlass: Helm charts, Kubernetes objects and platform components for Terraform and OpenTofu.

mod certificate;
mod chall_manager;
mod cluster_addons;
mod cluster_auth;
mod controller_resource;
#[cfg(test)]
mod crd_fixture;
mod expectation;
mod helm;
mod helm_release;
mod helm_template;
mod manifest;
mod metadata;
mod object;
mod object_set;
mod patch;
mod project;
mod provider;
mod validated;

use std::process::ExitCode;

use protocol::Server;

use crate::object_set::Deployed;
use crate::patch::Patched;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Server::<provider::Windlass>::default()
        .resource::<cluster_addons::ClusterAddons>()
        .resource::<helm_release::HelmRelease>()
        .resource::<Deployed<manifest::Manifest>>()
        .data_source::<helm_template::HelmTemplate>()
        .resource::<Patched<patch::AnyObject>>()
        .resource::<Patched<certificate::CertificateFields>>()
        .resource::<Deployed<controller_resource::ControllerResource>>()
        .resource::<Deployed<chall_manager::ChallManager>>()
        .resource::<Deployed<project::Project>>()
        .resource::<cluster_auth::ClusterAuth>()
        .data_source::<object::AnyKind>()
        .data_source::<certificate::Certificate>()
        .serve()
}
