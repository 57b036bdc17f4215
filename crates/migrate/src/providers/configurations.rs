//! Decides which configuration of Windlass takes the place of each old one.
//!
//! Old configurations with the same alias become one only if their settings for the cluster are written alike.
//! Otherwise each gets an alias of its own, since they may be for different clusters.

use std::collections::{HashMap, HashSet};

use hcl_edit::structure::Block;

use super::settings::Settings;
use super::{Address, OLD_PROVIDERS, WINDLASS, provider_of, windlass_address};
use crate::report::Finding;
use crate::syntax::{Draft, Edits, Variables, find, label, members, span};
use crate::tree::{FileId, Module, Tree};

/// The alias of a configuration of Windlass, or the reason that there is none.
type Counterpart = Result<Option<String>, String>;

#[derive(Default)]
pub(crate) struct Configurations {
    counterparts: HashMap<Address, Counterpart>,
    /// The providers that are configured where their settings cannot be read.
    unreadable: HashMap<&'static str, &'static str>,
    /// The code of each new block, with the file and the position to put it at.
    blocks: Vec<(FileId, usize, String)>,
    notes: Vec<Finding>,
    had_windlass: bool,
}

/// A `provider` block.
struct Configured<'a> {
    address: Address,
    file: FileId,
    block: &'a Block,
    settings: Result<Settings<'a>, String>,
}

impl Configurations {
    pub(crate) fn of(tree: &Tree, module: &Module) -> Self {
        let mut this = Self::default();
        let (windlass, mut old): (Vec<_>, Vec<_>) = this
            .read(tree, module)
            .into_iter()
            .partition(|configured| configured.address.provider == WINDLASS);
        let mut existing: HashMap<_, _> = windlass
            .into_iter()
            .map(|configured| (configured.address.alias, configured.settings.ok()))
            .collect();
        if this.unreadable.contains_key(WINDLASS) {
            existing.insert(None, None);
        }
        this.had_windlass = !existing.is_empty();

        let resources = tree
            .files_of(module)
            .flat_map(|(_, file)| file.blocks("resource"));
        let mut inherited: HashSet<_> = resources.filter_map(address_for).collect();
        for configured in &old {
            inherited.remove(&configured.address);
        }
        // Helm's block goes first, because it may have settings that the others lack.
        old.sort_by_key(|configured| configured.address.provider != "helm");
        for configured in &old {
            let counterpart = configured.settings.clone().and_then(|settings| {
                let alias = &configured.address.alias;
                let mut peers = old.iter().filter(|peer| peer.address.alias == *alias);
                let is_shared = peers.all(|peer| {
                    peer.settings
                        .as_ref()
                        .is_ok_and(|peer| peer.has_cluster_of(&settings))
                }) && (settings.is_empty()
                    || inherited.iter().all(|address| address.alias != *alias));
                this.counterpart(tree, configured, settings, is_shared, &mut existing)
            });
            this.counterparts
                .insert(configured.address.clone(), counterpart);
        }
        this
    }

    fn read<'a>(&mut self, tree: &'a Tree, module: &'a Module) -> Vec<Configured<'a>> {
        let mut found = Vec::new();
        let known = |name: &str| {
            OLD_PROVIDERS
                .into_iter()
                .chain([WINDLASS])
                .find(|known| *known == name)
        };
        for (id, file) in tree.files_of(module) {
            let blocks = file
                .blocks("provider")
                .filter(|block| known(label(block, 0)).is_some());
            if let Some(obstacle) = file.role.obstacle() {
                let names = blocks
                    .map(|block| label(block, 0))
                    .chain(file.json_keys(&["provider"]));
                self.unreadable
                    .extend(names.filter_map(known).map(|name| (name, obstacle)));
                continue;
            }
            for block in blocks {
                let alias = find(&members(&block.body), "alias")
                    .and_then(|alias| alias.as_str())
                    .map(str::to_owned);
                let settings = Settings::of(block).map_err(|refusal| {
                    format!(
                        "in its provider's settings, {} ({}:{})",
                        refusal.reason,
                        file.path.display(),
                        file.line(refusal.at)
                    )
                });
                found.push(Configured {
                    address: Address {
                        provider: label(block, 0).to_owned(),
                        alias,
                    },
                    file: id,
                    block,
                    settings,
                });
            }
        }
        found.retain(|configured| {
            !self
                .unreadable
                .contains_key(configured.address.provider.as_str())
                || configured.address.provider == WINDLASS
        });
        found
    }

