//! The calls about a data source or an ephemeral resource.

use std::marker::PhantomData;
use std::sync::LazyLock;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;

use super::until_cancelled;
use crate::diagnostic::Diagnostic;
use crate::layout::Layout;
use crate::model::{Decoder, Model, Object};
use crate::provider::Call;
use crate::report::Report;
use crate::resource::DataSource;
use crate::schema::apply_defaults;
use crate::value::Value;
use crate::wire::{self, messages};

#[async_trait]
pub(crate) trait DataSourceCalls<P>: Send + Sync {
    fn schema(&self) -> Result<messages::Schema>;
    fn validate(&self, config: &[u8], report: &Report) -> Result<()>;
    async fn read(&self, call: &Call<P>, config: &[u8]) -> Result<Bytes>;
    /// The result of a read that cannot be made yet.
    fn unknown(&self, config: &[u8], report: &Report) -> Result<Bytes>;
}

pub(crate) struct DataSourceHandler<D> {
    layout: LazyLock<Layout>,
    source: PhantomData<fn(D)>,
}

impl<D: DataSource> DataSourceHandler<D> {
    pub(crate) fn new() -> Self {
        Self {
            layout: LazyLock::new(|| {
                let mut layout = Layout::of::<D::Arguments, D::Outputs>();
                // A group of arguments may be shared with a resource, but here there is nothing to replace.
                for argument in &mut layout.arguments {
                    argument.forces_replacement = false;
                }
                layout
            }),
            source: PhantomData,
        }
    }
}

#[async_trait]
impl<D: DataSource> DataSourceCalls<D::Provider> for DataSourceHandler<D> {
    fn schema(&self) -> Result<messages::Schema> {
        self.layout.check()?;
        Ok(wire::schema(
            &self.layout,
            0,
            D::Arguments::DESCRIPTION.to_owned(),
        ))
    }

    fn validate(&self, config: &[u8], report: &Report) -> Result<()> {
        super::validate(&self.layout, config, false, D::validate, report)
    }

    async fn read(&self, call: &Call<D::Provider>, config: &[u8]) -> Result<Bytes> {
        let mut config = self.layout.read(config, call)?;
        apply_defaults(&self.layout.arguments, &mut config);
        let arguments = Decoder::for_configuration().whole(&config)?;
        let outputs = until_cancelled(call, D::read(call, arguments))
            .await?
            .encode();
        let state = self.layout.join(
            &config,
            &self.layout.derived(&config),
            outputs.into_members(),
        );
        Ok(state.to_msgpack()?.into())
    }

    fn unknown(&self, config: &[u8], report: &Report) -> Result<Bytes> {
        let mut config = self.layout.read(config, report)?;
        apply_defaults(&self.layout.arguments, &mut config);
        // OpenTofu refuses an unknown result, and nothing in the protocol tells it from Terraform.
        report.warn(Diagnostic::new(format!("{} is not known until the apply", D::NAME)).detail(
            "The provider's settings come from something that has not been applied. Terraform opens the \
             ephemeral resource again in the apply. OpenTofu does so only if its `depends_on` names that resource.",
        ));
        let outputs = self.layout.outputs.iter();
        let outputs = outputs.map(|output| (output.name.to_owned(), Value::Unknown));
        let derived = self.layout.derived(&config);
        let state = self.layout.join(&config, &derived, outputs.collect());
        Ok(state.to_msgpack()?.into())
    }
}
