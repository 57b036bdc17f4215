//! Takes over the state of hashicorp/helm's `helm_release`, versions 2 and 3.
//!
//! The arguments are translated so that the plan shows only what the user really changed. Whether to
//! upgrade is decided against the release's record, as after an import.

use anyhow::{Context, Result};
use helm_chart::{SetKind, Values};
use protocol::{Diagnostic, Report};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::HelmRelease;

#[derive(Deserialize)]
struct Setting<T> {
    name: String,
    value: T,
    #[serde(rename = "type")]
    kind: Option<String>,
}

pub(super) fn arguments(old: &Value) -> Result<Map<String, Value>> {
    let mut new: Map<String, Value> = migrate::UNCHANGED_HELM_ARGUMENTS
        .iter()
        .map(|name| ((*name).to_owned(), old[name].clone()))
        .collect();
    new.insert("disable_hooks".into(), old["disable_webhooks"].clone());
    // Version 2 stores its one block as a list.
    let postrender = &old["postrender"];
    let postrender = if postrender.is_array() {
        &postrender[0]
    } else {
        postrender
    };
    new.insert("postrender".into(), postrender.clone());
    new.retain(|_, value| !is_unset(value));

    let mut set = |argument: &str, key: String, value: Value| {
        new.entry(argument).or_insert(Value::Null)[key] = value;
    };
    for setting in settings::<Option<String>>(old, "set")? {
        let argument = match setting.kind.as_deref() {
            Some("string" | "literal") => "set_string",
            _ => "set",
        };
        set(argument, setting.name, json!(setting.value));
    }
    for setting in settings::<Vec<Option<String>>>(old, "set_list")? {
        let items: Vec<_> = setting.value.into_iter().flatten().collect();
        set(
            "set",
            setting.name,
            json!(format!("{{{}}}", items.join(","))),
        );
    }
    for setting in settings::<Option<String>>(old, "set_sensitive")? {
        set("set_sensitive", setting.name, json!(setting.value));
    }
    Ok(new)
}

/// Warns of each `set_sensitive` entry that was carried over as written, although hashicorp/helm read
/// escapes, lists and types into it.
pub(super) fn warn_of_reinterpretation(moved: &HelmRelease, new: &HelmRelease, report: &Report) {
    let before = &moved.given.set_sensitive;
    let keys: Vec<_> = (new.given.set_sensitive.iter())
        .filter(|(key, text)| before.get(*key) == Some(text))
        .filter(|(key, text)| text.as_ref().is_some_and(|text| !reads_verbatim(key, text)))
        .map(|(key, _)| key.as_str())
        .collect();
    if !keys.is_empty() {
        let summary = format!(
            "Release {} reads set_sensitive differently",
            new.naming.id()
        );
        let detail = format!(
            "hashicorp/helm removed backslashes from these values, or read them as a list, number or \
             boolean: {}. Windlass takes each as a string, exactly as written. To keep a value as it \
             is, write it without the escapes; give one that is not a string in `values_wo`.",
            keys.join(", ")
        );
        report.warn(Diagnostic::new(summary).detail(detail));
    }
}

fn reads_verbatim(key: &str, text: &str) -> bool {
    let read = |kind| {
        let mut values = Values::default();
        values.set(key, text, kind).ok().map(|()| values)
    };
    read(SetKind::Typed) == read(SetKind::Verbatim)
}

fn settings<T: for<'de> Deserialize<'de>>(old: &Value, name: &str) -> Result<Vec<Setting<T>>> {
    // The decoder's own message could quote a sensitive value.
    Option::<Vec<_>>::deserialize(&old[name])
        .ok()
        .map(Option::unwrap_or_default)
        .with_context(|| {
            format!(
                "The `{name}` of the helm_release has an unknown form. Import the release instead."
            )
        })
}

/// Version 2 stores what was left out as an empty string or list.
fn is_unset(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

#[cfg(test)]
mod tests {
    use protocol::Object;

    use super::*;

    #[test]
    fn the_state_of_version_2_gives_the_values_that_it_installed() {
        let moved = arguments(&json!({
            "id": "web", "name": "web", "namespace": "shop", "chart": "web", "repository": "", "version": "1.0.0",
            "timeout": 120, "max_history": 0, "disable_webhooks": true, "keyring": null,
            "values": ["message: hello\n"],
            "postrender": [{"binary_path": "kustomize", "args": []}],
            "metadata": [{"revision": 3}],
            "set": [
                {"name": "replicas", "value": "2", "type": ""},
                {"name": "tag", "value": "123", "type": "string"},
            ],
            "set_list": [{"name": "zones", "value": ["a", "b\\,c"]}],
            "set_sensitive": [{"name": "password", "value": "hunter2", "type": ""}],
        }));
        let mut moved = moved.unwrap();
        assert_eq!(moved.remove("timeout"), Some(json!(120)));
        let release = HelmRelease::from_json(moved.into()).unwrap();
        let spec = release.spec(&Report::default()).unwrap();
        assert_eq!(
            spec.values.to_json(),
            json!({"message": "hello", "replicas": 2, "tag": "123", "zones": ["a", "b,c"], "password": "hunter2"})
        );
        assert_eq!(release.id().to_string(), "Release shop/web");
        assert_eq!(release.source.repository, None);
        assert!(
            release
                .engine_options(helm_release::Options::default())
                .disable_hooks
        );
        assert_eq!(
            spec.post_renderer.unwrap().binary_path.to_str(),
            Some("kustomize")
        );
    }
}
