//! A chart's defaults in the form that is the same whichever tool recorded them.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::is_leaf;
use super::numbers::{to_exact_float, to_json_number};

/// Serialises `recorded` without its nulls, since versions of Helm differ in which they keep. It also leaves out
/// whatever `given` replaces, since `helm upgrade --reuse-values` writes the user's values into the defaults.
pub(crate) struct Comparable<'a> {
    pub(crate) recorded: &'a Value,
    pub(crate) given: &'a Value,
}

impl<'a> Comparable<'a> {
    pub(crate) fn whole(recorded: &'a Value) -> Self {
        let given = &Value::Null;
        Self { recorded, given }
    }

    /// The maps that lead to a given value count as present, whether or not they were recorded.
    fn entries(&self) -> BTreeMap<&'a String, Self> {
        let members = |value: &'a Value| value.as_object().into_iter().flatten();
        let mut entries: BTreeMap<_, _> = members(self.recorded)
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, Self::whole(value)))
            .collect();
        for (key, given) in members(self.given) {
            let recorded = entries.remove(key).map_or(&Value::Null, |it| it.recorded);
            if !is_leaf(given) {
                entries.insert(key, Self { recorded, given });
            }
        }
        entries
    }
}

impl Serialize for Comparable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !is_leaf(self.given) {
            return serializer.collect_map(self.entries());
        }
        match self.recorded {
            Value::Null | Value::Object(_) => serializer.collect_map(self.entries()),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self::whole)),
            Value::Number(number) => to_json_number(&to_exact_float(number)).serialize(serializer),
            scalar => scalar.serialize(serializer),
        }
    }
}
