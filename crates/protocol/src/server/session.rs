//! What the calls of one process share, and how each of them is run.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;

use super::{Lifetime, Server};
use crate::calls::{self, DataSourceCalls, FunctionCalls, ListCalls, ResourceCalls};
use crate::diagnostic::Diagnostic;
use crate::layout::Layout;
use crate::model::Object;
use crate::provider::{Call, Provider};
use crate::report::Report;
use crate::wire::{self, messages};

pub(super) struct Session<P> {
    server: Server<P>,
    pub(super) lifetime: Lifetime,
    /// The provider, and the report that holds its secrets.
    configured: OnceLock<(Arc<P>, Report)>,
}

impl<P: Provider> Session<P> {
    pub(super) fn new(server: Server<P>, lifetime: Lifetime) -> Arc<Self> {
        Arc::new(Self {
            server,
            lifetime,
            configured: OnceLock::new(),
        })
    }

    /// Runs one call, and gives its result with all that it reported.
    ///
    /// The call is a task of its own, so that a lost connection cannot drop it halfway through a
    /// change. A panic becomes its error.
    pub(super) async fn run<T, F>(
        self: &Arc<Self>,
        name: &'static str,
        work: impl FnOnce(Arc<Self>, Report) -> F,
    ) -> (Option<T>, Vec<messages::Diagnostic>)
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let report = self
            .configured
            .get()
            .map(|(_, report)| report.for_another_call())
            .unwrap_or_default();
        let started = Instant::now();
        let work = AssertUnwindSafe(work(Arc::clone(self), report.clone())).catch_unwind();
        let result = match self.lifetime.tasks.spawn(work).await {
            Ok(finished) => finished.unwrap_or_else(|panic| Err(crash(&*panic).into())),
            Err(aborted) => Err(aborted.into()),
        };
        let value = result.map_err(|error| report.error(error)).ok();
        tracing::trace!(elapsed = ?started.elapsed(), failed = report.has_errors(), "Served {name}");
        (value, wire::diagnostics(&report))
    }

    pub(super) fn schemas(&self) -> Result<messages::SchemaResponse> {
        let server = &self.server;
        Ok(messages::SchemaResponse {
            provider: Some(wire::schema(
                &Self::settings(),
                0,
                P::Settings::DESCRIPTION.to_owned(),
            )),
            resource_schemas: schemas_of(&server.resources, |calls| calls.schema())?,
            data_source_schemas: schemas_of(&server.data_sources, |calls| calls.schema())?,
            ephemeral_resource_schemas: schemas_of(&server.ephemeral_resources, |calls| {
                calls.schema()
            })?,
            list_resource_schemas: schemas_of(&server.lists, |calls| calls.schema())?,
            functions: self.signatures(),
            server_capabilities: Some(messages::ServerCapabilities {
                plan_destroy: true,
                get_provider_schema_optional: true,
                move_resource_state: true,
                generate_resource_config: true,
            }),
            diagnostics: Vec::new(),
        })
    }

    pub(super) fn identity_schemas(&self) -> HashMap<String, messages::IdentitySchema> {
        let lists = self.server.lists.iter();
        lists
            .map(|(name, calls)| ((*name).to_owned(), calls.identity_schema()))
            .collect()
    }

    pub(super) fn signatures(&self) -> HashMap<String, messages::Function> {
        let functions = self.server.functions.iter();
        functions
            .map(|(name, calls)| ((*name).to_owned(), calls.signature()))
            .collect()
    }

    pub(super) fn validate_settings(config: &[u8], report: &Report) -> Result<()> {
        calls::validate(&Self::settings(), config, false, P::validate, report)
    }

    pub(super) fn configure(&self, config: &[u8], report: &Report) -> Result<()> {
        let settings = Self::settings().configuration(config, report)?;
        if report.has_errors() {
            return Ok(());
        }
        let provider = Arc::new(P::configure(&settings, report)?);
        self.configured
            .set((provider, report.clone()))
            .map_err(|_| anyhow!("The provider is already configured"))
    }

    pub(super) fn call(&self, report: Report) -> Result<Call<P>> {
        let (provider, _) = self
            .configured
            .get()
            .context("The provider has not been configured")?;
        Ok(Call::new(
            Arc::clone(provider),
            self.lifetime.stopping.child_token(),
            report,
        ))
    }

    pub(super) fn anticipate(&self) {
        if let Some((provider, _)) = self.configured.get() {
            provider.anticipate();
        }
    }

    pub(super) fn resource(&self, name: &str) -> Result<&(dyn ResourceCalls<P> + 'static)> {
        find(&self.server.resources, "resource", name)
    }

    pub(super) fn data_source(&self, name: &str) -> Result<&(dyn DataSourceCalls<P> + 'static)> {
        find(&self.server.data_sources, "data source", name)
    }

    pub(super) fn ephemeral_resource(
        &self,
        name: &str,
    ) -> Result<&(dyn DataSourceCalls<P> + 'static)> {
        find(&self.server.ephemeral_resources, "ephemeral resource", name)
    }

    pub(super) fn list(&self, name: &str) -> Result<&(dyn ListCalls<P> + 'static)> {
        find(&self.server.lists, "list resource", name)
    }

    pub(super) fn function(&self, name: &str) -> Result<&(dyn FunctionCalls + 'static)> {
        find(&self.server.functions, "function", name)
    }

    fn settings() -> Layout {
        Layout::of::<P::Settings, ()>()
    }
}

fn find<'a, C: ?Sized>(
    all: &'a BTreeMap<&'static str, Box<C>>,
    noun: &str,
    name: &str,
) -> Result<&'a C> {
    let calls = all.get(name).map(AsRef::as_ref);
    calls.with_context(|| format!("The provider has no {noun} named {name}"))
}

fn schemas_of<C>(
    all: &BTreeMap<&'static str, C>,
    schema: impl Fn(&C) -> Result<messages::Schema>,
) -> Result<HashMap<String, messages::Schema>> {
    let named = all.iter().map(|(name, calls)| {
        let schema = schema(calls).with_context(|| format!("The schema of {name} is invalid"))?;
        Ok(((*name).to_owned(), schema))
    });
    named.collect()
}

fn crash(panic: &(dyn Any + Send)) -> Diagnostic {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref().copied());
    Diagnostic::new("The provider crashed").detail(format!(
        "{}\n\nThis is a bug in the provider. Please report it, with the log of a run that has TF_LOG=error.",
        message.unwrap_or("It gave no reason."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::tests::Shed;

    #[tokio::test]
    async fn a_panic_is_the_error_of_its_call_alone() {
        let session = Session::<Shed>::new(Server::default(), Lifetime::default());
        let crashing = session.run::<(), _>("first", |_, report| async move {
            report.secret("open sesame");
            panic!("no door for open sesame")
        });
        let (_, diagnostics) = crashing.await;
        assert_eq!(diagnostics[0].summary, "The provider crashed");
        assert!(
            diagnostics[0]
                .detail
                .starts_with("no door for (sensitive value)\n")
        );
        assert_eq!(
            session.run("second", |_, _| async { Ok(2) }).await,
            (Some(2), vec![])
        );
    }
}
