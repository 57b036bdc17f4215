//! Decides what a change will do to a resource.

mod draft;

use std::marker::PhantomData;

pub(crate) use draft::Draft;

use crate::model::{Field, Model, Object, Partial};
use crate::path::{AttributePath, Step};
use crate::value::Value;

/// The plan for one resource, seen through its arguments `A` and its outputs `O`.
///
/// Left alone, it is empty when no argument has changed. Otherwise each output is unknown, unless it
/// is marked `stable`. An unknown argument counts as changed, but never forces a replacement.
pub struct Plan<'a, A, O> {
    draft: &'a mut Draft,
    config: Partial<A>,
    outputs: PhantomData<fn(O)>,
}

impl<'a, A: Object, O: Object> Plan<'a, A, O> {
    pub(crate) fn new(draft: &'a mut Draft, config: Partial<A>) -> Self {
        Self {
            draft,
            config,
            outputs: PhantomData,
        }
    }

    /// The same plan, seen through a flattened group of the arguments and one of the outputs.
    pub fn part<B: Object, P: Object>(
        &mut self,
        arguments: Field<A, B>,
        _outputs: Field<O, P>,
    ) -> Plan<'_, B, P> {
        Plan::new(self.draft, self.config.part(arguments))
    }

    /// The same plan and outputs, seen through a flattened group of the arguments.
    pub fn with_arguments<B: Object>(&mut self, arguments: Field<A, B>) -> Plan<'_, B, O> {
        Plan::new(self.draft, self.config.part(arguments))
    }

    /// The arguments as far as they are known, with defaults applied.
    pub fn config(&self) -> &Partial<A> {
        &self.config
    }

    /// Whether every argument of the resource is known, also those outside `A`.
    pub fn is_known(&self) -> bool {
        self.draft.config.is_wholly_known()
    }

    /// The names of the resource's arguments that are wholly or partly unknown.
    pub fn unknown_arguments(&self) -> Vec<&'static str> {
        self.draft.unknown_arguments()
    }

    /// Whether there is anything to apply, as the plan stands.
    pub fn is_changed(&self) -> bool {
        self.draft.is_changed()
    }

    /// Whether an argument may differ from the stored one. In a create, every argument does.
    pub fn changes<V>(&self, argument: Field<A, V>) -> bool {
        self.draft.changes_at(&AttributePath::from(argument).0)
    }

    /// Whether the resource is replaced, as the plan stands. Terraform then asks for a second plan,
    /// of the create.
    pub fn is_replacement(&self) -> bool {
        !self.draft.replacing_paths().is_empty()
    }

    /// Plans an update even if no argument has changed.
    pub fn update(&mut self) {
        self.draft.is_forced = true;
    }

    /// Plans a replacement, and shows `because`, an argument or an output, as the cause.
    pub fn replace(&mut self, because: impl Into<AttributePath>) {
        self.draft.is_forced = true;
        self.draft.replaced_because.push(because.into());
    }

    /// Warns that `because`, an argument which is unknown, may turn out to need a replacement.
    pub fn may_replace(&mut self, because: impl Into<AttributePath>) {
        self.draft.may_be_replaced_because.push(because.into());
    }

    /// Promises the value of a top-level output. A new value is a change.
    #[expect(
        clippy::needless_pass_by_value,
        reason = "callers build the value in place"
    )]
    pub fn set<V: Model>(&mut self, output: Field<O, V>, value: V) {
        let (depth, value) = (AttributePath::from(output.clone()).0.len(), value.encode());
        for name in top_level_names(output) {
            let planned = if depth == 0 {
                value.member(name)
            } else {
                &value
            };
            self.draft.decided.insert(name, planned.clone());
        }
    }

    /// Promises that a top-level output keeps its value, if it has one yet.
    pub fn keep<V: Model>(&mut self, output: Field<O, V>) {
        if let Some(stored) = &self.draft.prior {
            self.draft.decided.extend(
                top_level_names(output).map(|name| (name, stored.object.member(name).clone())),
            );
        }
    }

    /// Leaves a top-level output to the apply, which is a change.
    pub fn unknown<V: Model>(&mut self, output: Field<O, V>) {
        self.draft
            .decided
            .extend(top_level_names(output).map(|name| (name, Value::Unknown)));
    }
}

fn top_level_names<S, V: Model>(field: Field<S, V>) -> impl Iterator<Item = &'static str> {
    field
        .into_paths()
        .into_iter()
        .filter_map(|path| match path.0[..] {
            [Step::Attribute(name)] => Some(name),
            _ => None,
        })
}
