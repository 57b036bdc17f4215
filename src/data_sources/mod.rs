//! A file for each Terraform data source.

mod certificate;
mod helm_template;
mod lookup;
mod object;

pub(crate) use certificate::Certificate;
pub(crate) use helm_template::HelmTemplate;
pub(crate) use object::AnyKind;
