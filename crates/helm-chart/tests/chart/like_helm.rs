//! Compares with answers recorded from the real Helm.
#![cfg(test)]

use std::collections::BTreeMap;
use std::error::Error;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use helm_chart::{Chart, Offline, Rendered, SetKind, Values};
use serde::Deserialize;

use crate::fixtures::options;

type Files = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ChartCase {
    name: String,
    files: Files,
    values: String,
    set: BTreeMap<String, String>,
    set_string: BTreeMap<String, String>,
    include_crds: bool,
    show_only: Vec<String>,
    helm: Option<String>,
}

#[derive(Deserialize)]
struct FunctionCases {
    files: Files,
    cases: Vec<(String, Option<String>)>,
}

impl ChartCase {
    fn render(&self) -> Result<Rendered, Box<dyn Error>> {
        let mut values = Values::from_yaml(&self.values)?;
        for (entries, kind) in [
            (&self.set, SetKind::Typed),
            (&self.set_string, SetKind::String),
        ] {
            entries
                .iter()
                .try_for_each(|(key, text)| values.set(key, text, kind))?;
        }
        let cluster = Offline {
            kube_version: "1.34.3-gke.1".parse()?,
            ..Offline::default()
        };
        Ok(Chart::from_files(self.files.clone())?.render(&values, &options(), &cluster)?)
    }
}

fn recorded<T: for<'a> Deserialize<'a>>(yaml: &str) -> T {
    serde_json::from_value(go_yaml::parse(yaml).unwrap()).unwrap()
}

fn difference(
    name: &str,
    ours: &Result<String, Box<dyn Error>>,
    helm: Option<&String>,
) -> Option<String> {
    (ours.as_ref().ok() != helm).then(|| format!("{name}\n  Helm: {helm:?}\n  ours: {ours:?}\n"))
}

#[test]
fn charts() {
    let cases: Vec<ChartCase> = recorded(include_str!("answers/charts.yaml"));
    let differences = cases.iter().filter_map(|case| {
        let ours = case
            .render()
            .and_then(|rendered| Ok(rendered.template_output(case.include_crds, &case.show_only)?));
        difference(&case.name, &ours, case.helm.as_ref())
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn functions() {
    let FunctionCases { files, cases } = recorded(include_str!("answers/functions.yaml"));
    let differences = cases.iter().filter_map(|(expression, helm)| {
        let mut case = ChartCase {
            files: files.clone(),
            ..ChartCase::default()
        };
        case.files.insert(
            "templates/_case.tpl".into(),
            format!("{{{{ {expression} }}}}"),
        );
        case.files.insert(
            "templates/case.yaml".into(),
            r#"text: "{{ include "c/templates/_case.tpl" . | b64enc }}""#.into(),
        );
        let ours = case.render().map(|rendered| {
            let encoded = rendered.documents[0].object["text"].as_str().unwrap();
            String::from_utf8(STANDARD.decode(encoded).unwrap()).unwrap()
        });
        difference(expression, &ours, helm.as_ref())
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}
