//! The values that a user gives a release.

mod comparable;
mod file;
mod key_path;
mod numbers;
pub(crate) mod schema;
mod set;
mod stored;

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Number, Value};

pub(crate) use comparable::Comparable;
pub use key_path::KeyPath;
pub(crate) use numbers::as_go_writes;
use numbers::{AsGoWrites, convert_numbers, to_exact_float, to_float};
pub use set::SetKind;
use stored::Stored;

use crate::digest::Digest;
use crate::{Error, Table};

/// A map of values. As in Helm, numbers from files are floats and those from `set` are integers. Cloning it is cheap.
#[derive(Clone)]
pub struct Values(Arc<Shared>);

#[derive(Clone)]
struct Shared {
    /// Always an object, unless `stored` stands in its place.
    root: Value,
    stored: Option<Stored>,
    digest: OnceLock<String>,
}

impl Values {
    /// Takes an object, or null for no values. Its numbers become floats, as when Helm reads a release's record,
    /// except for integers that a float would round.
    pub fn from_json(value: Value) -> Result<Self, Error> {
        if go_yaml::height(&value) > go_yaml::MAX_DEPTH {
            return Err(Error::Values(format!(
                "the values nest more than {} deep",
                go_yaml::MAX_DEPTH
            )));
        }
        Self::from_object(value, to_exact_float)
    }

    fn new(root: Value) -> Self {
        Self(Arc::new(Shared {
            root,
            stored: None,
            digest: OnceLock::new(),
        }))
    }

    fn from_object(mut value: Value, convert: fn(&Number) -> Number) -> Result<Self, Error> {
        convert_numbers(&mut value, convert);
        match value {
            Value::Null => Ok(Self::default()),
            Value::Object(_) => Ok(Self::new(value)),
            Value::Array(_) => Err(Error::Values(
                "values must be a map of keys, but this is a list".to_owned(),
            )),
            _ => Err(Error::Values(
                "values must be a map of keys (`key: value`), but this is a single value; \
                 give a file's content, not its name"
                    .to_owned(),
            )),
        }
    }

    /// The values with their numbers as Go writes them in JSON.
    pub fn to_json(&self) -> Value {
        as_go_writes(self.as_value().clone())
    }

    /// Always an object, with its numbers as templates see them.
    pub fn as_value(&self) -> &Value {
        self.0.stored.as_ref().map_or(&self.0.root, Stored::tree)
    }

    fn edit(&mut self) -> &mut Value {
        let shared = Arc::make_mut(&mut self.0);
        shared.digest.take();
        if let Some(stored) = shared.stored.take() {
            shared.root = stored.into_tree();
        }
        &mut shared.root
    }

    pub fn is_empty(&self) -> bool {
        // Empty values are never kept as text.
        self.0.stored.is_none() && is_leaf(&self.0.root)
    }

    /// Lays `higher` over these values: maps merge deeply, and anything else replaces.
    pub fn merge(&mut self, mut higher: Self) {
        if self.is_empty() {
            *self = higher;
        } else if !higher.is_empty() {
            merge(self.edit(), higher.edit().take());
        }
    }

    pub fn get(&self, path: &KeyPath) -> Option<&Value> {
        path.get(self.as_value())
    }

    /// Puts a value in place, replacing whatever stands in the way of its path.
    pub fn insert(&mut self, path: &KeyPath, value: Value) {
        *path.make(self.edit()) = value;
    }

    /// Takes a value out, along with the maps and lists that this leaves empty.
    pub fn remove(&mut self, path: &KeyPath) -> Option<Value> {
        path.remove(self.edit())
    }

    /// Each scalar, list and empty map, with its path.
    pub fn leaves(&self) -> Vec<(KeyPath, &Value)> {
        self.leaves_where(|_| true)
    }

    /// Those of [`Self::leaves`] that are wanted. No path is made for the others.
    pub fn leaves_where(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<(KeyPath, &Value)> {
        KeyPath::leaves(self.as_value(), &is_wanted)
    }

    /// The same for two spellings of the same values, and after a trip through a release's record.
    pub fn digest(&self) -> String {
        self.0.digest.get_or_init(|| Digest::of_json(self)).clone()
    }
}

impl Default for Values {
    fn default() -> Self {
        Self::new(Value::Object(Table::new()))
    }
}

impl AsRef<Value> for Values {
    fn as_ref(&self) -> &Value {
        self.as_value()
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.as_value() == other.as_value()
    }
}

/// As a release's record holds them.
impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.stored {
            Some(stored) => stored.text.serialize(serializer),
            None => AsGoWrites(&self.0.root).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        if !stored.has_keys() {
            return Self::from_json(stored.into_tree()).map_err(de::Error::custom);
        }
        Ok(Self(Arc::new(Shared {
            root: Value::Null,
            stored: Some(stored),
            digest: OnceLock::new(),
        })))
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Values(..)")
    }
}

fn merge(lower: &mut Value, higher: Value) {
    match (lower, higher) {
        (Value::Object(lower), Value::Object(higher)) => {
            for (key, value) in higher {
                merge(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (lower, higher) => *lower = higher,
    }
}

fn is_leaf(value: &Value) -> bool {
    value.as_object().is_none_or(Table::is_empty)
}
