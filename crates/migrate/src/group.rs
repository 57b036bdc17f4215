//! Converts the resources of one module, or of several that share files.

use std::collections::{BTreeMap, HashMap, HashSet};

use hcl_edit::structure::Block;

use crate::providers::{Configurations, provider_of};
use crate::references::{self, Reference, Target};
use crate::report::{Finding, Report};
use crate::resources::{self, Converted, OldType};
use crate::syntax::{Draft, Edits, Refusal, Span, Variables, label, span};
use crate::tree::{FileId, Module, Tree};

/// One `resource` block of an old provider.
struct Definition<'a> {
    file: FileId,
    block: &'a Block,
    /// The positions in the group of the modules that have the file.
    modules: Vec<usize>,
}

/// What keeps a resource from being converted, which may be in another file.
type Obstacle = (FileId, Refusal);
type Replacement = (FileId, Span, String);

pub(crate) struct Group<'a> {
    tree: &'a Tree,
    modules: &'a [Module],
    configurations: &'a [Configurations],
    variables: Variables,
    /// Each module may have a block of its own for an address.
    definitions: BTreeMap<String, Vec<Definition<'a>>>,
    references: HashMap<String, Vec<Reference>>,
    /// The addresses of the resources that Windlass has already.
    taken: HashSet<String>,
    /// Where each resource is declared in JSON.
    in_json: HashMap<String, (FileId, usize)>,
}

impl<'a> Group<'a> {
    pub(crate) fn new(
        tree: &'a Tree,
        modules: &'a [Module],
        configurations: &'a [Configurations],
    ) -> Self {
        let mut files: BTreeMap<FileId, Vec<usize>> = BTreeMap::new();
        for (index, module) in modules.iter().enumerate() {
            for file in &module.files {
                files.entry(*file).or_default().push(index);
            }
        }
        let references = references::find(files.keys().map(|id| (*id, &tree.files[*id])));
        let mut group = Self {
            tree,
            modules,
            configurations,
            variables: Variables::default(),
            definitions: BTreeMap::new(),
            references,
            taken: HashSet::new(),
            in_json: HashMap::new(),
        };
        for (id, modules) in &files {
            group.index(*id, modules);
        }
        group
    }

    fn index(&mut self, id: FileId, modules: &[usize]) {
        let file = &self.tree.files[id];
        file.blocks("variable")
            .for_each(|variable| self.variables.declare(variable));
        for block in file.blocks("resource") {
            let address = format!("{}.{}", label(block, 0), label(block, 1));
            if provider_of(label(block, 0)).is_some() {
                self.definitions
                    .entry(address)
                    .or_default()
                    .push(Definition {
                        file: id,
                        block,
                        modules: modules.to_vec(),
                    });
            } else {
                self.taken.insert(address);
            }
        }
        for resource_type in file.json_keys(&["resource"]) {
            let at = file
                .text
                .find(&format!("\"{resource_type}\""))
                .unwrap_or_default();
            for address in file
                .json_keys(&["resource", resource_type])
                .map(|name| format!("{resource_type}.{name}"))
            {
                self.taken.insert(address.clone());
                self.in_json
                    .extend(provider_of(resource_type).map(|_| (address, (id, at))));
            }
        }
    }

    /// Adds the edits for every resource that can be converted, and returns the positions of the modules that have one.
    pub(crate) fn convert(&self, edits: &mut [Edits], report: &mut Report) -> HashSet<usize> {
        let mut convertible = Vec::new();
        for (address, new_address) in self.new_addresses() {
            let definitions = &self.definitions[address];
            match self.redirect_references(address, &new_address) {
                Ok(replacements) => {
                    for (file, span, text) in replacements {
                        edits[file].replace(span, text);
                    }
                    convertible.push((address, new_address));
                }
                Err(obstacle) => report.left.extend(
                    definitions
                        .iter()
                        .map(|definition| self.explain(address, definition, &obstacle)),
                ),
            }
        }
        for (address, (file, at)) in self
            .in_json
            .iter()
            .filter(|(address, _)| !self.definitions.contains_key(*address))
        {
            report.left.insert(Finding::new(
                &self.tree.files[*file],
                *at,
                format!("{address}: it is declared in a file in JSON"),
            ));
        }

        // Only now are the references within the blocks rewritten, so the blocks are converted once more.
        let mut changed = HashSet::new();
        for (address, new_address) in convertible {
            for definition in &self.definitions[address] {
                let (file, old) = (&self.tree.files[definition.file], span(definition.block));
                if let Ok(Converted { body, .. }) =
                    self.convert_block(definition, &edits[definition.file])
                {
                    let labels = new_address.replace('.', "\" \"");
                    let code = format!(
                        "resource \"{labels}\" {body}\n\nmoved {{\n  from = {address}\n  to   = {new_address}\n}}"
                    );
                    edits[definition.file]
                        .replace(old.clone(), file.with_endings(old.start, &code));
                    changed.extend(&definition.modules);
                    report.converted += 1;
                }
            }
        }
        changed
    }

