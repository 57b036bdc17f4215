//! Tells what a `yaml_body` holds, as far as the module's files show it.

use std::{fs, path::Path};

use hcl_edit::{expr::Expression, template::Element};

use crate::syntax::{find, object_members, steps_of};

/// What is certain about a YAML text. Each part is `None` if only a plan can tell.
#[derive(Default)]
pub(super) struct Facts {
    pub(super) has_one_document: Option<bool>,
    pub(super) kind: Option<String>,
    pub(super) names_a_namespace: Option<bool>,
}

impl Facts {
    pub(super) fn of(yaml: &Expression, folder: &Path) -> Self {
        let call = yaml
            .as_func_call()
            .and_then(|call| Some((call.name.name.as_str(), call.args.get(0)?)));
        let text = match (yaml, call) {
            (_, Some(("yamlencode" | "jsonencode", object))) => return Self::of_object(object),
            (_, Some(("file" | "templatefile", path))) => {
                path_in_module(path).and_then(|path| fs::read_to_string(folder.join(path)).ok())
            }
            (Expression::String(text), _) => Some(text.value().clone()),
            (Expression::HeredocTemplate(heredoc), _) => Some(heredoc.template.to_string()),
            _ => None,
        };
        text.map_or_else(Self::default, |text| Self::of_text(&text))
    }

    fn of_object(object: &Expression) -> Self {
        let fields = object_members(object).unwrap_or_default();
        let metadata = find(&fields, "metadata").and_then(object_members);
        Self {
            has_one_document: Some(true),
            kind: find(&fields, "kind")
                .and_then(Expression::as_str)
                .map(str::to_owned),
            names_a_namespace: metadata.map(|metadata| find(&metadata, "namespace").is_some()),
        }
    }

    /// The text may be a template, which no YAML parser reads. So only its outline is read, by lines.
    fn of_text(text: &str) -> Self {
        let lines: Vec<_> = text
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'))
            .collect();
        let margin = lines
            .iter()
            .map(|line| line.len() - line.trim_start_matches(' ').len())
            .min()
            .unwrap_or_default();
        let lines: Vec<_> = lines.iter().map(|line| &line[margin..]).collect();
        let documents = lines
            .split(|line| line.starts_with("---"))
            .filter(|document| !document.is_empty())
            .count();
        let is_open = lines.iter().any(|line| is_template(line));

        let kind = lines
            .iter()
            .find_map(|line| line.strip_prefix("kind:"))
            .map(|kind| kind.trim().trim_matches(['"', '\'']));
        let metadata = lines
            .iter()
            .position(|line| line.starts_with("metadata:"))
            .map(|start| {
                let length = lines[start + 1..]
                    .iter()
                    .take_while(|line| line.starts_with(' '))
                    .count();
                &lines[start..=start + length]
            });
        let is_plain = |lines: &&[&str]| {
            !is_open
                && !lines[0].contains(['$', '*'])
                && !lines.iter().any(|line| is_template(line.trim_start()))
        };
        Self {
            has_one_document: (documents > 1 || !is_open).then_some(documents <= 1),
            kind: kind
                .filter(|kind| kind.chars().all(char::is_alphanumeric))
                .map(str::to_owned),
            names_a_namespace: metadata.filter(is_plain).map(|lines| {
                lines
                    .iter()
                    .any(|line| line.replace(['"', '\'', ' '], "").contains("namespace:"))
            }),
        }
    }
}

/// Whether a line opens with a part of a template, which may stand for any text.
fn is_template(line: &str) -> bool {
    line.starts_with("${") || line.starts_with("%{")
}

/// The path within the module that `"${path.module}/..."` names.
fn path_in_module(path: &Expression) -> Option<String> {
    if let Some(relative) = path.as_str() {
        return Some(relative.to_owned());
    }
    let elements: Vec<_> = path.as_string_template()?.iter().collect();
    let [Element::Interpolation(folder), Element::Literal(rest)] = elements[..] else {
        return None;
    };
    let (root, steps) = steps_of(&folder.expr)?;
    (root == "path" && steps.first()?.is("module")).then(|| format!(".{}", rest.as_str()))
}
