//! Decides which subcharts take part in a release, under which names and with which values.
//!
//! This works on the template engine's shared maps. Helm shares the deeper parts of `global` between a chart and its
//! subcharts, and templates can see that.

mod coalesce;
mod conditions;
mod import;

use std::sync::Arc;

use go_template::{Integers, Map, Value};

use crate::chart::Content;
use crate::limits::Budget;
use crate::load::extension;
use crate::values::{as_go_writes, schema};
use crate::{Chart, Crd, Error, Metadata, Values};
use coalesce::Nulls;

/// A chart as it takes part in one release.
pub(crate) struct Resolved {
    pub content: Arc<Content>,
    /// Under its alias, and listing only the enabled dependencies.
    pub metadata: Metadata,
    /// With the subcharts' defaults and imported values, if it has dependencies.
    pub defaults: Map,
    pub subcharts: Vec<Resolved>,
}

/// Aliases multiply subcharts and their values, so all copying draws on one budget.
pub(crate) struct Resolver {
    budget: Budget,
}

impl Resolver {
    pub(crate) fn new() -> Self {
        Self {
            budget: Budget::resolved_values(),
        }
    }

    pub(crate) fn resolve(&mut self, chart: &Chart, values: &Values) -> Result<Resolved, Error> {
        let names: Vec<_> = chart
            .missing_dependencies()
            .into_iter()
            .map(|missing| missing.name.clone())
            .collect();
        if !names.is_empty() {
            return Err(Error::MissingDependencies {
                chart: chart.metadata().name.clone(),
                names,
            });
        }
        let mut resolved = Resolved::as_loaded(chart);
        if chart.content.lists_dependencies {
            self.enable(&mut resolved, &to_map(values), "")?;
        }
        self.import(&mut resolved)?;
        Ok(resolved)
    }

    /// What templates see as `.Values`.
    pub(crate) fn final_values(&mut self, chart: &Resolved, values: &Values) -> Result<Map, Error> {
        let values = to_map(values);
        self.coalesce(chart, &values, Nulls::Delete)?;
        chart.check_schemas(&values)?;
        Ok(values)
    }

    /// A copy to be resolved on its own. Defaults are replaced but never changed, so they can be shared.
    fn duplicate(&mut self, chart: &Resolved) -> Result<Resolved, Error> {
        let files = chart.content.templates.iter().chain(&chart.content.files);
        let bytes: usize = files
            .map(|file| ENTRY_BYTES + file.name.len() + file.data.len())
            .sum();
        let metadata = go_yaml::footprint(&serde_json::json!(chart.metadata));
        self.budget.spend(bytes + metadata, "Chart.yaml")?;
        Ok(Resolved {
            content: Arc::clone(&chart.content),
            metadata: chart.metadata.clone(),
            defaults: chart.defaults.clone(),
            subcharts: chart
                .subcharts
                .iter()
                .map(|subchart| self.duplicate(subchart))
                .collect::<Result<_, _>>()?,
        })
    }
}

/// Roughly what an entry of a map or list takes in memory.
const ENTRY_BYTES: usize = 64;

impl Resolved {
    fn as_loaded(chart: &Chart) -> Self {
        Self {
            content: Arc::clone(&chart.content),
            metadata: chart.metadata().clone(),
            defaults: to_map(&chart.content.defaults),
            subcharts: chart.subcharts().iter().map(Self::as_loaded).collect(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Visits this chart and then its subcharts, each with the path that its files have in a manifest.
    fn visit(&self, path: &str, visitor: &mut impl FnMut(&Self, &str)) {
        visitor(self, path);
        for subchart in &self.subcharts {
            subchart.visit(&subchart.path_under(path), visitor);
        }
    }

    pub(crate) fn path_under(&self, parent: &str) -> String {
        format!("{parent}/charts/{}", self.name())
    }

    pub(crate) fn crds(&self) -> Vec<Crd> {
        let is_manifest = |name: &str| {
            ["yaml", "yml", "json"]
                .iter()
                .any(|known| extension(name).eq_ignore_ascii_case(known))
        };
        let mut crds = Vec::new();
        self.visit(self.name(), &mut |chart, path| {
            for file in &chart.content.files {
                if file.name.starts_with("crds/") && is_manifest(file.name.as_str()) {
                    crds.push(Crd {
                        path: format!("{path}/{}", file.name),
                        data: file.data.clone(),
                    });
                }
            }
        });
        crds
    }

    fn check_schemas(&self, values: &Map) -> Result<(), Error> {
        let violations = self.violations(values, self.name(), "")?;
        if violations.is_empty() {
            Ok(())
        } else {
            Err(Error::Schema(violations))
        }
    }

    fn violations(&self, values: &Map, path: &str, prefix: &str) -> Result<Vec<String>, Error> {
        let mut violations = match &self.content.schema {
            Some(text) => {
                schema::violations(path, text, &self.content.files, &to_json(values)?, prefix)?
            }
            None => Vec::new(),
        };
        for subchart in &self.subcharts {
            if let Some(Value::Map(values)) = values.get(subchart.name()) {
                let prefix = format!("{prefix}.{}", subchart.name());
                violations.extend(subchart.violations(
                    &values,
                    &subchart.path_under(path),
                    &prefix,
                )?);
            }
        }
        Ok(violations)
    }
}

impl Chart {
    /// The files in `crds/` of the chart and of the subcharts that these values enable.
    pub fn crds(&self, values: &Values) -> Result<Vec<Crd>, Error> {
        Ok(Resolver::new().resolve(self, values)?.crds())
    }
}

/// The value at a path of keys joined by dots.
pub(crate) fn at_path(root: &Map, path: &str) -> Option<Value> {
    path.split('.')
        .try_fold(Value::Map(root.clone()), |value, key| {
            value.as_map()?.get(key)
        })
}

pub(crate) fn to_json(values: &Map) -> Result<serde_json::Value, Error> {
    let json = Value::Map(values.clone()).to_json().map_err(|_| {
        Error::file(
            "values.yaml",
            "the merged values are too large to check or to store",
        )
    })?;
    Ok(as_go_writes(json))
}

fn to_map(values: &Values) -> Map {
    Map::from_shared_json(values.clone(), Integers::Int64)
}
