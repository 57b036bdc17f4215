//! Finds where a name is used, as in `name.a[0].b`, and minds the names that `for` binds.

use hcl_edit::{
    expr::{Expression, ForExpr, FuncCall, TraversalOperator},
    structure::{Attribute, Block},
    template::ForDirective,
    visit::{self, Visit},
};

use super::{Span, literal, span};

pub(crate) struct Traversal {
    pub(crate) root: String,
    pub(crate) root_span: Span,
    pub(crate) steps: Vec<Step>,
    pub(crate) usage: Usage,
    /// The collection `root.name`, if the root is a variable that stands for each of its elements.
    pub(crate) element_of: Option<String>,
}

pub(crate) struct Step {
    /// The attribute, or the index if it is a literal. A splat is `*`.
    pub(crate) key: Option<String>,
    pub(crate) span: Span,
    pub(crate) has_brackets: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Value,
    /// Only the keys of the collection are used, or its elements through a variable.
    Collection,
    DependsOn,
    ReplaceTriggeredBy,
}

/// The uses of the names that `is_wanted` accepts.
pub(crate) fn traversals(block: &Block, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Traversal> {
    let mut finder = Finder {
        is_wanted,
        bound: Vec::new(),
        usage: Usage::Value,
        found: Vec::new(),
    };
    let each = block
        .body
        .get_attribute("for_each")
        .and_then(|each| finder.collection(&each.value));
    for structure in &block.body {
        match structure
            .as_attribute()
            .filter(|attribute| attribute.has_key("for_each"))
        {
            Some(attribute) => finder.visit_collection(&attribute.value),
            None if each.is_some() => {
                finder.with_bound(vec![("each".into(), each.clone())], |finder| {
                    finder.visit_structure(structure);
                });
            }
            None => finder.visit_structure(structure),
        }
    }
    finder.found
}

/// The root and the steps of a plain traversal.
pub(crate) fn steps_of(expression: &Expression) -> Option<(&str, Vec<Step>)> {
    match expression {
        Expression::Variable(name) => Some((name.as_str(), Vec::new())),
        Expression::Traversal(traversal) => {
            let steps = traversal.operators.iter().map(|operator| {
                let (key, has_brackets) = match operator.value() {
                    TraversalOperator::AttrSplat(_) => (Some("*".to_owned()), false),
                    TraversalOperator::FullSplat(_) => (Some("*".to_owned()), true),
                    TraversalOperator::GetAttr(name) => (Some(name.as_str().to_owned()), false),
                    TraversalOperator::LegacyIndex(index) => {
                        (Some(index.value().to_string()), false)
                    }
                    TraversalOperator::Index(index) => (literal(index), true),
                };
                Step {
                    key,
                    span: span(operator),
                    has_brackets,
                }
            });
            Some((traversal.expr.as_variable()?.as_str(), steps.collect()))
        }
        _ => None,
    }
}

impl Step {
    pub(crate) fn is(&self, key: &str) -> bool {
        self.key.as_deref() == Some(key)
    }
}

/// A variable, and the wanted collection that it runs over, if any.
type Binding = (String, Option<String>);

struct Finder<'a> {
    is_wanted: &'a dyn Fn(&str) -> bool,
    bound: Vec<Binding>,
    usage: Usage,
    found: Vec<Traversal>,
}

impl Finder<'_> {
    fn collection(&self, expression: &Expression) -> Option<String> {
        let (root, steps) = steps_of(expression)?;
        let [
            Step {
                key: Some(name), ..
            },
        ] = &steps[..]
        else {
            return None;
        };
        (self.is_wanted)(root).then(|| format!("{root}.{name}"))
    }

    fn visit_collection(&mut self, expression: &Expression) {
        let usage = if self.collection(expression).is_some() {
            Usage::Collection
        } else {
            self.usage
        };
        self.with_usage(usage, |finder| finder.visit_expr(expression));
    }

    fn with_usage(&mut self, usage: Usage, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.usage, usage);
        visit(self);
        self.usage = outer;
    }

    fn with_bound(&mut self, bindings: Vec<Binding>, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(bindings);
        visit(self);
        self.bound.truncate(outer);
    }

    fn visit_loop(
        &mut self,
        key: Option<&str>,
        value: &str,
        collection: &Expression,
        body: impl FnOnce(&mut Self),
    ) {
        self.visit_collection(collection);
        let mut bindings = vec![(value.to_owned(), self.collection(collection))];
        bindings.extend(key.map(|key| (key.to_owned(), None)));
        self.with_bound(bindings, body);
    }
}

impl Visit for Finder<'_> {
    fn visit_expr(&mut self, node: &Expression) {
        let Some((root, mut steps)) = steps_of(node) else {
            return visit::visit_expr(self, node);
        };
        let binding = self.bound.iter().rfind(|(name, _)| name == root);
        let element_of = binding.and_then(|(_, collection)| collection.clone());
        let mut is_wanted = element_of.is_some() || binding.is_none() && (self.is_wanted)(root);
        let mut root_span = span(node).start..span(node).start + root.len();
        if root == "each" && element_of.is_some() && !steps.is_empty() {
            let step = steps.remove(0);
            (is_wanted, root_span.end) = (step.is("value"), step.span.end);
        }
        if is_wanted {
            self.found.push(Traversal {
                root: root.to_owned(),
                root_span,
                steps,
                usage: self.usage,
                element_of,
            });
        }
        for operator in node
            .as_traversal()
            .into_iter()
            .flat_map(|traversal| &traversal.operators)
        {
            self.visit_traversal_operator(operator);
        }
    }

    fn visit_attr(&mut self, node: &Attribute) {
        let usage = match node.key.as_str() {
            "depends_on" => Usage::DependsOn,
            "replace_triggered_by" => Usage::ReplaceTriggeredBy,
            "iterator" | "ignore_changes" => return,
            _ => Usage::Value,
        };
        self.with_usage(usage, |finder| finder.visit_expr(&node.value));
    }

    fn visit_func_call(&mut self, node: &FuncCall) {
        if matches!(node.name.name.as_str(), "length" | "keys") {
            node.args
                .iter()
                .for_each(|argument| self.visit_collection(argument));
        } else {
            visit::visit_func_call(self, node);
        }
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let (intro, condition) = (
            &node.intro,
            node.cond.as_ref().map(|condition| &condition.expr),
        );
        let key = intro.key_var.as_ref().map(|key| key.as_str());
        self.visit_loop(
            key,
            intro.value_var.as_str(),
            &intro.collection_expr,
            |finder| {
                for part in node
                    .key_expr
                    .iter()
                    .chain([&node.value_expr])
                    .chain(condition)
                {
                    finder.visit_expr(part);
                }
            },
        );
    }

    fn visit_for_directive(&mut self, node: &ForDirective) {
        let intro = &node.for_expr;
        let key = intro.key_var.as_ref().map(|key| key.as_str());
        self.visit_loop(
            key,
            intro.value_var.as_str(),
            &intro.collection_expr,
            |finder| finder.visit_template(&intro.template),
        );
    }
}
