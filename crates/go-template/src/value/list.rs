use std::cell::{Ref, RefCell};
use std::fmt;
use std::rc::Rc;

use super::disposal::dispose;
use crate::{Result, Str, Type, Value, limits, types};

/// A Go slice. Clones share their items.
#[derive(Clone)]
pub struct List {
    go_type: &'static Type,
    contents: Rc<Contents>,
}

struct Contents {
    items: RefCell<Vec<Value>>,
    is_nil: bool,
}

fn footprint(items: &Vec<Value>) -> usize {
    64 + items.capacity() * size_of::<Value>()
}

impl List {
    pub fn typed(go_type: &'static Type, items: Vec<Value>) -> Self {
        Self::new(go_type, items, false)
    }

    /// A nil slice: empty, but `null` in JSON.
    pub fn nil(go_type: &'static Type) -> Self {
        Self::new(go_type, Vec::new(), true)
    }

    /// A `[]string`.
    pub fn strings(items: impl IntoIterator<Item: Into<Str>>) -> Self {
        Self::typed(
            &types::STRINGS,
            items.into_iter().map(Value::from).collect(),
        )
    }

    /// A list whose length a template chose.
    pub(crate) fn bounded(
        go_type: &'static Type,
        items: impl IntoIterator<Item: Into<Value>>,
    ) -> Result<Self> {
        Ok(Self::typed(
            go_type,
            limits::collect(items.into_iter().map(Into::into))?,
        ))
    }

    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<Self> {
        Self::bounded(&types::BYTES, bytes.iter().map(|&byte| Value::Uint8(byte)))
    }

    fn new(go_type: &'static Type, items: Vec<Value>, is_nil: bool) -> Self {
        limits::hold(footprint(&items));
        Self {
            go_type,
            contents: Rc::new(Contents {
                items: RefCell::new(items),
                is_nil,
            }),
        }
    }

    pub fn go_type(&self) -> &'static Type {
        self.go_type
    }

    pub fn len(&self) -> usize {
        self.items().len()
    }

    pub fn is_empty(&self) -> bool {
        self.items().is_empty()
    }

    pub fn is_nil(&self) -> bool {
        self.contents.is_nil
    }

    pub fn get(&self, index: usize) -> Option<Value> {
        self.items().get(index).cloned()
    }

    pub fn items(&self) -> Ref<'_, [Value]> {
        Ref::map(self.contents.items.borrow(), Vec::as_slice)
    }

    /// The items one by one, holding no borrow in between.
    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    /// The only change that a template can make to a list.
    pub(crate) fn sort_strings(&self) -> Result<()> {
        let mut items = self.contents.items.borrow_mut();
        let one_pass: usize = items
            .iter()
            .map(|item| 1 + item.as_bytes().len() / 256)
            .sum();
        limits::afford(one_pass.saturating_mul(items.len().max(1).ilog2() as usize))?;
        items.sort_by(|a, b| a.as_bytes().cmp(b.as_bytes()));
        Ok(())
    }

    pub(crate) fn address(&self) -> usize {
        Rc::as_ptr(&self.contents).addr()
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        let items = self.items.take();
        limits::release(footprint(&items));
        dispose(items);
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self::typed(&types::LIST, items)
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

/// Leaves out the items, which may lead back here.
impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.go_type.name, self.len())
    }
}
