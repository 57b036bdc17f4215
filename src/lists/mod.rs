//! A file for each resource that has an identity, and that `terraform query` can find.

mod helm_release;
mod manifest;

pub(crate) use helm_release::HelmReleases;
pub(crate) use manifest::Manifests;
