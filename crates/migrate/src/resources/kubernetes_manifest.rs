//! Converts hashicorp/kubernetes's `kubernetes_manifest`.

use hcl_edit::expr::Expression;

use super::{Conversion, Rewrite};
use crate::syntax::{Entry, Item, Member, Result, find, object_members, quote};

impl Conversion<'_> {
    pub(super) fn kubernetes_manifest(&mut self, arguments: &[Member]) -> Result<()> {
        for member in arguments {
            match member.name {
                "manifest" => self.manifest(member)?,
                "wait" | "wait_for" => self.manifest_wait(member)?,
                // Server-side apply leaves the fields of others alone, and the old manager's fields are taken over.
                "computed_fields" | "field_manager" => {}
                _ => return member.unknown(),
            }
        }
        if self.entries.iter().all(|entry| entry.key != "wait") {
            self.entries.push(Entry::new("wait", "false").apart());
        }
        Ok(())
    }

    /// What may be a Secret goes into `yaml`, which a plan does not print.
    fn manifest(&mut self, member: &Member) -> Result<()> {
        let manifest = member.expression()?;
        let fields = object_members(manifest).unwrap_or_default();
        let kind = find(&fields, "kind").and_then(Expression::as_str);
        let is_printable = kind.is_some_and(|kind| kind != "Secret");
        if is_printable {
            self.rename(member, "object")?;
        } else {
            self.entries.push(
                Entry::new(
                    "yaml",
                    format!("yamlencode({})", self.draft.argument(manifest)),
                )
                .at(&member.span),
            );
        }
        // The rest of the old `object` comes from the cluster.
        for path in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
            let rewrite = if is_printable {
                Rewrite::to(format!(".object.{path}"))
            } else {
                Rewrite::wrapped("nonsensitive(yamldecode(", format!(".yaml).{path})"))
            };
            self.attributes.extend(
                ["object", "manifest"].map(|old| (format!("{old}.{path}"), rewrite.clone())),
            );
        }
        Ok(())
    }

    fn manifest_wait(&mut self, wait: &Member) -> Result<()> {
        let mut items = Vec::new();
        for member in wait.nested()? {
            match member.name {
                "rollout" => self
                    .entries
                    .push(self.draft.renamed(&member, "wait")?.apart()),
                "condition" => items.push(self.awaited_condition(&member)?),
                "fields" => items.extend(
                    member
                        .nested()?
                        .iter()
                        .map(awaited_field)
                        .collect::<Result<Vec<_>>>()?,
                ),
                _ => return member.unknown(),
            }
        }
        if !items.is_empty() {
            self.entries
                .push(Entry::new("wait_for", self.draft.list(items)).at(&wait.span));
        }
        Ok(())
    }

    pub(super) fn awaited_condition(&mut self, condition: &Member) -> Result<Item> {
        let fields = condition.nested()?;
        let (Some(kind), Some(status)) = (find(&fields, "type"), find(&fields, "status")) else {
            return condition.refuse("lacks `type` or `status`");
        };
        let code = format!(
            "{{ condition = {}, value = {} }}",
            self.draft.argument(kind),
            self.draft.argument(status)
        );
        Ok(Item::One(Entry::new("", code).at(&condition.span)))
    }
}

/// The old value is a regular expression, or `*` for any value.
fn awaited_field(field: &Member) -> Result<Item> {
    let word = field
        .expression()?
        .as_str()
        .map(|pattern| pattern.trim_start_matches('^').trim_end_matches('$'));
    let value = match word {
        Some("*") => String::new(),
        Some(word) if !word.is_empty() && word.chars().all(char::is_alphanumeric) => {
            format!(", value = {}", quote(word))
        }
        _ => return field.refuse("waits for a pattern, which `wait_for` cannot"),
    };
    Ok(Item::One(
        Entry::new("", format!("{{ field = {}{value} }}", quote(field.name))).at(&field.span),
    ))
}
