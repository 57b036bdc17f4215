//! Finds the values that a chart ignores, by changing each and rendering again with Helm.

use std::process::Command;

use anyhow::bail;
use serde_json::{Value, json};
use testbed::scratch;

pub(super) struct Findings {
    pub(super) total: usize,
    /// As JSON pointers.
    pub(super) unread: Vec<String>,
}

/// `template` gives the `helm template` command, less its values.
pub(super) fn check(template: &impl Fn() -> Command, values: &Value) -> anyhow::Result<Findings> {
    let (first, second) = match (render(template, values)?, render(template, values)?) {
        (Ok(first), Ok(second)) => (first, second),
        (Err(refusal), _) | (_, Err(refusal)) => {
            bail!("Helm refuses the chart: {refusal}")
        }
    };
    // Lines that differ by themselves hold generated keys, and prove nothing.
    let differs = |other: &str| {
        other.lines().count() != first.lines().count()
            || first
                .lines()
                .zip(second.lines())
                .zip(other.lines())
                .any(|((one, two), line)| one == two && one != line)
    };
    let mut pointers = Vec::new();
    leaves(values, String::new(), &mut pointers);
    let total = pointers.len();
    let mut unread = Vec::new();
    for pointer in pointers {
        let mut changed = values.clone();
        if let Some(leaf) = changed.pointer_mut(&pointer) {
            *leaf = another(leaf);
        }
        // A chart that accepts the value and refuses another has looked at it.
        if render(template, &changed)?.is_ok_and(|output| !differs(&output)) {
            unread.push(pointer);
        }
    }
    Ok(Findings { total, unread })
}

/// The items of a list are alike to a chart, so the first stands for all.
fn leaves(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (key, child) in map {
                leaves(
                    child,
                    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                    found,
                );
            }
        }
        Value::Array(items) if !items.is_empty() => {
            leaves(&items[0], format!("{pointer}/0"), found);
        }
        _ => found.push(pointer),
    }
}

fn another(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_i64().unwrap_or_default() + 1),
        Value::String(text) => json!(format!("x{text}")),
        Value::Array(_) => json!(["x"]),
        Value::Object(_) | Value::Null => json!({"x": "x"}),
    }
}

/// The manifest, or Helm's complaint.
fn render(
    template: &impl Fn() -> Command,
    values: &Value,
) -> anyhow::Result<Result<String, String>> {
    let folder = scratch();
    let file = folder.path().join("values.json");
    std::fs::write(&file, values.to_string())?;
    let mut command = template();
    command.arg("--values").arg(file);
    let output = testbed::run(command);
    Ok(if output.success() {
        Ok(output.stdout)
    } else {
        Err(output.stderr)
    })
}

#[cfg(test)]
mod tests {
    use testbed::{Chart, Program};

    use super::*;

    #[test]
    fn a_misspelt_value_is_found_even_beside_random_output() {
        let template = "used: {{ .Values.image.tag }}\nrandom: a{{ randAlphaNum 20 }}\n\
                        {{ if .Values.enabled }}on: true{{ end }}";
        let folder = scratch();
        let chart = Chart::new("web")
            .values("declared: 1\n")
            .template("a.yaml", template)
            .write(folder.path());
        let values = json!({"image": {"tag": "1", "tga": "1"}, "enabled": false, "declared": 2, "a/b": [{"c": 1}]});

        let helm = || {
            let mut command = Program::Helm.command();
            command.arg("template").arg(&chart);
            command
        };

        let findings = check(&helm, &values).unwrap();

        assert_eq!(findings.unread, ["/a~1b/0/c", "/declared", "/image/tga"]);
        assert_eq!(findings.total, 5);
    }
}
