//! One reference page, in the registries' Markdown.

use std::fs;

use anyhow::{Context, Result};
use serde_json::json;
use testbed::repository_root;

use super::schema::{Attribute, Block, Function, type_name};

const NOTICE: &str =
    "# Written by `make docs` from the doc comments in src/ and from examples/. Edit those.";

type Named<'a> = (&'a String, &'a Attribute);

pub(super) struct Kind {
    /// Within `docs` and within `examples`.
    pub(super) folder: &'static str,
    title: &'static str,
    example: &'static str,
    /// The CLIs that have this kind, unless all do.
    needs: Option<&'static str>,
}

impl Kind {
    pub(super) const RESOURCE: Self = Self {
        folder: "resources",
        title: "Resource",
        example: "resource.tf",
        needs: None,
    };
    pub(super) const DATA_SOURCE: Self = Self {
        folder: "data-sources",
        title: "Data Source",
        example: "data-source.tf",
        needs: None,
    };
    pub(super) const EPHEMERAL_RESOURCE: Self = Self {
        folder: "ephemeral-resources",
        title: "Ephemeral Resource",
        example: "ephemeral-resource.tf",
        needs: Some("Terraform 1.10 or OpenTofu 1.11, or later"),
    };
    pub(super) const LIST_RESOURCE: Self = Self {
        folder: "list-resources",
        title: "List Resource",
        example: "list-resource.tfquery.hcl",
        needs: Some("`terraform query`, of Terraform 1.14 or later"),
    };
    pub(super) const FUNCTION: Self = Self {
        folder: "functions",
        title: "Function",
        example: "function.tf",
        needs: Some("Terraform 1.8 or OpenTofu 1.7, or later"),
    };
    pub(super) const ALL: [Self; 5] = [
        Self::RESOURCE,
        Self::DATA_SOURCE,
        Self::EPHEMERAL_RESOURCE,
        Self::LIST_RESOURCE,
        Self::FUNCTION,
    ];
}

pub(super) fn index(provider: &Block) -> Result<String> {
    let settings = [list(provider.attributes.iter(), "")]
        .into_iter()
        .chain(nested_sections(&provider.attributes, ""));
    Ok(include_str!("index.md")
        .replace("{{description}}", &provider.description)
        .replace(
            "{{example}}",
            &example("terraform", "provider/provider.tf")?,
        )
        .replace("{{settings}}", &settings.collect::<Vec<_>>().join("\n\n")))
}

pub(super) fn of_resource(name: &str, block: &Block, identity: Option<&Block>) -> Result<String> {
    let mut parts = sections(&Kind::RESOURCE, name, block)?;
    let path = |file| format!("{}/{name}/{file}", Kind::RESOURCE.folder);
    if repository_root()
        .join("examples")
        .join(path("import.sh"))
        .exists()
    {
        parts.extend([
            "## Import".to_owned(),
            example("shell", &path("import.sh"))?,
        ]);
    }
    if let Some(identity) = identity {
        parts.extend([
            "Terraform 1.12 or later also imports by identity:".to_owned(),
            example("terraform", &path("import-by-identity.tf"))?,
            list(identity.attributes.iter(), ""),
        ]);
    }
    Ok(join(&parts))
}

pub(super) fn of_type(kind: &Kind, name: &str, block: &Block) -> Result<String> {
    Ok(join(&sections(kind, name, block)?))
}

pub(super) fn of_function(name: &str, function: &Function) -> Result<String> {
    let mut parts = opening(&Kind::FUNCTION, name, &function.description)?;
    let names: Vec<_> = function
        .parameters
        .iter()
        .map(|it| it.name.as_str())
        .collect();
    let (names, result) = (names.join(", "), type_name(&function.return_type));
    let parameters = function.parameters.iter();
    parts.extend([
        "## Signature".to_owned(),
        format!("```text\nprovider::windlass::{name}({names}) {result}\n```"),
        list(parameters.map(|it| (&it.name, &it.attribute)), ""),
    ]);
    Ok(join(&parts))
}

fn join(parts: &[String]) -> String {
    parts.join("\n\n") + "\n"
}

/// The front matter, the description and the example.
fn opening(kind: &Kind, name: &str, description: &str) -> Result<Vec<String>> {
    let Kind { folder, title, .. } = kind;
    let summary = json!(description.lines().next());
    let mut parts = vec![
        format!(
            "---\n{NOTICE}\npage_title: \"{name} {title} - Windlass\"\ndescription: {summary}\n---"
        ),
        format!("# {name} ({title})"),
        description.to_owned(),
    ];
    parts.extend(kind.needs.map(|versions| format!("It needs {versions}.")));
    parts.extend([
        "## Example usage".to_owned(),
        example("terraform", &format!("{folder}/{name}/{}", kind.example))?,
    ]);
    Ok(parts)
}

fn sections(kind: &Kind, name: &str, block: &Block) -> Result<Vec<String>> {
    let mut parts = opening(kind, name, &block.description)?;
    let (arguments, outputs): (Vec<_>, Vec<_>) = block
        .attributes
        .iter()
        .partition(|(_, attribute)| attribute.required || attribute.optional);
    for (heading, attributes) in [("## Arguments", arguments), ("## Outputs", outputs)] {
        if !attributes.is_empty() {
            parts.extend([heading.to_owned(), list(attributes.iter().copied(), "")]);
            parts.extend(nested_sections(attributes, ""));
        }
    }
    Ok(parts)
}

fn example(language: &str, path: &str) -> Result<String> {
    let text = fs::read_to_string(repository_root().join("examples").join(path));
    Ok(format!(
        "```{language}\n{}\n```",
        text.with_context(|| format!("Cannot read examples/{path}"))?
            .trim()
    ))
}

/// A line for each attribute, the required ones first.
fn list<'a>(attributes: impl Iterator<Item = Named<'a>>, prefix: &str) -> String {
    let mut attributes: Vec<_> = attributes.collect();
    attributes.sort_by_key(|(_, attribute)| !attribute.required);
    let lines = attributes.into_iter().map(|(name, attribute)| {
        let label = match attribute.nested_type {
            Some(_) => format!("[`{name}`](#nested--{prefix}{name})"),
            None => format!("`{name}`"),
        };
        let required = if attribute.required { ", required" } else { "" };
        let description = attribute
            .description
            .replace('\n', "\n  ")
            .replace("\n  \n", "\n\n");
        format!(
            "- {label} ({}{required}) {description}",
            attribute.type_in_words()
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn nested_sections<'a>(
    attributes: impl IntoIterator<Item = Named<'a>>,
    prefix: &str,
) -> Vec<String> {
    let mut sections = Vec::new();
    for (name, attribute) in attributes {
        if let Some(nested) = &attribute.nested_type {
            let path = format!("{prefix}{name}");
            let prefix = format!("{path}.");
            sections.push(format!("<a id=\"nested--{path}\"></a>\n### `{path}`"));
            sections.push(list(nested.attributes.iter(), &prefix));
            sections.extend(nested_sections(&nested.attributes, &prefix));
        }
    }
    sections
}
