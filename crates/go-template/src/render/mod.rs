//! Runs parsed templates.

mod call;
mod execution;
mod expression;
mod statement;

use std::collections::HashMap;
use std::sync::Arc;

use execution::{Execution, Operand};

use crate::buffer::Buffer;

use crate::limits::{self, Budget, Excess};
use crate::syntax::{Origin, Tree};
use crate::{Error, Functions, Result, Str, Template, Templates, Value, value, volatility};

/// Texts parsed by [`Renderer::render_text`] are forgotten once they take this much memory.
const PARSED_TEXT_BYTES: usize = limits::MEMORY_BYTES / 8;

/// What `.key` gives when a map lacks it: Go's `missingkey` option.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum MissingKey {
    /// No value, whose own fields are no value either.
    #[default]
    Invalid,
    /// The zero value of the map's elements. Taking a field of that nil is an error.
    Zero,
    Error,
}

/// Answers the functions declared with [`Function::hosted`](crate::Function::hosted).
pub trait Host {
    fn call(&self, function: &str, args: &[Value], renderer: &mut Renderer<'_>) -> Result<Value>;
}

/// One render, of any number of files. They share the [`limits`] on memory. Steps are limited for
/// each file, and for all of them together.
///
/// Dropping it empties the maps that have come to contain themselves, which would otherwise leak.
pub struct Renderer<'a> {
    templates: &'a Templates,
    functions: &'a Functions,
    host: Option<&'a dyn Host>,
    missing_key: MissingKey,
    /// The texts being rendered that have definitions of their own, innermost last.
    layers: Vec<Template>,
    parsed_texts: HashMap<Str, Template>,
    parsed_bytes: usize,
    depth: usize,
    budget: Budget,
    most_steps: usize,
    total_steps: usize,
    is_cancelled: &'a dyn Fn() -> bool,
    volatile_uses_before: u64,
}

impl<'a> Renderer<'a> {
    pub fn new(templates: &'a Templates, functions: &'a Functions) -> Self {
        Self {
            templates,
            functions,
            host: None,
            missing_key: MissingKey::default(),
            layers: Vec::new(),
            parsed_texts: HashMap::new(),
            parsed_bytes: 0,
            depth: 0,
            budget: Budget::new(),
            most_steps: 0,
            total_steps: 0,
            is_cancelled: &|| false,
            volatile_uses_before: volatility::uses(),
        }
    }

    #[must_use]
    pub fn missing_key(mut self, missing_key: MissingKey) -> Self {
        self.missing_key = missing_key;
        self
    }

    #[must_use]
    pub fn host(mut self, host: &'a dyn Host) -> Self {
        self.host = Some(host);
        self
    }

    /// Allows each file this many steps instead of [`limits::STEPS`].
    #[must_use]
    pub fn steps(mut self, steps: usize) -> Self {
        self.budget.steps = steps;
        self
    }

    /// Stops rendering once `is_cancelled` says so. It is asked at each call and turn of a loop.
    #[must_use]
    pub fn cancel_when(mut self, is_cancelled: &'a dyn Fn() -> bool) -> Self {
        self.is_cancelled = is_cancelled;
        self
    }

    /// Whether anything so far has read the clock or drawn a random number.
    pub fn nondeterministic(&self) -> bool {
        volatility::uses() != self.volatile_uses_before
    }

    /// The steps that the costliest file so far has taken.
    pub fn most_steps(&self) -> usize {
        self.most_steps
    }

    /// The output of the file or definition called `name`.
    pub fn render(&mut self, name: &str, data: &Value) -> Result<Vec<u8>> {
        let tree = self.find(name.as_bytes()).ok_or_else(no_such_template)?;
        self.output(&tree, data)
    }

    /// The output of `text`, whose definitions stand above all others while it runs. The text is a
    /// value, so errors give positions in it but quote none of it.
    pub fn render_text(&mut self, name: &str, text: &Str, data: &Value) -> Result<Vec<u8>> {
        if memchr::memchr(b'{', text).is_none() {
            return Ok(text.to_vec());
        }
        let template = self.parse_once(name, text)?;
        let tree = template
            .trees
            .get(name.as_bytes())
            .ok_or_else(no_such_template)?;
        let layers = self.layers.len();
        if template.trees.len() > 1 {
            self.layers.push(template.clone());
        }
        let output = limits::holding(template.size(), || self.output(tree, data));
        self.layers.truncate(layers);
        output
    }

    fn parse_once(&mut self, name: &str, text: &Str) -> Result<Template> {
        let has_name = |template: &&Template| {
            template
                .trees
                .get(name.as_bytes())
                .is_some_and(|tree| tree.source.name == name)
        };
        if let Some(template) = self.parsed_texts.get(text).filter(has_name) {
            return Ok(template.clone());
        }
        let template = Template::parse_from(Origin::Value, name, text, self.functions)?;
        limits::spend(template.size() / 16);
        self.parsed_bytes += template.size();
        if self.parsed_bytes > PARSED_TEXT_BYTES {
            self.parsed_texts.clear();
            self.parsed_bytes = template.size();
        }
        self.parsed_texts.insert(text.clone(), template.clone());
        Ok(template)
    }

    /// The innermost definition that is not blank, or else a blank one.
    fn find(&self, name: &[u8]) -> Option<Arc<Tree>> {
        limits::spend(self.layers.len());
        let sets = self
            .layers
            .iter()
            .rev()
            .map(|layer| &*layer.trees)
            .chain([&self.templates.trees]);
        sets.filter_map(|trees| trees.get(name))
            .min_by_key(|tree| tree.is_blank)
            .cloned()
    }

    fn output(&mut self, tree: &Tree, data: &Value) -> Result<Vec<u8>> {
        self.admit_call()?;
        let displaced = (self.depth == 0).then(|| self.budget.install());
        let mut output = Buffer::default();
        let result = self.run(tree, &data.clone().into(), &mut output);
        if let Some(displaced) = displaced {
            let left = displaced.install();
            let steps = self.budget.steps - left.steps;
            self.most_steps = self.most_steps.max(steps);
            self.total_steps = self.total_steps.saturating_add(steps);
            self.budget = left.with_steps(self.budget.steps);
            self.budget.forfeit(output.len());
        }
        result?;
        if self.total_steps / limits::FULL_FILES_PER_RENDER > self.budget.steps {
            return Err(Excess::RenderSteps.into());
        }
        output.into_bytes()
    }

    fn check_cancelled(&self) -> Result<()> {
        if (self.is_cancelled)() {
            Err(Error::limit("rendering was cancelled"))
        } else {
            Ok(())
        }
    }

    fn admit_call(&self) -> Result<()> {
        self.check_cancelled()?;
        if self.depth < limits::CALL_DEPTH {
            Ok(())
        } else {
            Err(Excess::CallDepth.into())
        }
    }

    fn run(&mut self, tree: &Tree, dot: &Operand, output: &mut Buffer) -> Result<()> {
        self.depth += 1;
        let result = Execution::run(self, tree, dot, output);
        self.depth -= 1;
        result
    }
}

/// The name may have been computed from a value. The caller's frame shows the expression.
fn no_such_template() -> Error {
    Error::new("no template of that name is defined")
}

impl Drop for Renderer<'_> {
    fn drop(&mut self) {
        value::break_cycles();
    }
}
