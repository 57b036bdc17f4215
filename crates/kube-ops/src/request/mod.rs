//! Requests to the API server, from the bytes up to the verbs.

mod follow;
mod query;
mod retry;
mod send;
mod verbs;

use bytes::Bytes;
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub use query::Query;
pub(crate) use retry::Backoff;
pub use verbs::Patch;

const JSON: &str = "application/json";
const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// How much of an object an answer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Whole,
    Metadata,
}

/// A request that can be sent any number of times.
pub(crate) struct Request {
    method: Method,
    /// The path and the query.
    target: String,
    accept: &'static str,
    body: Option<(&'static str, Bytes)>,
    /// What the request is for, to follow "cannot" in an error.
    action: String,
}

impl Request {
    pub(crate) fn new(method: Method, path: String, action: String) -> Self {
        Self {
            method,
            target: path,
            accept: JSON,
            body: None,
            action,
        }
    }

    pub(crate) fn accept(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    fn form(self, form: Form) -> Self {
        self.accept(if form == Form::Metadata {
            METADATA
        } else {
            JSON
        })
    }

    /// Adds a parameter, unless its value is empty.
    fn parameter(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            let separator = if self.target.contains('?') { "&" } else { "?" };
            self.target.extend([separator, name, "=", &escape(value)]);
        }
        self
    }

    fn dry_run(self, dry_run: bool) -> Self {
        self.parameter("dryRun", if dry_run { "All" } else { "" })
    }

    /// The server reads an apply's JSON as YAML, which refuses some raw characters and takes others for line breaks.
    fn escape_for_yaml(&mut self) {
        let is_special = |c| {
            matches!(
                c,
                '\u{7f}'
                    ..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            )
        };
        if let Some((_, body)) = &mut self.body
            && let Ok(text) = std::str::from_utf8(body)
            && text.contains(is_special)
        {
            let escaped = text.split_inclusive(is_special).map(|piece| {
                match piece.char_indices().next_back() {
                    Some((end, c)) if is_special(c) => {
                        format!("{}\\u{:04x}", &piece[..end], u32::from(c))
                    }
                    _ => piece.to_owned(),
                }
            });
            *body = escaped.collect::<String>().into();
        }
    }

    fn body(self, content_type: &'static str, body: &Value) -> Self {
        Self {
            body: Some((
                content_type,
                serde_json::to_vec(body).unwrap_or_default().into(),
            )),
            ..self
        }
    }
}

/// Makes text safe as one segment of a path or one value of a query.
pub(crate) fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
