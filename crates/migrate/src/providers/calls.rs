//! Passes Windlass to a child module wherever the old providers are passed.

use std::{collections::BTreeMap, path::Path};

use hcl_edit::{
    expr::{Object, ObjectKey},
    structure::Block,
};

use super::{Address, Configurations, WINDLASS, windlass_address};
use crate::report::Finding;
use crate::syntax::{Edits, find, indentation_at, label, line_start, members, span};
use crate::tree::{Module, Tree};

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
            let Some(passed) = find(&members(&call.body), "providers") else {
                continue;
            };
            let Some((last_key, last)) = passed.as_object().and_then(|passed| passed.iter().last())
            else {
                continue;
            };
            let child = local_source(call)
                .and_then(|source| module.real_folder.join(source).canonicalize().ok());
            let entries = passed
                .as_object()
                .map_or(Ok(Vec::new()), |passed| entries(passed, configurations));
            let problem = match entries {
                Ok(entries) if entries.is_empty() => continue,
                Ok(_) if !child.is_some_and(|child| uses_windlass(&child)) => "it is passed the old providers; once it uses Windlass, pass that too, or run this command here again".to_owned(),
                Ok(_) if !file.role.is_editable() => "it needs Windlass among its `providers`, but this file is outside the folder being migrated".to_owned(),
                Ok(entries) => {
                    let (start, end) = (span(last_key).start, span(last.expr()).end);
                    let is_on_own_line = file.text[line_start(&file.text, start)..start].trim().is_empty() && file.line_end(end) < span(passed).end;
                    let (at, separator) = if is_on_own_line { (file.line_end(end), format!("\n{}", indentation_at(&file.text, start))) } else { (end, ", ".to_owned()) };
                    edits[id].insert(at, &file.with_endings(at, &format!("{separator}{}", entries.join(&separator))));
                    is_edited = true;
                    continue;
                }
                Err(problem) => problem,
            };
            notes.extend([Finding::new(
                file,
                span(call).start,
                format!("module.{}: {problem}", label(call, 0)),
            )]);
        }
    }
    is_edited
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
