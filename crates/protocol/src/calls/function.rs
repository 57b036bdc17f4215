//! The calls about a function.

use std::marker::PhantomData;

use anyhow::{Result, ensure};
use bytes::Bytes;

use crate::diagnostic::Diagnostic;
use crate::function::Function;
use crate::model::{Decoder, Model};
use crate::path::Step;
use crate::value::{Members, Value};
use crate::wire::{self, messages};

pub(crate) trait FunctionCalls: Send + Sync {
    fn signature(&self) -> messages::Function;
    fn call(&self, arguments: &[Bytes]) -> Result<Bytes, messages::FunctionError>;
}

pub(crate) struct FunctionHandler<F>(PhantomData<fn(F)>);

impl<F: Function> FunctionHandler<F> {
    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }

    fn evaluate(arguments: &[Bytes]) -> Result<Bytes> {
        let parameters = F::shape().into_attributes();
        ensure!(
            arguments.len() == parameters.len(),
            "{} was given the wrong number of arguments",
            F::NAME
        );
        let mut members = Members::new();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let value = Value::from_msgpack(argument, &parameter.shape.to_type())?;
            members.insert(parameter.name.to_owned(), value);
        }
        let function: F = Decoder::for_configuration().whole(&Value::Map(members))?;
        Ok(function.call()?.encode().to_msgpack()?.into())
    }

    fn position_of(error: &Diagnostic) -> Option<i64> {
        let first = error.path.as_ref()?.0.first()?;
        let mut parameters = F::shape().into_attributes().into_iter();
        let position = parameters.position(|parameter| Step::Attribute(parameter.name) == *first);
        position?.try_into().ok()
    }
}

impl<F: Function> FunctionCalls for FunctionHandler<F> {
    fn signature(&self) -> messages::Function {
        let parameters = F::shape().into_attributes();
        wire::function(&parameters, &F::Output::shape(), F::DESCRIPTION)
    }

    fn call(&self, arguments: &[Bytes]) -> Result<Bytes, messages::FunctionError> {
        Self::evaluate(arguments).map_err(|error| {
            let error = Diagnostic::from(error);
            messages::FunctionError {
                function_argument: Self::position_of(&error),
                ..wire::function_error(&error.summary, &error.detail)
            }
        })
    }
}
