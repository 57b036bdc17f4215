//! `import-values`.

use go_template::{Map, Value};
use serde_json::json;

use super::coalesce::{Nulls, fill_in};
use super::{Resolved, Resolver, at_path};
use crate::Error;

impl Resolver {
    /// Folds the subcharts' defaults, and what is imported from them, into each chart's own defaults.
    pub(super) fn import(&mut self, chart: &mut Resolved) -> Result<(), Error> {
        for subchart in &mut chart.subcharts {
            self.import(subchart)?;
        }
        if chart.metadata.dependencies.is_empty() {
            return Ok(());
        }
        let defaults = Map::default();
        self.coalesce(chart, &defaults, Nulls::Keep)?;
        let imported = Map::default();
        for dependency in &mut chart.metadata.dependencies {
            let imports: Vec<_> = dependency.import_values.iter().filter_map(paths).collect();
            for (child, parent) in &imports {
                if let Some(Value::Map(table)) =
                    at_path(&defaults, &format!("{}.{child}", dependency.name))
                {
                    fill_in(&imported, &nest(self.copy(&table)?, parent)?, Nulls::Keep);
                }
            }
            let spelled_out = imports
                .iter()
                .map(|(child, parent)| json!({"child": child, "parent": parent}));
            dependency.import_values = spelled_out.collect();
        }
        chart.defaults = self.copy(&defaults)?;
        fill_in(&chart.defaults, &imported, Nulls::Keep);
        Ok(())
    }
}

/// The path in the child and the path in the parent.
fn paths(import: &serde_json::Value) -> Option<(String, String)> {
    let path = |key| go_yaml::scalar_text(&import[key]).unwrap_or_else(|| "<nil>".to_owned());
    match import {
        serde_json::Value::String(name) => Some((format!("exports.{name}"), ".".to_owned())),
        serde_json::Value::Object(_) => Some((path("child"), path("parent"))),
        _ => None,
    }
}

fn nest(table: Map, path: &str) -> Result<Map, Error> {
    if path == "." {
        return Ok(table);
    }
    if path.split('.').count() > go_yaml::MAX_DEPTH {
        return Err(Error::file(
            "Chart.yaml",
            "a parent path in import-values nests too deep",
        ));
    }
    Ok(path.rsplit('.').fold(table, |inner, key| {
        Map::from_iter([(key, Value::Map(inner))])
    }))
}
