//! What the provider that does nothing needs to stand in for Windlass.

use std::path::Path;

use anyhow::Context;
use serde_json::{Map, Value};
use testbed::{Cli, Workspace};

const RESOURCES: [&str; 3] = [
    "windlass_helm_release",
    "windlass_manifest",
    "windlass_patch",
];
const DATA_SOURCES: [&str; 2] = ["windlass_helm_template", "windlass_object"];

/// The value of `IDLE_SCHEMAS`.
pub(super) fn schemas(windlass: &Path) -> anyhow::Result<String> {
    let output = Workspace::new(Cli::Tofu, windlass).run(&["providers", "schema", "-json"]);
    let printed: Value =
        serde_json::from_str(&output.stdout).with_context(|| output.to_string())?;
    let mut providers = printed["provider_schemas"]
        .as_object()
        .into_iter()
        .flatten();
    let (_, schemas) = providers.next().context("the CLI printed no schema")?;
    let resources = RESOURCES.map(|name| ("resource_schemas", name));
    let data_sources = DATA_SOURCES.map(|name| ("data_source_schemas", name));
    let blocks = (resources.into_iter().chain(data_sources))
        .map(|(group, name)| (name.to_owned(), schemas[group][name]["block"].clone()));
    Ok(Value::from(blocks.collect::<Map<_, _>>()).to_string())
}
