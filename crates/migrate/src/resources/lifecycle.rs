//! Converts a `lifecycle` block.

use hcl_edit::expr::Expression;

use super::{Conversion, OldType, helm_release, typed};
use crate::syntax::{Entry, Member, Result, quote, refuse, span, steps_of};

impl Conversion<'_> {
    /// `block` is `precondition` or `postcondition`.
    pub(super) fn require(&mut self, block: &str, condition: String, message: &str) {
        let entries = [
            Entry::new("condition", condition),
            Entry::new("error_message", quote(message)),
        ];
        let body = self.draft.braces(&entries, None);
        self.conditions
            .push(Entry::new("", format!("{block} {body}")).apart());
    }

    pub(super) fn lifecycle(
        &mut self,
        old_type: OldType,
        old: Option<&Member>,
    ) -> Result<Option<Entry>> {
        let mut entries = Vec::new();
        for member in old.map(Member::nested).transpose()?.unwrap_or_default() {
            if member.name == "ignore_changes" {
                let code = self.ignore_changes(old_type, &member)?;
                entries.extend(code.map(|code| Entry::new(member.name, code).at(&member.span)));
            } else {
                entries.push(self.draft.kept(&member));
            }
        }
        entries.append(&mut self.conditions);
        if entries.is_empty() {
            return Ok(None);
        }
        let origin = old.map(|member| member.span.clone());
        let code = format!("lifecycle {}", self.draft.braces(&entries, origin.as_ref()));
        Ok(Some(Entry {
            origin,
            ..Entry::new("", code).apart()
        }))
    }

    /// What a typed resource ignored is left to others with `ignore_fields`, as its changes would otherwise be drift.
    fn ignore_changes(&mut self, old_type: OldType, member: &Member) -> Result<Option<String>> {
        let Some(ignored) = member.expression()?.as_array() else {
            return member.refuse("is `all`, which would also keep Windlass from repairing or taking over the objects");
        };
        let mut kept = Vec::new();
        for item in ignored {
            let path = path_of(item).unwrap_or_default();
            match (old_type, &path[..]) {
                (OldType::Typed(kind), [first, ..])
                    if let Some(field) = typed::field_path(kind, &path) =>
                {
                    self.ignored_fields.push(quote(&field));
                    // The new attributes hold what is configured, and no longer what others made of it.
                    let prefix = if path.len() > 2 {
                        path[..3].join(".")
                    } else {
                        first.clone()
                    };
                    self.attributes
                        .retain(|attribute, _| !attribute.starts_with(&prefix));
                }
                (OldType::HelmRelease, [name])
                    if let Some(names) = helm_release::counterparts(name) =>
                {
                    kept.extend(names.into_iter().map(str::to_owned));
                }
                (OldType::HelmRelease, [name, ..]) if name == "values" => {
                    kept.push(self.draft.code(item));
                }
                (OldType::KubectlManifest, [name]) if name == "yaml_body" => {
                    kept.push("yaml".to_owned());
                }
                _ => {
                    return refuse(
                        &span(item),
                        "this entry of `ignore_changes` has no counterpart in Windlass",
                    );
                }
            }
        }
        Ok((!kept.is_empty()).then(|| format!("[{}]", kept.join(", "))))
    }
}

fn path_of(item: &Expression) -> Option<Vec<String>> {
    // Old configurations quote the path.
    if let Some(quoted) = item.as_str() {
        return path_of(&quoted.parse().ok()?);
    }
    let (root, steps) = steps_of(item)?;
    std::iter::once(Some(root.to_owned()))
        .chain(steps.into_iter().map(|step| step.key))
        .collect()
}
