use std::collections::HashMap;
use std::io::Read;

use serde_json::{Map, Value};

use crate::error::{Error, Stage};
use crate::events::{Event, Events, Kind, Mark};
use crate::parse::COLON_STAND_IN;
use crate::resolve::Resolved;

/// How deep maps and lists may nest. Values this deep still fit in JSON that `serde_json` reads back.
pub const MAX_DEPTH: usize = 120;
const MAX_ALIAS_MIB: usize = 64;
const MAX_VALUE_MIB: usize = 256;

/// Roughly what a node and a map's first block take in memory.
const NODE_BYTES: usize = 48;
const MAP_BYTES: usize = 640;

/// Walks YAML as it arrives and builds only the values asked for, so that a large file takes little memory.
///
/// ```
/// let mut reader = go_yaml::Reader::new("a: [1, 2]\nb: 3".as_bytes());
/// assert!(reader.next_document()? && reader.enter_map()?);
/// while let Some(key) = reader.next_key()? {
///     if key == "b" { assert_eq!(reader.value()?, 3) } else { reader.skip()? }
/// }
/// # Ok::<(), go_yaml::Error>(())
/// ```
pub struct Reader<'a> {
    events: Events<'a>,
    peeked: Option<Event>,
    anchors: HashMap<String, Anchored>,
    built_bytes: usize,
    copied_bytes: usize,
    pub(crate) restore_colons: bool,
}

struct Anchored {
    value: Value,
    bytes: usize,
    height: usize,
}

impl<'a> Reader<'a> {
    pub fn new(input: impl Read + 'a) -> Self {
        Self {
            events: Events::new(input),
            peeked: None,
            anchors: HashMap::new(),
            built_bytes: 0,
            copied_bytes: 0,
            restore_colons: false,
        }
    }

    /// Moves to the start of the next document, if there is one.
    pub fn next_document(&mut self) -> Result<bool, Error> {
        self.anchors.clear();
        loop {
            match self.next()?.kind {
                Kind::DocumentStart => return Ok(true),
                Kind::StreamEnd => return Ok(false),
                _ => {}
            }
        }
    }

    /// Enters the next node if it is a map written in place.
    pub fn enter_map(&mut self) -> Result<bool, Error> {
        self.accept(|kind| matches!(kind, Kind::MapStart))
    }

    /// Enters the next node if it is a list written in place.
    pub fn enter_list(&mut self) -> Result<bool, Error> {
        self.accept(|kind| matches!(kind, Kind::ListStart))
    }

    /// The next key of the entered map, whose value must be consumed next. `None` leaves the map.
    pub fn next_key(&mut self) -> Result<Option<String>, Error> {
        self.next_item()?.then(|| self.key(0)).transpose()
    }

    /// Whether the entered list has another item, which must be consumed next. `false` leaves the list.
    pub fn next_item(&mut self) -> Result<bool, Error> {
        Ok(!self.accept(|kind| matches!(kind, Kind::End | Kind::StreamEnd))?)
    }

    /// Builds the next node.
    pub fn value(&mut self) -> Result<Value, Error> {
        self.built_bytes = 0;
        self.node(0)
    }

