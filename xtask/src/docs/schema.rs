//! The provider's schema, as `terraform providers schema -json` prints it. OpenTofu leaves out lists and identities.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use testbed::{Cli, Workspace};

#[derive(Deserialize)]
pub(super) struct Schemas {
    pub(super) provider: Schema,
    #[serde(default, rename = "resource_schemas")]
    pub(super) resources: BTreeMap<String, Schema>,
    #[serde(default, rename = "data_source_schemas")]
    pub(super) data_sources: BTreeMap<String, Schema>,
    #[serde(default, rename = "ephemeral_resource_schemas")]
    pub(super) ephemeral_resources: BTreeMap<String, Schema>,
    #[serde(default, rename = "list_resource_schemas")]
    pub(super) list_resources: BTreeMap<String, Schema>,
    #[serde(default, rename = "resource_identity_schemas")]
    pub(super) identities: BTreeMap<String, Block>,
    #[serde(default)]
    pub(super) functions: BTreeMap<String, Function>,
}

#[derive(Deserialize)]
pub(super) struct Function {
    #[serde(default)]
    pub(super) description: String,
    pub(super) return_type: Value,
    #[serde(default)]
    pub(super) parameters: Vec<Parameter>,
}

#[derive(Deserialize)]
pub(super) struct Parameter {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) attribute: Attribute,
}

#[derive(Deserialize)]
pub(super) struct Schema {
    pub(super) block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    pub(super) description: String,
    pub(super) attributes: Attributes,
}

pub(super) type Attributes = BTreeMap<String, Attribute>;

#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "the CLI's format")]
pub(super) struct Attribute {
    #[serde(rename = "type")]
    plain: Value,
    pub(super) nested_type: Option<Nested>,
    pub(super) description: String,
    #[serde(alias = "required_for_import")]
    pub(super) required: bool,
    pub(super) optional: bool,
    sensitive: bool,
    write_only: bool,
}

#[derive(Deserialize)]
pub(super) struct Nested {
    pub(super) attributes: Attributes,
    nesting_mode: String,
}

impl Schemas {
    pub(super) fn of(provider: &Path) -> Result<Self> {
        let workspace = Workspace::new(Cli::Terraform, provider);
        let mut printed = workspace
            .run(&["providers", "schema", "-json"])
            .assert_success()
            .json();
        Ok(serde_json::from_value(
            printed["provider_schemas"]["terraform.local/windlass/windlass"].take(),
        )?)
    }

    /// The types and attributes that have no description.
    pub(super) fn undescribed(&self) -> Vec<String> {
        let types = self
            .resources
            .iter()
            .chain(&self.data_sources)
            .chain(&self.ephemeral_resources)
            .chain(&self.list_resources)
            .map(|(name, schema)| (name.as_str(), schema));
        let mut found = Vec::new();
        for (name, Schema { block }) in types.chain([("provider", &self.provider)]) {
            if block.description.is_empty() {
                found.push(name.to_owned());
            }
            find_undescribed(name, &block.attributes, &mut found);
        }
        for (name, identity) in &self.identities {
            find_undescribed(
                &format!("{name}.identity"),
                &identity.attributes,
                &mut found,
            );
        }
        for (name, function) in &self.functions {
            found.extend(function.description.is_empty().then(|| name.clone()));
            let parameters = function.parameters.iter();
            let undescribed = parameters.filter(|it| it.attribute.description.is_empty());
            found.extend(undescribed.map(|parameter| format!("{name}.{}", parameter.name)));
        }
        found
    }
}

fn find_undescribed(parent: &str, attributes: &Attributes, found: &mut Vec<String>) {
    for (name, attribute) in attributes {
        let path = format!("{parent}.{name}");
        if let Some(nested) = &attribute.nested_type {
            find_undescribed(&path, &nested.attributes, found);
        }
        if attribute.description.is_empty() {
            found.push(path);
        }
    }
}

impl Attribute {
    /// The type and how secret it is, such as "map of string, sensitive".
    pub(super) fn type_in_words(&self) -> String {
        let name = match self
            .nested_type
            .as_ref()
            .map(|nested| nested.nesting_mode.as_str())
        {
            None => type_name(&self.plain),
            Some("single") => "object".to_owned(),
            Some(collection) => format!("{collection} of object"),
        };
        match (self.write_only, self.sensitive) {
            (true, _) => format!("{name}, write-only"),
            (false, true) => format!("{name}, sensitive"),
            (false, false) => name,
        }
    }
}

pub(super) fn type_name(of: &Value) -> String {
    match (of.as_str().or(of[0].as_str()).unwrap_or_default(), &of[1]) {
        ("dynamic", _) => "any".to_owned(),
        (collection @ ("list" | "set" | "map"), element) => {
            format!("{collection} of {}", type_name(element))
        }
        (name, _) => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_missing_description_is_found_at_any_depth() {
        let nested = json!({ "nesting_mode": "list", "attributes": { "bare": {}, "told": { "description": "x" } } });
        let schemas: Schemas = serde_json::from_value(json!({
            "provider": { "block": { "description": "x" } },
            "resource_schemas": {
                "a": { "block": { "attributes": { "outer": { "description": "x", "nested_type": nested } } } },
            },
        }))
        .unwrap();
        assert_eq!(schemas.undescribed(), ["a", "a.outer.bare"]);
    }
}
