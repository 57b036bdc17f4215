//! A model of which any part may be unknown.

use std::sync::Arc;

use super::{Decoder, Field, Model, Object};
use crate::path::AttributePath;
use crate::report::Report;
use crate::value::Value;

/// A `T` as it is at plan time, when any part of it may be unknown. Clones are cheap.
pub struct Partial<T> {
    pub(crate) value: Arc<Value>,
    pub(crate) whole: Option<Arc<T>>,
}

impl<T: Model> Partial<T> {
    pub(crate) fn new(value: Arc<Value>) -> Self {
        let whole = Decoder::default().value(&value).map(Arc::new);
        Self { value, whole }
    }

    /// Reads a configuration, and reports whatever is known of it and invalid.
    pub(crate) fn validated(value: Value, report: &Report) -> Self {
        let mut decoder = Decoder::for_configuration();
        let whole = decoder.value(&value).map(Arc::new);
        decoder
            .into_problems()
            .into_iter()
            .for_each(|problem| report.error(problem));
        Self {
            value: Arc::new(value),
            whole,
        }
    }

    /// The whole of it, if no part is unknown.
    pub fn known(&self) -> Option<&T> {
        self.whole.as_deref()
    }

    /// One part, unless it is wholly or partly unknown. Within an object that is not set, only an
    /// optional part has a value.
    pub fn get<V: Model>(&self, field: Field<T, V>) -> Option<V> {
        let absent = field.absent;
        match self.at(field) {
            value if value.is_null() => absent(),
            value => Decoder::default().value(value),
        }
    }

    /// Whether a part is other than null, unless that is unknown.
    pub fn is_set<V>(&self, field: Field<T, V>) -> Option<bool> {
        let value = self.at(field).bare();
        (*value != Value::Unknown).then(|| !value.is_null())
    }

    /// A nested or flattened struct, of which again any part may be unknown.
    pub fn part<V: Object>(&self, field: Field<T, V>) -> Partial<V> {
        let absent = field.absent;
        let value = match AttributePath::from(field).0.as_slice() {
            [] => Arc::clone(&self.value),
            steps => Arc::new(match self.value.at(steps) {
                Value::Null => absent().encode(),
                value => value.clone(),
            }),
        };
        Partial::new(value)
    }

    fn at(&self, path: impl Into<AttributePath>) -> &Value {
        self.value.at(&path.into().0)
    }
}

impl<T> Clone for Partial<T> {
    fn clone(&self) -> Self {
        Self {
            value: Arc::clone(&self.value),
            whole: self.whole.clone(),
        }
    }
}

impl<T: Model> From<T> for Partial<T> {
    fn from(whole: T) -> Self {
        Self {
            value: Arc::new(whole.encode()),
            whole: Some(Arc::new(whole)),
        }
    }
}
