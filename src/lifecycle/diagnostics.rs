//! Warnings and errors that name the resource they are about.

use std::fmt::Display;

use kube_ops::listing;
use protocol::{Diagnostic, Report};

pub(super) const FORGET_HINT: &str = "The resource stays in state. If its cluster is gone for good, forget it with \
    `tofu state rm ADDRESS` or `terraform state rm ADDRESS`.";

/// Warns, unless there are no paragraphs. Terraform folds warnings that share a summary, so the
/// summary starts with `subject`.
pub(crate) fn warn(
    report: &Report,
    subject: impl Display,
    predicate: &str,
    paragraphs: &[impl Display],
) {
    let paragraphs: Vec<_> = paragraphs.iter().map(ToString::to_string).collect();
    if !paragraphs.is_empty() {
        report.warn(
            Diagnostic::new(format!("{subject} {predicate}")).detail(paragraphs.join("\n\n")),
        );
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
