//! Errors and warnings as Terraform shows them.

use std::fmt;

use crate::path::AttributePath;

/// A message for the user: a one-line summary, the detail below it, and the attribute it is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub summary: String,
    pub detail: String,
    pub path: Option<AttributePath>,
}

impl Diagnostic {
    pub fn new(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            detail: String::new(),
            path: None,
        }
    }

    #[must_use]
    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..self
        }
    }

    #[must_use]
    pub fn at(self, path: impl Into<AttributePath>) -> Self {
        Self {
            path: Some(path.into()),
            ..self
        }
    }

    /// Takes the first line as the summary and the rest as the detail.
    pub(crate) fn from_text(text: &str, path: Option<AttributePath>) -> Self {
        let (summary, detail) = text.split_once('\n').unwrap_or((text, ""));
        let detail = detail.trim_start_matches('\n').to_owned();
        Self {
            summary: summary.to_owned(),
            detail,
            path,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.detail.is_empty() {
            write!(formatter, "{}", self.summary)
        } else {
            write!(formatter, "{}\n\n{}", self.summary, self.detail)
        }
    }
}

impl std::error::Error for Diagnostic {}

/// The outermost message gives the summary. Its causes follow, unless it has already quoted them.
impl From<anyhow::Error> for Diagnostic {
    fn from(error: anyhow::Error) -> Self {
        let mut text = error.to_string();
        for cause in error.chain().skip(1).map(ToString::to_string) {
            if !text.contains(&cause) {
                text = format!("{text}\n{cause}");
            }
        }
        let causes = error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<Self>());
        let path = error
            .downcast_ref::<Self>()
            .into_iter()
            .chain(causes)
            .find_map(|found| found.path.clone());
        Self::from_text(&text, path)
    }
}

/// Points the error of a `Result` at an attribute.
pub trait At<T> {
    fn at(self, path: impl Into<AttributePath>) -> anyhow::Result<T>;
}

impl<T, E: Into<anyhow::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl Into<AttributePath>) -> anyhow::Result<T> {
        self.map_err(|error| Diagnostic::from(error.into()).at(path).into())
    }
}

#[cfg(test)]
mod tests {
    use anyhow::{Context, anyhow};

    use super::*;

    #[test]
    fn context_becomes_the_summary_and_the_path_survives_it() {
        let failed = Err::<(), _>(anyhow!("no such chart\nCheck its name."));
        let error = failed
            .at(AttributePath::attribute("chart"))
            .context("Cannot install web")
            .unwrap_err();
        let expected = Diagnostic::new("Cannot install web")
            .detail("no such chart\n\nCheck its name.")
            .at(AttributePath::attribute("chart"));
        assert_eq!(Diagnostic::from(error), expected);
    }

    #[test]
    fn a_cause_that_is_already_quoted_is_not_repeated() {
        let error = anyhow!("refused").context("Cannot connect: refused");
        assert_eq!(
            Diagnostic::from(error),
            Diagnostic::new("Cannot connect: refused")
        );
    }
}
