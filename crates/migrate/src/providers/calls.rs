//! Passes Windlass to a child module wherever the old providers are passed.

use std::{collections::BTreeMap, path::Path};

use hcl_edit::{
    expr::{Object, ObjectKey},
    structure::Block,
};

use super::{Address, Configurations, WINDLASS, windlass_address};
use crate::file::File;
use crate::report::Finding;
use crate::syntax::{Edits, label, line_start, span};
use crate::tree::{Module, Tree};

const NOT_MIGRATED: &str = "it is passed the old providers; once it uses Windlass, pass that too, or run this command here again";
const NOT_EDITABLE: &str =
    "it needs Windlass among its `providers`, but this file is outside the folder being migrated";

/// Returns whether any call is edited. `uses_windlass` tells of the module in a folder.
pub(crate) fn pass_to_modules(
    tree: &Tree,
    module: &Module,
    configurations: &Configurations,
    uses_windlass: &dyn Fn(&Path) -> bool,
    edits: &mut [Edits],
    notes: &mut impl Extend<Finding>,
) -> bool {
    let mut is_edited = false;
    for (id, file) in tree.files_of(module) {
        for call in file.blocks("module") {
            let passed = call
                .body
                .get_attribute("providers")
                .and_then(|passed| passed.value.as_object());
            let Some(passed) = passed else { continue };
            let child = local_source(call)
                .and_then(|source| module.real_folder.join(source).canonicalize().ok());
            let problem = match entries(passed, configurations) {
                Ok(entries) if entries.is_empty() => continue,
                Ok(_) if !child.is_some_and(|child| uses_windlass(&child)) => {
                    NOT_MIGRATED.to_owned()
                }
                Ok(_) if !file.role.is_editable() => NOT_EDITABLE.to_owned(),
                Ok(entries) => {
                    append(file, passed, &entries, &mut edits[id]);
                    is_edited = true;
                    continue;
                }
                Err(problem) => problem,
            };
            let message = format!("module.{}: {problem}", label(call, 0));
            notes.extend([Finding::new(file, span(call).start, message)]);
        }
    }
    is_edited
}

/// Adds entries to an object, each on a line of its own if the last one is.
fn append(file: &File, object: &Object, entries: &[String], edits: &mut Edits) {
    let Some((key, value)) = object.iter().last() else {
        return;
    };
    let (start, end) = (span(key).start, span(value.expr()).end);
    let before = &file.text[line_start(&file.text, start)..start];
    let (at, separator) = if before.trim().is_empty() && file.line_end(end) < span(object).end {
        (file.line_end(end), format!("\n{before}"))
    } else {
        (end, ", ".to_owned())
    };
    let code = format!("{separator}{}", entries.join(&separator));
    edits.insert(at, &file.with_endings(at, &code));
}

fn local_source(call: &Block) -> Option<&str> {
    call.body
        .get_attribute("source")?
        .value
        .as_str()
        .filter(|source| source.starts_with('.'))
}

/// The entries to add to a call's `providers`, which are none if it has Windlass already.
fn entries(passed: &Object, configurations: &Configurations) -> Result<Vec<String>, String> {
    let pairs = passed.iter().filter_map(|(key, value)| {
        let inner = match key {
            ObjectKey::Ident(name) => Address::parse(name.as_str()),
            ObjectKey::Expression(name) => Address::of(name)?,
        };
        Some((inner, Address::of(value.expr())?))
    });
    let pairs: Vec<_> = pairs.collect();
    if pairs.iter().any(|(inner, _)| inner.provider == WINDLASS) {
        return Ok(Vec::new());
    }
    let mut entries = BTreeMap::new();
    for (inner, outer) in pairs
        .iter()
        .filter(|(inner, outer)| inner.is_old() && outer.is_old())
    {
        let (key, value) = (
            windlass_address(inner.alias.as_deref()),
            windlass_address(configurations.alias_for(outer)?.as_deref()),
        );
        if *entries.entry(key.clone()).or_insert(value.clone()) != value {
            return Err(format!(
                "the old providers that it is passed differ in their settings, so add `{key}` to its `providers` by hand"
            ));
        }
    }
    Ok(entries
        .into_iter()
        .map(|(key, value)| format!("{key} = {value}"))
        .collect())
}
