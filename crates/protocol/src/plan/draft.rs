//! A plan in Terraform's own values.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::layout::{Layout, Stored};
use crate::path::{AttributePath, Step};
use crate::schema::{Attribute, Differs, Nesting, Shape};
use crate::value::Value;

/// What a resource has decided so far, through its [`Plan`](super::Plan).
pub(crate) struct Draft {
    layout: Arc<Layout>,
    pub(super) config: Arc<Value>,
    pub(super) prior: Option<Stored>,
    /// The outputs that the resource has set, kept or marked unknown.
    pub(super) decided: BTreeMap<&'static str, Value>,
    pub(super) is_forced: bool,
    pub(super) replaced_because: Vec<AttributePath>,
    pub(super) may_be_replaced_because: Vec<AttributePath>,
}

impl Draft {
    pub(crate) fn new(layout: Arc<Layout>, config: Arc<Value>, prior: Option<Stored>) -> Self {
        Self {
            layout,
            config,
            prior,
            decided: BTreeMap::new(),
            is_forced: false,
            replaced_because: Vec::new(),
            may_be_replaced_because: Vec::new(),
        }
    }

    /// Whether there is anything to apply, as the plan stands.
    pub(crate) fn is_changed(&self) -> bool {
        let Some(stored) = &self.prior else {
            return true;
        };
        self.is_forced
            || self
                .layout
                .arguments
                .iter()
                .any(|argument| self.changes_at(&[Step::Attribute(argument.name)]))
            || self.decided.iter().any(|(name, output)| {
                self.config.member(name).is_null()
                    && output.may_differ_from(stored.object.member(name))
            })
    }

    pub(super) fn unknown_arguments(&self) -> Vec<&'static str> {
        let names = self.layout.arguments.iter().map(|argument| argument.name);
        names
            .filter(|name| !self.config.member(name).is_wholly_known())
            .collect()
    }

    /// The planned state of a changed resource, and the paths that force its replacement.
    pub(crate) fn finish(&self) -> (Value, Vec<AttributePath>) {
        let (config, mut paths) = (&*self.config, self.replacing_paths());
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
        if let Some(stored) = self.prior.as_ref().filter(|_| !paths.is_empty()) {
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

    pub(super) fn changes_at(&self, steps: &[Step]) -> bool {
        let (Some(stored), Some(Step::Attribute(name))) = (&self.prior, steps.first()) else {
            return true;
        };
        let argument = self.layout.argument(name);
        let is_write_only = argument.is_some_and(|argument| argument.write_only);
        // An argument whose default is null inherits its value from elsewhere, so leaving it out changes nothing.
        let inherits = argument.is_some_and(|argument| argument.default == Some(Value::Null));
        let stays_derived =
            self.config.member(name).is_null() && (inherits || stored.is_derived(name));
        !is_write_only
            && !stays_derived
            && self
                .config
                .at(steps)
                .may_differ_from(stored.object.at(steps))
    }

    fn planned_output(&self, output: &Attribute) -> Value {
        let kept = self.prior.as_ref().filter(|stored| {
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

    /// A replacement on suspicion would destroy for nothing, so an unknown argument plans an update.
    /// Terraform itself stops the apply if its second plan then asks for a replacement.
    pub(crate) fn possible_replacement(&self) -> Option<Diagnostic> {
        let causes = self.paths_that_replace(&self.may_be_replaced_because, Value::may_differ_from);
        let cause = causes.into_iter().next()?;
        let detail = "The value is not known yet, so this plans an update. If it turns out to need a \
                      replacement, the apply stops before it changes this resource, and the next plan \
                      shows the replacement. Terraform reports that as an inconsistent final plan.";
        Some(
            Diagnostic::new(format!("A change of {cause} would replace the resource"))
                .detail(detail)
                .at(cause),
        )
    }

    pub(super) fn replacing_paths(&self) -> Vec<AttributePath> {
        self.paths_that_replace(&self.replaced_because, Value::surely_differs_from)
    }

    fn paths_that_replace(&self, given: &[AttributePath], differs: Differs) -> Vec<AttributePath> {
        let Some(stored) = &self.prior else {
            return Vec::new();
        };
        let mut paths = given.to_vec();
        for argument in &self.layout.arguments {
            let configured = self.config.member(argument.name);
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
                differs,
            ));
        }
        paths
    }
}

/// The innermost paths in `attribute`, short of the elements of a collection, that force a replacement.
fn replaced_parts(
    attribute: &Attribute,
    prior: &Value,
    planned: &Value,
    differs: Differs,
) -> Vec<AttributePath> {
    let path = AttributePath::attribute(attribute.name);
    match (&attribute.shape, prior, planned) {
        (Shape::Nested(Nesting::Single, inner), Value::Map(_), Value::Map(_))
            if !attribute.forces_replacement =>
        {
            inner
                .iter()
                .flat_map(|inner| {
                    replaced_parts(
                        inner,
                        prior.member(inner.name),
                        planned.member(inner.name),
                        differs,
                    )
                })
                .map(|part| part.within(path.clone()))
                .collect()
        }
        _ if attribute.is_replaced(prior, planned, differs) => vec![path],
        _ => Vec::new(),
    }
}
