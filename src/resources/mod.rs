//! A folder for each Terraform resource type: its arguments, and the function from them to what its kind takes.

pub(crate) mod certificate_patch;
mod chall_manager;
mod cluster_addons;
mod cluster_auth;
mod controller_resource;
#[cfg(test)]
mod crd_fixture;
mod helm_release;
mod manifest;
mod patch;
mod project;
#[cfg(test)]
mod stored_state_tests;

pub(crate) use self::helm_release::HelmRelease;
pub(crate) use certificate_patch::CertificateFields;
pub(crate) use chall_manager::ChallManager;
pub(crate) use cluster_addons::ClusterAddons;
pub(crate) use cluster_auth::ClusterAuth;
pub(crate) use controller_resource::ControllerResource;
pub(crate) use manifest::Manifest;
pub(crate) use patch::AnyFields;
pub(crate) use project::Project;
