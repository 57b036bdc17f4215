//! The data source `windlass_objects`.

use anyhow::Result;
use protocol::{DataSource, Model};
use serde_json::Value;

use crate::arguments::{ReadTimeout, Selection};
use crate::lifecycle::explain;
use crate::provider::{Call, Windlass};

/// Reads all objects of one kind, or those that selectors pick. It reads them in pages, so there may be any number.
#[derive(Model)]
pub(crate) struct SelectedObjects {
    #[attribute(flatten)]
    selection: Selection,
    #[attribute(flatten)]
    timeout: ReadTimeout,
}

#[derive(Model)]
pub(crate) struct Found {
    /// A list of the objects, in order of namespace and name. Each lacks `metadata.managedFields`, and a Secret lacks
    /// its data, which `windlass_object` reads.
    objects: Value,
}

impl DataSource for SelectedObjects {
    type Provider = Windlass;
    type Arguments = Self;
    type Outputs = Found;

    const NAME: &'static str = "windlass_objects";

    async fn read(call: &Call, Self { selection, timeout }: Self) -> Result<Found> {
        let listed = timeout.session(call)?.list(&selection.query()).await;
        let mut listed = listed
            .map_err(|error| explain(selection.subject(), "cannot be listed", error, None))?;
        listed.sort_by(|one, other| one.reference().cmp(other.reference()));
        let objects = listed.into_iter().map(|live| {
            let mut object = live.json().clone();
            kube_ops::take_secret_data(&mut object);
            object
        });
        Ok(Found {
            objects: objects.collect(),
        })
    }
}
