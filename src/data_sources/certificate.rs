//! The data source `windlass_certificate`.

use anyhow::Result;
use protocol::{DataSource, Model};

use super::lookup::Lookup;
use crate::arguments::read_part;
use crate::provider::{Call, Windlass};
use crate::resources::certificate_patch::{ISSUED, KIND, LiveMetadata, Spec, Status};

/// Reads a cert-manager Certificate, and can wait until its present spec has been issued.
#[derive(Model)]
pub(crate) struct Certificate {
    #[attribute(flatten)]
    lookup: Lookup,
}

#[derive(Model)]
pub(crate) struct Found {
    /// `namespace/name`.
    id: String,
    /// All of the Certificate's metadata, of which `metadata` is only the name.
    live_metadata: LiveMetadata,
    /// The Certificate's spec.
    spec: Option<Spec>,
    /// What cert-manager reports, once it has seen the Certificate.
    status: Option<Status>,
}

impl DataSource for Certificate {
    type Provider = Windlass;
    type Arguments = Self;
    type Outputs = Found;

    const NAME: &'static str = "windlass_certificate";

    async fn read(call: &Call, Self { lookup }: Self) -> Result<Found> {
        let issued = lookup.wait.then_some(ISSUED);
        let object = lookup.reference(KIND.api_version, KIND.name);
        let live = lookup.find(call, &object, issued.as_slice()).await?;
        let live_metadata: LiveMetadata = read_part(&live, "metadata")?;
        let name = &live_metadata.settable.basics;
        let id = format!("{}/{}", name.namespace, name.name);
        Ok(Found {
            id,
            live_metadata,
            spec: read_part(&live, "spec")?,
            status: read_part(&live, "status")?,
        })
    }
}
