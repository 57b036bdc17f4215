//! How functions and methods are declared.

use std::collections::HashMap;

use crate::{Element, List, Map, Result, Type, Value, functions, types};

/// The Go type of a parameter. A function's body sees only arguments that fit.
#[derive(Clone, Copy)]
pub enum Param {
    Any,
    String,
    Bool,
    Int,
    Float,
    /// `map[string]any`, under any name, or nil.
    Map,
    /// `[]any`, or nil.
    List,
    /// Only a literal can be one. It arrives as [`Value::Uint64`].
    Uint32,
    /// A `time.Duration` or a literal number of nanoseconds.
    Duration,
    Object(&'static Type),
}

impl Param {
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::String => "string",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float64",
            Self::Map => types::MAP.name,
            Self::List => types::LIST.name,
            Self::Uint32 => "uint32",
            Self::Duration => "time.Duration",
            Self::Object(go_type) => go_type.name,
        }
    }

    /// What `nil` becomes, if this type has one.
    pub(crate) fn nil(self) -> Option<Value> {
        match self {
            Self::Any => Some(Value::Nil),
            Self::Map => Some(Map::nil(&types::MAP).into()),
            Self::List => Some(List::nil(&types::LIST).into()),
            _ => None,
        }
    }

    /// Assigns `value` to a parameter of this type, or hands it back.
    pub(crate) fn assign(self, value: Value) -> Result<Value, Value> {
        match (self, &value) {
            (Self::Any, _)
            | (Self::String, Value::String(_))
            | (Self::Bool, Value::Bool(_))
            | (Self::Int, Value::Int(_))
            | (Self::Float, Value::Float(_)) => Ok(value),
            (Self::Map, Value::Map(map)) if map.go_type().element == Element::Any => {
                Ok(map.retyped(&types::MAP).into())
            }
            (Self::List, Value::List(list)) if list.go_type().element == Element::Any => Ok(value),
            (Self::Duration | Self::Object(_), _) if value.type_name() == self.type_name() => {
                Ok(value)
            }
            _ => Err(value),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Native(fn(&[Value]) -> Result<Value>),
    Hosted,
    /// `and` or `or`, which evaluate arguments only until one has this truth.
    StopAt(bool),
}

/// A function, or a method, whose first argument is then its receiver.
pub struct Function {
    pub(crate) name: &'static str,
    aliases: &'static [&'static str],
    pub(crate) params: &'static [Param],
    pub(crate) variadic: bool,
    pub(crate) pointer_receiver: bool,
    pub(crate) body: Body,
}

impl Function {
    pub const fn new(
        name: &'static str,
        params: &'static [Param],
        body: fn(&[Value]) -> Result<Value>,
    ) -> Self {
        Self::with_body(name, params, Body::Native(body))
    }

    /// A function that the renderer's [`Host`](crate::Host) answers.
    pub const fn hosted(name: &'static str, params: &'static [Param]) -> Self {
        Self::with_body(name, params, Body::Hosted)
    }

    pub(crate) const fn with_body(
        name: &'static str,
        params: &'static [Param],
        body: Body,
    ) -> Self {
        Self {
            name,
            aliases: &[],
            params,
            variadic: false,
            pointer_receiver: false,
            body,
        }
    }

    /// The last parameter takes any number of arguments.
    #[must_use]
    pub const fn variadic(self) -> Self {
        Self {
            variadic: true,
            ..self
        }
    }

    /// Gives the function further names.
    #[must_use]
    pub const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// Marks a `String` method that Go declares on the pointer to a struct. An action that prints
    /// the struct uses it; `printf` and the like, which are handed a copy, do not.
    #[must_use]
    pub const fn pointer_receiver(self) -> Self {
        Self {
            pointer_receiver: true,
            ..self
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn params(&self) -> &'static [Param] {
        self.params
    }

    pub fn is_variadic(&self) -> bool {
        self.variadic
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// The name that a template used for it.
    pub(crate) fn spelled(&self, text: &[u8]) -> &'static str {
        self.names()
            .find(|name| name.as_bytes() == text)
            .unwrap_or(self.name)
    }

    pub(crate) fn param(&self, index: usize) -> Param {
        *self
            .params
            .get(index)
            .or(self.params.last())
            .unwrap_or(&Param::Any)
    }
}

/// The functions that templates may name.
#[derive(Clone)]
pub struct Functions(HashMap<&'static [u8], &'static Function>);

impl Functions {
    /// Go's built-in functions and Sprig's. Nothing here reads the environment or the network:
    /// there is no `env` or `expandenv`, and `getHostByName` gives an empty string.
    pub fn sprig() -> Self {
        functions::FAMILIES
            .iter()
            .fold(Self(HashMap::new()), |table, family| table.with(family))
    }

    /// Adds functions, replacing those of the same names.
    #[must_use]
    pub fn with(mut self, functions: &'static [Function]) -> Self {
        for function in functions {
            self.0
                .extend(function.names().map(|name| (name.as_bytes(), function)));
        }
        self
    }

    /// Every name, in no particular order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, function)| function.spelled(name))
    }

    pub fn get(&self, name: &[u8]) -> Option<&'static Function> {
        self.0.get(name).copied()
    }
}
