//! Warnings and errors that name the resource they are about.

use std::fmt::Display;

use kube_ops::listing;
use protocol::Diagnostic;

use crate::provider::Call;

pub(super) const FORGET_HINT: &str = "The resource stays in state. If its cluster is gone for good, forget it with \
    `tofu state rm ADDRESS` or `terraform state rm ADDRESS`.";

/// Warns, unless there are no paragraphs. Terraform folds warnings that share a summary, so the
/// summary names `subject` and its cluster.
pub(crate) fn warn(
    call: &Call,
    subject: impl Display,
    predicate: &str,
    paragraphs: &[impl Display],
) {
    let paragraphs: Vec<_> = paragraphs.iter().map(ToString::to_string).collect();
    if !paragraphs.is_empty() {
        let summary = in_cluster(call, &format!("{subject} {predicate}"));
        call.warn(Diagnostic::new(summary).detail(paragraphs.join("\n\n")));
    }
}

pub(super) fn in_cluster(call: &Call, summary: &str) -> String {
    let cluster = call.provider().cluster().ok();
    match cluster.and_then(|cluster| cluster.server().ok()) {
        Some(server) => format!("{summary} ({})", server.trim_start_matches("https://")),
        None => summary.to_owned(),
    }
}

/// An error whose summary is `subject` and `predicate`, and whose detail is the cause and the advice.
pub(crate) fn explain(
    subject: impl Display,
    predicate: &str,
    cause: impl Display,
    advice: impl IntoIterator<Item = String>,
) -> anyhow::Error {
    let paragraphs: Vec<_> = [cause.to_string()].into_iter().chain(advice).collect();
    Diagnostic::new(format!("{subject} {predicate}"))
        .detail(paragraphs.join("\n\n"))
        .into()
}

/// A paragraph that lists `items`, if there are any.
pub(crate) fn list_under(
    heading: &str,
    items: impl IntoIterator<Item = impl ToString>,
) -> Option<String> {
    let lines = listing(items);
    (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
}

/// The error of an import that finds nothing.
pub(crate) fn nothing_to_import(subject: impl Display) -> String {
    format!("{subject} does not exist\nCheck the ID, or remove the `import` block to create it.")
}
