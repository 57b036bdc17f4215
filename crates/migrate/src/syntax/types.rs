//! Tells an expression's type where the text shows it, so that a conversion is written only where one may be needed.

use std::collections::HashMap;

use hcl_edit::{expr::Expression, structure::Block, template::Element};

use super::{Step, label, steps_of};

/// These functions always return a string.
const TEXT_FUNCTIONS: [&str; 20] = [
    "base64decode",
    "base64encode",
    "base64gzip",
    "chomp",
    "file",
    "filebase64",
    "format",
    "join",
    "jsonencode",
    "lower",
    "md5",
    "replace",
    "sha1",
    "sha256",
    "substr",
    "title",
    "trimprefix",
    "trimspace",
    "upper",
    "yamlencode",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Text,
    Number,
    Flag,
    TextMap,
    Unknown,
}

/// The declared types of a module's variables.
#[derive(Default)]
pub(crate) struct Variables(HashMap<String, Type>);

impl Variables {
    /// Modules that share files may each declare the variable, and must then agree.
    pub(crate) fn declare(&mut self, variable: &Block) {
        let written = variable
            .body
            .get_attribute("type")
            .map(|attribute| attribute.value.to_string());
        let declared = match written.as_deref().map(str::trim) {
            Some("string") => Type::Text,
            Some("number") => Type::Number,
            Some("bool") => Type::Flag,
            Some("map(string)") => Type::TextMap,
            _ => Type::Unknown,
        };
        let known = self
            .0
            .entry(label(variable, 0).to_owned())
            .or_insert(declared);
        if *known != declared {
            *known = Type::Unknown;
        }
    }

    pub(crate) fn type_of(&self, expression: &Expression) -> Type {
        match expression {
            _ if is_text(expression) => Type::Text,
            Expression::Number(_) => Type::Number,
            Expression::Bool(_) => Type::Flag,
            Expression::Parenthesis(inner) => self.type_of(inner.inner()),
            Expression::Conditional(choice)
                if self.type_of(&choice.true_expr) == self.type_of(&choice.false_expr) =>
            {
                self.type_of(&choice.true_expr)
            }
            Expression::FuncCall(call) => match call.name.name.as_str() {
                "tostring" => Type::Text,
                "tonumber" | "length" => Type::Number,
                "tobool" => Type::Flag,
                _ => Type::Unknown,
            },
            _ => match steps_of(expression) {
                Some(("count", _)) => Type::Number,
                Some(("var", steps)) if steps.len() == 1 => steps[0]
                    .key
                    .as_ref()
                    .and_then(|name| self.0.get(name))
                    .map_or(Type::Unknown, |declared| *declared),
                _ => Type::Unknown,
            },
        }
    }
}

pub(crate) fn is_never_null(expression: &Expression) -> bool {
    match expression {
        Expression::Conditional(choice) => {
            is_never_null(&choice.true_expr) && is_never_null(&choice.false_expr)
        }
        Expression::Parenthesis(inner) => is_never_null(inner.inner()),
        Expression::Number(_)
        | Expression::Bool(_)
        | Expression::BinaryOp(_)
        | Expression::UnaryOp(_)
        | Expression::Array(_)
        | Expression::Object(_)
        | Expression::ForExpr(_) => true,
        Expression::FuncCall(call)
            if matches!(
                call.name.name.as_str(),
                "merge" | "concat" | "coalesce" | "length"
            ) =>
        {
            true
        }
        _ => is_text(expression),
    }
}

/// Whether an expression always gives a string.
fn is_text(expression: &Expression) -> bool {
    match expression {
        Expression::String(_) | Expression::HeredocTemplate(_) => true,
        // A template that is one interpolation gives that value as it is.
        Expression::StringTemplate(template) => match template.as_single_element() {
            Some(Element::Interpolation(only)) => is_text(&only.expr),
            _ => true,
        },
        Expression::FuncCall(call) => TEXT_FUNCTIONS.contains(&call.name.name.as_str()),
        _ => steps_of(expression).is_some_and(|(root, steps)| match (root, &steps[..]) {
            ("each", [step]) => step.is("key"),
            (_, [_, splat, path @ .., _]) if splat.is("*") => {
                root.starts_with("kubernetes_") && !splat.has_brackets && is_name(path)
            }
            (_, path) => root.starts_with("kubernetes_") && is_name(path),
        }),
    }
}

fn is_name(path: &[Step]) -> bool {
    matches!(path, [.., metadata, index, name] if metadata.is("metadata") && index.is("0") && (name.is("name") || name.is("namespace")))
}
