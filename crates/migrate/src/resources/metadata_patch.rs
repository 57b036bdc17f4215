//! Converts hashicorp/kubernetes's `kubernetes_labels` and `kubernetes_annotations` to patches.

use hcl_edit::expr::Expression;

use super::coercion::{convert, text, text_map};
use super::{Conversion, Rewrite};
use crate::syntax::{Entry, Member, Result, Span, Type, find, is_never_null, quote, refuse};

/// The field manager of both types, unless they name another.
pub const METADATA_PATCH_MANAGER: &str = "Terraform";

impl Conversion<'_> {
    /// `field` is `labels` or `annotations`, which names the argument and the field of `metadata` alike.
    pub(super) fn metadata_patch(
        &mut self,
        field: &str,
        arguments: &[Member],
        span: &Span,
    ) -> Result<()> {
        let (mut object, mut metadata, mut held) = (Vec::new(), Vec::new(), None);
        for member in arguments {
            match member.name {
                "api_version" => object.push(self.in_object(member, "", "apiVersion")?),
                "kind" => object.push(self.in_object(member, "", "kind")?),
                "metadata" => {
                    for part in member.nested()? {
                        if !["name", "namespace"].contains(&part.name) {
                            return part.unknown();
                        }
                        metadata.push(self.in_object(&part, "metadata", part.name)?);
                    }
                }
                "force" => {
                    let code = convert(&mut self.draft, member.expression()?, Type::Flag);
                    self.entries
                        .push(Entry::new("force", code).at(&member.span));
                }
                "field_manager" => self.rename(member, "field_manager")?,
                name if name == field => {
                    let code = self.without_nulls(member.expression()?);
                    held = Some(Entry::new(field, code).at(&member.span));
                }
                _ => return member.unknown(),
            }
        }
        let Some(held) = held.filter(|_| !metadata.is_empty()) else {
            return refuse(span, format!("it lacks `metadata` or `{field}`"));
        };
        metadata.push(held);
        object.push(Entry::new("metadata", self.draft.braces(&metadata, None)));
        // Naming the old manager makes the first apply give it the prefix of a patch, which manifests leave alone.
        if find(arguments, "field_manager").is_none() {
            self.entries.retain(|entry| entry.key != "field_manager");
            self.entries
                .push(Entry::new("field_manager", quote(METADATA_PATCH_MANAGER)));
        }
        // The old provider removed its fields, and restored no earlier value.
        self.entries
            .push(Entry::new("on_destroy", quote("release")));
        if let Some(first) = self.entries.first_mut() {
            first.starts_paragraph = true;
        }
        let object = Entry::new("object", self.draft.braces(&object, None));
        self.entries.insert(0, object.apart());
        Ok(())
    }

    /// The entry `key` of the object, or of its field `parent`.
    fn in_object(&mut self, member: &Member, parent: &str, key: &str) -> Result<Entry> {
        let (old, new) = match parent {
            "" => (member.name.to_owned(), format!(".object.{key}")),
            _ => (
                format!("{parent}.0.{key}"),
                format!(".object.{parent}.{key}"),
            ),
        };
        self.attributes.insert(old, Rewrite::to(new));
        let code = text(&mut self.draft, member.expression()?);
        Ok(Entry::new(key, code).at(&member.span))
    }

    /// The old provider left out a null entry, which a patch would set to the empty string.
    fn without_nulls(&mut self, map: &Expression) -> String {
        let entries = map.as_object();
        if entries.is_some_and(|entries| entries.iter().all(|(_, it)| is_never_null(it.expr()))) {
            return text_map(&mut self.draft, map);
        }
        let map = self.draft.operand(map);
        format!("{{ for key, value in {map} : key => tostring(value) if value != null }}")
    }
}
