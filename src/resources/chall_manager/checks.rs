//! The rules that span several arguments. Each applies as soon as its own arguments are known.

use anyhow::{Result, bail};
use protocol::{At, Diagnostic, Partial, Report};

use super::arguments::ChallManager;
use super::kubeconfig::{local_dependency, server_of};
use super::objects::render_template;
use crate::validated::check_limits;

type Config = Partial<ChallManager>;

pub(super) fn check(config: &Config, report: &Report) {
    let rules = [
        locks, login, account, amounts, storage, variables, network, template, kubeconfig,
    ];
    for problem in rules.into_iter().filter_map(|rule| rule(config).err()) {
        report.error(problem);
    }
}

fn locks(config: &Config) -> Result<()> {
    let is_replicated = config
        .get(ChallManager::REPLICAS)
        .is_some_and(|replicas| replicas > 1);
    if is_replicated && config.is_set(ChallManager::ETCD_REPLICAS) == Some(false) {
        let problem = Diagnostic::new("Several replicas need etcd");
        bail!(
            problem
                .detail("They share their locks through it. Set `etcd_replicas`, such as to 3.")
                .at(ChallManager::REPLICAS)
        );
    }
    Ok(())
}

fn login(config: &Config) -> Result<()> {
    let (given, missing) = match (
        config.is_set(ChallManager::OCI_USERNAME),
        config.is_set(ChallManager::OCI_PASSWORD),
    ) {
        (Some(true), Some(false)) => (ChallManager::OCI_USERNAME, "oci_password"),
        (Some(false), Some(true)) => (ChallManager::OCI_PASSWORD, "oci_username"),
        _ => return Ok(()),
    };
    bail!(
        Diagnostic::new("The registry login is incomplete")
            .detail(format!("Set `{missing}` too."))
            .at(given)
    )
}

fn account(config: &Config) -> Result<()> {
    if config
        .get(ChallManager::SERVICE_ACCOUNT)
        .is_none_or(|account| account.get().is_none())
    {
        return Ok(());
    }
    let remedy = if config
        .get(ChallManager::NAMESPACE)
        .is_some_and(|namespace| namespace.get().is_none())
    {
        "Set `namespace` to the one that holds the account."
    } else if config
        .get(ChallManager::KUBECONFIG)
        .is_some_and(|text| !text.is_empty())
    {
        "With `kubeconfig`, the service has no account. Remove one of the two."
    } else {
        return Ok(());
    };
    bail!(
        Diagnostic::new("The service account cannot be used")
            .detail(remedy)
            .at(ChallManager::SERVICE_ACCOUNT)
    )
}

fn amounts(config: &Config) -> Result<()> {
    let containers = [
        (ChallManager::REQUESTS, ChallManager::LIMITS),
        (ChallManager::JANITOR_REQUESTS, ChallManager::JANITOR_LIMITS),
    ];
    for (requests, limits) in containers {
        let known = |field| config.get(field).unwrap_or_default();
        let (requested, limited) = (known(requests.clone()), known(limits.clone()));
        for (amounts, field) in [(&requested, requests), (&limited, limits.clone())] {
            if let Some(name) = amounts.keys().find(|name| !is_container_resource(name)) {
                let problem = Diagnostic::new(format!("A container has no resource named {name}"));
                bail!(
                    problem
                        .detail("Use `cpu`, `memory` or `ephemeral-storage`.")
                        .at(field.key(name.to_string()))
                );
            }
        }
        check_limits(&requested, &limited, &limits)?;
    }
    Ok(())
}

fn is_container_resource(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage")
        || name.starts_with("hugepages-")
        || name.contains('/')
}

fn storage(config: &Config) -> Result<()> {
    let size = config
        .get(ChallManager::PVC_STORAGE_SIZE)
        .and_then(|size| size.parsed());
    if size.is_some_and(|size| !size.exceeds("0")) {
        bail!(
            Diagnostic::new("The claim has no size")
                .detail("Ask for more than 0.")
                .at(ChallManager::PVC_STORAGE_SIZE)
        );
    }
    let modes = config
        .get(ChallManager::PVC_ACCESS_MODES)
        .unwrap_or_default();
    let is_replicated = config
        .get(ChallManager::REPLICAS)
        .is_some_and(|replicas| replicas > 1);
    if modes.iter().any(|mode| &**mode == "ReadWriteOncePod") && (modes.len() > 1 || is_replicated)
    {
        let problem = Diagnostic::new("ReadWriteOncePod stands alone");
        bail!(
            problem
                .detail("It allows no other mode, and no second replica.")
                .at(ChallManager::PVC_ACCESS_MODES)
        );
    }
    Ok(())
}

fn variables(config: &Config) -> Result<()> {
    let secret = config.get(ChallManager::SECRET_ENVS).unwrap_or_default();
    if let Some(name) = config
        .get(ChallManager::ENVS)
        .unwrap_or_default()
        .keys()
        .find(|name| secret.contains_key(name))
    {
        let problem = Diagnostic::new(format!("The variable {name} is set twice"));
        bail!(
            problem
                .detail("Remove it from `envs` or `secret_envs`.")
                .at(ChallManager::ENVS.key(name.to_string()))
        );
    }
    Ok(())
}

fn network(config: &Config) -> Result<()> {
    if let Some(index) = config
        .get(ChallManager::API_SERVER_PORTS)
        .unwrap_or_default()
        .iter()
        .position(|port| *port == 0)
    {
        bail!(
            Diagnostic::new("0 is not a port")
                .detail("Use 1 to 65535.")
                .at(ChallManager::API_SERVER_PORTS.index(index))
        );
    }
    Ok(())
}

fn template(config: &Config) -> Result<()> {
    let text = config
        .get(ChallManager::CM_TO_API_SERVER_TEMPLATE)
        .unwrap_or_default();
    let Some((name, namespace)) = config
        .get(ChallManager::NAME)
        .zip(config.get(ChallManager::NAMESPACE))
    else {
        return go_template::check_syntax("cm_to_api_server_template", &text)
            .at(ChallManager::CM_TO_API_SERVER_TEMPLATE);
    };
    // An invalid name has been reported already.
    match ChallManager::bare(&name, namespace.get()) {
        Ok(bare) if !text.is_empty() => render_template(&text, &bare).map(drop),
        _ => Ok(()),
    }
}

fn kubeconfig(config: &Config) -> Result<()> {
    let kubeconfig = config.get(ChallManager::KUBECONFIG).unwrap_or_default();
    // If the kubeconfig names a local file, that is the fault to report, and not the failure to read it.
    let server = server_of(&kubeconfig);
    server
        .map(drop)
        .map_err(|error| local_dependency(&kubeconfig).map_or(error, Into::into))
}
