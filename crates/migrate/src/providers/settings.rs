//! Reads the settings of a `provider` block.

use std::collections::BTreeMap;

use hcl_edit::structure::Block;

use crate::syntax::{
    Draft, Entry, Item, Member, Result, Value, find, is_off, label, literal, members, quote,
};

/// The settings for a cluster, which have the same names in all four providers.
const CONNECTION: &[&str] = &[
    "client_certificate",
    "client_key",
    "cluster_ca_certificate",
    "config_context",
    "config_context_auth_info",
    "config_context_cluster",
    "config_path",
    "config_paths",
    "config_raw",
    "exec",
    "host",
    "in_cluster",
    "insecure",
    "password",
    "proxy_url",
    "tls_server_name",
    "token",
    "username",
];
/// These tune what Windlass does by itself, or are not settings.
const NEEDLESS: &[&str] = &[
    "alias",
    "allow_cluster_change",
    "apply_retry_count",
    "burst_limit",
    "debug",
    "experiments",
    "ignore_annotations",
    "ignore_labels",
    "lazy_load",
    "qps",
    "repository_cache",
    "version",
];
/// Windlass takes these only from the environment.
const VARIABLES: [(&str, &str); 3] = [
    ("plugins_path", "HELM_PLUGINS"),
    ("registry_config_path", "HELM_REGISTRY_CONFIG"),
    ("repository_config_path", "HELM_REPOSITORY_CONFIG"),
];
const IMPLICIT_KUBECONFIG: &str = "the kubectl provider falls back on KUBECONFIG and ~/.kube/config, which Windlass never reads; set `config_path` or KUBE_CONFIG_PATH";

#[derive(Clone, Default)]
pub(super) struct Settings<'a> {
    connection: Vec<Member<'a>>,
    /// The settings that matter only to releases.
    helm: Vec<Member<'a>>,
    pub(super) notes: Vec<String>,
}

impl<'a> Settings<'a> {
    pub(super) fn of(block: &'a Block) -> Result<Self> {
        let (mut settings, given) = (Self::default(), members(&block.body));
        for member in &given {
            match member.name {
                "kubernetes" => settings.connection.extend(member.nested()?),
                "helm_driver"
                    if literal(member.expression()?)
                        .is_some_and(|driver| driver != "secret" && driver != "configmap") =>
                {
                    return member.refuse("is neither `secret` nor `configmap`");
                }
                "helm_driver" | "registries" | "registry" => settings.helm.push(member.clone()),
                name if NEEDLESS.contains(&name) => {}
                name => match VARIABLES.iter().find(|(setting, _)| *setting == name) {
                    Some((_, variable)) => settings.notes.push(format!(
                        "Windlass takes `{name}` from the environment; set {variable}"
                    )),
                    None => settings.connection.push(member.clone()),
                },
            }
        }
        settings.resolve_load_config_file(label(block, 0))?;
        match settings
            .connection
            .iter()
            .find(|member| !CONNECTION.contains(&member.name))
        {
            Some(member) => member.unknown(),
            None => Ok(settings),
        }
    }

    /// Windlass loads a kubeconfig exactly if one is named.
    fn resolve_load_config_file(&mut self, provider: &str) -> Result<()> {
        let switch = self
            .connection
            .extract_if(.., |member| member.name == "load_config_file")
            .last();
        let names_a_file = self
            .connection
            .iter()
            .any(|member| member.name.starts_with("config_path"));
        match switch {
            Some(member) if is_off(member.expression()?) && !member.expression()?.is_null() => self
                .connection
                .retain(|member| !member.name.starts_with("config_")),
            Some(member) if names_a_file && literal(member.expression()?).is_none() => {
                return member
                    .refuse("is computed, so it is not clear whether the kubeconfig is used");
            }
            _ if provider == "kubectl"
                && !names_a_file
                && find(&self.connection, "host").is_none() =>
            {
                self.notes.push(IMPLICIT_KUBECONFIG.to_owned());
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.connection.is_empty()
    }

    pub(super) fn has_cluster_of(&self, other: &Self) -> bool {
        flatten(&self.connection) == flatten(&other.connection)
    }

    /// Whether these settings of Windlass can stand for those of an old provider.
    pub(super) fn covers(&self, old: &Self) -> bool {
        let names = |settings: &Self| {
            (
                find(&settings.helm, "helm_driver").cloned(),
                settings
                    .helm
                    .iter()
                    .any(|member| member.name != "helm_driver"),
            )
        };
        self.has_cluster_of(old) && (old.helm.is_empty() || names(self) == names(old))
    }

    /// A `provider` block for Windlass.
    pub(super) fn write(&self, mut draft: Draft, alias: Option<&str>) -> Result<String> {
        let mut entries = Vec::from_iter(alias.map(|alias| Entry::new("alias", quote(alias))));
        let mut registries = Vec::new();
        for member in self.connection.iter().chain(&self.helm) {
            match (member.name, member.value) {
                ("registry", Value::Dynamic(block)) => {
                    let repeated = draft.repeat(block)?;
                    let element = draft.object(&repeated.content, &member.span)?;
                    registries.push(Item::Several(
                        Entry::new("", repeated.list_of(&element)).at(&member.span),
                    ));
                }
                ("registry", _) => registries.push(Item::One(Entry {
                    key: String::new(),
                    ..draft.attribute(member)?
                })),
                _ => entries.push(draft.attribute(member)?),
            }
        }
        if !registries.is_empty() {
            entries.push(Entry::new("registries", draft.list(registries)).apart());
        }
        Ok(format!(
            "provider \"windlass\" {}",
            draft.braces(&entries, None)
        ))
    }
}

/// The settings by their path, which is the same whether `exec` is a block or an object.
fn flatten<'a>(settings: &[Member<'a>]) -> BTreeMap<(&'a str, &'a str), Value<'a>> {
    let mut flat = BTreeMap::new();
    for member in settings {
        match member.nested() {
            Ok(nested) => flat.extend(
                nested
                    .into_iter()
                    .map(|inner| ((member.name, inner.name), inner.value)),
            ),
            Err(_) => flat.extend([((member.name, ""), member.value)]),
        }
    }
    flat
}
