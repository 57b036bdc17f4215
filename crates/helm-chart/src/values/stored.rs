//! Values from a release's record, kept as JSON text. A tree takes fifteen times the memory, and most
//! records are only compared by digest and written back.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Number, Value};

use super::numbers::{convert_numbers, to_exact_float, to_json_number};

#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(super) struct Stored {
    pub(super) text: Text,
    #[serde(skip)]
    tree: OnceLock<Value>,
}

impl Stored {
    pub(super) fn has_keys(&self) -> bool {
        self.text.0.get().starts_with("{\"")
    }

    pub(super) fn tree(&self) -> &Value {
        self.tree.get_or_init(|| self.parse())
    }

    pub(super) fn into_tree(mut self) -> Value {
        self.tree.take().unwrap_or_else(|| self.parse())
    }

    /// This cannot fail, since the same parser has already read the text under the same limit of depth.
    fn parse(&self) -> Value {
        let mut tree = serde_json::from_str(self.text.0.get()).unwrap_or_default();
        convert_numbers(&mut tree, to_exact_float);
        tree
    }
}

/// The very text that serialising the same values from a tree gives: sorted keys, and numbers as Go writes them.
#[derive(Clone, Serialize)]
pub(super) struct Text(Box<RawValue>);

impl Text {
    fn of<E: Error>(value: &(impl Serialize + ?Sized)) -> Result<Self, E> {
        to_raw_value(value).map(Self).map_err(E::custom)
    }

    fn of_number<E: Error>(number: &Number) -> Result<Self, E> {
        Self::of(&to_json_number(&to_exact_float(number)))
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Rewriter)
    }
}

struct Rewriter;

impl<'de> Visitor<'de> for Rewriter {
    type Value = Text;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Text, E> {
        Text::of(&())
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Text, E> {
        Text::of(&truth)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Text, E> {
        Text::of_number(&number.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Text, E> {
        Text::of_number(&number.into())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Text, E> {
        Number::from_f64(number).map_or_else(|| Text::of(&()), |it| Text::of_number(&it))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Text, E> {
        Text::of(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Text, A::Error> {
        let mut items = Vec::<Text>::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Text::of(&items)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Text, A::Error> {
        let mut entries = BTreeMap::<String, Text>::new();
        while let Some((key, value)) = map.next_entry()? {
            entries.insert(key, value);
        }
        Text::of(&entries)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Values;

    #[test]
    fn stored_values_are_the_same_as_those_from_a_tree() {
        let texts = [
            r#"{"z": 0, "z": [1.0, -0.0, 1e21, 0.1, 9007199254740993, 18446744073709551615, -3]}"#,
            r#"{"b": {"\u003c": "\u00e9\n", "": null, "A": {}}, "a": true}"#,
            " { } ",
            "null",
        ];
        for text in texts {
            let mut stored: Values = serde_json::from_str(text).unwrap();
            let mut tree = Values::from_json(serde_json::from_str(text).unwrap()).unwrap();
            for _ in 0..2 {
                let facts = |it: &Values| (it.digest(), it.is_empty(), json!(it), it.to_json());
                assert_eq!(facts(&stored), facts(&tree), "{text}");
                for values in [&mut stored, &mut tree] {
                    values.insert(&"edited".parse().unwrap(), json!(1));
                }
            }
        }
        assert!(serde_json::from_str::<Values>("[1]").is_err());
    }
}
