//! Converts hashicorp/helm's `helm_release`, in the syntax of versions 2 and 3.

use super::helm_set::SETTERS;
use super::{Conversion, Rewrite};
use crate::syntax::{Entry, Member, Result, is_off, literal};

/// The arguments of `helm_release` that keep their name and meaning.
pub const UNCHANGED_HELM_ARGUMENTS: &[&str] = &[
    "atomic",
    "chart",
    "cleanup_on_fail",
    "create_namespace",
    "dependency_update",
    "description",
    "devel",
    "keyring",
    "max_history",
    "name",
    "namespace",
    "pass_credentials",
    "render_subchart_notes",
    "repository",
    "repository_ca_file",
    "repository_cert_file",
    "repository_key_file",
    "repository_password",
    "repository_username",
    "skip_crds",
    "take_ownership",
    "timeout",
    "upgrade_install",
    "values",
    "verify",
    "version",
    "wait",
    "wait_for_jobs",
];
/// These ask for what Windlass does anyway, or had no effect.
const NEEDLESS: &[&str] = &[
    "disable_crd_hooks",
    "disable_openapi_validation",
    "force_update",
    "lint",
    "replace",
    "reset_values",
];
/// These change what an upgrade does, and Windlass has nothing like them.
const UNSUPPORTED: &[&str] = &["recreate_pods", "reuse_values"];
/// The old defaults that differ from Windlass's.
const DEFAULTS: [(&str, &str); 2] = [("max_history", "0"), ("render_subchart_notes", "true")];
const OUTPUTS: [(&str, &str); 3] = [
    ("id", "name"),
    ("status", "status"),
    ("version", "chart_version"),
];
const METADATA: [(&str, &str); 5] = [
    ("app_version", "app_version"),
    ("name", "name"),
    ("namespace", "namespace"),
    ("revision", "revision"),
    ("version", "chart_version"),
];

/// The arguments that take the place of an old one.
pub(super) fn counterparts(name: &str) -> Option<Vec<&str>> {
    match name {
        "set" => Some(vec!["set", "set_string"]),
        "disable_webhooks" => Some(vec!["disable_hooks"]),
        "set_sensitive" | "postrender" => Some(vec![name]),
        _ if UNCHANGED_HELM_ARGUMENTS.contains(&name) => Some(vec![name]),
        _ => (name == "metadata" || NEEDLESS.contains(&name) || UNSUPPORTED.contains(&name))
            .then(Vec::new),
    }
}

impl Conversion<'_> {
    pub(super) fn helm_release(&mut self, arguments: &[Member]) -> Result<()> {
        let (mut unsupported, mut has_setters) = (Vec::new(), false);
        for member in arguments {
            match member.name {
                "disable_webhooks" => self.rename(member, "disable_hooks")?,
                "postrender" => self.entries.push(self.draft.attribute(member)?),
                name if SETTERS.contains(&name) => {
                    if !std::mem::replace(&mut has_setters, true) {
                        self.setters(arguments)?;
                    }
                }
                name if UNCHANGED_HELM_ARGUMENTS.contains(&name) => self.rename(member, name)?,
                name if NEEDLESS.contains(&name) => {}
                name if UNSUPPORTED.contains(&name) => match member.expression()? {
                    value if is_off(value) => {}
                    value if literal(value).is_some() => return member.unknown(),
                    value => unsupported.push(self.draft.argument(value)),
                },
                "set_wo" | "set_wo_revision" => {
                    return member.refuse(
                        "must be rewritten by hand as `values_wo` and `values_wo_version`",
                    );
                }
                _ => return member.unknown(),
            }
        }
        let missing = DEFAULTS
            .iter()
            .filter(|(name, _)| arguments.iter().all(|member| member.name != *name));
        for (index, (name, code)) in missing.enumerate() {
            self.entries.push(Entry {
                starts_paragraph: index == 0,
                ..Entry::new(*name, *code)
            });
        }
        if !unsupported.is_empty() {
            let condition = format!("!anytrue([{}])", unsupported.join(", "));
            self.require(
                "precondition",
                condition,
                "Windlass has neither recreate_pods nor reuse_values. Turn them off.",
            );
        }
        self.release_attributes();
        Ok(())
    }

    fn release_attributes(&mut self) {
        let same = UNCHANGED_HELM_ARGUMENTS.iter().map(|name| (*name, *name));
        let mut renamed: Vec<_> = same
            .chain(OUTPUTS)
            .map(|(old, new)| (old.to_owned(), Rewrite::to(format!(".{new}"))))
            .collect();
        // Version 2 has a list of one where version 3 has an object.
        for metadata in ["metadata.0", "metadata"] {
            renamed.extend(
                METADATA.map(|(old, new)| {
                    (format!("{metadata}.{old}"), Rewrite::to(format!(".{new}")))
                }),
            );
        }
        self.attributes.extend(renamed);
    }
}
