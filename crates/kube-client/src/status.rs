//! The API server's reason for a refusal, without the values that it quotes.

use std::mem::take;

use kube::core::response::StatusDetails;

/// Why the API server refused a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub code: u16,
    /// A word such as `NotFound` or `Conflict`.
    pub reason: String,
    pub message: String,
    pub causes: Vec<Cause>,
    /// Whether an admission policy or webhook refused, and not the API server's own validation.
    pub is_by_admission: bool,
    details: Option<StatusDetails>,
}

/// One field's part in a refusal.
pub type Cause = kube::core::response::StatusCause;

/// These refusals have the code of a server error, but a retry would only repeat them.
const PERMANENT: [&str; 5] = [
    "convert CR to an invalid group/version",
    "failed to create typed",
    "denied the request",
    "request is too large",
    "larger than max",
];

/// Admission gives these refusals until a controller has set up a new namespace or quota.
const TRANSIENT: [&str; 2] = [
    "status unknown for quota",
    "serviceaccount \"default\" not found",
];

impl Status {
    /// Reads a `Status` object. Anything else, such as a proxy's error page, gives `None`.
    pub(crate) fn parse(body: &[u8]) -> Option<Self> {
        let body: serde_json::Value = serde_json::from_slice(body).ok()?;
        let status = (body["kind"] == "Status").then(|| serde_json::from_value(body).ok());
        status?.map(Self::new)
    }

    pub(crate) fn new(mut status: kube::core::Status) -> Self {
        let causes = status
            .details
            .as_mut()
            .map(|details| take(&mut details.causes));
        let (mut causes, reason) = (causes.unwrap_or_default(), status.reason);
        for cause in &mut causes {
            cause.message = without_values(cause.message.lines().next().unwrap_or_default());
        }
        let is_by_admission = status.message.contains("denied the request")
            || status.message.contains("ValidatingAdmissionPolicy ");
        let message = if reason == "Invalid"
            && !is_by_admission
            && causes.iter().any(|cause| !cause.field.is_empty())
        {
            let describe = |cause: &Cause| format!("{}: {}", cause.field, cause.message);
            causes.iter().map(describe).collect::<Vec<_>>().join("; ")
        } else {
            without_values(&status.message)
        };
        Self {
            code: if status.code == 0 { 500 } else { status.code },
            reason,
            message,
            causes,
            is_by_admission,
            details: status.details,
        }
    }

    /// Whether the same request may succeed later.
    pub(crate) fn is_transient(&self) -> bool {
        let mentions =
            |phrases: &[&str]| phrases.iter().any(|phrase| self.message.contains(phrase));
        match self.code {
            403 => mentions(&TRANSIENT),
            code => is_transient_code(code) && !mentions(&PERMANENT),
        }
    }

    /// Whether the server does not know the URL, as opposed to the object that it names.
    pub(crate) fn is_unknown_path(&self) -> bool {
        let details = self.details.as_ref();
        self.code == 404 && details.is_none_or(|details| details.name.is_empty())
    }

    /// Whether the object's namespace does not exist, or is being deleted.
    pub fn lacks_namespace(&self) -> bool {
        let is_about_namespace = self.details.iter().any(|about| about.kind == "namespaces");
        let is_terminating = |cause: &Cause| cause.reason == "NamespaceTerminating";
        self.code == 404 && is_about_namespace || self.causes.iter().any(is_terminating)
    }

    /// Whether authorization refused the request, as opposed to admission or a quota.
    pub fn lacks_permission(&self) -> bool {
        self.code == 403 && self.message.contains(" cannot ") && self.message.contains(" resource ")
    }
}

pub(crate) fn is_transient_code(code: u16) -> bool {
    matches!(code, 429 | 500 | 502..=504)
}

/// The server quotes what it refuses, be it a password or a whole pod template.
fn without_values(message: &str) -> String {
    const MARKERS: [(&str, &str); 5] = [
        ("duplicate entries for key ", "duplicate entries for key"),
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
                r#".metadata.finalizers: duplicate entries for key [="a/b"]"#,
                ".metadata.finalizers: duplicate entries for key",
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
