//! Reads and merges kubeconfigs, and says what is wrong with one without quoting it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use kube::config::{Kubeconfig, KubeconfigError};

use crate::{Error, Result};

pub(super) fn merged(text: Option<&str>, paths: &[PathBuf]) -> Result<Kubeconfig> {
    let mut merged = Kubeconfig::default();
    if let Some(text) = text {
        merged = Kubeconfig::from_yaml(text)
            .map_err(|error| unusable("the kubeconfig text", error, text.as_bytes()))?;
    }
    for path in paths {
        let file = expand_home(path);
        merged = Kubeconfig::read_from(&file)
            .and_then(|next| merged.merge(next))
            .map_err(|error| {
                let content = fs::read(&file).unwrap_or_default();
                unusable(&path.display().to_string(), error, &content)
            })?;
    }
    Ok(merged)
}

fn unusable(origin: &str, error: KubeconfigError, content: &[u8]) -> Error {
    Error::Settings(match error {
        // The parser's own message quotes the lines around the fault, which hold credentials.
        KubeconfigError::Parse(error) => {
            let problem = match (go_yaml::parse_all(content), error.location()) {
                (Err(broken), _) => format!(": {broken}"),
                _ if String::from_utf8_lossy(content).contains('\u{a0}') => {
                    ": replace its no-break spaces (U+00A0) with plain ones".to_owned()
                }
                (_, Some(place)) => format!(" (line {})", place.line()),
                (_, None) => String::new(),
            };
            format!("{origin} is not a valid kubeconfig{problem}")
        }
        KubeconfigError::ReadConfig(error, _) => {
            format!("cannot read the kubeconfig {origin}: {error}")
        }
        error => format!("{origin}: {error}"),
    })
}

fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
