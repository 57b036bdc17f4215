//! Typed names for the parts of a model.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::Model;
use crate::path::{AttributePath, Step};

/// The place of a `V` within an `S`. The derive makes a constant for each field of a struct.
pub struct Field<S, V> {
    /// Apart from `rest`, because a constant cannot allocate.
    first: Option<&'static str>,
    rest: Vec<Step>,
    /// Whether this is a flattened group, whose attributes lie among others at the path.
    is_group: bool,
    /// What null reads as.
    pub(super) absent: fn() -> Option<V>,
    owner: PhantomData<fn(S)>,
}

/// A type that may be, or may be without, a `T`.
pub trait Holds<T> {}
impl<T> Holds<T> for T {}
impl<T> Holds<T> for Option<T> {}
impl<T> Holds<T> for Box<T> {}
impl<T> Holds<T> for Option<Box<T>> {}

/// A type whose parts are found by an `I`.
pub trait Indexed<I> {
    type Part: Model;
}

impl<T: Model> Indexed<usize> for Vec<T> {
    type Part = T;
}

impl<K, T: Model> Indexed<String> for BTreeMap<K, T> {
    type Part = T;
}

impl<I> Indexed<I> for serde_json::Value {
    type Part = Self;
}

impl<I, T: Indexed<I>> Indexed<I> for Option<T> {
    type Part = T::Part;
}

impl<S, V> Field<S, V> {
    /// An attribute, or with no name a flattened group.
    #[doc(hidden)]
    pub const fn new(name: Option<&'static str>, absent: fn() -> Option<V>) -> Self {
        Self {
            first: name,
            rest: Vec::new(),
            is_group: name.is_none(),
            absent,
            owner: PhantomData,
        }
    }

    /// A field of the nested or flattened struct at this place.
    pub fn then<T, W>(self, inner: Field<T, W>) -> Field<S, W>
    where
        V: Holds<T>,
    {
        let (is_group, absent) = (inner.is_group, inner.absent);
        let mut rest = self.rest;
        rest.extend(AttributePath::from(inner).0);
        Field {
            first: self.first,
            rest,
            is_group,
            absent,
            owner: PhantomData,
        }
    }

    /// An element of the list at this place.
    pub fn index(self, index: usize) -> Field<S, V::Part>
    where
        V: Indexed<usize>,
    {
        self.step(Step::Index(index))
    }

    /// An entry of the map, or a member of the dynamic value, at this place.
    pub fn key(self, key: impl Into<String>) -> Field<S, V::Part>
    where
        V: Indexed<String>,
    {
        self.step(Step::Key(key.into()))
    }

    fn step<W: Model>(mut self, step: Step) -> Field<S, W> {
        self.rest.push(step);
        Field {
            first: self.first,
            rest: self.rest,
            is_group: false,
            absent: W::null,
            owner: PhantomData,
        }
    }

    /// The path of the attribute, or of each attribute in a group.
    pub(crate) fn into_paths(self) -> Vec<AttributePath>
    where
        V: Model,
    {
        let is_group = self.is_group;
        let path = AttributePath::from(self);
        if !is_group {
            return vec![path];
        }
        let attributes = V::shape().into_attributes();
        attributes
            .iter()
            .map(|attribute| AttributePath::attribute(attribute.name).within(path.clone()))
            .collect()
    }
}

impl<S, V> Clone for Field<S, V> {
    fn clone(&self) -> Self {
        Self {
            rest: self.rest.clone(),
            ..*self
        }
    }
}

impl<S, V> From<Field<S, V>> for AttributePath {
    fn from(field: Field<S, V>) -> Self {
        Self(
            field
                .first
                .map(Step::Attribute)
                .into_iter()
                .chain(field.rest)
                .collect(),
        )
    }
}
