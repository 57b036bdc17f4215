//! What a resource implements to have an identity, and to be found by `terraform query`.

use anyhow::Result;

use crate::model::Object;
use crate::provider::Call;
use crate::resource::{Resource, State};

/// The arguments of a `list` block, which select what could be imported as a [`Self::Resource`].
pub trait List: Object {
    type Resource: Resource;
    /// Names one resource. An import may leave out the attributes that are optional or have a default.
    type Identity: Object;

    /// A resource that stands for several things has none.
    fn identity(state: &State<Self::Resource>) -> Option<Self::Identity>;

    /// The ID that imports the same resource. A query also shows it as the resource's name.
    fn import_id(identity: &Self::Identity) -> String;

    /// Dropped on cancellation.
    fn list(
        &self,
        call: &Call<<Self::Resource as Resource>::Provider>,
    ) -> impl Future<Output = Result<Vec<Self::Identity>>> + Send;
}
