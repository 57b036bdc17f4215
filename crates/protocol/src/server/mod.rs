//! The process that Terraform starts: its handshake, its connections and its end.

mod lifetime;
mod listener;
mod service;
mod session;
mod tls;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use tokio_rustls::TlsAcceptor;
use tonic::service::Routes;

use crate::calls::{
    DataSourceCalls, DataSourceHandler, FunctionCalls, FunctionHandler, ListCalls, ListHandler,
    ResourceCalls, ResourceHandler,
};
use crate::function::Function;
use crate::list::List;
use crate::logging;
use crate::provider::Provider;
use crate::resource::{DataSource, Resource};
use crate::wire::controller::grpc_controller_server::GrpcControllerServer;
use crate::wire::messages::provider_server::ProviderServer;
use lifetime::Lifetime;
use listener::{Listener, Stream};
use service::Service;
use session::Session;

/// How go-plugin tells a plugin that Terraform, and not a person, has started it.
const MAGIC_COOKIE: (&str, &str) = (
    "TF_PLUGIN_MAGIC_COOKIE",
    "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
);

const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Large enough that a large state seldom waits for an acknowledgement.
const WINDOW_BYTES: u32 = 16 << 20;

/// Values are read recursively, and the futures of an unoptimised build are large.
const STACK_BYTES: usize = 16 << 20;

/// All that a provider offers, ready to be served.
pub struct Server<P> {
    resources: BTreeMap<&'static str, Box<dyn ResourceCalls<P>>>,
    data_sources: BTreeMap<&'static str, Box<dyn DataSourceCalls<P>>>,
    ephemeral_resources: BTreeMap<&'static str, Box<dyn DataSourceCalls<P>>>,
    lists: BTreeMap<&'static str, Box<dyn ListCalls<P>>>,
    functions: BTreeMap<&'static str, Box<dyn FunctionCalls>>,
}

impl<P> Default for Server<P> {
    fn default() -> Self {
        Self {
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            ephemeral_resources: BTreeMap::new(),
            lists: BTreeMap::new(),
            functions: BTreeMap::new(),
        }
    }
}

impl<P: Provider> Server<P> {
    #[must_use]
    pub fn resource<R: Resource<Provider = P>>(mut self) -> Self {
        self.resources
            .insert(R::NAME, Box::new(ResourceHandler::<R>::new()));
        self
    }

    /// Adds the resource that `L` lists, with its identity.
    #[must_use]
    pub fn listed_resource<L: List<Resource: Resource<Provider = P>>>(mut self) -> Self {
        let name = <L::Resource as Resource>::NAME;
        self.resources
            .insert(name, Box::new(ResourceHandler::identified_by::<L>()));
        self.lists.insert(name, Box::new(ListHandler::<L>::new()));
        self
    }

    #[must_use]
    pub fn data_source<D: DataSource<Provider = P>>(mut self) -> Self {
        self.data_sources
            .insert(D::NAME, Box::new(DataSourceHandler::<D>::new()));
        self
    }

    /// Adds something that is read in each plan and each apply, and needs no renewal and no closing.
    #[must_use]
    pub fn ephemeral_resource<D: DataSource<Provider = P>>(mut self) -> Self {
        self.ephemeral_resources
            .insert(D::NAME, Box::new(DataSourceHandler::<D>::new()));
        self
    }

    #[must_use]
    pub fn function<F: Function>(mut self) -> Self {
        self.functions
            .insert(F::NAME, Box::new(FunctionHandler::<F>::new()));
        self
    }

    /// Serves the Terraform that started this process, until it is done or gone.
    pub fn serve(self) -> ExitCode {
        match self.run() {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                // Terraform shows the user what it finds in place of the handshake.
                _ = writeln!(io::stdout(), "{error:#}");
                ExitCode::FAILURE
            }
        }
    }

    fn run(self) -> Result<()> {
        let variable = |name| std::env::var(name).unwrap_or_default();
        ensure!(
            variable(MAGIC_COOKIE.0) == MAGIC_COOKIE.1,
            "This program is a provider. Terraform or OpenTofu starts it when a configuration needs it."
        );
        ensure!(
            variable("PLUGIN_PROTOCOL_VERSIONS")
                .split(',')
                .any(|version| version == "6"),
            "This provider speaks plugin protocol 6, which needs OpenTofu, or Terraform 1.0 or later."
        );
        logging::start(P::LOGGED_CRATES);
        let (acceptor, certificate) = tls::acceptor(&variable("PLUGIN_CLIENT_CERT"))?;

        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .thread_stack_size(STACK_BYTES)
            .build()?;
        let result = runtime.block_on(self.listen(acceptor, &certificate));
        // Work on a blocking thread cannot be interrupted, and nobody waits for its result any more.
        runtime.shutdown_background();
        result
    }

    async fn listen(self, acceptor: TlsAcceptor, certificate: &[u8]) -> Result<()> {
        let lifetime = Lifetime::begin().context("Cannot handle signals")?;
        let listener = Listener::bind()
            .await
            .context("Cannot listen for Terraform")?;
        writeln!(
            io::stdout(),
            "1|6|{}|grpc|{}",
            listener.address(),
            STANDARD_NO_PAD.encode(certificate)
        )?;

        let provider = ProviderServer::new(Service(Session::new(self, lifetime.clone())))
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
            .max_encoding_message_size(MAX_MESSAGE_BYTES);
        let routes = Routes::new(provider)
            .add_service(GrpcControllerServer::new(lifetime.clone()))
            .prepare();
        while let Some(accepted) = lifetime.ending.run_until_cancelled(listener.accept()).await {
            match accepted {
                Ok(stream) => {
                    _ = lifetime.tasks.spawn(converse(
                        stream,
                        acceptor.clone(),
                        routes.clone(),
                        lifetime.clone(),
                    ));
                }
                // Running out of file descriptors passes, and must not end the calls under way.
                Err(error) => {
                    tracing::warn!(%error, "Cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        lifetime.wind_down().await;
        Ok(())
    }
}

async fn converse(
    stream: Box<dyn Stream>,
    acceptor: TlsAcceptor,
    routes: Routes,
    lifetime: Lifetime,
) {
    let stream = match lifetime
        .ending
        .run_until_cancelled(acceptor.accept(stream))
        .await
    {
        Some(Ok(stream)) => stream,
        Some(Err(error)) => return tracing::warn!(%error, "Refused a connection"),
        None => return,
    };
    let connection = http2::Builder::new(TokioExecutor::new())
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_concurrent_streams(None)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    let mut connection = std::pin::pin!(connection);
    if lifetime
        .ending
        .run_until_cancelled(connection.as_mut())
        .await
        .is_none()
    {
        // The calls under way still have state to return.
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
}
