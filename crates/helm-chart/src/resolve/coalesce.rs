//! Fills values in from the defaults of a chart and its subcharts.

use go_template::{Map, Str, Value};

use super::{ENTRY_BYTES, Resolved, Resolver};
use crate::Error;

/// What a null does to the default beneath it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    Delete,
    /// For a later pass to act on.
    Keep,
}

impl Resolver {
    pub(super) fn coalesce(
        &mut self,
        chart: &Resolved,
        values: &Map,
        nulls: Nulls,
    ) -> Result<(), Error> {
        for (key, default) in entries(&self.copy(&chart.defaults)?) {
            match (values.get(&*key), default) {
                (Some(Value::Nil), _) if nulls == Nulls::Delete => _ = values.remove(&*key),
                (Some(Value::Map(given)), Value::Map(default)) => {
                    let for_subchart = chart
                        .subcharts
                        .iter()
                        .any(|subchart| subchart.name().as_bytes() == &*key);
                    let nulls = if for_subchart { Nulls::Keep } else { nulls };
                    if nulls == Nulls::Delete {
                        drop_nulls(&default);
                    }
                    fill_in(&given, &default, nulls);
                }
                (Some(_), _) => {}
                (None, Value::Nil) if nulls == Nulls::Delete => {}
                (None, default) => {
                    if let (Value::Map(default), Nulls::Delete) = (&default, nulls) {
                        drop_nulls(default);
                    }
                    values.insert(key, default);
                }
            }
        }
        for subchart in &chart.subcharts {
            let name = subchart.name();
            let own = table_or_empty(values, name).ok_or_else(|| {
                Error::Values(format!(
                    "the value {name:?} is for a subchart, so it must be a map"
                ))
            })?;
            values.insert(name, Value::Map(own.clone()));
            self.pass_globals(values, &own)?;
            self.coalesce(subchart, &own, nulls)?;
        }
        Ok(())
    }

    fn pass_globals(&mut self, parent: &Map, child: &Map) -> Result<(), Error> {
        let (Some(inherited), Some(globals)) = (
            table_or_empty(parent, "global"),
            table_or_empty(child, "global"),
        ) else {
            return Ok(());
        };
        self.charge(inherited.len())?;
        for (key, value) in entries(&inherited) {
            match (value, globals.get(&*key)) {
                (Value::Map(table), own @ (None | Some(Value::Map(_)))) => {
                    self.charge(table.len())?;
                    let table: Map = entries(&table).into_iter().collect();
                    if let Some(Value::Map(own)) = own {
                        fill_in(&table, &own, Nulls::Keep);
                    }
                    globals.insert(key, Value::Map(table));
                }
                (Value::Map(_), _) | (_, Some(Value::Map(_))) => {}
                (value, _) => globals.insert(key, value),
            }
        }
        child.insert("global", Value::Map(globals));
        Ok(())
    }

    pub(super) fn copy(&mut self, map: &Map) -> Result<Map, Error> {
        self.charge(map.len())?;
        map.entries()
            .iter()
            .map(|(key, value)| Ok((key.clone(), self.copy_value(value)?)))
            .collect()
    }

    fn copy_value(&mut self, value: &Value) -> Result<Value, Error> {
        match value {
            Value::Map(map) => self.copy(map).map(Value::Map),
            Value::List(list) => {
                self.charge(list.len())?;
                list.items()
                    .iter()
                    .map(|item| self.copy_value(item))
                    .collect::<Result<_, _>>()
                    .map(Value::List)
            }
            scalar => Ok(scalar.clone()),
        }
    }

    /// Accounts for a new map or list, which starts with room for several entries.
    fn charge(&mut self, entries: usize) -> Result<(), Error> {
        self.budget
            .spend((entries + 8) * ENTRY_BYTES, "values.yaml")
    }
}

/// Adds to `higher` what only `lower` has, at every depth.
pub(super) fn fill_in(higher: &Map, lower: &Map, nulls: Nulls) {
    for (key, low) in entries(lower) {
        match (higher.get(&*key), low) {
            (None, low) => higher.insert(key, low),
            (Some(Value::Nil), low) if nulls == Nulls::Delete && !matches!(low, Value::Nil) => {
                _ = higher.remove(&*key);
            }
            (Some(Value::Map(high)), Value::Map(low)) => fill_in(&high, &low, nulls),
            _ => {}
        }
    }
}

fn drop_nulls(map: &Map) {
    for (key, value) in entries(map) {
        match value {
            Value::Nil => _ = map.remove(&*key),
            Value::Map(nested) => drop_nulls(&nested),
            _ => {}
        }
    }
}

/// `None` if the key holds something other than a map.
fn table_or_empty(map: &Map, key: &str) -> Option<Map> {
    map.get(key)
        .map_or_else(|| Some(Map::default()), |value| value.as_map().cloned())
}

/// A snapshot, since the map may be one of those being changed.
fn entries(map: &Map) -> Vec<(Str, Value)> {
    map.entries()
        .iter()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
