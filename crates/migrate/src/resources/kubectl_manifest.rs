//! Converts the `kubectl_manifest` of alekc/kubectl and gavinbunney/kubectl.

use std::path::Path;

use super::yaml_text::Facts;
use super::{Conversion, Rewrite};
use crate::syntax::{Entry, Item, Member, Result, find, is_off, quote};

/// These ask for what Windlass does anyway.
const NEEDLESS: &[&str] = &[
    "delete_cascade",
    "field_manager",
    "force_conflicts",
    "sensitive_fields",
    "server_side_apply",
    "validate_schema",
    "wait",
];
/// The old provider waits for the rollout of these kinds alone.
const AWAITED: [&str; 4] = ["APIService", "DaemonSet", "Deployment", "StatefulSet"];
const HAS_SEVERAL_DOCUMENTS: &str =
    "has several documents, of which the kubectl provider applied only the first";
const OVERRIDES: &str = "replaces a namespace that the YAML may name, while Windlass's `namespace` only fills in a missing one";
const ONE_DOCUMENT_ONLY: &str = "The kubectl provider applied only the first document of this YAML, and Windlass would apply them all.";

impl Conversion<'_> {
    pub(super) fn kubectl_manifest(&mut self, arguments: &[Member], folder: &Path) -> Result<()> {
        let facts = find(arguments, "yaml_body")
            .map(|yaml| Facts::of(yaml, folder))
            .unwrap_or_default();
        let has_rollout = facts
            .kind
            .as_deref()
            .is_none_or(|kind| AWAITED.contains(&kind));
        for member in arguments {
            match member.name {
                "yaml_body" if facts.has_one_document == Some(false) => {
                    return member.refuse(HAS_SEVERAL_DOCUMENTS);
                }
                "yaml_body" => self.rename(member, "yaml")?,
                "override_namespace" | "apply_only" | "force_new"
                    if is_off(member.expression()?) => {}
                "override_namespace" if facts.names_a_namespace == Some(false) => {
                    self.rename(member, "namespace")?;
                }
                "override_namespace" => return member.refuse(OVERRIDES),
                "wait_for_rollout" if has_rollout => self.rename(member, "wait")?,
                "wait_for_rollout" => {}
                "wait_for" => self.kubectl_wait_for(member)?,
                "ignore_fields" => self.kubectl_ignore_fields(member)?,
                name if NEEDLESS.contains(&name) => {}
                _ => return member.unknown(),
            }
        }
        if !has_rollout {
            self.entries.push(Entry::new("wait", "false"));
        }
        if facts.has_one_document.is_none() {
            self.require(
                "postcondition",
                r#"length(regexall("(?m)^\"?kind\"?:", self.yaml)) < 2"#.to_owned(),
                ONE_DOCUMENT_ONLY,
            );
        }
        for (old, path) in [
            ("name", "metadata.name"),
            ("kind", "kind"),
            ("api_version", "apiVersion"),
        ] {
            self.attributes.insert(
                old.to_owned(),
                Rewrite::wrapped("nonsensitive(yamldecode(", format!(".yaml).{path})")),
            );
        }
        if self.attributes.contains_key("override_namespace") {
            self.attributes
                .insert("namespace".to_owned(), Rewrite::to(".namespace"));
        }
        Ok(())
    }

    fn kubectl_ignore_fields(&mut self, member: &Member) -> Result<()> {
        let paths = member.expression()?.as_array().and_then(|paths| {
            paths
                .iter()
                .map(|path| field_path(path.as_str()?))
                .collect::<Option<Vec<_>>>()
        });
        let Some(paths) = paths else {
            return member.refuse("is not a list of literal, unambiguous paths");
        };
        self.ignored_fields
            .extend(paths.iter().map(|path| quote(path)));
        Ok(())
    }

    fn kubectl_wait_for(&mut self, wait_for: &Member) -> Result<()> {
        let mut items = Vec::new();
        for member in wait_for.nested()? {
            let fields = member.nested()?;
            items.push(
                match (member.name, find(&fields, "key"), find(&fields, "value")) {
                    ("condition", ..) => self.awaited_condition(&member)?,
                    ("field", Some(key), Some(value))
                        if find(&fields, "value_type")
                            .is_none_or(|kind| kind.as_str() == Some("eq"))
                            && let Some(path) = key.as_str() =>
                    {
                        let code = format!(
                            "{{ field = {}, value = {} }}",
                            quote(&path.replace(".[", "[")),
                            self.draft.argument(value)
                        );
                        Item::One(Entry::new("", code).at(&member.span))
                    }
                    _ => {
                        return member.refuse(
                            "waits for a pattern or a computed path, which `wait_for` cannot",
                        );
                    }
                },
            );
        }
        self.entries
            .push(Entry::new("wait_for", self.draft.list(items)).at(&wait_for.span));
        Ok(())
    }
}

/// Rewrites a path whose steps are all joined by dots, such as `spec.containers.0.image`.
fn field_path(dotted: &str) -> Option<String> {
    let steps: Vec<_> = dotted.split('.').collect();
    let mut path = String::new();
    for (index, step) in steps.iter().enumerate() {
        if step.is_empty()
            || !step
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        {
            return None;
        }
        path = if step.parse::<usize>().is_ok() {
            format!("{path}[{step}]")
        } else {
            format!("{path}.{step}")
        };
        // The keys of these maps may have dots of their own.
        if matches!(*step, "annotations" | "labels" | "data") && index + 1 < steps.len() {
            path = format!("{path}[{:?}]", steps[index + 1..].join("."));
            break;
        }
    }
    path.strip_prefix('.').map(str::to_owned)
}
