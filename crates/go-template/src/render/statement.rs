//! Runs text, actions and control structures.

use super::execution::{Culprit, Execution, Operand, Place};

use crate::syntax::{Block, Call, Conditional, Pipeline, Range, Statement};
use crate::{Error, Result, Value, fmt, limits};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

/// The keys and elements of something that `range` can walk.
type Turns<'v> = Box<dyn Iterator<Item = (Value, Operand)> + 'v>;

impl<'t> Execution<'t, '_> {
    pub(super) fn block(&mut self, block: &'t Block, dot: &Operand) -> Result<Flow> {
        limits::with_stack(|| {
            for statement in block {
                let flow = self.statement(statement, dot)?;
                self.output.check()?;
                limits::step()?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn statement(&mut self, statement: &'t Statement, dot: &Operand) -> Result<Flow> {
        match statement {
            Statement::Text(span) => {
                self.place = Place::Span(*span);
                self.output.push(&self.source[*span]);
            }
            Statement::Action(pipeline) => {
                let value = self.pipeline(pipeline, dot)?;
                self.place = Place::Pipeline(pipeline);
                if pipeline.variables.is_empty() {
                    fmt::write_action(self.output, &value)?;
                }
            }
            Statement::Call(call) => self.call_template(call, dot)?,
            Statement::Conditional(conditional) => {
                return self.scoped(|this| this.conditional(conditional, dot));
            }
            Statement::Range(range) => return self.scoped(|this| this.range(range, dot)),
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn scoped(&mut self, run: impl FnOnce(&mut Self) -> Result<Flow>) -> Result<Flow> {
        let mark = self.variables.len();
        let flow = run(self);
        self.variables.truncate(mark);
        flow
    }

    fn conditional(&mut self, conditional: &'t Conditional, dot: &Operand) -> Result<Flow> {
        for (condition, body) in &conditional.branches {
            let value = self.pipeline(condition, dot)?;
            if value.is_true() {
                let subject = Operand::from(value);
                return self.block(body, if conditional.sets_dot { &subject } else { dot });
            }
        }
        self.block(&conditional.otherwise, dot)
    }

    fn range(&mut self, range: &'t Range, dot: &Operand) -> Result<Flow> {
        let subject = self.pipeline(&range.pipeline, dot)?;
        let mut turns = turns(&subject, range.pipeline.variables.len())?.peekable();
        if turns.peek().is_none() {
            // In Go a `break` under `else` ends this loop, but a `continue` goes to the one outside.
            let flow = self.block(&range.otherwise, dot)?;
            return Ok(if flow == Flow::Break {
                Flow::Next
            } else {
                flow
            });
        }
        let snapshot_bytes = subject
            .as_map()
            .map_or(0, |map| map.len() * size_of::<[Value; 2]>());
        limits::holding(snapshot_bytes, || {
            for (key, element) in turns {
                self.place = Place::Pipeline(&range.pipeline);
                limits::afford(2)?;
                self.renderer.check_cancelled()?;
                self.bind(&range.pipeline, key, &element)?;
                if self.scoped(|this| this.block(&range.body, &element))? == Flow::Break {
                    break;
                }
            }
            Ok(Flow::Next)
        })
    }

    fn bind(&mut self, pipeline: &Pipeline, key: Value, element: &Operand) -> Result<()> {
        let mut variables = pipeline.variables.iter().copied();
        let last = variables.next_back();
        if let Some((symbol, name)) = variables.next() {
            *self.variable(symbol, name)? = key.into();
        }
        if let Some((symbol, name)) = last {
            *self.variable(symbol, name)? = element.clone();
        }
        Ok(())
    }

    fn call_template(&mut self, call: &'t Call, dot: &Operand) -> Result<()> {
        self.place = Place::Call(call);
        let tree = self.renderer.find(&call.name);
        let tree = tree.ok_or_else(|| {
            Error::new(format!(
                "template {} not defined",
                self.source.quote(&call.name)
            ))
        })?;
        self.renderer.admit_call()?;
        limits::afford(4)?;
        let argument = call
            .argument
            .as_ref()
            .map(|argument| self.pipeline(argument, dot))
            .transpose()?;
        self.renderer
            .run(&tree, &argument.unwrap_or_default().into(), self.output)
            .inspect_err(|_| self.culprit = Culprit::Callee)
    }
}

fn turns(subject: &Value, variables: usize) -> Result<Turns<'_>> {
    let indexes = (0..).map(Value::Int);
    Ok(match subject {
        Value::Nil => Box::new(std::iter::empty()),
        Value::List(list) => Box::new(
            indexes.zip(
                list.values()
                    .map(|item| Operand::element(item, list.go_type().element)),
            ),
        ),
        Value::Bytes(bytes) => {
            Box::new(indexes.zip(bytes.iter().map(|&byte| Value::Uint8(byte).into())))
        }
        // Go takes the entries before the first turn, so the body's changes do not show.
        Value::Map(map) => Box::new(
            map.snapshot()
                .into_iter()
                .map(|(key, value)| (key.into(), Operand::element(value, map.go_type().element))),
        ),
        _ if subject.as_integer().is_none() => {
            return Err(Error::new(format!(
                "range can't iterate over a value of type {}",
                subject.type_name()
            )));
        }
        _ if variables > 1 => {
            return Err(Error::new(
                "can't use an integer to iterate over more than one variable",
            ));
        }
        Value::Uint8(end) => count((0..*end).map(Value::Uint8)),
        Value::Uint64(end) => count((0..*end).map(Value::Uint64)),
        Value::Int64(end) => count((0..*end).map(Value::Int64)),
        _ => count((0..subject.int()).map(Value::Int)),
    })
}

fn count<'v>(numbers: impl Iterator<Item = Value> + 'v) -> Turns<'v> {
    Box::new(numbers.map(|number| (Value::Nil, number.into())))
}
