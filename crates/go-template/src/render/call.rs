//! Calls functions and methods, checking their arguments as Go's reflection does.

use smallvec::SmallVec;

use super::execution::{Culprit, Execution, Operand, Place};
use crate::function::Body;
use crate::limits::{self, Excess};
use crate::syntax::{Head, Term};
use crate::{Error, Function, Param, Result, Value};

/// A function is taken to read all the text that it is given, at this rate.
const ARGUMENT_BYTES_PER_STEP: usize = 16;

pub(super) struct Arguments<'t> {
    pub(super) terms: &'t [Term],
    /// The result of the command before, which goes last.
    pub(super) piped: Option<Value>,
}

impl Arguments<'_> {
    pub(super) const NONE: Self = Self {
        terms: &[],
        piped: None,
    };

    fn len(&self) -> usize {
        self.terms.len() + usize::from(self.piped.is_some())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<'t> Execution<'t, '_> {
    /// Calls `function`, which the template spells `name`. Its own failure is reported at `place`.
    pub(super) fn call(
        &mut self,
        function: &'static Function,
        name: &[u8],
        receiver: Option<Value>,
        arguments: Arguments<'t>,
        place: Place<'t>,
        dot: &Operand,
    ) -> Result<Value> {
        check_arity(function, name, &arguments)?;
        let mut values = SmallVec::<[Value; 4]>::new();
        values.extend(receiver);
        for (index, term) in arguments.terms.iter().enumerate() {
            let value = self.argument(term, function.param(index), dot)?;
            if matches!(function.body, Body::StopAt(truth) if value.is_true() == truth) {
                return Ok(value);
            }
            values.push(value);
        }
        if let Some(piped) = arguments.piped {
            values.push(assign(piped.into(), function.param(arguments.terms.len()))?);
        }
        self.invoke(function, &mut values).inspect_err(|_| {
            self.place = place;
            self.culprit = Culprit::Function(function.spelled(name));
        })
    }

    fn invoke(&mut self, function: &Function, values: &mut [Value]) -> Result<Value> {
        let text_bytes: usize = values.iter().map(|value| value.as_bytes().len()).sum();
        limits::afford(2 + text_bytes / ARGUMENT_BYTES_PER_STEP)?;
        let result = match (function.body, self.renderer.host) {
            (Body::Native(body), _) => body(values)?,
            (Body::StopAt(_), _) => values.last_mut().map(std::mem::take).unwrap_or_default(),
            (Body::Hosted, Some(host)) => host.call(function.name, values, self.renderer)?,
            (Body::Hosted, None) => return Err(Error::new("this function is not available here")),
        };
        if result.as_bytes().len() > limits::STRING_BYTES {
            return Err(Excess::String.into());
        }
        Ok(result)
    }

    fn argument(&mut self, term: &'t Term, param: Param, dot: &Operand) -> Result<Value> {
        self.place = Place::Term(term);
        let constant = match (&term.head, param) {
            (Head::Nil, _) => {
                return param.nil().ok_or_else(|| {
                    Error::new(format!("cannot assign nil to {}", param.type_name()))
                });
            }
            (Head::Dot | Head::Variable(_) | Head::Function(_) | Head::Group(_), _)
            | (_, Param::Any)
            | (Head::Bool(_), Param::Bool)
            | (Head::String(_), Param::String) => return assign(self.term(term, dot)?, param),
            (Head::Number(number), Param::Int | Param::Duration) => number
                .integer
                .and_then(|integer| integer.try_into().ok())
                .map(Value::Int),
            (Head::Number(number), Param::Uint32) => {
                let unsigned = number
                    .integer
                    .and_then(|integer| u64::try_from(integer).ok());
                unsigned.map(|unsigned| Value::Uint64(unsigned & u64::from(u32::MAX)))
            }
            (Head::Number(number), Param::Float) => number.float.map(Value::Float),
            _ => None,
        };
        constant.ok_or_else(|| wrong_constant(&term.show(self.source), param))
    }
}

fn check_arity(function: &Function, name: &[u8], arguments: &Arguments<'_>) -> Result<()> {
    let (wanted, given) = (function.params.len(), arguments.len());
    let complaint = if function.variadic && given + 1 < wanted {
        format!("want at least {} got {}", wanted - 1, arguments.terms.len())
    } else if !function.variadic && given != wanted {
        format!("want {wanted} got {given}")
    } else {
        return Ok(());
    };
    Err(Error::new(format!(
        "wrong number of args for {}: {complaint}",
        function.spelled(name)
    )))
}

fn assign(operand: Operand, param: Param) -> Result<Value> {
    if operand.is_absent() {
        return param
            .nil()
            .ok_or_else(|| Error::new(format!("invalid value; expected {}", param.type_name())));
    }
    param.assign(operand.value).map_err(|value| {
        let found = if value.is_nil() {
            "interface {}"
        } else {
            value.type_name()
        };
        Error::new(format!(
            "wrong type for value; expected {}; got {found}",
            param.type_name()
        ))
    })
}

fn wrong_constant(shown: &str, param: Param) -> Error {
    let expected = match param {
        Param::String | Param::Bool => param.type_name(),
        Param::Int | Param::Duration => "integer",
        Param::Uint32 => "unsigned integer",
        Param::Float => "float",
        _ => {
            return Error::new(format!(
                "can't handle {shown} for arg of type {}",
                param.type_name()
            ));
        }
    };
    Error::new(format!("expected {expected}; found {shown}"))
}
