//! What the user wrote to name a chart.

use std::fmt;
use std::path::{Path, PathBuf};

use url::Url;

use crate::Error;

/// A chart, and how to reach it. Empty strings and paths count as unset.
#[derive(Clone, Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an independent argument"
)]
pub struct ChartRef {
    /// A folder, an archive, a URL, `repository/name`, or a name within `repository`.
    pub chart: String,
    /// A URL, a name in Helm's `repositories.yaml`, or a folder of charts.
    pub repository: Option<String>,
    /// An exact version or a range; unset means the newest.
    pub version: Option<String>,
    /// Whether "the newest" includes prereleases.
    pub devel: bool,
    /// Fetch the dependencies that `charts/` lacks.
    pub dependency_update: bool,
    /// Require a provenance file signed by a key in `keyring`.
    pub verify: bool,
    pub keyring: Option<PathBuf>,
    pub username: Option<String>,
    pub password: Option<String>,
    /// Send the login also to other hosts that the repository's index names.
    pub pass_credentials: bool,
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub insecure_skip_tls_verify: bool,
    /// Speak to an OCI registry without TLS.
    pub plain_http: bool,
}

/// The form in which a chart is named.
#[derive(Debug, PartialEq)]
pub(crate) enum Form<'a> {
    Path(PathBuf),
    Url(&'a str),
    InRepository { url: &'a str, chart: &'a str },
    InNamedRepository { name: &'a str, chart: &'a str },
}

impl ChartRef {
    /// Whether the chart is on this machine, and so may change without a new version.
    pub fn is_local(&self) -> bool {
        matches!(self.form(), Ok(Form::Path(_)))
    }

    pub(crate) fn form(&self) -> Result<Form<'_>, Error> {
        let chart = self.chart.trim();
        if chart.is_empty() {
            return Err(Error::invalid(
                "chart",
                "`chart` is empty. Give a path, a URL or a name.",
            ));
        }
        let Some(repository) = given(self.repository.as_deref()) else {
            return Ok(form_without_repository(chart));
        };
        if is_url(chart) {
            return Err(Error::invalid(
                "chart",
                "`chart` is a URL, and `repository` is set too. Remove `repository`, or give only \
                 the chart's name.",
            ));
        }
        Ok(if let Some(folder) = file_url(repository) {
            Form::Path(folder.join(chart))
        } else if is_url(repository) {
            Form::InRepository {
                url: repository,
                chart,
            }
        } else if repository.starts_with('.') || repository.contains(std::path::is_separator) {
            Form::Path(Path::new(repository).join(chart))
        } else {
            let name = repository
                .strip_prefix('@')
                .or_else(|| repository.strip_prefix("alias:"));
            Form::InNamedRepository {
                name: name.unwrap_or(repository),
                chart,
            }
        })
    }
}

fn form_without_repository(chart: &str) -> Form<'_> {
    if let Some(path) = file_url(chart) {
        return Form::Path(path);
    }
    if is_url(chart) {
        return Form::Url(chart);
    }
    let path = Path::new(chart);
    let only_a_path = path.has_root()
        || chart.starts_with('.')
        || path.extension().is_some_and(|extension| extension == "tgz");
    match chart.split_once('/') {
        Some((name, chart)) if !only_a_path && !chart.contains('/') && !path.exists() => {
            Form::InNamedRepository { name, chart }
        }
        _ => Form::Path(path.to_owned()),
    }
}

fn is_url(text: &str) -> bool {
    text.contains("://")
}

/// Helm also takes `file://../relative`, which is no URL.
pub(crate) fn file_url(text: &str) -> Option<PathBuf> {
    let rest = text.strip_prefix("file://")?;
    let absolute = Url::parse(text).ok().filter(|_| rest.starts_with('/'));
    Some(
        absolute
            .and_then(|url| url.to_file_path().ok())
            .unwrap_or_else(|| rest.into()),
    )
}

pub(crate) fn given(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

pub(crate) fn given_path(path: Option<&Path>) -> Option<PathBuf> {
    path.filter(|path| !path.as_os_str().is_empty())
        .map(Path::to_owned)
}

/// Shows no text that could hold a login, which URLs can.
impl fmt::Debug for ChartRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Some(&self.chart).filter(|chart| !is_url(chart));
        formatter
            .debug_struct("ChartRef")
            .field("chart", &name)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_form() {
        let path = |text: &str| Form::Path(text.into());
        let named = |name, chart| Form::InNamedRepository { name, chart };
        let url = "https://charts.test/web-1.0.0.tgz";
        for (repository, chart, expected) in [
            ("", "./web", path("./web")),
            ("", "web", path("web")),
            ("", "dist/web-1.0.0.tgz", path("dist/web-1.0.0.tgz")),
            ("", "a/b/c", path("a/b/c")),
            ("", "src/oci", path("src/oci")),
            ("", "file://../web", path("../web")),
            ("", "stable/web", named("stable", "web")),
            ("", url, Form::Url(url)),
            ("stable", "src", named("stable", "src")),
            ("@stable", "web", named("stable", "web")),
            ("alias:stable", "web", named("stable", "web")),
            ("./charts", "web", path("./charts/web")),
            (
                " oci://r.test ",
                "src",
                Form::InRepository {
                    url: "oci://r.test",
                    chart: "src",
                },
            ),
        ] {
            let reference = ChartRef {
                chart: chart.to_owned(),
                repository: Some(repository.to_owned()),
                ..ChartRef::default()
            };
            assert_eq!(reference.is_local(), matches!(expected, Form::Path(_)));
            assert_eq!(reference.form().unwrap(), expected);
        }
    }
}
