//! The API server's account of a refusal, cleared of the values that it quotes.

use serde_json::Value;

use crate::object::{items, text};

/// Why the API server refused a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub code: u16,
    /// A word such as `NotFound` or `Conflict`.
    pub reason: String,
    pub message: String,
    pub causes: Vec<Cause>,
    /// The resource that the refusal is about, such as `namespaces`, and the object's name.
    pub(crate) subject: (String, String),
}

/// One field's part in a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub reason: String,
    pub field: String,
    pub message: String,
}

/// Validation has no code for a field that cannot change, only these wordings.
const IMMUTABILITY: [&str; 9] = [
    "immutable",
    "may not change",
    "may not be changed",
    "cannot change",
    "cannot be changed",
    "can not be changed",
    "are forbidden",
    "can not be less than",
    "may not be updated",
];

/// Refusals with a server error's code that would only be repeated.
const LASTING: [&str; 4] = [
    "failed to create typed",
    "denied the request",
    "request is too large",
    "larger than max",
];

/// Admission's refusals in the moments before a controller has set a new namespace or quota up.
const PASSING: [&str; 2] = [
    "status unknown for quota",
    "serviceaccount \"default\" not found",
];

impl Status {
    /// Reads a `Status` object; `None` for anything else, such as a proxy's answer.
    pub(crate) fn read(body: &Value) -> Option<Self> {
        if body["kind"] != "Status" {
            return None;
        }
        let details = &body["details"];
        let causes: Vec<_> = items(&details["causes"])
            .iter()
            .map(|cause| Cause {
                reason: text(&cause["reason"]).to_owned(),
                field: text(&cause["field"]).to_owned(),
                message: without_values(text(&cause["message"]).lines().next().unwrap_or_default()),
            })
            .collect();
        let reason = text(&body["reason"]).to_owned();
        let message = if reason == "Invalid" && causes.iter().any(|cause| !cause.field.is_empty()) {
            causes
                .iter()
                .map(|cause| format!("{}: {}", cause.field, cause.message))
                .collect::<Vec<_>>()
                .join("; ")
        } else {
            without_values(text(&body["message"]))
        };
        Some(Self {
            code: body["code"]
                .as_u64()
                .and_then(|code| code.try_into().ok())
                .unwrap_or(500),
            reason,
            message,
            causes,
            subject: (
                text(&details["kind"]).to_owned(),
                text(&details["name"]).to_owned(),
            ),
        })
    }

    /// Whether the same request may succeed later.
    pub(crate) fn is_passing(&self) -> bool {
        let mentions =
            |phrases: &[&str]| phrases.iter().any(|phrase| self.message.contains(phrase));
        match self.code {
            429 | 500 | 502..=504 => !mentions(&LASTING),
            403 => mentions(&PASSING),
            _ => false,
        }
    }

    /// Whether the server does not know the URL, as opposed to the object that it names.
    pub(crate) fn is_unknown_path(&self) -> bool {
        self.code == 404 && self.subject.1.is_empty()
    }

    /// Whether the object's namespace does not exist, or is on its way out.
    pub(crate) fn lacks_namespace(&self) -> bool {
        self.code == 404 && self.subject.0 == "namespaces"
            || self
                .causes
                .iter()
                .any(|cause| cause.reason == "NamespaceTerminating")
    }

    /// The fields that the request would change and that cannot change.
    pub(crate) fn immutable_fields(&self) -> Vec<String> {
        let is_immutable = |cause: &&Cause| {
            IMMUTABILITY
                .iter()
                .any(|phrase| cause.message.contains(phrase))
        };
        self.causes
            .iter()
            .filter(|_| self.code == 422)
            .filter(is_immutable)
            .map(|cause| cause.field.clone())
            .collect()
    }
}

/// The server quotes what it refuses, be it a password or a whole pod template.
fn without_values(message: &str) -> String {
    const MARKERS: [(&str, &str); 4] = [
        ("Invalid value: ", "invalid value"),
        ("Unsupported value: ", "unsupported value"),
        ("Duplicate value: ", "duplicate value"),
        (", got ", ""),
    ];
    let mut cleared = String::new();
    let mut rest = message;
    while let Some((start, marker, replacement)) = MARKERS
        .iter()
        .filter_map(|(marker, replacement)| Some((rest.find(marker)?, marker, replacement)))
        .min()
    {
        cleared.extend([&rest[..start], replacement]);
        rest = after_value(&rest[start + marker.len()..]);
    }
    cleared + rest
}

/// Skips a value in JSON or Go notation.
fn after_value(text: &str) -> &str {
    let (mut depth, mut quoted, mut escaped) = (0usize, false, false);
    for (position, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if quoted => escaped = true,
            '"' => quoted = !quoted,
            _ if quoted => {}
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            ':' | ',' | '\n' if depth == 0 => return &text[position..],
            _ => {}
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_quoted_values() {
        let cases = [
            (
                r#"Invalid value: "a\": b": must be short"#,
                "invalid value: must be short",
            ),
            (
                r#"Invalid value: core.Pod{Env:[]string{"p}w"}}: field is immutable"#,
                "invalid value: field is immutable",
            ),
            (
                ".data.pin: expected string, got &value.valueUnstructured{Value:1234}",
                ".data.pin: expected string",
            ),
            (
                r#"Unsupported value: "x": supported values: "A""#,
                r#"unsupported value: supported values: "A""#,
            ),
        ];
        for (message, cleared) in cases {
            assert_eq!(without_values(message), cleared);
        }
    }
}
