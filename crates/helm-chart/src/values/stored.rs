//! Values from a release's record, kept as JSON text. A tree takes fifteen times the memory, and most
//! records are only compared by digest and written back.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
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

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut json = Vec::new();
        Rewriter(&mut json).deserialize(deserializer)?;
        let json = String::from_utf8(json).map_err(D::Error::custom)?;
        RawValue::from_string(json)
            .map(Self)
            .map_err(D::Error::custom)
    }
}

/// Appends one value to the text so far.
struct Rewriter<'a>(&'a mut Vec<u8>);

impl Rewriter<'_> {
    fn write<E: Error>(self, value: &(impl Serialize + ?Sized)) -> Result<(), E> {
        serde_json::to_writer(self.0, value).map_err(E::custom)
    }

    fn write_number<E: Error>(self, number: &Number) -> Result<(), E> {
        self.write(&to_json_number(&to_exact_float(number)))
    }

    /// Each item or member is followed by a comma, which the last one gives up.
    fn close(self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Rewriter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rewriter<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.write(&())
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<(), E> {
        self.write(&truth)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.write_number(&number.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.write_number(&number.into())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        match Number::from_f64(number) {
            Some(number) => self.write_number(&number),
            None => self.write(&()),
        }
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.write(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while list.next_element_seed(Rewriter(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.0.push(b'{');
        let (first, mut members) = (self.0.len(), Vec::new());
        while let Some(key) = map.next_key::<String>()? {
            let start = self.0.len();
            Rewriter(self.0).write(&key)?;
            self.0.push(b':');
            map.next_value_seed(Rewriter(self.0))?;
            self.0.push(b',');
            members.push((key, start - first..self.0.len() - first));
        }
        if !members.is_sorted_by(|(earlier, _), (later, _)| earlier < later) {
            let unsorted = self.0.split_off(first);
            for span in BTreeMap::from_iter(members).into_values() {
                self.0.extend(&unsorted[span]);
            }
        }
        self.close(b'}');
        Ok(())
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
            r#"{"b": {"\u003c": "\u00e9\n", "": null, "A": {}}, "a": true, "c": [[], ","]}"#,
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
