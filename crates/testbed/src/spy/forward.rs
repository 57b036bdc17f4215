//! One request's way through the spy.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::HOST;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use tokio::time::sleep;

use super::fault::Rule;
use super::{Fault, Moment, Request};
use crate::api::Api;
use crate::background::lock;
use crate::network::Connections;

pub(super) struct Shared {
    server: Api,
    pub(super) connections: Arc<Connections>,
    pub(super) round_trip: Mutex<Duration>,
    pub(super) rules: Mutex<Vec<Rule>>,
    pub(super) log: Mutex<Vec<Arc<Mutex<Request>>>>,
}

impl Shared {
    pub(super) fn new(server: Api) -> Self {
        Self {
            server,
            connections: Arc::default(),
            round_trip: Mutex::default(),
            rules: Mutex::default(),
            log: Mutex::default(),
        }
    }

    /// Does not return once it has cut the connection.
    async fn strike(&self, faults: &[Fault], moment: Moment) {
        for fault in faults {
            if fault.strike(moment).await {
                self.connections.cut();
                pending::<()>().await;
            }
        }
    }

    async fn ask_server(&self, mut head: Parts, body: Bytes) -> Response {
        let target = head
            .uri
            .path_and_query()
            .map_or("/", |target| target.as_str());
        let url = format!("{}{target}", self.server.host);
        head.headers.remove(HOST);
        let request = self
            .server
            .http
            .request(head.method, url)
            .headers(head.headers)
            .body(body);
        match request.send().await {
            Ok(answer) => axum::http::Response::from(answer).map(Body::new),
            Err(error) => (StatusCode::BAD_GATEWAY, error.to_string()).into_response(),
        }
    }
}

pub(super) async fn forward(State(spy): State<Arc<Shared>>, head: Parts, body: Bytes) -> Response {
    let request = Request::new(&head, &body);
    let faults: Vec<_> = lock(&spy.rules)
        .iter_mut()
        .filter_map(|rule| rule.meet(&request))
        .collect();
    let record = Arc::new(Mutex::new(request));
    lock(&spy.log).push(record.clone());
    let one_way = *lock(&spy.round_trip) / 2;

    sleep(one_way).await;
    spy.strike(&faults, Moment::Before).await;
    let mut response = match faults.iter().find_map(Fault::answer) {
        Some(answer) => answer,
        None => spy.ask_server(head, body).await,
    };
    spy.strike(&faults, Moment::After).await;
    sleep(one_way).await;

    *response.version_mut() = axum::http::Version::default();
    let mut record = lock(&record);
    record.status = Some(response.status().as_u16());
    record.answered = Some(Instant::now());
    response
}
