//! JSON that is converted one map at a time, when a template first reads that map.
//!
//! A chart's values may be megabytes, of which a render reads a few keys.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;

use super::Integers;
use crate::{List, Map, Str, Value, limits};

/// The way to one part of a shared document.
enum Place {
    Root(Box<dyn AsRef<Json>>),
    Member(Rc<Self>, Str),
    Item(Rc<Self>, usize),
}

impl Map {
    /// Gives the same map as [`Value::from_json`], or an empty one if `document` is not an object.
    pub fn from_shared_json(document: impl AsRef<Json> + 'static, integers: Integers) -> Self {
        map_at(Place::Root(Box::new(document)), integers)
    }
}

impl Place {
    fn json(&self) -> &Json {
        match self {
            Self::Root(document) => (**document).as_ref(),
            Self::Member(parent, key) => &parent.json()[&*key.to_text()],
            Self::Item(parent, index) => &parent.json()[index],
        }
    }
}

fn map_at(place: Place, integers: Integers) -> Map {
    Map::lazy(move || entries_at(&Rc::new(place), integers))
}

fn entries_at(place: &Rc<Place>, integers: Integers) -> BTreeMap<Str, Value> {
    let members = place.json().as_object().into_iter().flatten();
    let entries = members.map(|(key, json)| {
        let key = Str::from(key.as_str());
        let place = Place::Member(Rc::clone(place), key.clone());
        (key, convert(json, place, integers))
    });
    entries.collect()
}

fn convert(json: &Json, place: Place, integers: Integers) -> Value {
    match json {
        Json::Object(_) => map_at(place, integers).into(),
        Json::Array(items) => limits::with_stack(|| {
            let place = Rc::new(place);
            let items = items.iter().enumerate().map(|(index, item)| {
                convert(item, Place::Item(Rc::clone(&place), index), integers)
            });
            items.collect::<List>().into()
        }),
        scalar => Value::from_json(scalar, integers),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use serde_json::json;

    use super::*;

    struct Counted(Json, Rc<Cell<usize>>);

    impl AsRef<Json> for Counted {
        fn as_ref(&self) -> &Json {
            self.1.update(|reads| reads + 1);
            &self.0
        }
    }

    #[test]
    fn only_the_maps_that_are_read_are_converted_and_each_once() {
        let document = json!({"a": {"b": [1, [{"c": 0.5}], null]}, "é": {"d": {}}, "e": "f"});
        let reads = Rc::default();
        let map =
            Map::from_shared_json(Counted(document.clone(), Rc::clone(&reads)), Integers::Int);
        assert_eq!(reads.get(), 0);

        let inner = || map.get("a").unwrap().as_map().unwrap().clone();
        inner().insert("added", true.into());
        assert!(inner().remove("added").is_some());
        assert_eq!(reads.get(), 2);

        assert_eq!(Value::Map(map).to_json().unwrap(), document);
        assert_eq!(reads.get(), 5);
    }
}
