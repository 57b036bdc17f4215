//! One reference page, in the registries' Markdown.

use std::fs;

use anyhow::{Context, Result};
use serde_json::json;
use testbed::repository_root;

use super::schema::{Attribute, Block};

const NOTICE: &str =
    "# Written by `make docs` from the doc comments in src/ and from examples/. Edit those.";

type Named<'a> = (&'a String, &'a Attribute);

pub(super) struct Kind {
    /// Within `docs` and within `examples`.
    pub(super) folder: &'static str,
    title: &'static str,
    example: &'static str,
}

impl Kind {
    pub(super) const RESOURCE: Self = Self {
        folder: "resources",
        title: "Resource",
        example: "resource.tf",
    };
    pub(super) const DATA_SOURCE: Self = Self {
        folder: "data-sources",
        title: "Data Source",
        example: "data-source.tf",
    };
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

pub(super) fn of_type(kind: &Kind, name: &str, block: &Block) -> Result<String> {
    let Kind { folder, title, .. } = kind;
    let summary = json!(block.description.lines().next());
    let mut parts = vec![
        format!(
            "---\n{NOTICE}\npage_title: \"{name} {title} - Windlass\"\ndescription: {summary}\n---"
        ),
        format!("# {name} ({title})"),
        block.description.clone(),
        "## Example usage".to_owned(),
        example("terraform", &format!("{folder}/{name}/{}", kind.example))?,
    ];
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
    let import = format!("{folder}/{name}/import.sh");
    if repository_root().join("examples").join(&import).exists() {
        parts.extend(["## Import".to_owned(), example("shell", &import)?]);
    }
    Ok(parts.join("\n\n") + "\n")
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
