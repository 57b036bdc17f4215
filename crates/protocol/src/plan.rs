//! Decides what a change will do to a resource.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::layout::{Layout, Stored};
use crate::model::{Field, Model, Partial};
use crate::path::{AttributePath, Step};
use crate::resource::{Resource, State};
use crate::schema::{Attribute, Nesting, Shape};
use crate::value::Value;

/// The plan for one resource.
///
/// Left alone, it is empty when no argument has changed. Otherwise each output is unknown, unless it
/// is marked `stable`. An unknown argument counts as changed.
pub struct Plan<R: Resource> {
    layout: Arc<Layout>,
    config: Arc<Partial<R::Arguments>>,
    prior: Option<(Arc<State<R>>, Stored)>,
    /// The outputs that the resource has set, kept or marked unknown.
    decided: BTreeMap<&'static str, Value>,
    is_forced: bool,
    pub(crate) is_for_apply: bool,
    replaced_because: Vec<AttributePath>,
}

impl<R: Resource> Plan<R> {
    pub(crate) fn new(
        layout: Arc<Layout>,
        config: Partial<R::Arguments>,
        prior: Option<(State<R>, Stored)>,
    ) -> Self {
        Self {
            layout,
            config: Arc::new(config),
            prior: prior.map(|(state, stored)| (Arc::new(state), stored)),
            decided: BTreeMap::new(),
            is_forced: false,
            is_for_apply: false,
            replaced_because: Vec::new(),
        }
    }

    /// The arguments as far as they are known, with defaults applied.
    pub fn config(&self) -> &Arc<Partial<R::Arguments>> {
        &self.config
    }

    /// The arguments, if all are known.
    pub fn arguments(&self) -> Option<Arc<R::Arguments>> {
        self.config.whole.clone()
    }

    /// The refreshed state. A create has none, nor has the second half of a replacement.
    pub fn prior(&self) -> Option<Arc<State<R>>> {
        self.prior.as_ref().map(|(state, _)| Arc::clone(state))
    }

    /// Whether an argument is new, changed or unknown. A write-only one never changes.
    pub fn changes<V: Model>(&self, field: Field<R::Arguments, V>) -> bool {
        field
            .into_paths()
            .iter()
            .any(|path| self.changes_at(&path.0))
    }

    /// Whether there is anything to apply, as the plan stands.
    pub fn is_changed(&self) -> bool {
        let Some((_, stored)) = &self.prior else {
            return true;
        };
        self.is_forced
            || self
                .layout
                .arguments
                .iter()
                .any(|argument| self.changes_at(&[Step::Attribute(argument.name)]))
            || self.decided.iter().any(|(name, output)| {
                self.config.value.member(name).is_null()
                    && output.may_differ_from(stored.object.member(name))
            })
    }

    /// Whether the resource is replaced, as the plan stands. Terraform then asks for a second plan,
    /// of the create.
    pub fn is_replacement(&self) -> bool {
        !self.replacing_paths().is_empty()
    }

    /// Whether this is surely the second plan, which Terraform makes during the apply. It may then skip
    /// work that only informs the user, but must decide the same. Terraform does not tell the two
    /// apart, so this is false until the process has been asked to apply something.
    pub fn is_for_apply(&self) -> bool {
        self.is_for_apply
    }

    /// Plans an update even if no argument has changed.
    pub fn update(&mut self) {
        self.is_forced = true;
    }

    /// Plans a replacement, and shows `because`, an argument or an output, as the cause.
    pub fn replace(&mut self, because: impl Into<AttributePath>) {
        self.is_forced = true;
        self.replaced_because.push(because.into());
    }

