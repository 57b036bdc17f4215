//! What a provider's function implements.

use anyhow::Result;

use crate::model::{Model, Object};

/// A pure function that a configuration can call. Terraform calls it only with known arguments.
///
/// The struct's fields are the parameters, in their order, and its doc comment describes the function.
pub trait Function: Object {
    type Output: Model;

    const NAME: &'static str;

    /// An error that points at a field is shown at that argument.
    fn call(self) -> Result<Self::Output>;
}