    fn counterpart<'a>(
        &mut self,
        tree: &Tree,
        old: &Configured,
        settings: Settings<'a>,
        is_shared: bool,
        existing: &mut HashMap<Option<String>, Option<Settings<'a>>>,
    ) -> Counterpart {
        let Address { provider, alias } = &old.address;
        let own = Some(
            alias
                .as_ref()
                .map_or_else(|| provider.clone(), |alias| format!("{provider}_{alias}")),
        );
        let (file, block) = (&tree.files[old.file], span(old.block));
        let note = |message: &str| {
            Finding::new(file, block.start, format!("provider {provider}: {message}"))
        };
        self.notes
            .extend(settings.notes.iter().map(|message| note(message)));
        let covers = |name: &&Option<String>| {
            existing.get(*name).is_some_and(|windlass| {
                windlass
                    .as_ref()
                    .is_some_and(|windlass| windlass.covers(&settings))
            })
        };
        if let Some(found) = [alias, &own].into_iter().find(covers) {
            return Ok(found.clone());
        }

        let name = if is_shared && !existing.contains_key(alias) {
            alias.clone()
        } else {
            own
        };
        let address = windlass_address(name.as_deref());
        if existing.contains_key(&name) {
            return Err(format!(
                "the provider {address} exists already, with other settings than its provider has"
            ));
        } else if name != *alias {
            let cause = "its settings differ from those of the other providers";
            self.notes.push(note(&format!(
                "{cause}, so it becomes {address}, which child modules do not inherit"
            )));
        }
        let variables = Variables::default();
        let draft = Draft::new(&file.text, old.block, &Edits::default(), &variables);
        let code = settings
            .write(draft, name.as_deref())
            .map_err(|refusal| format!("in its provider's settings, {}", refusal.reason))?;
        self.blocks.push((
            old.file,
            file.line_end(block.end),
            file.with_endings(block.start, &format!("\n\n{code}")),
        ));
        existing.insert(name.clone(), Some(settings));
        Ok(name)
    }

    /// A configuration that the module inherits or is passed keeps its alias.
    pub(super) fn alias_for(&self, old: &Address) -> Counterpart {
        match self.unreadable.get(old.provider.as_str()) {
            Some(obstacle) => Err(format!("its provider is configured in {obstacle}")),
            None => self
                .counterparts
                .get(old)
                .cloned()
                .unwrap_or_else(|| Ok(old.alias.clone())),
        }
    }

    pub(crate) fn alias_for_resource(&self, resource: &Block) -> Counterpart {
        self.alias_for(&address_for(resource).ok_or(
            "its `provider` is not a plain reference to `helm`, `kubernetes` or `kubectl`",
        )?)
    }

    /// Adds the new blocks, and says whether there are any. Once Windlass is configured, only new resources call for more.
    pub(crate) fn add(
        &self,
        has_new_resources: bool,
        edits: &mut [Edits],
        notes: &mut impl Extend<Finding>,
    ) -> bool {
        let is_needed = !self.blocks.is_empty() && (has_new_resources || !self.had_windlass);
        if is_needed {
            for (file, at, code) in &self.blocks {
                edits[*file].insert(*at, code);
            }
            notes.extend(self.notes.iter().cloned());
        }
        is_needed
    }
}

/// The old configuration that a resource uses.
fn address_for(resource: &Block) -> Option<Address> {
    match resource.body.get_attribute("provider") {
        Some(provider) => Address::of(&provider.value).filter(Address::is_old),
        None => provider_of(label(resource, 0)).map(Address::parse),
    }
}
