//! The calls about the identity of a resource, and about listing it.

use std::marker::PhantomData;
use std::sync::LazyLock;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};

use super::{ResourceCalls, ResourceHandler, until_cancelled};
use crate::diagnostic::Diagnostic;
use crate::layout::Layout;
use crate::list::List;
use crate::model::Model;
use crate::provider::Call;
use crate::report::Report;
use crate::resource::Resource;
use crate::wire::{self, messages};

/// Terraform itself works on ten resources at a time.
const CONCURRENT_IMPORTS: usize = 10;

type ProviderOf<L> = <<L as List>::Resource as Resource>::Provider;

/// One result of a query.
pub(crate) struct Listed {
    pub(crate) identity: Bytes,
    pub(crate) name: String,
    /// The state that an import would give, if the query asked for it.
    pub(crate) state: Option<Bytes>,
}

#[async_trait]
pub(crate) trait ListCalls<P>: Send + Sync {
    fn schema(&self) -> Result<messages::Schema>;
    fn identity_schema(&self) -> messages::IdentitySchema;
    fn import_id(&self, identity: &[u8], report: &Report) -> Result<String>;
    fn validate(&self, config: &[u8], report: &Report) -> Result<()>;
    async fn list(
        &self,
        call: &Call<P>,
        config: &[u8],
        limit: usize,
        includes_state: bool,
    ) -> Result<Vec<Listed>>;
}

pub(crate) struct ListHandler<L: List> {
    layout: LazyLock<Layout>,
    identity: LazyLock<Layout>,
    resource: ResourceHandler<L::Resource>,
    list: PhantomData<fn(L)>,
}

impl<L: List> ListHandler<L> {
    pub(crate) fn new() -> Self {
        Self {
            layout: LazyLock::new(Layout::of::<L, ()>),
            identity: LazyLock::new(Layout::of::<L::Identity, ()>),
            resource: ResourceHandler::identified_by::<L>(),
            list: PhantomData,
        }
    }

    /// One resource that cannot be imported must not hide the others, so it is only a warning.
    async fn with_state(&self, call: &Call<ProviderOf<L>>, listed: Listed) -> Option<Listed> {
        let state = async {
            let imported = self.resource.import(call, &listed.name).await?;
            anyhow::Ok(self.resource.read(call, &imported).await?.state)
        };
        match state.await {
            Ok(state) => (state != wire::NULL).then_some(Listed {
                state: Some(state),
                ..listed
            }),
            Err(error) => {
                let cause = Diagnostic::from(error).to_string();
                call.warn(Diagnostic::new(format!("{} was left out", listed.name)).detail(cause));
                None
            }
        }
    }
}

#[async_trait]
impl<L: List> ListCalls<ProviderOf<L>> for ListHandler<L> {
    fn schema(&self) -> Result<messages::Schema> {
        self.layout.check()?;
        Ok(wire::schema(&self.layout, 0, L::DESCRIPTION.to_owned()))
    }

    fn identity_schema(&self) -> messages::IdentitySchema {
        wire::identity_schema(&self.identity.arguments)
    }

    fn import_id(&self, identity: &[u8], report: &Report) -> Result<String> {
        Ok(L::import_id(&self.identity.whole(identity, report)?))
    }

    fn validate(&self, config: &[u8], report: &Report) -> Result<()> {
        // A block with no `config` is validated again, as an empty one, before it is listed.
        if config == wire::NULL {
            return Ok(());
        }
        super::validate::<L>(&self.layout, config, false, |_, _| Ok(()), report)
    }

    async fn list(
        &self,
        call: &Call<ProviderOf<L>>,
        config: &[u8],
        limit: usize,
        includes_state: bool,
    ) -> Result<Vec<Listed>> {
        let arguments: L = self.layout.whole(config, call)?;
        let identities = until_cancelled(call, arguments.list(call)).await?;
        if identities.len() > limit {
            let (name, count) = (<L::Resource as Resource>::NAME, identities.len());
            call.warn(
                Diagnostic::new(format!(
                    "Only {limit} of {count} results for {name} are listed"
                ))
                .detail("Raise `limit` in the list block, or select fewer."),
            );
        }
        let mut found = Vec::new();
        for identity in identities.into_iter().take(limit) {
            found.push(Listed {
                identity: identity.encode().to_msgpack()?.into(),
                name: L::import_id(&identity),
                state: None,
            });
        }
        if !includes_state {
            return Ok(found);
        }
        let imports = stream::iter(found).map(|listed| self.with_state(call, listed));
        let imported = imports.buffered(CONCURRENT_IMPORTS).collect::<Vec<_>>();
        let imported = until_cancelled(call, async { Ok(imported.await) }).await?;
        Ok(imported.into_iter().flatten().collect())
    }
}
