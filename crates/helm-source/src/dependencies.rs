//! `dependency_update`: completes a chart in memory, leaving its folder as it is.

use std::path::{Path, PathBuf};

use futures::future::{BoxFuture, try_join_all};
use helm_chart::{Chart, Dependency};

use crate::access::Access;
use crate::location::Location;
use crate::reference::{Form, file_url};
use crate::versions::Wanted;
use crate::{ChartRef, Error, Sources};

/// What a chart's dependencies inherit from it.
#[derive(Clone)]
pub(crate) struct Parent {
    /// The chart's own path last, after those of the charts that led to it. Empty if it is remote.
    paths: Vec<PathBuf>,
    access: Access,
    keyring: Option<PathBuf>,
}

impl Parent {
    pub(crate) fn new(location: Location, access: Access, keyring: Option<PathBuf>) -> Self {
        match location {
            Location::Local(path) => Self {
                paths: vec![canonical(&path)],
                access,
                keyring,
            },
            Location::Remote(remote) => Self {
                paths: Vec::new(),
                access: remote.access,
                keyring,
            },
        }
    }
}

impl Sources {
    pub(crate) fn with_dependencies<'a>(
        &'a self,
        chart: Chart,
        parent: &'a Parent,
    ) -> BoxFuture<'a, Result<Chart, Error>> {
        Box::pin(async move {
            let mut fetches = Vec::new();
            for dependency in &chart.metadata().dependencies {
                let chart = &chart;
                fetches.push(async move {
                    self.dependency(chart, dependency, parent)
                        .await
                        .map_err(|cause| Error::Dependency {
                            parent: chart.metadata().name.clone(),
                            name: dependency.name.clone(),
                            cause: Box::new(cause),
                        })
                });
            }
            let mut complete = chart.clone();
            let mut added = Vec::new();
            for fetched in try_join_all(fetches).await?.into_iter().flatten() {
                // Aliases of one chart need it only once.
                if !added.contains(&fetched.digest()) {
                    added.push(fetched.digest());
                    complete = complete.with_dependency(fetched);
                }
            }
            Ok(complete)
        })
    }

    /// The chart to add, unless `charts/` already has one that fits.
    async fn dependency(
        &self,
        chart: &Chart,
        dependency: &Dependency,
        parent: &Parent,
    ) -> Result<Option<Chart>, Error> {
        if dependency.repository.is_empty() {
            return Ok(None);
        }
        let declared = Wanted::new(Some(&dependency.version), false)?;
        let present = chart
            .subcharts()
            .iter()
            .map(Chart::metadata)
            .any(|subchart| {
                subchart.name == dependency.name && declared.accepts(&subchart.version)
            });
        if present {
            return Ok(None);
        }
        if let Some(path) = file_url(&dependency.repository) {
            return self.sibling(&path, &declared, parent).await.map(Some);
        }
        let wanted = match locked_version(chart, dependency, &declared) {
            Some(version) => Wanted::new(Some(version), false)?,
            None => declared,
        };
        let reference = ChartRef {
            chart: dependency.name.clone(),
            repository: Some(dependency.repository.clone()),
            ..ChartRef::default()
        };
        let form = reference.form()?;
        if matches!(form, Form::Path(_)) {
            return Err(invalid(
                "its repository is not a URL. A folder's begins with file://.",
            ));
        }
        // A login that is merely passed on yields to the host's own.
        let access_to = |url: &url::Url, found: Access| {
            let inherited = parent.access.towards(url);
            if parent.access.is_home(url) {
                inherited.or(found)
            } else {
                found.or(inherited)
            }
        };
        let location = self.locate(form, access_to).await?;
        self.load(&location, &wanted, parent.keyring.clone())
            .await
            .map(Some)
    }

    /// A `file://` dependency, itself completed.
    async fn sibling(
        &self,
        relative: &Path,
        wanted: &Wanted,
        parent: &Parent,
    ) -> Result<Chart, Error> {
        let Some(folder) = parent.paths.last().filter(|path| path.is_dir()) else {
            return Err(invalid(
                "a packaged chart cannot depend on a folder. Package it again with `helm package \
                 --dependency-update`.",
            ));
        };
        let path = canonical(&folder.join(relative));
        if parent.paths.contains(&path) {
            return Err(invalid(
                "it depends on itself. Remove the cycle from Chart.yaml.",
            ));
        }
        let chart = self
            .load(&Location::Local(path.clone()), wanted, None)
            .await?;
        let mut parent = parent.clone();
        parent.paths.push(path);
        self.with_dependencies(chart, &parent).await
    }
}

/// Each line of the lock holds for as long as it fits `Chart.yaml`, so that editing one dependency
/// moves no other.
fn locked_version<'a>(
    chart: &'a Chart,
    dependency: &Dependency,
    declared: &Wanted,
) -> Option<&'a str> {
    // The lock has URLs where Chart.yaml has names from repositories.yaml.
    let named = !dependency.repository.contains("://");
    let repository = dependency.repository.trim_end_matches('/');
    let fits = |locked: &&Dependency| {
        locked.name == dependency.name
            && (named || locked.repository.trim_end_matches('/') == repository)
            && declared.accepts(&locked.version)
    };
    let lines = &chart.lock()?.dependencies;
    // Aliases of one chart differ only in their position.
    let position = chart
        .metadata()
        .dependencies
        .iter()
        .position(|other| std::ptr::eq(other, dependency));
    let same_line = position
        .and_then(|position| lines.get(position))
        .filter(fits);
    same_line
        .or_else(|| lines.iter().find(fits))
        .map(|locked| locked.version.as_str())
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn invalid(problem: &str) -> Error {
    Error::invalid("dependency_update", problem)
}
