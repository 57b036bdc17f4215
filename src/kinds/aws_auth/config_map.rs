//! `aws-auth` as a shared document: who has put which entry there, and how ours change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::entry::{Entry, List};
use super::listing;

/// Maps each entry that Windlass added to the resources that want it. It changes in the same write
/// as the entries.
const OWNERS_ANNOTATION: &str = "windlass.dev/entries";

type Keys = BTreeSet<String>;

pub(crate) struct AwsAuth {
    object: Value,
    entries: Vec<Entry>,
    owners_by_key: BTreeMap<String, BTreeSet<String>>,
}

impl AwsAuth {
    /// Reads the ConfigMap, or starts an empty one.
    pub(crate) fn new(live: Option<Value>) -> Result<Self> {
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
        let owners_by_key = object["metadata"]["annotations"][OWNERS_ANNOTATION]
            .as_str()
            .unwrap_or_default();
        let owners_by_key = serde_json::from_str(owners_by_key).unwrap_or_default();
        Ok(Self {
            object,
            entries,
            owners_by_key,
        })
    }

    /// Restores what state knows to be `owner`'s, in case someone has dropped the annotation.
    pub(crate) fn remembering(mut self, owner: &str, keys: &Keys) -> Self {
        for key in keys {
            self.owners_by_key
                .entry(key.clone())
                .or_insert_with(|| [owner.to_owned()].into());
        }
        self
    }

    pub(crate) fn owned_by(&self, owner: &str) -> Keys {
        let entries = self
            .owners_by_key
            .iter()
            .filter(|(_, owners)| owners.contains(owner));
        entries.map(|(key, _)| key.clone()).collect()
    }

    /// Makes `owner` the only owner of imported entries, so that an earlier one can no longer remove them.
    pub(crate) fn taking(mut self, owner: &str, keys: &Keys) -> Self {
        self.owners_by_key.extend(
            keys.iter()
                .map(|key| (key.clone(), [owner.to_owned()].into())),
        );
        self
    }

    /// Finds another resource that owns exactly the entries of `desired`, and returns their keys.
    pub(crate) fn twin_of(&self, owner: &str, desired: &[Entry]) -> Option<Keys> {
        let keys: Keys = desired
            .iter()
            .map(Entry::key)
            .filter(|key| {
                self.owners_by_key.contains_key(key) || self.find(key.clone()).next().is_none()
            })
            .collect();
        let mut others = self
            .owners_by_key
            .values()
            .flatten()
            .filter(|other| *other != owner);
        others
            .any(|other| self.owned_by(other) == keys)
            .then_some(keys)
    }

    pub(crate) fn find(&self, key: String) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.key() == key)
    }

    /// What has to happen to each entry that differs from `desired`.
    pub(crate) fn changes(&self, owner: &str, desired: &[Entry]) -> Vec<(Entry, EntryChange)> {
        let unmet = desired
            .iter()
            .filter_map(|entry| Some((entry.clone(), self.change(entry)?)));
        let surplus = self.surplus(owner, desired);
        let surplus = self
            .entries
            .iter()
            .filter(|entry| surplus.contains(&entry.key()));
        unmet
            .chain(surplus.map(|entry| (entry.clone(), EntryChange::Remove)))
            .collect()
    }

    /// Makes `desired` the entries of `owner`. An equal entry that someone else put there is used
    /// as it is, and never becomes ours to remove.
    pub(crate) fn set_entries(
        mut self,
        owner: &str,
        desired: &[Entry],
        take_ownership: bool,
    ) -> Result<Self> {
        let mut dropped = self.surplus(owner, desired);
        let keys: Keys = desired.iter().map(Entry::key).collect();
        self.owners_by_key.retain(|key, owners| {
            owners.retain(|other| other != owner || keys.contains(key));
            !owners.is_empty()
        });
        let mut added = Vec::new();
        for entry in desired {
            let (key, change) = (entry.key(), self.change(entry));
            let admits_nodes = self.find(key.clone()).any(Entry::admits_nodes);
            let may_take = take_ownership && !admits_nodes;
            match change {
                Some(EntryChange::Update) if !self.is_sole_owner(owner, &key) => {
                    if !may_take {
                        return refuse(entry, admits_nodes, self.owners_by_key.contains_key(&key));
                    }
                    self.owners_by_key.remove(&key);
                }
                None if !may_take && !self.owners_by_key.contains_key(&key) => continue,
                _ => {}
            }
            self.owners_by_key
                .entry(key.clone())
                .or_default()
                .insert(owner.to_owned());
            if change.is_some() {
                dropped.insert(key);
                added.push(entry);
            }
        }
        self.rewrite(&dropped, &added)
    }

    pub(crate) fn object(&self) -> &Value {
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
        if !self.owners_by_key.is_empty() {
            self.object["metadata"]["annotations"][OWNERS_ANNOTATION] =
                json!(self.owners_by_key).to_string().into();
        } else if let Some(Value::Object(annotations)) =
            self.object.pointer_mut("/metadata/annotations")
        {
            annotations.remove(OWNERS_ANNOTATION);
        }
        Self::new(Some(self.object))
    }

    fn change(&self, desired: &Entry) -> Option<EntryChange> {
        let mut found = self.find(desired.key()).peekable();
        if found.peek().is_none() {
            return Some(EntryChange::Add);
        }
        found
            .any(|entry| !entry.grants_the_same(desired))
            .then_some(EntryChange::Update)
    }

    fn surplus(&self, owner: &str, desired: &[Entry]) -> Keys {
        let mut keys = self.owned_by(owner);
        for entry in desired {
            keys.remove(&entry.key());
        }
        keys.retain(|key| self.is_sole_owner(owner, key));
        keys
    }

    fn is_sole_owner(&self, owner: &str, key: &str) -> bool {
        self.owners_by_key
            .get(key)
            .is_some_and(|owners| owners.iter().all(|other| other == owner))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryChange {
    Add,
    Update,
    Remove,
}

fn refuse<T>(entry: &Entry, admits_nodes: bool, has_owner: bool) -> Result<T> {
    let summary = format!("aws-auth maps {} in another way already", entry.principal());
    if admits_nodes {
        bail!(
            "{summary}\nNodes join the cluster through that entry, so it is never overwritten. Use another role."
        );
    }
    let owner = if has_owner {
        "Another windlass_cluster_auth"
    } else {
        "Someone else"
    };
    bail!(
        "{summary}\n{owner} put that entry there. Import it, or set `take_ownership = true` to overwrite it."
    )
}
