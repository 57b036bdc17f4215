//! Finds the first difference between our output and Helm's, leaving out only what varies between Helm's runs.

use serde_json::{Value, json};

use crate::case::Answer;

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Identical,
    EqualWhereStable,
    BothReject,
    Different(String),
}

pub(crate) fn judge(ours: &Answer, runs: &[Answer]) -> Verdict {
    let outputs: Vec<&str> = runs.iter().flatten().map(String::as_str).collect();
    let difference = match (ours, outputs.first()) {
        (Err(_), None) => return Verdict::BothReject,
        (Err(error), Some(_)) => format!("Helm renders it, but we say: {error}"),
        (Ok(_), None) => format!("we render it, but Helm says: {:?}", runs.first()),
        (Ok(ours), Some(helm)) if outputs.iter().all(|output| output == helm) => {
            if ours == helm {
                return Verdict::Identical;
            }
            first_line(ours, helm)
        }
        (Ok(ours), Some(_)) => match in_objects(ours, &outputs) {
            Ok(()) => return Verdict::EqualWhereStable,
            Err(difference) => difference,
        },
    };
    Verdict::Different(difference)
}

fn first_line(ours: &str, helm: &str) -> String {
    let same = ours
        .split('\n')
        .zip(helm.split('\n'))
        .take_while(|(ours, helm)| ours == helm)
        .count();
    let source = helm
        .split('\n')
        .take(same)
        .filter(|line| line.starts_with("# Source: "))
        .last()
        .unwrap_or_default();
    let line = |text: &str| {
        text.split('\n')
            .nth(same)
            .map_or("(the end)".to_owned(), |line| format!("{line:?}"))
    };
    format!(
        "line {} {source}\n  Helm: {:.300}\n  ours: {:.300}",
        same + 1,
        line(helm),
        line(ours)
    )
}

fn in_objects(ours: &str, outputs: &[&str]) -> Result<(), String> {
    let parse = |text: &str| -> Result<Value, String> {
        let documents = helm_chart::parse_manifest(text).map_err(|error| error.to_string())?;
        Ok(documents
            .into_iter()
            .map(|document| json!({ document.path: document.object }))
            .collect())
    };
    let runs = outputs
        .iter()
        .map(|output| parse(output))
        .collect::<Result<Vec<_>, _>>()?;
    in_values(&parse(ours)?, &runs.iter().collect::<Vec<_>>(), "")
}

fn in_values(ours: &Value, runs: &[&Value], path: &str) -> Result<(), String> {
    let Some(&helm) = runs.first() else {
        return Ok(());
    };
    let is_stable = runs.iter().all(|run| *run == helm);
    let has_stable_shape = runs.iter().all(|run| shape(run) == shape(helm));
    if runs.contains(&ours) || !has_stable_shape {
        return Ok(());
    }
    match ours {
        _ if shape(ours) != shape(helm) => {}
        Value::Array(items) => {
            return items.iter().enumerate().try_for_each(|(index, item)| {
                in_values(
                    item,
                    &runs.iter().map(|run| &run[index]).collect::<Vec<_>>(),
                    &format!("{path}[{index}]"),
                )
            });
        }
        Value::Object(map) => {
            return map.iter().try_for_each(|(key, item)| {
                in_values(
                    item,
                    &runs.iter().map(|run| &run[key]).collect::<Vec<_>>(),
                    &format!("{path} {key}"),
                )
            });
        }
        // A configuration file with one random line is still compared in its others.
        Value::String(text) if text.contains('\n') => {
            let lines = |text: &Value| {
                text.as_str()
                    .unwrap_or_default()
                    .split('\n')
                    .collect::<Value>()
            };
            let runs: Vec<_> = runs.iter().map(|run| lines(run)).collect();
            return in_values(&lines(ours), &runs.iter().collect::<Vec<_>>(), path);
        }
        _ if !is_stable => return Ok(()),
        _ => {}
    }
    Err(format!(
        "at {path}\n  Helm: {:.300}\n  ours: {:.300}",
        helm.to_string(),
        ours.to_string()
    ))
}

/// A value's type, with its keys or length.
fn shape(value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => json!("boolean"),
        Value::Number(_) => json!("number"),
        Value::String(_) => json!("string"),
        Value::Array(items) => json!(items.len()),
        Value::Object(map) => map.keys().map(String::as_str).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict, judge};

    fn is_different(ours: &str, runs: [&str; 2]) -> bool {
        matches!(
            judge(&Ok(ours.into()), &runs.map(|run| Ok(run.into()))),
            Verdict::Different(_)
        )
    }

    #[test]
    fn a_stable_answer_must_match_to_the_byte() {
        assert!(!is_different("a: 1", ["a: 1", "a: 1"]));
        assert!(is_different("a:  1", ["a: 1", "a: 1"]));
    }

    #[test]
    fn only_what_varies_is_left_out() {
        let runs = ["a: x\nb: \"k\\np\"", "a: w\nb: \"k\\nq\""];
        assert!(!is_different("a: z\nb: \"k\\nr\"", runs));
        assert!(is_different("a: z\nb: \"l\\nr\"", runs));
        assert!(is_different("a: 1\nb: \"k\\nr\"", runs));
        assert!(is_different("b: \"k\\nr\"", runs));
    }

    #[test]
    fn rejections_must_agree() {
        assert_eq!(
            judge(&Err("no".into()), &[Err("never".into())]),
            Verdict::BothReject
        );
        assert!(matches!(
            judge(&Ok(String::new()), &[Err("never".into())]),
            Verdict::Different(_)
        ));
        assert!(matches!(
            judge(&Err("no".into()), &[Ok(String::new())]),
            Verdict::Different(_)
        ));
    }
}