    /// Many types become `windlass_manifest`, so a name that several have gets the old type as a suffix.
    fn new_addresses(&self) -> Vec<(&str, String)> {
        let plain = |address: &str| {
            let (resource_type, name) = address.split_once('.')?;
            OldType::named(resource_type)
                .map(|old_type| (format!("{}.{name}", old_type.new_type()), old_type.suffix()))
        };
        let mut claims: HashMap<String, usize> = self
            .taken
            .iter()
            .map(|address| (address.clone(), 1))
            .collect();
        for (wanted, _) in self.definitions.keys().filter_map(|address| plain(address)) {
            *claims.entry(wanted).or_default() += 1;
        }
        let mut choose = |(mut wanted, suffix): (String, &str)| {
            if claims[&wanted] > 1 {
                while claims.contains_key(&wanted) {
                    wanted = format!("{wanted}_{suffix}");
                }
                claims.insert(wanted.clone(), 1);
            }
            wanted
        };
        self.definitions
            .keys()
            .map(|address| {
                (
                    address.as_str(),
                    plain(address).map(&mut choose).unwrap_or_default(),
                )
            })
            .collect()
    }

    /// Checks that every block of the resource converts, and gives the replacements for the references to it.
    fn redirect_references(
        &self,
        address: &str,
        new_address: &str,
    ) -> Result<Vec<Replacement>, Obstacle> {
        if let Some(&(file, at)) = self.in_json.get(address) {
            return Err((
                file,
                Refusal {
                    at,
                    reason: "it is also declared in a file in JSON".to_owned(),
                },
            ));
        }
        let mut replacements = Vec::new();
        for definition in &self.definitions[address] {
            let converted = self
                .convert_block(definition, &Edits::default())
                .map_err(|refusal| (definition.file, refusal))?;
            let is_repeated = ["count", "for_each"]
                .iter()
                .any(|name| definition.block.body.has_attribute(name));
            let target = Target {
                address: new_address,
                attributes: &converted.attributes,
                is_repeated,
            };
            let is_in_scope = |reference: &&Reference| {
                definition
                    .modules
                    .iter()
                    .any(|index| self.modules[*index].files.contains(&reference.file))
            };
            for reference in self
                .references
                .get(address)
                .into_iter()
                .flatten()
                .filter(is_in_scope)
            {
                let rewritten = reference.rewrite(&self.tree.files[reference.file].text, &target);
                let rewritten = rewritten.map_err(|reason| {
                    (
                        reference.file,
                        Refusal {
                            at: reference.at,
                            reason,
                        },
                    )
                })?;
                replacements.extend(
                    rewritten
                        .into_iter()
                        .map(|(span, text)| (reference.file, span, text)),
                );
            }
        }
        Ok(replacements)
    }

    fn convert_block(&self, definition: &Definition, edits: &Edits) -> Result<Converted, Refusal> {
        let (file, block) = (&self.tree.files[definition.file], definition.block);
        let refusal = |reason| Refusal {
            at: span(block).start,
            reason,
        };
        if let Some(obstacle) = file.role.obstacle() {
            return Err(refusal(format!("it is declared in {obstacle}")));
        }
        let aliases: Result<Vec<_>, _> = definition
            .modules
            .iter()
            .map(|index| self.configurations[*index].alias_for_resource(block))
            .collect();
        let mut aliases = aliases.map_err(refusal)?;
        aliases.dedup();
        let [alias] = &aliases[..] else {
            return Err(refusal(
                "the modules that share this file configure their providers differently".to_owned(),
            ));
        };
        let draft = Draft::new(&file.text, block, edits, &self.variables);
        resources::convert(
            draft,
            block,
            &self.modules[definition.modules[0]].real_folder,
            alias.as_deref(),
        )
    }

    fn explain(
        &self,
        address: &str,
        definition: &Definition,
        (file, refusal): &Obstacle,
    ) -> Finding {
        let cause = Finding::new(&self.tree.files[*file], refusal.at, refusal.reason.clone());
        let mut finding = Finding::new(
            &self.tree.files[definition.file],
            span(definition.block).start,
            format!("{address}: {}", cause.message),
        );
        if (&cause.path, cause.line) != (&finding.path, finding.line) {
            finding.message = format!(
                "{} ({}:{})",
                finding.message,
                cause.path.display(),
                cause.line
            );
        }
        finding
    }
}
