//! The kubeconfig of the cluster where instances run, which both the provider and the service's pod use.

use anyhow::{Context, Result};
use kube_client::{Cluster, Settings};
use protocol::{At, Diagnostic};
use serde_json::Value;

use super::arguments::ChallManager;

/// The fields of a cluster or a user that name a file or a program.
const LOCAL_FIELDS: [&str; 6] = [
    "certificate-authority",
    "client-certificate",
    "client-key",
    "tokenFile",
    "exec",
    "auth-provider",
];

/// The URL of the cluster that a kubeconfig selects. The empty one stands for the provider's.
pub(super) fn server_of(kubeconfig: &str) -> Result<Option<String>> {
    if kubeconfig.is_empty() {
        return Ok(None);
    }
    let cluster = Cluster::new(Settings {
        config_raw: Some(kubeconfig.to_owned()),
        ..Settings::default()
    });
    let server = cluster
        .server()
        .context("The kubeconfig cannot be used")
        .at(ChallManager::KUBECONFIG)?;
    Ok(Some(server.trim_end_matches('/').to_owned()))
}

/// Says so if the current context needs something that only this machine has.
pub(super) fn local_dependency(kubeconfig: &str) -> Option<Diagnostic> {
    let config = go_yaml::parse(kubeconfig).ok()?;
    let context = entry(&config, "context", &config["current-context"])?;
    let used = ["cluster", "user"].map(|kind| entry(&config, kind, &context[kind]));
    let is_set = |field: &&str| {
        used.iter()
            .flatten()
            .any(|entry| !entry[field].is_null() && entry[field] != "")
    };
    let fields: Vec<_> = LOCAL_FIELDS.into_iter().filter(is_set).collect();
    (!fields.is_empty()).then(|| {
        let detail = format!(
            "It has `{}`, but the pod has none of this machine's files or programs. Give it a token or a client \
             certificate of its own, and embed the files with `kubectl config view --minify --flatten`.",
            fields.join("`, `")
        );
        Diagnostic::new("The service cannot use the kubeconfig").detail(detail).at(ChallManager::KUBECONFIG)
    })
}

/// The context, cluster or user of that name.
fn entry<'a>(config: &'a Value, kind: &str, name: &Value) -> Option<&'a Value> {
    let entries = config[format!("{kind}s")].as_array()?;
    entries
        .iter()
        .find(|entry| entry["name"] == *name)
        .map(|entry| &entry[kind])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_files_and_programs_of_the_current_context_count() {
        let detail = |cluster: Value, user: Value| {
            let config = json!({
                "current-context": "it",
                "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
                "clusters": [{"name": "other", "cluster": {"certificate-authority": "ca.pem"}}, {"name": "it", "cluster": cluster}],
                "users": [{"name": "it", "user": user}],
            });
            local_dependency(&config.to_string()).map(|problem| problem.detail)
        };
        assert_eq!(
            detail(
                json!({"certificate-authority-data": "AAAA"}),
                json!({"token": "t", "exec": null})
            ),
            None
        );
        let files = detail(
            json!({"certificate-authority": "/private/ca"}),
            json!({"tokenFile": "/private/token"}),
        )
        .unwrap();
        assert!(
            files.contains("`certificate-authority`, `tokenFile`") && !files.contains("/private")
        );
        assert!(
            detail(json!({}), json!({"exec": {"command": "aws"}}))
                .unwrap()
                .contains("`exec`")
        );
    }
}
