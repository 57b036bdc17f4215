//! A recorded request.

use std::fmt;
use std::time::Instant;

use axum::http::header::{ACCEPT, AUTHORIZATION};
use axum::http::request::Parts;
use serde_json::Value;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub accept: String,
    /// The bearer token.
    pub token: String,
    pub body: Vec<u8>,
    /// `None` while unanswered, and when the connection was cut.
    pub status: Option<u16>,
    pub(super) sent: Instant,
    pub(super) answered: Option<Instant>,
}

impl Request {
    pub(super) fn new(head: &Parts, body: &[u8]) -> Self {
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let token = header(AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        Self {
            method: head.method.to_string(),
            path: head.uri.path().to_owned(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            accept: header(ACCEPT).unwrap_or_default().to_owned(),
            token: token.unwrap_or_default().to_owned(),
            body: body.to_vec(),
            status: None,
            sent: Instant::now(),
            answered: None,
        }
    }

    /// Whether it may change the cluster. Dry runs and access reviews do not.
    pub fn is_write(&self) -> bool {
        let dry_run = self.query.contains("dryRun=")
            || (self.method == "DELETE" && self.json()["dryRun"].is_array());
        self.method != "GET" && !dry_run && !self.path.starts_with("/apis/authorization.k8s.io/")
    }

    pub fn is_watch(&self) -> bool {
        self.query
            .split('&')
            .any(|pair| matches!(pair, "watch=true" | "watch=1"))
    }

    /// The body, or null when it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)?;
        if !self.query.is_empty() {
            write!(f, "?{}", self.query)?;
        }
        self.status
            .map_or(Ok(()), |status| write!(f, " -> {status}"))
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The longest chain in which each request was sent after the one before was answered.
pub(super) fn longest_chain(requests: &[Request]) -> Vec<Request> {
    let mut answered: Vec<_> = requests
        .iter()
        .filter(|request| request.answered.is_some())
        .collect();
    answered.sort_by_key(|request| request.answered);
    let mut chain = Vec::<Request>::new();
    for request in answered {
        if chain
            .last()
            .is_none_or(|last| last.answered <= Some(request.sent))
        {
            chain.push(request.clone());
        }
    }
    chain
}
