//! The generated messages, and our own types in their terms.

use bytes::Bytes;

use crate::diagnostic::Diagnostic;
use crate::layout::Layout;
use crate::path::{AttributePath, Step};
use crate::report::Report;
use crate::schema::{Attribute, Nesting, Shape};

#[allow(clippy::pedantic, unreachable_pub, reason = "generated code")]
pub(crate) mod messages {
    tonic::include_proto!("tfplugin6");
}

#[allow(clippy::pedantic, unreachable_pub, reason = "generated code")]
pub(crate) mod controller {
    tonic::include_proto!("plugin");
}

use messages::attribute_path::step::Selector;
use messages::diagnostic::Severity;

/// A null value in `MessagePack`.
pub(crate) const NULL: Bytes = Bytes::from_static(&[0xc0]);

pub(crate) fn msgpack(value: Option<messages::DynamicValue>) -> Bytes {
    value.map_or(NULL, |value| value.msgpack)
}

impl From<Bytes> for messages::DynamicValue {
    fn from(msgpack: Bytes) -> Self {
        Self { msgpack }
    }
}

pub(crate) fn identity_in(data: Option<messages::IdentityData>) -> Option<Bytes> {
    Some(msgpack(data?.identity_data)).filter(|identity| *identity != NULL)
}

impl From<Bytes> for messages::IdentityData {
    fn from(msgpack: Bytes) -> Self {
        Self {
            identity_data: Some(msgpack.into()),
        }
    }
}

impl From<AttributePath> for messages::AttributePath {
    fn from(path: AttributePath) -> Self {
        let selectors = path.0.into_iter().map(|step| match step {
            Step::Attribute(name) => Selector::Name(name.to_owned()),
            Step::Key(key) => Selector::Key(key),
            Step::Index(index) => Selector::Index(index.try_into().unwrap_or(i64::MAX)),
        });
        Self {
            steps: selectors
                .map(|selector| messages::attribute_path::Step {
                    selector: Some(selector),
                })
                .collect(),
        }
    }
}

/// Neither CLI finds the line of an attribute within an object, so the text has to name it.
fn located_detail(diagnostic: &Diagnostic) -> String {
    let is_nested = |path: &&AttributePath| {
        path.0
            .iter()
            .skip(1)
            .any(|step| matches!(step, Step::Attribute(_)))
    };
    match diagnostic
        .path
        .as_ref()
        .filter(is_nested)
        .map(ToString::to_string)
    {
        Some(path) if !diagnostic.summary.contains(&path) => {
            format!("At {path}. {}", diagnostic.detail)
        }
        _ => diagnostic.detail.clone(),
    }
}

pub(crate) fn diagnostics(report: &Report) -> Vec<messages::Diagnostic> {
    let message = |severity: Severity, diagnostic: Diagnostic| messages::Diagnostic {
        severity: severity.into(),
        detail: located_detail(&diagnostic),
        summary: diagnostic.summary,
        attribute: diagnostic
            .path
            .filter(|path| !path.0.is_empty())
            .map(Into::into),
    };
    let errors = report
        .errors()
        .into_iter()
        .map(|error| message(Severity::Error, error));
    errors
        .chain(
            report
                .warnings()
                .into_iter()
                .map(|warning| message(Severity::Warning, warning)),
        )
        .collect()
}

pub(crate) fn schema(layout: &Layout, version: u32, description: String) -> messages::Schema {
    let arguments = layout.arguments.iter().map(|declared| {
        let mut argument = argument(declared, declared.write_only);
        if let Some(output) = layout
            .outputs
            .iter()
            .find(|output| output.name == declared.name)
        {
            argument.computed = true;
            argument.sensitive |= output.sensitive;
        }
        argument
    });
    let outputs = layout
        .outputs
        .iter()
        .filter(|output| layout.argument(output.name).is_none())
        .map(output);
    let block = messages::Block {
        attributes: arguments.chain(outputs).collect(),
        description,
        description_kind: messages::StringKind::Markdown.into(),
    };
    messages::Schema {
        version: version.into(),
        block: Some(block),
    }
}

pub(crate) fn identity_schema(attributes: &[Attribute]) -> messages::IdentitySchema {
    let attribute = |declared: &Attribute| messages::IdentityAttribute {
        name: declared.name.to_owned(),
        r#type: declared.shape.to_type().to_json().into(),
        required_for_import: declared.is_required(),
        optional_for_import: !declared.is_required(),
        description: declared.documentation(),
    };
    messages::IdentitySchema {
        identity_attributes: attributes.iter().map(attribute).collect(),
    }
}

pub(crate) fn function(
    parameters: &[Attribute],
    output: &Shape,
    description: &str,
) -> messages::Function {
    let parameter = |declared: &Attribute| messages::function::Parameter {
        name: declared.name.to_owned(),
        r#type: declared.shape.to_type().to_json().into(),
        allow_null_value: declared.nullable,
        description: declared.documentation(),
        description_kind: messages::StringKind::Markdown.into(),
    };
    messages::Function {
        parameters: parameters.iter().map(parameter).collect(),
        r#return: Some(messages::function::Return {
            r#type: output.to_type().to_json().into(),
        }),
        summary: description.lines().next().unwrap_or_default().to_owned(),
        description: description.to_owned(),
        description_kind: messages::StringKind::Markdown.into(),
    }
}

/// Terraform makes the text the end of a sentence of its own, and adds the full stop.
pub(crate) fn function_error(summary: &str, detail: &str) -> messages::FunctionError {
    let text = format!("{summary}: {detail}");
    messages::FunctionError {
        text: text.trim_end_matches([':', '.', ' ']).to_owned(),
        function_argument: None,
    }
}

fn argument(declared: &Attribute, write_only: bool) -> messages::Attribute {
    messages::Attribute {
        description: declared.documentation(),
        required: declared.is_required(),
        optional: !declared.is_required(),
        // Terraform lets a provider plan a value of its own only for a computed attribute.
        computed: declared.default.is_some() && !write_only,
        write_only,
        ..attribute(declared, |inner| argument(inner, write_only))
    }
}

fn output(declared: &Attribute) -> messages::Attribute {
    messages::Attribute {
        computed: true,
        ..attribute(declared, output)
    }
}

fn attribute(
    declared: &Attribute,
    nested: impl Fn(&Attribute) -> messages::Attribute,
) -> messages::Attribute {
    use messages::nested_type::Nesting as Mode;

    let mut attribute = messages::Attribute {
        name: declared.name.to_owned(),
        description: declared.description.to_owned(),
        description_kind: messages::StringKind::Markdown.into(),
        // A write-only value is secret too, and Terraform then also keeps it out of its own messages.
        sensitive: declared.sensitive || declared.write_only,
        ..Default::default()
    };
    match &declared.shape {
        Shape::Plain(plain) => attribute.r#type = plain.to_json().into(),
        Shape::Nested(nesting, inner) => {
            let nesting = match nesting {
                Nesting::Single => Mode::Single,
                Nesting::List => Mode::List,
                Nesting::Map => Mode::Map,
            };
            let attributes = inner.iter().map(nested).collect();
            attribute.nested_type = Some(messages::NestedType {
                attributes,
                nesting: nesting.into(),
            });
        }
    }
    attribute
}
