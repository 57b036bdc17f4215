//! Runs a chart's templates with Helm's functions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use go_template::{
    Function, Functions, Host, Integers, Map, MissingKey, Param, Renderer, Str, Template,
    Templates, Value,
};

use super::relay::Relay;
use super::scope::Source;
use super::{RenderOptions, encodings, failure};
use crate::Error;
use crate::limits::Budget;

static FUNCTIONS: LazyLock<Functions> =
    LazyLock::new(|| Functions::sprig().with(encodings::FUNCTIONS).with(CONTROL));

static CONTROL: &[Function] = &[
    Function::hosted("include", &[Param::String, Param::Any]),
    Function::hosted("tpl", &[Param::String, Param::Any]),
    Function::hosted(
        "lookup",
        &[Param::String, Param::String, Param::String, Param::String],
    ),
    Function::new(
        "required",
        &[Param::String, Param::Any],
        |args| match &args[1] {
            Value::Nil => Err(go_template::Error::raised(args[0].to_text())),
            Value::String(text) if text.is_empty() => {
                Err(go_template::Error::raised(args[0].to_text()))
            }
            value => Ok(value.clone()),
        },
    ),
];

pub(super) struct Output {
    /// By path.
    pub files: BTreeMap<String, Vec<u8>>,
    pub nondeterministic: bool,
    pub most_steps: usize,
}

pub(super) fn run(
    sources: &[Source],
    options: &RenderOptions,
    relay: &Relay,
) -> Result<Output, Error> {
    let mut templates = Templates::default();
    let mut budget = Budget::parsed_templates();
    for source in sources {
        let template = Template::parse(&source.path, source.text, &FUNCTIONS);
        let template = template.map_err(|error| failure::describe(&source.path, &error))?;
        budget.spend(template.size(), &source.path)?;
        templates.add(&template);
    }
    let host = HelmHost { relay };
    let stopped = || options.is_cancelled() || relay.has_failed();
    let mut renderer = Renderer::new(&templates, &FUNCTIONS)
        .missing_key(MissingKey::Zero)
        .host(&host)
        .cancel_when(&stopped);
    let mut budget = Budget::rendered_text();
    let mut files = BTreeMap::new();
    for source in sources.iter().filter(|source| !source.is_partial()) {
        let output = renderer.render(&source.path, &source.enter());
        if stopped() {
            return Err(Error::Cancelled);
        }
        let output =
            without_no_value(output.map_err(|error| failure::describe(&source.path, &error))?);
        budget.spend(output.len(), &source.path)?;
        files.insert(source.path.clone(), output);
    }
    Ok(Output {
        files,
        nondeterministic: renderer.nondeterministic(),
        most_steps: renderer.most_steps(),
    })
}

struct HelmHost<'a> {
    relay: &'a Relay,
}

impl Host for HelmHost<'_> {
    fn call(
        &self,
        function: &str,
        args: &[Value],
        renderer: &mut Renderer<'_>,
    ) -> Result<Value, go_template::Error> {
        match (function, args) {
            ("include", [name, data]) => renderer.render(&name.to_text(), data).map(Value::from),
            ("tpl", [Value::String(text), data]) => tpl(renderer, text, data),
            ("lookup", [api_version, kind, namespace, name]) => {
                let found = self.relay.lookup(
                    [api_version, kind, namespace, name].map(|arg| arg.to_text().into_owned()),
                );
                Ok(found.map_or_else(
                    || Map::default().into(),
                    |object| Value::from_json(&object, Integers::Int64),
                ))
            }
            _ => Err(go_template::Error::new(format!(
                "wrong arguments for {function}"
            ))),
        }
    }
}

fn tpl(renderer: &mut Renderer, text: &Str, data: &Value) -> Result<Value, go_template::Error> {
    Ok(without_no_value(renderer.render_text(failure::TPL_TEXT, text, data)?).into())
}

/// Go prints a missing value as `<no value>`, and Helm deletes those words wherever they stand.
fn without_no_value(output: Vec<u8>) -> Vec<u8> {
    const NO_VALUE: &[u8] = b"<no value>";
    let mut kept = Vec::new();
    let mut start = 0;
    for at in memchr::memmem::find_iter(&output, NO_VALUE) {
        kept.extend_from_slice(&output[start..at]);
        start = at + NO_VALUE.len();
    }
    if start == 0 {
        return output;
    }
    kept.extend_from_slice(&output[start..]);
    kept
}

#[cfg(test)]
mod tests;
