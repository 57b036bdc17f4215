//! Optional values, lists and maps as models.

use std::collections::BTreeMap;

use super::{Decoder, Model};
use crate::path::Step;
use crate::schema::{Nesting, Shape};
use crate::value::Value;

impl<T: Model> Model for Option<T> {
    const NULLABLE: bool = true;
    const CHOICES: &'static [&'static str] = T::CHOICES;

    fn shape() -> Shape {
        T::shape()
    }

    fn null() -> Option<Self> {
        Some(None)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        T::decode(value, decoder).map(Some)
    }

    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }
}

impl<T: Model> Model for Box<T> {
    const NULLABLE: bool = T::NULLABLE;
    const CHOICES: &'static [&'static str] = T::CHOICES;

    fn shape() -> Shape {
        T::shape()
    }

    fn null() -> Option<Self> {
        T::null().map(Self::new)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        T::decode(value, decoder).map(Self::new)
    }

    fn encode(&self) -> Value {
        T::encode(self)
    }
}

impl<T: Model> Model for Vec<T> {
    const CHOICES: &'static [&'static str] = T::CHOICES;

    fn shape() -> Shape {
        T::shape().collected(Nesting::List)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        let Value::List(elements) = value else {
            return decoder.reject("It must be a list.");
        };
        every(elements.iter().enumerate().map(|(index, element)| {
            decoder.within(Step::Index(index), |decoder| decoder.value(element))
        }))
    }

    fn encode(&self) -> Value {
        Value::List(self.iter().map(T::encode).collect())
    }
}

/// The keys may be of any model that is a string.
impl<K: Model + Ord, T: Model> Model for BTreeMap<K, T> {
    fn shape() -> Shape {
        T::shape().collected(Nesting::Map)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        let Value::Map(entries) = value else {
            return decoder.reject("It must be a map.");
        };
        every(entries.iter().map(|(key, entry)| {
            decoder.within(Step::Key(key.clone()), |decoder| {
                decoder
                    .value(&key.as_str().into())
                    .zip(decoder.value(entry))
            })
        }))
    }

    fn encode(&self) -> Value {
        let entries = self.iter().filter_map(|(key, entry)| match key.encode() {
            Value::String(key) => Some((key.to_string(), entry.encode())),
            _ => None,
        });
        Value::Map(entries.collect())
    }
}

/// Collects the items if all are there. It reads on past a missing one, so that the rest are validated.
fn every<T, C: FromIterator<T>>(items: impl Iterator<Item = Option<T>>) -> Option<C> {
    let mut complete = true;
    let collection = items
        .inspect(|item| complete &= item.is_some())
        .flatten()
        .collect();
    complete.then_some(collection)
}
