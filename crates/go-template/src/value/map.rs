use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use super::disposal::{dispose, suspect};
use crate::{Result, Str, Type, Value, limits, types};

/// The shared cell and the tree's first node.
const BASE_BYTES: usize = 512;
const ENTRY_BYTES: usize = 64;

/// A Go map with string keys, kept sorted. Clones share their entries, and see each other's changes.
#[derive(Clone)]
pub struct Map {
    go_type: &'static Type,
    contents: Rc<Contents>,
}

pub(super) struct Contents {
    entries: RefCell<Entries>,
    /// Makes the entries of a map that nothing has read yet.
    pending: Cell<Option<Box<dyn FnOnce() -> Entries>>>,
    is_nil: bool,
    is_suspect: Cell<bool>,
}

type Entries = BTreeMap<Str, Value>;

impl Map {
    pub fn typed<K: Into<Str>>(
        go_type: &'static Type,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect();
        Self::new(go_type, entries, false)
    }

    /// A nil map: empty, closed to templates' changes, and `null` in JSON.
    pub fn nil(go_type: &'static Type) -> Self {
        Self::new(go_type, BTreeMap::new(), true)
    }

    /// A map whose entries are made when it is first read or changed.
    pub(crate) fn lazy(entries: impl FnOnce() -> Entries + 'static) -> Self {
        let map = Self::default();
        map.contents.pending.set(Some(Box::new(entries)));
        map
    }

    fn new(go_type: &'static Type, entries: Entries, is_nil: bool) -> Self {
        limits::hold(BASE_BYTES + entries.len() * ENTRY_BYTES);
        let contents = Contents {
            entries: RefCell::new(entries),
            pending: Cell::new(None),
            is_nil,
            is_suspect: Cell::new(false),
        };
        Self {
            go_type,
            contents: Rc::new(contents),
        }
    }

    pub(super) fn sharing(contents: Rc<Contents>) -> Self {
        Self {
            go_type: &types::MAP,
            contents,
        }
    }

    /// The same entries under another type, as a Go conversion gives.
    #[must_use]
    pub fn retyped(&self, go_type: &'static Type) -> Self {
        Self {
            go_type,
            contents: Rc::clone(&self.contents),
        }
    }

    pub fn go_type(&self) -> &'static Type {
        self.go_type
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }

    pub fn is_nil(&self) -> bool {
        self.contents.is_nil && self.is_empty()
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.entries().get(key.as_ref()).cloned()
    }

    pub fn insert(&self, key: impl Into<Str>, value: Value) {
        if matches!(value, Value::Map(_) | Value::List(_))
            && !self.contents.is_suspect.replace(true)
        {
            suspect(Rc::downgrade(&self.contents));
        }
        let replaced = self.cell().borrow_mut().insert(key.into(), value);
        if replaced.is_none() {
            limits::hold(ENTRY_BYTES);
        }
    }

    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        let removed = self.cell().borrow_mut().remove(key.as_ref());
        removed.inspect(|_| limits::release(ENTRY_BYTES))
    }

    pub fn entries(&self) -> Ref<'_, BTreeMap<Str, Value>> {
        self.cell().borrow()
    }

    /// The values that exist so far. A map that nothing has read has none.
    pub(super) fn values_made(&self) -> Vec<Value> {
        self.contents.entries.borrow().values().cloned().collect()
    }

    fn cell(&self) -> &RefCell<Entries> {
        if let Some(make) = self.contents.pending.take() {
            limits::free_of_charge(|| {
                let entries = make();
                limits::hold(entries.len() * ENTRY_BYTES);
                self.contents.entries.replace(entries);
            });
        }
        &self.contents.entries
    }

    /// The present entries, for a loop that may change the map.
    pub(crate) fn snapshot(&self) -> Vec<(Str, Value)> {
        limits::spend(self.len());
        self.entries()
            .iter()
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    /// A new map of the same type and keys.
    pub(crate) fn try_map_values(&self, convert: impl Fn(&Value) -> Result<Value>) -> Result<Self> {
        let copy = Self::new(self.go_type, self.entries().clone(), false);
        for value in copy.contents.entries.borrow_mut().values_mut() {
            *value = convert(value)?;
        }
        Ok(copy)
    }

    pub(crate) fn address(&self) -> usize {
        Rc::as_ptr(&self.contents).addr()
    }
}

impl Contents {
    pub(super) fn clear(&self) {
        let entries = self.entries.take();
        limits::release(entries.len() * ENTRY_BYTES);
        dispose(entries);
    }

    pub(super) fn acquit(&self) {
        self.is_suspect.set(false);
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        limits::release(BASE_BYTES);
        self.clear();
    }
}

impl Default for Map {
    fn default() -> Self {
        Self::new(&types::MAP, BTreeMap::new(), false)
    }
}

impl<K: Into<Str>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        Self::typed(&types::MAP, entries)
    }
}

/// Leaves out the values, which may lead back here.
impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {:?}", self.go_type.name, self.entries().keys())
    }
}
