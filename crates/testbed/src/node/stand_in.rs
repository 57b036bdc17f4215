//! Answers in place of the containers that do not run here: it admits everything, converts objects
//! by relabelling them, serves aggregated APIs that have no resources, and gives pods a log.

use std::io;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, RawQuery, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::ServerConfig;
use rustls::client::verify_server_name;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio_rustls::TlsAcceptor;

use super::ADDRESS;
use super::image::CRASH_LOG;
use crate::api::{Api, items, name_of, namespace_of, text};
use crate::network::{Authority, serve_http, server_config};

pub(super) struct StandIn {
    pub(super) api: Api,
    pub(super) authority: Authority,
}

impl StandIn {
    /// Serves one connection as a Service, or with `None` as the kubelet.
    pub(super) async fn serve(
        &self,
        client: UnixStream,
        service: Option<&Value>,
    ) -> io::Result<()> {
        let acceptor = match service {
            Some(service) => self.acceptor_for(service).await,
            None => self.authority.issue(&[ADDRESS]).acceptor(),
        };
        let routes = Router::new()
            .route("/containerLogs/{namespace}/{pod}/{container}", get(log))
            .route("/apis/{group}/{version}", get(resources))
            .fallback(post(review).get(async || axum::http::StatusCode::NOT_FOUND))
            .layer(DefaultBodyLimit::disable())
            .with_state(self.api.clone());
        serve_http(acceptor.accept(client).await?, routes).await;
        Ok(())
    }

    /// A chart that fills in `caBundle` keeps the matching certificate in a Secret. Where a
    /// controller would fill it in, it stays empty and the API server trusts our own authority.
    async fn acceptor_for(&self, service: &Value) -> TlsAcceptor {
        let host = format!("{}.{}.svc", name_of(service), namespace_of(service));
        let path = format!("/api/v1/namespaces/{}/secrets", namespace_of(service));
        let secrets = self.api.get(&path).await.unwrap_or_default();
        items(&secrets["items"])
            .iter()
            .find_map(|secret| certificate_in(secret, &host))
            .map_or_else(
                || self.authority.issue(&[&host]).acceptor(),
                TlsAcceptor::from,
            )
    }
}

fn certificate_in(secret: &Value, host: &str) -> Option<Arc<ServerConfig>> {
    let host = ServerName::try_from(host).ok()?;
    let data = secret["data"].as_object()?.values();
    let files: Vec<_> = data
        .filter_map(|file| BASE64_STANDARD.decode(text(file)).ok())
        .collect();
    let certificate = files.iter().find(|pem| {
        CertificateDer::from_pem_slice(pem).is_ok_and(|der| {
            ParsedCertificate::try_from(&der)
                .and_then(|leaf| verify_server_name(&leaf, &host))
                .is_ok()
        })
    })?;
    files.iter().find_map(|key| server_config(certificate, key))
}

async fn review(Json(review): Json<Value>) -> Json<Value> {
    let request = &review["request"];
    let response = if review["kind"] == "ConversionReview" {
        let mut objects = items(&request["objects"]).to_vec();
        for object in &mut objects {
            object["apiVersion"] = request["desiredAPIVersion"].clone();
        }
        json!({"uid": request["uid"], "convertedObjects": objects, "result": {"status": "Success"}})
    } else {
        json!({"uid": request["uid"], "allowed": true})
    };
    Json(json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}))
}

async fn resources(Path((group, version)): Path<(String, String)>) -> Json<Value> {
    Json(json!({
        "apiVersion": "v1",
        "kind": "APIResourceList",
        "groupVersion": format!("{group}/{version}"),
        "resources": [],
    }))
}

async fn log(
    State(api): State<Api>,
    Path((namespace, pod, name)): Path<(String, String, String)>,
    RawQuery(query): RawQuery,
) -> String {
    let pod = api
        .get(&format!("/api/v1/namespaces/{namespace}/pods/{pod}"))
        .await
        .unwrap_or_default();
    let mut statuses = ["initContainerStatuses", "containerStatuses"]
        .iter()
        .flat_map(|list| items(&pod["status"][list]));
    let status = statuses
        .find(|status| status["name"] == name)
        .unwrap_or(&Value::Null);
    // A container that waits to be restarted shows the log of its last run.
    let is_last_run = query.is_some_and(|query| query.contains("previous=true"))
        || status["state"]["waiting"].is_object();
    let run = &status[if is_last_run { "lastState" } else { "state" }];
    let crashed = run["terminated"]["exitCode"].as_i64() > Some(0);
    format!(
        "starting {name}\n{}\n",
        if crashed { CRASH_LOG } else { "started" }
    )
}
