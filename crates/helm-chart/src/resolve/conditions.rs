//! Aliases, tags and conditions.

use std::mem;

use go_template::{Map, Value};

use super::coalesce::Nulls;
use super::{Resolved, Resolver, at_path};
use crate::{Dependency, Error};

impl Resolver {
    /// Gives subcharts their aliases and drops the disabled ones. `prefix` leads from the top of `values` to this
    /// chart's own. The defaults are filled into `values`.
    pub(super) fn enable(
        &mut self,
        chart: &mut Resolved,
        values: &Map,
        prefix: &str,
    ) -> Result<(), Error> {
        self.apply_aliases(chart)?;
        self.coalesce(chart, values, Nulls::Delete)?;
        for dependency in &mut chart.metadata.dependencies {
            dependency.enabled = by_condition(dependency, values, prefix)
                .unwrap_or_else(|| by_tags(dependency, values));
            if !dependency.enabled {
                chart
                    .subcharts
                    .retain(|subchart| subchart.name() != dependency.name);
            }
        }
        chart
            .metadata
            .dependencies
            .retain(|dependency| dependency.enabled);
        for subchart in &mut chart.subcharts {
            if subchart.content.lists_dependencies {
                let (prefix, own) = (format!("{prefix}{}.", subchart.name()), self.copy(values)?);
                self.enable(subchart, &own, &prefix)?;
            }
        }
        Ok(())
    }

    fn apply_aliases(&mut self, chart: &mut Resolved) -> Result<(), Error> {
        let dependencies = &mut chart.metadata.dependencies;
        let (declared, undeclared): (Vec<_>, _) = mem::take(&mut chart.subcharts)
            .into_iter()
            .partition(|subchart| {
                dependencies
                    .iter()
                    .any(|dependency| dependency.is_met_by(&subchart.metadata))
            });
        chart.subcharts = undeclared;
        for dependency in dependencies {
            let name = dependency.local_name().to_owned();
            if let Some(original) = declared
                .iter()
                .find(|subchart| dependency.is_met_by(&subchart.metadata))
            {
                let mut subchart = self.duplicate(original)?;
                subchart.metadata.name.clone_from(&name);
                chart.subcharts.push(subchart);
            }
            dependency.name = name;
        }
        Ok(())
    }
}

/// The first path that holds a boolean decides. As in Helm, a space after a comma is part of the path.
fn by_condition(dependency: &Dependency, values: &Map, prefix: &str) -> Option<bool> {
    let mut paths = dependency
        .condition
        .trim()
        .split(',')
        .filter(|path| !path.is_empty());
    paths.find_map(|path| flag(at_path(values, &format!("{prefix}{path}")).as_ref()))
}

fn by_tags(dependency: &Dependency, values: &Map) -> bool {
    let Some(Value::Map(tags)) = values.get("tags") else {
        return true;
    };
    dependency
        .tags
        .iter()
        .filter_map(|tag| flag(tags.get(tag).as_ref()))
        .max()
        .unwrap_or(true)
}

fn flag(value: Option<&Value>) -> Option<bool> {
    if let Some(&Value::Bool(flag)) = value {
        Some(flag)
    } else {
        None
    }
}
