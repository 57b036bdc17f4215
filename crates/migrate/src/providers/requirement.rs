//! Adds Windlass to `required_providers`.

use std::collections::BTreeSet;

use hcl_edit::structure::Block;

use super::{Address, WINDLASS, windlass_address};
use crate::file::{File, Role};
use crate::syntax::{Edits, find, indentation_at, members, object_members, span};
use crate::tree::{Module, Tree};

const SOURCE: &str = "terraform.local/windlass/windlass";
const IN_JSON: [&str; 2] = ["terraform", "required_providers"];

fn requirements(file: &File) -> impl Iterator<Item = &Block> {
    file.blocks("terraform")
        .flat_map(|terraform| terraform.body.get_blocks("required_providers"))
}

pub(crate) fn is_declared(tree: &Tree, module: &Module) -> bool {
    tree.files_of(module).any(|(_, file)| {
        requirements(file).any(|block| block.body.has_attribute(WINDLASS))
            || file.json_keys(&IN_JSON).any(|name| name == WINDLASS)
    })
}

/// Edits the module's `required_providers`. If there is none to edit, it returns the name and the text of a new file.
pub(crate) fn declare(
    tree: &Tree,
    module: &Module,
    edits: &mut [Edits],
) -> Option<(String, String)> {
    let blocks: Vec<_> = tree
        .files_of(module)
        .flat_map(|(id, file)| requirements(file).map(move |block| (id, file, block)))
        .collect();
    let entry = entry(blocks.iter().map(|(.., block)| *block));
    let indented = |lines: &[String], by: &str| {
        lines
            .iter()
            .flat_map(|line| ["\n", by, line])
            .collect::<String>()
    };
    if let Some((id, file, block)) = blocks
        .iter()
        .find(|(_, file, _)| file.role == Role::Ordinary)
    {
        let (Some(last), false) = (block.body.iter().last(), block.body.prefer_oneline()) else {
            let outer = indentation_at(&file.text, span(*block).start);
            let lines: Vec<_> = block
                .body
                .attributes()
                .map(|old| file.text[span(old)].to_owned())
                .chain(entry)
                .collect();
            let code = format!(
                "required_providers {{{}\n{outer}}}",
                indented(&lines, &format!("{outer}  "))
            );
            edits[*id].replace(span(*block), file.with_endings(span(*block).start, &code));
            return None;
        };
        let code = indented(&entry, indentation_at(&file.text, span(last).start));
        edits[*id].insert(
            file.line_end(span(last).end),
            &file.with_endings(span(last).end, &code),
        );
        return None;
    }
    // A module may have only one such block, but an override file adds to it.
    let has_one = blocks.iter().any(|(_, file, _)| file.role == Role::Outside)
        || tree
            .files_of(module)
            .any(|(_, file)| file.json_keys(&IN_JSON).next().is_some());
    let mut name = if has_one {
        "windlass_override.tf"
    } else {
        "windlass.tf"
    }
    .to_owned();
    while module.real_folder.join(&name).symlink_metadata().is_ok() {
        name = format!("require_{name}");
    }
    Some((
        name,
        format!(
            "terraform {{\n  required_providers {{{}\n  }}\n}}\n",
            indented(&entry, "    ")
        ),
    ))
}

/// The lines of Windlass's entry. It expects from the module's caller every alias that an old provider does.
fn entry<'a>(requirements: impl Iterator<Item = &'a Block>) -> Vec<String> {
    let entries = requirements
        .flat_map(|block| members(&block.body))
        .filter_map(|entry| object_members(entry.expression().ok()?));
    let expected = entries
        .filter_map(|fields| find(&fields, "configuration_aliases")?.as_array())
        .flatten();
    let aliases: BTreeSet<_> = expected
        .filter_map(Address::of)
        .filter(Address::is_old)
        .map(|old| windlass_address(old.alias.as_deref()))
        .collect();
    let fields = if aliases.is_empty() {
        vec![format!("  source = \"{SOURCE}\"")]
    } else {
        vec![
            format!("  source                = \"{SOURCE}\""),
            format!(
                "  configuration_aliases = [{}]",
                Vec::from_iter(aliases).join(", ")
            ),
        ]
    };
    [
        vec![format!("{WINDLASS} = {{")],
        fields,
        vec!["}".to_owned()],
    ]
    .concat()
}
