use std::fmt::{self, Write};
use std::str::{Chars, FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::is_leaf;
use crate::{Error, Table};

/// Helm's own limit.
const MAX_INDEX: usize = 65_536;

/// A place in the values, written as for `helm --set`: `ingress.annotations.kubernetes\.io/class`, `hosts[0].name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyPath(
    /// Starts with a key.
    Vec<Step>,
);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Step {
    Key(String),
    Index(usize),
}

impl KeyPath {
    /// Whether this is `prefix` or lies within it.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    pub(super) fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }

    pub(super) fn make<'a>(&self, root: &'a mut Value) -> &'a mut Value {
        self.0.iter().fold(root, |value, step| match step {
            Step::Key(key) => {
                if !value.is_object() {
                    *value = Value::Object(Table::new());
                }
                &mut value[key]
            }
            Step::Index(index) => {
                let mut items = if let Value::Array(items) = value.take() {
                    items
                } else {
                    Vec::new()
                };
                items.resize(items.len().max(index + 1), Value::Null);
                *value = Value::Array(items);
                &mut value[index]
            }
        })
    }

    pub(super) fn remove(&self, root: &mut Value) -> Option<Value> {
        remove(root, &self.0)
    }

    pub(super) fn leaves<'a>(
        root: &'a Value,
        is_wanted: &dyn Fn(&Value) -> bool,
    ) -> Vec<(Self, &'a Value)> {
        let mut leaves = Vec::new();
        visit_leaves(root, &mut Vec::new(), &mut |keys, value| {
            if is_wanted(value) {
                let steps = keys.iter().map(|&key| Step::Key(key.to_owned()));
                leaves.push((Self(steps.collect()), value));
            }
        });
        leaves
    }

    /// Allows empty keys, which values may have but which are a slip when typed.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let mut chars = text.chars();
        let mut steps = Vec::new();
        let mut stop = Some('.');
        while let Some(opener) = stop {
            if opener == '[' {
                steps.push(Step::Index(index(&mut chars)?));
            }
            let (key, next) = read_until(&mut chars, &['.', '[']);
            if opener == '.' {
                steps.push(Step::Key(key));
            } else if !key.is_empty() {
                return Err("an index must be followed by '.', by '[' or by nothing");
            }
            if steps.len() > go_yaml::MAX_DEPTH {
                return Err("it nests too deep");
            }
            stop = next;
        }
        Ok(Self(steps))
    }
}

/// Reads up to one of `stops`, which is returned. A backslash makes the next character plain text.
pub(super) fn read_until(chars: &mut Chars, stops: &[char]) -> (String, Option<char>) {
    let mut text = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\\' => text.extend(chars.next()),
            _ if stops.contains(&c) => return (text, Some(c)),
            _ => text.push(c),
        }
    }
    (text, None)
}

fn index(chars: &mut Chars) -> Result<usize, &'static str> {
    let (digits, stop) = read_until(chars, &[']']);
    let index = digits
        .parse()
        .ok()
        .filter(|&index| index <= MAX_INDEX && stop.is_some());
    index.ok_or("'[' must be followed by an index from 0 to 65536 and ']'; a backslash before it makes it plain text")
}

fn remove(value: &mut Value, steps: &[Step]) -> Option<Value> {
    let (step, rest) = steps.split_first()?;
    let child = match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    }?;
    let removed = if rest.is_empty() {
        child.take()
    } else {
        remove(child, rest)?
    };
    if child.is_null()
        || child.as_object().is_some_and(Table::is_empty)
        || child.as_array().is_some_and(Vec::is_empty)
    {
        match (value, step) {
            (Value::Object(map), Step::Key(key)) => _ = map.remove(key),
            // Later items keep their indexes.
            (Value::Array(items), &Step::Index(index)) => {
                items[index] = Value::Null;
                while items.pop_if(|last| last.is_null()).is_some() {}
            }
            _ => {}
        }
    }
    Some(removed)
}

fn visit_leaves<'a>(
    map: &'a Value,
    keys: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&str], &'a Value),
) {
    for (key, value) in map.as_object().into_iter().flatten() {
        keys.push(key);
        if is_leaf(value) {
            visit(keys, value);
        } else {
            visit_leaves(value, keys, visit);
        }
        keys.pop();
    }
}

impl FromStr for KeyPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |problem| Error::Key {
            key: text.to_owned(),
            problem,
        };
        let path = Self::parse(text).map_err(invalid)?;
        if path.0.contains(&Step::Key(String::new())) {
            return Err(invalid(
                "a part of it is empty; a backslash before a dot makes it plain text",
            ));
        }
        Ok(path)
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(formatter, "[{index}]")?,
                Step::Key(key) => {
                    if position > 0 {
                        formatter.write_char('.')?;
                    }
                    for c in key.chars() {
                        if matches!(c, '.' | '[' | '\\' | ',' | '=') {
                            formatter.write_char('\\')?;
                        }
                        formatter.write_char(c)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Serialize for KeyPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for KeyPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
