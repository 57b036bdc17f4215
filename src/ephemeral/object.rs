//! The ephemeral resource `windlass_object`.

use anyhow::Result;
use protocol::{DataSource, Model};

use crate::data_sources;
use crate::provider::{Call, Windlass};

/// Reads one object as the data source `windlass_object` does, but stores nothing in the plan or the state. Use it to
/// pass a Secret's data to a provider block or a write-only argument.
#[derive(Model)]
pub(crate) struct AnyKind {
    #[attribute(flatten)]
    lookup: data_sources::AnyKind,
}

impl DataSource for AnyKind {
    type Provider = Windlass;
    type Arguments = Self;
    type Outputs = <data_sources::AnyKind as DataSource>::Outputs;

    const NAME: &'static str = data_sources::AnyKind::NAME;

    async fn read(call: &Call, Self { lookup }: Self) -> Result<Self::Outputs> {
        data_sources::AnyKind::read(call, lookup).await
    }
}
