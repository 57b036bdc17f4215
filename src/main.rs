//! Windlass: Helm charts, Kubernetes objects and platform components for Terraform and OpenTofu.

mod expectation;
mod cluster_addons;
mod helm;
mod helm_release;
mod helm_template;
mod manifest;
mod object_set;
mod provider;
mod validated;

use std::process::ExitCode;

use protocol::Server;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Server::<provider::Windlass>::default()
        .resource::<cluster_addons::ClusterAddons>()
        .resource::<helm_release::HelmRelease>()
        .resource::<object_set::Deployed<manifest::Manifest>>()
        .data_source::<helm_template::HelmTemplate>()
        .serve()
}
