//! The node's image registry. It refuses as Docker Hub does: a missing tag is "not found", and a missing repository might as
//! well be a private one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, put};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::background::{Task, block_on, lock, spawn};

pub(super) const ADDRESS: &str = "127.0.0.1:5000";
/// A repository of which every pull is over the rate limit.
pub const RATE_LIMITED: &str = "library/rate-limited";

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

#[derive(Default)]
pub(super) struct Contents {
    blobs: HashMap<String, Bytes>,
    /// The digest of the manifest for each `repository:tag`.
    tags: HashMap<String, String>,
}

impl Contents {
    /// Returns the layer's descriptor.
    pub(super) fn add_layer(&mut self, tar: Vec<u8>) -> Value {
        self.add_blob("application/vnd.oci.image.layer.v1.tar", tar)
    }

    pub(super) fn add_image(&mut self, name: &str, layers: &[&Value], command: &Value) {
        let digests: Vec<_> = layers.iter().map(|layer| &layer["digest"]).collect();
        let config = json!({
            "architecture": "amd64",
            "os": "linux",
            "config": {"Cmd": command, "Env": ["PATH=/usr/bin:/bin"]},
            "rootfs": {"type": "layers", "diff_ids": digests},
        });
        let config = self.add_blob(
            "application/vnd.oci.image.config.v1+json",
            config.to_string().into(),
        );
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers})
                .to_string();
        self.tags
            .insert(name.to_owned(), digest_of(manifest.as_bytes()));
        self.add_blob(MANIFEST, manifest.into());
    }

    fn add_blob(&mut self, media_type: &str, blob: Vec<u8>) -> Value {
        let digest = digest_of(&blob);
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": blob.len()});
        self.blobs.insert(digest, blob.into());
        descriptor
    }
}

fn digest_of(blob: &[u8]) -> String {
    format!("sha256:{}", hex::encode(digest(&SHA256, blob)))
}

pub(super) fn serve(contents: Contents) -> Task {
    let routes = Router::new()
        .route("/v2/{*path}", get(pull))
        .route("/token", get(async || Json(json!({"token": "anonymous"}))))
        .route("/tags/{*name}", put(tag))
        .with_state(Arc::new(Mutex::new(contents)));
    let listener = block_on(TcpListener::bind(ADDRESS)).expect("the registry's port is free");
    spawn(async move {
        axum::serve(listener, routes)
            .await
            .expect("the registry serves");
    })
}

/// Gives an image of the real node's registry a second name. Both are `repository:tag`.
pub fn add_tag(existing: &str, new: &str) {
    let client = reqwest::Client::builder()
        .no_proxy()
        .build()
        .expect("an HTTP client");
    let request = client
        .put(format!("http://{ADDRESS}/tags/{new}"))
        .body(existing.to_owned());
    block_on(async { request.send().await?.error_for_status() })
        .expect("the real node's registry has the image");
}

async fn tag(
    State(contents): State<Arc<Mutex<Contents>>>,
    Path(new): Path<String>,
    existing: String,
) -> StatusCode {
    let mut contents = lock(&contents);
    let Some(digest) = contents.tags.get(&existing).cloned() else {
        return StatusCode::NOT_FOUND;
    };
    contents.tags.insert(new, digest);
    StatusCode::CREATED
}

async fn pull(State(contents): State<Arc<Mutex<Contents>>>, Path(path): Path<String>) -> Response {
    let contents = lock(&contents);
    let Some((repository, reference)) = path
        .split_once("/manifests/")
        .or(path.split_once("/blobs/"))
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if repository == RATE_LIMITED {
        return StatusCode::TOO_MANY_REQUESTS.into_response();
    }
    if !contents
        .tags
        .keys()
        .any(|name| name.starts_with(&format!("{repository}:")))
    {
        let challenge = format!(
            r#"Bearer realm="http://{ADDRESS}/token",service="testbed",error="insufficient_scope""#
        );
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, challenge)]).into_response();
    }
    let digest = contents
        .tags
        .get(&format!("{repository}:{reference}"))
        .map_or(reference, String::as_str);
    match contents.blobs.get(digest) {
        Some(blob) => (
            [
                (CONTENT_TYPE.as_str(), MANIFEST),
                ("docker-content-digest", digest),
            ],
            blob.clone(),
        )
            .into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
