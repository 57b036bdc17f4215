//! `aws-auth` as a shared document: who has put which entry there, and how ours change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::entry::{Entry, List};
use super::listing;

/// Maps each entry that Windlass added to the resources that want it. It changes in the same write
/// as the entries, so a run that is killed before it saves state loses nothing.
const LEDGER: &str = "windlass.dev/entries";

type Keys = BTreeSet<String>;

pub(super) struct AwsAuth {
    object: Value,
    entries: Vec<Entry>,
    ledger: BTreeMap<String, BTreeSet<String>>,
}

impl AwsAuth {
    /// Reads the ConfigMap, or starts an empty one.
    pub(super) fn new(live: Option<Value>) -> Result<Self> {
        let object = live.unwrap_or_else(|| {
            let metadata = json!({ "name": super::NAME, "namespace": super::NAMESPACE });
            json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata })
        });
        let mut entries = Vec::new();
        for list in List::ALL {
            entries.extend(listing::read(
                list,
                object["data"][list.name()].as_str().unwrap_or_default(),
            )?);
        }
        let ledger = object["metadata"]["annotations"][LEDGER]
            .as_str()
            .unwrap_or_default();
        let ledger = serde_json::from_str(ledger).unwrap_or_default();
        Ok(Self {
            object,
            entries,
            ledger,
        })
    }

    /// Restores what state knows to be `holder`'s, in case someone has dropped the annotation.
    pub(super) fn remembering(mut self, holder: &str, keys: &Keys) -> Self {
        for key in keys {
            self.ledger
                .entry(key.clone())
                .or_insert_with(|| [holder.to_owned()].into());
        }
        self
    }

    pub(super) fn held_by(&self, holder: &str) -> Keys {
        let held = self
            .ledger
            .iter()
            .filter(|(_, holders)| holders.contains(holder));
        held.map(|(key, _)| key.clone()).collect()
    }

    /// The resource that holds these entries and no others.
    pub(super) fn holder_of(&self, keys: &Keys) -> Option<&String> {
        self.ledger
            .values()
            .flatten()
            .find(|holder| self.held_by(holder) == *keys)
    }

    /// A name for a new resource that follows from its entries, so that a killed run finds it again.
    pub(super) fn new_holder(&self, wanted: &[Entry]) -> String {
        let keys: Keys = wanted.iter().map(Entry::key).collect();
        let mut name = format!("{:.8}", kube_ops::digest(&json!(keys)));
        // A resource that began with the same entries may have moved on to others.
        while !self.held_by(&name).is_subset(&keys) {
            name.push('+');
        }
        name
    }

    pub(super) fn find(&self, key: String) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.key() == key)
    }

    /// How the ConfigMap differs from `wanted`: each entry with a word for it.
    pub(super) fn differences(&self, holder: &str, wanted: &[Entry]) -> Vec<(Entry, Difference)> {
        let unmet = wanted
            .iter()
            .filter_map(|entry| Some((entry.clone(), self.difference(entry)?)));
        let surplus = self.surplus(holder, wanted);
        let surplus = self
            .entries
            .iter()
            .filter(|entry| surplus.contains(&entry.key()));
        unmet
            .chain(surplus.map(|entry| (entry.clone(), Difference::Surplus)))
            .collect()
    }

    /// Makes `wanted` the entries of `holder`. An equal entry that someone else put there is used
    /// as it is, and never becomes ours to remove.
    pub(super) fn hold(
        mut self,
        holder: &str,
        wanted: &[Entry],
        take_ownership: bool,
    ) -> Result<Self> {
        let mut dropped = self.surplus(holder, wanted);
        let keys: Keys = wanted.iter().map(Entry::key).collect();
        self.ledger.retain(|key, holders| {
            holders.retain(|other| other != holder || keys.contains(key));
            !holders.is_empty()
        });
        let mut added = Vec::new();
        for entry in wanted {
            let (key, difference) = (entry.key(), self.difference(entry));
            let admits_nodes = self.find(key.clone()).any(Entry::admits_nodes);
            let may_take = take_ownership && !admits_nodes;
            match difference {
                Some(Difference::Changed) if !self.is_only_of(holder, &key) => {
                    if !may_take {
                        return refuse(entry, admits_nodes, self.ledger.contains_key(&key));
                    }
                    self.ledger.remove(&key);
                }
                None if !may_take && !self.ledger.contains_key(&key) => continue,
                _ => {}
            }
            self.ledger
                .entry(key.clone())
                .or_default()
                .insert(holder.to_owned());
            if difference.is_some() {
                dropped.insert(key);
                added.push(entry);
            }
        }
        self.rewrite(&dropped, &added)
    }

    pub(super) fn object(&self) -> &Value {
        &self.object
    }

    fn rewrite(mut self, dropped: &Keys, added: &[&Entry]) -> Result<Self> {
        for list in List::ALL {
            let added: Vec<_> = added
                .iter()
                .copied()
                .filter(|entry| entry.list == list)
                .collect();
            let text = self.object["data"][list.name()]
                .as_str()
                .unwrap_or_default();
            let edited = listing::edit(list, text, |entry| dropped.contains(&entry.key()), &added)?;
            if edited != text {
                self.object["data"][list.name()] = edited.into();
            }
        }
        if !self.ledger.is_empty() {
            self.object["metadata"]["annotations"][LEDGER] = json!(self.ledger).to_string().into();
        } else if let Some(Value::Object(annotations)) =
            self.object.pointer_mut("/metadata/annotations")
        {
            annotations.remove(LEDGER);
        }
        Self::new(Some(self.object))
    }

    fn difference(&self, wanted: &Entry) -> Option<Difference> {
        let mut found = self.find(wanted.key()).peekable();
        if found.peek().is_none() {
            return Some(Difference::Missing);
        }
        found
            .any(|entry| !entry.grants_the_same(wanted))
            .then_some(Difference::Changed)
    }

    fn surplus(&self, holder: &str, wanted: &[Entry]) -> Keys {
        let mut keys = self.held_by(holder);
        for entry in wanted {
            keys.remove(&entry.key());
        }
        keys.retain(|key| self.is_only_of(holder, key));
        keys
    }

    fn is_only_of(&self, holder: &str, key: &str) -> bool {
        self.ledger
            .get(key)
            .is_some_and(|holders| holders.iter().all(|other| other == holder))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Difference {
    Missing,
    Changed,
    Surplus,
}

fn refuse<T>(entry: &Entry, admits_nodes: bool, is_in_ledger: bool) -> Result<T> {
    let summary = format!("aws-auth maps {} in another way already", entry.principal());
    if admits_nodes {
        bail!(
            "{summary}\nNodes join the cluster through that entry, so it is never overwritten. Use another role."
        );
    }
    let owner = if is_in_ledger {
        "Another windlass_cluster_auth"
    } else {
        "Someone else"
    };
    bail!(
        "{summary}\n{owner} put that entry there. Import it, or set `take_ownership = true` to overwrite it."
    )
}
