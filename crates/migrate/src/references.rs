//! Finds the references to the old providers' resources, and rewrites them.

use std::collections::HashMap;

use crate::file::{File, Role};
use crate::providers::{OLD_PROVIDERS, provider_of};
use crate::resources::Attributes;
use crate::syntax::{Span, Step, Traversal, Usage, label, traversals};
use crate::tree::FileId;

pub(crate) struct Reference {
    pub(crate) file: FileId,
    pub(crate) at: usize,
    /// An error says why this reference keeps the resource from being converted, whatever it names.
    traversal: Result<Traversal, &'static str>,
}

/// The references in `files`, by the address of the resource.
pub(crate) fn find<'a>(
    files: impl Iterator<Item = (FileId, &'a File)>,
) -> HashMap<String, Vec<Reference>> {
    let mut references: HashMap<_, Vec<_>> = HashMap::new();
    for (id, file) in files {
        let mut add = |address, at, traversal| {
            references.entry(address).or_default().push(Reference {
                file: id,
                at,
                traversal,
            });
        };
        // An earlier move keeps its addresses, and Terraform follows it and then the new one.
        for block in file
            .body
            .blocks()
            .filter(|block| !block.has_ident("moved") && !block.has_ident("removed"))
        {
            let obstacle = match block.ident.as_str() {
                _ if !file.role.is_editable() => {
                    Some("a linked file outside the folder being migrated refers to it")
                }
                "import" => {
                    Some("an `import` block names it; remove that block once it is applied")
                }
                "provider" if OLD_PROVIDERS.contains(&label(block, 0)) => {
                    Some("the settings that Windlass would take over refer to it")
                }
                _ => None,
            };
            for traversal in traversals(block, &|root| provider_of(root).is_some()) {
                let named = || {
                    Some(format!(
                        "{}.{}",
                        traversal.root,
                        traversal.steps.first()?.key.as_ref()?
                    ))
                };
                if let Some(address) = traversal.element_of.clone().or_else(named) {
                    add(
                        address,
                        traversal.root_span.start,
                        obstacle.map_or(Ok(traversal), Err),
                    );
                }
            }
        }
        if file.role == Role::Json {
            for (at, address) in addresses_in(&file.text) {
                add(address, at, Err("a file in JSON refers to it"));
            }
        }
    }
    references
}

fn addresses_in(text: &str) -> impl Iterator<Item = (usize, String)> {
    let mut next = 0;
    let is_separator =
        |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_-.".contains(byte);
    text.as_bytes().split(is_separator).filter_map(move |word| {
        let at = next;
        next += word.len() + 1;
        let mut parts = str::from_utf8(word).ok()?.split('.');
        let (resource_type, name) = (parts.next()?, parts.next()?);
        provider_of(resource_type).map(|_| (at, format!("{resource_type}.{name}")))
    })
}

/// What a reference needs to know of the resource's new form.
pub(crate) struct Target<'a> {
    pub(crate) address: &'a str,
    pub(crate) attributes: &'a Attributes,
    /// Whether it has `count` or `for_each`.
    pub(crate) is_repeated: bool,
}

impl Reference {
    /// The replacements that point this reference at `target`, or the reason that there are none.
    pub(crate) fn rewrite(
        &self,
        source: &str,
        target: &Target,
    ) -> Result<Vec<(Span, String)>, String> {
        let traversal = self
            .traversal
            .as_ref()
            .map_err(|obstacle| (*obstacle).to_owned())?;
        let (mut root_span, mut steps) = (traversal.root_span.clone(), &traversal.steps[..]);
        let (mut root, mut instance) = (&source[root_span.clone()], None);
        if let (None, [name, rest @ ..]) = (&traversal.element_of, steps) {
            (root, root_span.end, steps) = (target.address, name.span.end, rest);
            if let [first, rest @ ..] = steps
                && (target.is_repeated || first.is("*"))
            {
                (instance, steps) = (Some(first), rest);
            }
        }
        match traversal.usage {
            Usage::DependsOn if steps.is_empty() => return Ok(vec![(root_span, root.to_owned())]),
            Usage::Collection if target.is_repeated => {
                return Ok(vec![(root_span, root.to_owned())]);
            }
            Usage::ReplaceTriggeredBy => {
                return Err(
                    "`replace_triggered_by` names it, so the move would replace another resource"
                        .to_owned(),
                );
            }
            _ => {}
        }

        let splat = instance.filter(|step| step.is("*"));
        // After the splat `.*`, brackets index the whole result and no longer each instance.
        let is_attribute_splat = splat.is_some_and(|step| !step.has_brackets);
        let own = steps
            .iter()
            .take_while(|step| step.key.is_some() && !(is_attribute_splat && step.has_brackets));
        let steps = &steps[..own.count()];
        let found = (1..=steps.len()).rev().find_map(|length| {
            Some((
                &steps[..length],
                target.attributes.get(&path_of(&steps[..length]))?,
            ))
        });
        let Some(([first, ..], [.., last], rewrite)) =
            found.map(|(steps, rewrite)| (steps, steps, rewrite))
        else {
            return Err(match path_of(steps).as_str() {
                "" => "it is used as a whole, and the new resource has other attributes".to_owned(),
                path if is_rendered_output(target, path) => format!(
                    "its attribute `{path}` is used, which holds JSON; the new resource has YAML there, and only \
                     with `store_manifest = true`"
                ),
                path => {
                    format!("its attribute `{path}` is used, which the new resource does not have")
                }
            });
        };
        if splat.is_some() && !rewrite.before.is_empty() {
            return Err(format!(
                "its attribute `{}` is used in a splat, which cannot be rewritten",
                path_of(steps)
            ));
        }
        let path = if is_attribute_splat {
            rewrite.path.replace('[', ".").replace(']', "")
        } else {
            rewrite.path.clone()
        };
        Ok(vec![
            (root_span, format!("{}{root}", rewrite.before)),
            (first.span.start..last.span.end, path),
        ])
    }
}

fn is_rendered_output(target: &Target, path: &str) -> bool {
    target.address.starts_with("windlass_helm_release.")
        && matches!(path.split('.').next(), Some("manifest" | "resources"))
}

fn path_of(steps: &[Step]) -> String {
    steps
        .iter()
        .filter_map(|step| step.key.as_deref())
        .collect::<Vec<_>>()
        .join(".")
}
