//! Writes YAML byte for byte as Go's two emitters do.

mod order;
mod scalar;
mod style;

use serde_json::{Map, Number, Value};

use crate::number::{format_float, json_number};

/// What `sigs.k8s.io/yaml` writes: dashes level with their key, and long strings folded.
pub fn to_string(value: &Value) -> String {
    Emitter::document(value, Dialect::V2)
}

/// What Go's `yaml.v3` writes with an indent of two: lists indented, and nothing folded.
pub fn to_string_pretty(value: &Value) -> String {
    Emitter::document(value, Dialect::V3)
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    V2,
    V3,
}

const INDENT: usize = 2;
const MAX_SIMPLE_KEY_BYTES: usize = 128;

struct Emitter {
    dialect: Dialect,
    output: String,
    column: usize,
    /// Whether the line holds nothing yet but indentation and the indicators `-`, `?` and `:`.
    in_indentation: bool,
    after_whitespace: bool,
}

impl Emitter {
    fn document(value: &Value, dialect: Dialect) -> String {
        let mut emitter = Self {
            dialect,
            output: String::new(),
            column: 0,
            in_indentation: true,
            after_whitespace: true,
        };
        emitter.node(value, None);
        emitter.indent_to(0);
        emitter.output
    }

    /// `parent` is the indentation of the enclosing map or list.
    fn node(&mut self, value: &Value, parent: Option<usize>) {
        let nested = parent.map_or(0, |indent| indent + INDENT);
        match value {
            Value::Null => self.word("null"),
            Value::Bool(flag) => self.word(if *flag { "true" } else { "false" }),
            Value::Number(number) => self.word(&self.number(number)),
            Value::String(text) => self.string(text, nested.max(INDENT)),
            Value::Array(items) if items.is_empty() => self.word("[]"),
            Value::Array(items) if self.dialect == Dialect::V2 && !self.in_indentation => {
                self.list(items, parent.unwrap_or(0));
            }
            Value::Array(items) => self.list(items, nested),
            Value::Object(map) if map.is_empty() => self.word("{}"),
            Value::Object(map) => self.map(map, nested),
        }
    }

    fn number(&self, number: &Number) -> String {
        match number.as_f64().filter(|_| number.is_f64()) {
            None => number.to_string(),
            Some(float) => match json_number(float) {
                Some(whole) if self.dialect == Dialect::V2 && !whole.is_f64() => whole.to_string(),
                _ => format_float(float),
            },
        }
    }

    fn list(&mut self, items: &[Value], indent: usize) {
        for item in items {
            self.indicator('-', indent);
            self.node(item, Some(indent));
        }
    }

    fn map(&mut self, map: &Map<String, Value>, indent: usize) {
        for (key, value) in order::sorted(map, self.dialect) {
            if key.len() <= MAX_SIMPLE_KEY_BYTES && !key.contains(style::is_break) {
                self.indent_to(indent);
                self.simple_key(key);
                self.put(':');
            } else {
                self.indicator('?', indent);
                self.string(key, indent + INDENT);
                self.indicator(':', indent);
            }
            self.node(value, Some(indent));
        }
    }

    fn indicator(&mut self, indicator: char, indent: usize) {
        self.indent_to(indent);
        self.put(indicator);
        self.in_indentation = true;
    }

    fn word(&mut self, word: &str) {
        if !self.after_whitespace {
            self.put(' ');
        }
        word.chars().for_each(|c| self.put(c));
    }

    fn put(&mut self, c: char) {
        self.output.push(c);
        self.column += 1;
        self.in_indentation = false;
        self.after_whitespace = false;
    }

    fn put_break(&mut self, c: char) {
        self.output.push(c);
        self.column = 0;
        self.in_indentation = true;
        self.after_whitespace = true;
    }

    fn indent_to(&mut self, indent: usize) {
        if !self.in_indentation
            || self.column > indent
            || (self.column == indent && !self.after_whitespace)
        {
            self.put_break('\n');
        }
        self.output
            .extend(std::iter::repeat_n(' ', indent - self.column));
        self.column = indent;
        self.after_whitespace = true;
    }
}
