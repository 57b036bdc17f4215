//! Warnings and errors that name the resource they are about.

use std::fmt::Display;

use kube_ops::{Error, ObjectRef, listing};
use protocol::{Diagnostic, Report};

/// Warns, unless there is nothing to say. Terraform folds warnings that share a summary, so the
/// summary starts with `subject`.
pub(crate) fn warn(
    report: &Report,
    subject: impl Display,
    what: &str,
    paragraphs: &[impl Display],
) {
    let paragraphs: Vec<_> = paragraphs.iter().map(ToString::to_string).collect();
    if !paragraphs.is_empty() {
        report.warn(Diagnostic::new(format!("{subject} {what}")).detail(paragraphs.join("\n\n")));
    }
}

/// A paragraph that lists `objects`, if there are any.
pub(super) fn objects_under<'a>(
    heading: &str,
    objects: impl Iterator<Item = &'a ObjectRef>,
) -> Option<String> {
    let lines = listing(objects);
    (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
}

pub(crate) fn failure(subject: impl Display, error: &Error) -> anyhow::Error {
    failure_with(subject, error, [])
}

/// The failure of a refresh or a destroy, which leaves the resource in state.
pub(crate) fn failure_in_state(subject: impl Display, error: &Error) -> anyhow::Error {
    failure_with(subject, error, forget_hint(error))
}

pub(super) fn failure_with(
    subject: impl Display,
    error: &Error,
    advice: impl IntoIterator<Item = String>,
) -> anyhow::Error {
    let paragraphs: Vec<_> = [error.to_string()].into_iter().chain(advice).collect();
    Diagnostic::new(format!("{subject} {}", error.summary()))
        .detail(paragraphs.join("\n\n"))
        .into()
}

/// The way out when a cluster no longer answers at all.
pub(crate) fn forget_hint(error: &Error) -> Option<String> {
    error.is_access_failure().then(|| {
        "The resource stays in state. If its cluster is gone for good, forget it with \
         `tofu state rm ADDRESS` or `terraform state rm ADDRESS`."
            .to_owned()
    })
}
