//! A file for each Terraform data source.

mod certificate;
mod helm_release;
mod helm_template;
mod lookup;
mod object;
mod objects;

pub(crate) use certificate::Certificate;
pub(crate) use helm_release::HelmRelease;
pub(crate) use helm_template::HelmTemplate;
pub(crate) use object::AnyKind;
pub(crate) use objects::SelectedObjects;
