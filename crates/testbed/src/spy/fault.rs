//! What can go wrong with a request, and the rules that say when.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;

use super::Request;

/// Before or after the API server handles the request. Either way the client has no answer yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

#[derive(Clone)]
pub enum Fault {
    /// Drops every connection.
    Cut(Moment),
    /// Answers with a Kubernetes `Status` of this code, in the server's place.
    Status(u16),
    /// Answers with an HTML page of this code, as a proxy would.
    ProxyPage(u16),
    /// Answers 200 with this JSON, in the server's place.
    Answer(serde_json::Value),
    /// See [`Fault::call`] and [`Fault::call_and_cut`].
    Call {
        moment: Moment,
        callback: Arc<dyn Fn() + Send + Sync>,
        cut: bool,
    },
}

impl Fault {
    /// Holds the request while `callback` runs on a thread of its own.
    pub fn call(moment: Moment, callback: impl Fn() + Send + Sync + 'static) -> Self {
        Self::Call {
            moment,
            callback: Arc::new(callback),
            cut: false,
        }
    }

    /// Like [`Fault::call`], and then drops every connection.
    pub fn call_and_cut(moment: Moment, callback: impl Fn() + Send + Sync + 'static) -> Self {
        Self::Call {
            moment,
            callback: Arc::new(callback),
            cut: true,
        }
    }

    /// The answer that replaces the server's.
    pub(super) fn answer(&self) -> Option<Response> {
        let status = |code| StatusCode::from_u16(code).expect("an HTTP status");
        match *self {
            Self::Status(code) => Some(kubernetes_status(status(code))),
            Self::Answer(ref body) => Some(axum::Json(body).into_response()),
            Self::ProxyPage(code) => {
                let page = Html(format!("<html><h1>{}</h1></html>", status(code)));
                Some((status(code), page).into_response())
            }
            Self::Cut(_) | Self::Call { .. } => None,
        }
    }

    /// Does what is due at this moment, and says whether connections are to be cut.
    pub(super) async fn strike(&self, now: Moment) -> bool {
        match self {
            Self::Cut(moment) => *moment == now,
            Self::Call {
                moment,
                callback,
                cut,
            } if *moment == now => {
                let callback = callback.clone();
                let _ = tokio::task::spawn_blocking(move || callback()).await;
                *cut
            }
            _ => false,
        }
    }
}

fn kubernetes_status(status: StatusCode) -> Response {
    let message = status.canonical_reason().unwrap_or_default();
    let reason = match status {
        StatusCode::INTERNAL_SERVER_ERROR => "InternalError".to_owned(),
        _ => message.replace(' ', ""),
    };
    let body = Json(json!({
        "apiVersion": "v1",
        "kind": "Status",
        "metadata": {},
        "status": "Failure",
        "code": status.as_u16(),
        "reason": reason,
        "message": message,
    }));
    let retry = (status == StatusCode::TOO_MANY_REQUESTS).then_some([(RETRY_AFTER, "1")]);
    (status, retry, body).into_response()
}

pub(super) struct Rule {
    pub(super) matches: Box<dyn Fn(&Request) -> bool + Send>,
    /// Matching requests to let pass first.
    pub(super) skip: usize,
    pub(super) times: usize,
    pub(super) fault: Fault,
}

impl Rule {
    pub(super) fn meet(&mut self, request: &Request) -> Option<Fault> {
        if self.times == 0 || !(self.matches)(request) {
            return None;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return None;
        }
        self.times -= 1;
        Some(self.fault.clone())
    }
}
