//! A folder for each Terraform resource type.

pub(crate) mod certificate_patch;
pub(crate) mod chall_manager;
pub(crate) mod cluster_addons;
pub(crate) mod cluster_auth;
pub(crate) mod controller_resource;
#[cfg(test)]
mod crd_fixture;
pub(crate) mod helm_release;
pub(crate) mod manifest;
pub(crate) mod patch;
pub(crate) mod project;