    /// Passes over the next node, building only what an alias may refer to.
    pub fn skip(&mut self) -> Result<(), Error> {
        let mut depth = 0_usize;
        loop {
            if self.peek()?.anchor.is_some() {
                self.value()?;
            } else {
                let event = self.next()?;
                match event.kind {
                    Kind::MapStart | Kind::ListStart if depth == MAX_DEPTH => {
                        return Err(too_deep(event.mark));
                    }
                    Kind::MapStart | Kind::ListStart => depth += 1,
                    Kind::End => depth = depth.saturating_sub(1),
                    Kind::StreamEnd => depth = 0,
                    _ => {}
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    pub(crate) fn peek(&mut self) -> Result<&Event, Error> {
        let event = self.next()?;
        Ok(self.peeked.insert(event))
    }

    fn next(&mut self) -> Result<Event, Error> {
        let mut event = self.peeked.take().map_or_else(|| self.events.next(), Ok)?;
        if let (true, Kind::Scalar(scalar)) = (self.restore_colons, &mut event.kind) {
            scalar.text = scalar.text.replace(COLON_STAND_IN, ":");
        }
        Ok(event)
    }

    fn accept(&mut self, wanted: fn(&Kind) -> bool) -> Result<bool, Error> {
        self.peek()?;
        Ok(self.peeked.take_if(|event| wanted(&event.kind)).is_some())
    }

    pub(crate) fn node(&mut self, depth: usize) -> Result<Value, Error> {
        let Event { kind, anchor, mark } = self.next()?;
        let before = self.built_bytes;
        self.count_built(NODE_BYTES, mark)?;
        if let Some(anchor) = &anchor {
            self.anchors.remove(anchor);
        }
        let value = match kind {
            Kind::Scalar(scalar) => {
                self.count_built(scalar.text.len(), mark)?;
                scalar
                    .resolve()
                    .and_then(Resolved::into_value)
                    .map_err(|problem| invalid(mark, problem))?
            }
            Kind::MapStart | Kind::ListStart if depth == MAX_DEPTH => return Err(too_deep(mark)),
            Kind::MapStart => {
                self.count_built(MAP_BYTES, mark)?;
                Value::Object(self.entries(depth + 1)?)
            }
            Kind::ListStart => Value::Array(self.items(depth + 1)?),
            Kind::Alias(name) => self.alias(&name, depth, mark)?,
            _ => return Err(invalid(mark, "did not find expected node content")),
        };
        if let Some(anchor) = anchor {
            let bytes = self.built_bytes - before;
            self.count_copied(bytes, mark)?;
            self.anchors.insert(
                anchor,
                Anchored {
                    value: value.clone(),
                    bytes,
                    height: height(&value),
                },
            );
        }
        Ok(value)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Value>, Error> {
        let mut items = Vec::new();
        while self.next_item()? {
            items.push(self.node(depth)?);
        }
        Ok(items)
    }

    fn entries(&mut self, depth: usize) -> Result<Map<String, Value>, Error> {
        let mut map = Map::new();
        while self.next_item()? {
            let mark = self.peek()?.mark;
            if self.accept(|kind| matches!(kind, Kind::Scalar(scalar) if scalar.is_merge_key()))? {
                let sources = match self.node(depth)? {
                    Value::Array(sources) => sources,
                    source => vec![source],
                };
                // Go merges in place, over the keys written so far, and the first of a list wins.
                for source in sources.into_iter().rev() {
                    let Value::Object(source) = source else {
                        return Err(invalid(
                            mark,
                            "map merge requires map or sequence of maps as the value",
                        ));
                    };
                    map.extend(source);
                }
            } else {
                map.insert(self.key(depth)?, self.node(depth)?);
            }
        }
        Ok(map)
    }

    fn key(&mut self, depth: usize) -> Result<String, Error> {
        let event = self.next()?;
        let mark = event.mark;
        if let Event {
            kind: Kind::Scalar(scalar),
            anchor: None,
            ..
        } = event
        {
            self.count_built(NODE_BYTES + scalar.text.len(), mark)?;
            return scalar
                .resolve()
                .and_then(Resolved::into_key)
                .map_err(|problem| invalid(mark, problem));
        }
        self.peeked = Some(event);
        let problem = "a map key is not a scalar; quote any value that starts with \"{{\"";
        crate::scalar_text(&self.node(depth)?).ok_or_else(|| invalid(mark, problem))
    }

    fn alias(&mut self, name: &str, depth: usize, mark: Mark) -> Result<Value, Error> {
        let Some(anchored) = self.anchors.get(name) else {
            return Err(invalid(
                mark,
                "an alias names no complete anchor; quote any value that starts with \"*\"",
            ));
        };
        if depth + anchored.height > MAX_DEPTH {
            return Err(too_deep(mark));
        }
        let (value, bytes) = (anchored.value.clone(), anchored.bytes);
        self.count_copied(bytes, mark)?;
        self.count_built(bytes, mark)?;
        Ok(value)
    }

    fn count_built(&mut self, bytes: usize, mark: Mark) -> Result<(), Error> {
        self.built_bytes += bytes;
        if self.built_bytes > MAX_VALUE_MIB << 20 {
            return Err(Error::new(
                Stage::Limits,
                mark,
                format!("the content takes more than {MAX_VALUE_MIB} MiB of memory"),
            ));
        }
        Ok(())
    }

    fn count_copied(&mut self, bytes: usize, mark: Mark) -> Result<(), Error> {
        self.copied_bytes += bytes;
        if self.copied_bytes > MAX_ALIAS_MIB << 20 {
            return Err(Error::new(
                Stage::Limits,
                mark,
                format!("anchors and aliases expand to more than {MAX_ALIAS_MIB} MiB"),
            ));
        }
        Ok(())
    }
}

/// How deep maps and lists nest in a value.
pub fn height(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        Value::Object(map) => 1 + map.values().map(height).max().unwrap_or(0),
        _ => 0,
    }
}

fn invalid(mark: Mark, problem: impl Into<String>) -> Error {
    Error::new(Stage::Values, mark, problem)
}

fn too_deep(mark: Mark) -> Error {
    Error::new(
        Stage::Limits,
        mark,
        format!("maps and lists nest more than {MAX_DEPTH} deep"),
    )
}

/// Roughly how many bytes of memory a value takes, for callers that bound the sum of many.
pub fn footprint(value: &Value) -> usize {
    NODE_BYTES
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(footprint).sum(),
            Value::Object(map) => {
                let entries = map
                    .iter()
                    .map(|(key, value)| NODE_BYTES + key.len() + footprint(value));
                MAP_BYTES + entries.sum::<usize>()
            }
            _ => 0,
        }
}
