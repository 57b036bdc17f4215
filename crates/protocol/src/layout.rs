//! How arguments and outputs lie side by side in the one object that Terraform sees.

use anyhow::{Context, Result, ensure};

use crate::model::{Decoder, Object, Partial};
use crate::private::{self, Derived};
use crate::report::Report;
use crate::resource::{Resource, State};
use crate::schema::{Attribute, Nesting, Shape, apply_defaults, object_type, register_secrets};
use crate::value::{Members, Type, Value};

pub(crate) struct Layout {
    pub(crate) arguments: Vec<Attribute>,
    pub(crate) outputs: Vec<Attribute>,
    pub(crate) object_type: Type,
}

/// A resource's state as Terraform holds it.
pub(crate) struct Stored {
    pub(crate) object: Value,
    pub(crate) derived: Derived,
}

impl Stored {
    pub(crate) fn is_derived(&self, name: &str) -> bool {
        self.derived.stored.iter().any(|derived| derived == name)
    }
}

impl Layout {
    pub(crate) fn of<Arguments: Object, Outputs: Object>() -> Self {
        let arguments = Arguments::shape().into_attributes();
        let outputs = Outputs::shape().into_attributes();
        let object_type = object_type(outputs.iter().chain(&arguments));
        Self {
            arguments,
            outputs,
            object_type,
        }
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&Attribute> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub(crate) fn is_output(&self, name: &str) -> bool {
        self.outputs.iter().any(|output| output.name == name)
    }

    /// Reads an object from Terraform, and registers its secrets.
    pub(crate) fn read(&self, msgpack: &[u8], report: &Report) -> Result<Value> {
        let object =
            Value::from_msgpack(msgpack, &self.object_type).context("Cannot read the resource")?;
        register_secrets(&self.arguments, &object, report);
        Ok(object)
    }

    /// Reads a configuration with its defaults applied, and reports the values that are invalid.
    pub(crate) fn configuration<A: Object>(
        &self,
        msgpack: &[u8],
        report: &Report,
    ) -> Result<Partial<A>> {
        let mut object = self.read(msgpack, report)?;
        apply_defaults(&self.arguments, &mut object);
        Ok(Partial::validated(object, report))
    }

    /// Reads a configuration that has to be wholly known and valid.
    pub(crate) fn whole<A: Object>(&self, msgpack: &[u8], report: &Report) -> Result<A> {
        let mut object = self.read(msgpack, report)?;
        apply_defaults(&self.arguments, &mut object);
        Decoder::for_configuration().whole(&object)
    }

    /// The shortest configuration that gives the arguments in `state`.
    pub(crate) fn configuration_of(&self, state: Value) -> Value {
        let Value::Map(mut members) = state else {
            return state;
        };
        for (name, value) in &mut members {
            let argument = self.argument(name);
            if argument.is_none_or(|argument| argument.default.as_ref() == Some(value)) {
                *value = Value::Null;
            }
        }
        Value::Map(members)
    }

    /// Reads a resource's state, if it has any.
    pub(crate) fn load<R: Resource>(
        &self,
        msgpack: &[u8],
        private: &[u8],
        report: &Report,
    ) -> Result<Option<(State<R>, Stored)>> {
        const UNREADABLE: &str = "Cannot read the stored state";
        let object = self.read(msgpack, report)?;
        if object.is_null() {
            return Ok(None);
        }
        let (private, derived) = private::open(private)?;
        let stored = Stored { object, derived };
        let names = self
            .arguments
            .iter()
            .map(|argument| argument.name)
            .filter(|name| !stored.is_derived(name));
        let configured = names.map(|name| (name.to_owned(), stored.object.member(name).clone()));
        let arguments = Decoder::default()
            .whole(&Value::Map(configured.collect()))
            .context(UNREADABLE)?;
        let outputs = Decoder::default()
            .whole(&stored.object)
            .context(UNREADABLE)?;
        Ok(Some((State::new(arguments, outputs, private), stored)))
    }

    /// The names in `arguments` that an output has to fill.
    pub(crate) fn derived(&self, arguments: &Value) -> Vec<String> {
        let unset = self
            .arguments
            .iter()
            .filter(|argument| arguments.member(argument.name).is_null());
        unset
            .filter(|argument| self.is_output(argument.name))
            .map(|argument| argument.name.to_owned())
            .collect()
    }

    /// Puts `arguments` beside `outputs`, apart from the write-only and the `derived` ones.
    pub(crate) fn join(
        &self,
        arguments: &Value,
        derived: &[String],
        mut outputs: Members,
    ) -> Value {
        for argument in &self.arguments {
            let name = argument.name.to_owned();
            if argument.write_only {
                outputs.insert(name, Value::Null);
            } else if !derived.contains(&name) {
                outputs.insert(name, arguments.member(argument.name).clone());
            }
        }
        Value::Map(outputs)
    }

    /// The arguments of an apply: those of the plan, and the write-only ones from the configuration.
    pub(crate) fn planned_arguments(
        &self,
        planned: &Value,
        config: &Value,
        derived: &[String],
    ) -> Value {
        let given = self
            .arguments
            .iter()
            .filter(|argument| !derived.iter().any(|name| name == argument.name));
        let members = given.map(|argument| {
            let source = if argument.write_only { config } else { planned };
            (
                argument.name.to_owned(),
                source.member(argument.name).clone(),
            )
        });
        Value::Map(members.collect())
    }

    /// Gives each attribute the value that the plan promised, since Terraform refuses any other and
    /// the change has been made by now. A debug build panics instead, so that tests find the fault.
    pub(crate) fn keep_promises(planned: &Value, applied: Value) -> Value {
        let mut attributes = applied.into_members();
        for (name, value) in &mut attributes {
            let promised = planned.member(name);
            if promised.is_wholly_known() {
                debug_assert!(
                    value == promised,
                    "The apply gave `{name}` another value than the plan promised."
                );
                value.clone_from(promised);
            }
        }
        Value::Map(attributes)
    }

    /// Finds the declarations that Terraform would refuse or mishandle.
    pub(crate) fn check(&self) -> Result<()> {
        for argument in &self.arguments {
            let name = argument.name;
            let output = self.outputs.iter().find(|output| output.name == name);
            ensure!(
                output.is_none_or(|output| argument.nullable
                    && output.shape.to_type() == argument.shape.to_type()),
                "`{name}` is an argument and an output, so it must be optional and of one type"
            );
            ensure!(
                !argument.write_only
                    || (argument.nullable && output.is_none() && !argument.forces_replacement),
                "`{name}` is write-only, so it must be optional, and can be neither an output nor force a replacement"
            );
        }
        check_level(&self.arguments)?;
        check_level(&self.outputs)
    }
}

fn check_level(attributes: &[Attribute]) -> Result<()> {
    for (position, attribute) in attributes.iter().enumerate() {
        let name = attribute.name;
        ensure!(
            attributes[..position]
                .iter()
                .all(|earlier| earlier.name != name),
            "`{name}` is declared twice"
        );
        let may_be_dynamic = matches!(
            attribute.shape,
            Shape::Plain(Type::Dynamic) | Shape::Nested(Nesting::Single, _)
        );
        ensure!(
            may_be_dynamic || !attribute.shape.to_type().has_dynamic(),
            "`{name}` is a list or a map, which cannot hold a dynamic value"
        );
        if let Shape::Nested(_, inner) = &attribute.shape {
            ensure!(
                inner.iter().all(|inner| !inner.write_only),
                "`{name}` holds a write-only attribute, which must be at the top level"
            );
            check_level(inner)?;
        }
    }
    Ok(())
}