    /// Promises the value of a top-level output. A new value is a change.
    #[expect(
        clippy::needless_pass_by_value,
        reason = "callers build the value in place"
    )]
    pub fn set<V: Model>(&mut self, output: Field<R::Outputs, V>, value: V) {
        let (depth, value) = (AttributePath::from(output.clone()).0.len(), value.encode());
        for name in top_level_names(output) {
            let planned = if depth == 0 {
                value.member(name)
            } else {
                &value
            };
            self.decided.insert(name, planned.clone());
        }
    }

    /// Promises that a top-level output keeps its value, if it has one yet.
    pub fn keep<V: Model>(&mut self, output: Field<R::Outputs, V>) {
        if let Some((_, stored)) = &self.prior {
            self.decided.extend(
                top_level_names(output).map(|name| (name, stored.object.member(name).clone())),
            );
        }
    }

    /// Leaves a top-level output to the apply, which is a change.
    pub fn unknown<V: Model>(&mut self, output: Field<R::Outputs, V>) {
        self.decided
            .extend(top_level_names(output).map(|name| (name, Value::Unknown)));
    }

    /// The planned state of a changed resource, and the paths that force its replacement.
    pub(crate) fn finish(&self) -> (Value, Vec<AttributePath>) {
        let (config, mut paths) = (&self.config.value, self.replacing_paths());
        let outputs = self.layout.outputs.iter().map(|output| {
            // Terraform plans a replacement afresh. This plan only has to show it that something differs.
            let planned = if paths.is_empty() {
                self.planned_output(output)
            } else {
                Value::Unknown
            };
            (output.name.to_owned(), planned)
        });
        let planned = self
            .layout
            .join(config, &self.layout.derived(config), outputs.collect());

        // Terraform disregards a cause whose value stays the same, so an output stands in for it.
        if let Some((_, stored)) = self.prior.as_ref().filter(|_| !paths.is_empty()) {
            let differs = |path: &AttributePath| {
                planned
                    .at(&path.0)
                    .may_differ_from(stored.object.at(&path.0))
            };
            paths.retain(differs);
            if paths.is_empty() {
                paths.extend(
                    self.layout
                        .outputs
                        .iter()
                        .map(|output| AttributePath::attribute(output.name))
                        .find(differs),
                );
            }
        }
        (planned, paths)
    }

    fn changes_at(&self, steps: &[Step]) -> bool {
        let (Some((_, stored)), Some(Step::Attribute(name))) = (&self.prior, steps.first()) else {
            return true;
        };
        let is_write_only = self
            .layout
            .argument(name)
            .is_some_and(|argument| argument.write_only);
        let stays_derived = self.config.value.member(name).is_null() && stored.is_derived(name);
        !is_write_only
            && !stays_derived
            && self
                .config
                .value
                .at(steps)
                .may_differ_from(stored.object.at(steps))
    }

    fn planned_output(&self, output: &Attribute) -> Value {
        let kept = self
            .prior
            .as_ref()
            .map(|(_, stored)| stored)
            .filter(|stored| {
                if self.layout.argument(output.name).is_some() {
                    stored.is_derived(output.name)
                } else {
                    output.stable
                }
            });
        let planned = self
            .decided
            .get(output.name)
            .or(kept.map(|stored| stored.object.member(output.name)));
        planned.cloned().unwrap_or(Value::Unknown)
    }

    fn replacing_paths(&self) -> Vec<AttributePath> {
        let Some((_, stored)) = &self.prior else {
            return Vec::new();
        };
        let mut paths = self.replaced_because.clone();
        for argument in &self.layout.arguments {
            let configured = self.config.value.member(argument.name);
            let output = self
                .layout
                .outputs
                .iter()
                .find(|output| output.name == argument.name);
            let derived = output
                .filter(|_| configured.is_null())
                .map(|output| self.planned_output(output));
            paths.extend(replaced_parts(
                argument,
                stored.object.member(argument.name),
                derived.as_ref().unwrap_or(configured),
            ));
        }
        paths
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

/// The innermost paths in `attribute`, short of the elements of a collection, that force a replacement.
fn replaced_parts(attribute: &Attribute, prior: &Value, planned: &Value) -> Vec<AttributePath> {
    let path = AttributePath::attribute(attribute.name);
    match (&attribute.shape, prior, planned) {
        (Shape::Nested(Nesting::Single, inner), Value::Map(_), Value::Map(_))
            if !attribute.forces_replacement =>
        {
            inner
                .iter()
                .flat_map(|inner| {
                    replaced_parts(inner, prior.member(inner.name), planned.member(inner.name))
                })
                .map(|part| part.within(path.clone()))
                .collect()
        }
        _ if attribute.is_replaced(prior, planned) => vec![path],
        _ => Vec::new(),
    }
}
