//! What a change of arguments means: a replacement, a refusal or a warning.

use anyhow::{Result, bail};
use protocol::{AttributePath, Diagnostic, Field, Model, Partial, Plan, Report};

use super::Access;
use super::arguments::{ChallManager, access_modes, is_shared, members, storage_size};
use super::kubeconfig::{local_dependency, server_of};
use crate::kinds::object_set::Objects;
use crate::lifecycle::Prior;
use crate::validated::{Cidr, Quantity};

type Config = Partial<ChallManager>;

pub(super) fn plan(
    plan: &mut Plan<'_, ChallManager, Access>,
    prior: Option<Prior<'_, Objects<ChallManager>>>,
    report: &Report,
) -> Result<()> {
    let config = plan.config().clone();
    if let Some(kubeconfig) = config.get(ChallManager::KUBECONFIG)
        && let Some(problem) = local_dependency(&kubeconfig)
    {
        // An installation that already has it must stay possible to change and to destroy.
        if prior.is_some_and(|prior| prior.arguments.component.kubeconfig == kubeconfig) {
            report.warn(problem);
        } else {
            bail!(problem);
        }
    }
    if let Some(prior) = prior {
        for cause in replacements(
            &config,
            &prior.arguments.component,
            &prior.outputs.component,
        )? {
            plan.replace(cause);
        }
        if plan.is_replacement() {
            return Ok(());
        }
        for cause in unknown_causes(&config, &prior.arguments.component) {
            plan.may_replace(cause);
        }
        check_etcd_storage(&config, &prior.arguments.component)?;
        if config.get(ChallManager::EXPOSE) == Some(true)
            && prior.outputs.component.exposed_port.is_some()
            && prior.drift.is_empty()
        {
            plan.keep(Access::EXPOSED_PORT);
        }
    }
    if config.get(ChallManager::EXPOSE) == Some(false) {
        plan.set(Access::EXPOSED_PORT, None);
    }
    if let Some((name, namespace)) = config
        .get(ChallManager::NAME)
        .zip(config.get(ChallManager::NAMESPACE))
    {
        let addresses = ChallManager::bare(&name, namespace.get())?.addresses();
        plan.set(Access::ENDPOINT, addresses.endpoint);
        plan.set(Access::POD_LABELS, addresses.pod_labels);
        plan.set(Access::NAMESPACE, addresses.namespace);
        plan.set(Access::TARGET_NAMESPACE, addresses.target_namespace);
    }
    if plan.is_changed() {
        for caution in cautions(&config) {
            report.warn(caution);
        }
    }
    Ok(())
}

/// The changes that the claim or the target namespace cannot survive.
pub(super) fn replacements(
    config: &Config,
    prior: &ChallManager,
    outputs: &Access,
) -> Result<Vec<AttributePath>> {
    let namespace = config
        .get(ChallManager::NAMESPACE)
        .is_some_and(|new| new.get() != prior.namespace.get());
    let classes = [
        prior.pvc_storage_class.get(),
        outputs.claim_storage_class.as_deref(),
        None,
    ];
    let class = config
        .get(ChallManager::PVC_STORAGE_CLASS)
        .is_some_and(|new| !classes.contains(&new.get()));
    let modes = config
        .get(ChallManager::PVC_ACCESS_MODES)
        .is_some_and(|new| access_modes(&new) != access_modes(&prior.pvc_access_modes));

    let old_size = storage_size(&prior.pvc_storage_size);
    let exceeds = |size: &str, other| {
        size.parse::<Quantity>()
            .is_ok_and(|size| size.exceeds(other))
    };
    let was_grown = outputs
        .claim_size
        .as_deref()
        .is_some_and(|size| exceeds(size, old_size));
    let new_size = config.get(ChallManager::PVC_STORAGE_SIZE);
    let shrinks = !was_grown
        && new_size
            .as_ref()
            .is_some_and(|new| exceeds(old_size, storage_size(new)));

    let relocates = match config.get(ChallManager::KUBECONFIG) {
        Some(new) => new != prior.kubeconfig && server_of(&new)? != server_of(&prior.kubeconfig)?,
        None => false,
    };
    let causes = [
        namespace.then(|| ChallManager::NAMESPACE.into()),
        class.then(|| ChallManager::PVC_STORAGE_CLASS.into()),
        modes.then(|| ChallManager::PVC_ACCESS_MODES.into()),
        shrinks.then(|| ChallManager::PVC_STORAGE_SIZE.into()),
        relocates.then(|| ChallManager::KUBECONFIG.into()),
    ];
    Ok(causes.into_iter().flatten().collect())
}

/// A size and the kubeconfig of a remote cluster are left out, since they usually change harmlessly.
fn unknown_causes(config: &Config, prior: &ChallManager) -> impl Iterator<Item = AttributePath> {
    fn unknown<V: Model>(config: &Config, field: Field<ChallManager, V>) -> Option<AttributePath> {
        config.get(field.clone()).is_none().then(|| field.into())
    }
    let causes = [
        unknown(config, ChallManager::NAMESPACE),
        unknown(config, ChallManager::PVC_STORAGE_CLASS),
        unknown(config, ChallManager::PVC_ACCESS_MODES),
        unknown(config, ChallManager::KUBECONFIG).filter(|_| !prior.has_remote_target()),
    ];
    causes.into_iter().flatten()
}

/// Members cannot move to new volumes one by one, and all at once they would lose their quorum.
pub(super) fn check_etcd_storage(config: &Config, prior: &ChallManager) -> Result<()> {
    let size = config
        .get(ChallManager::ETCD_REPLICAS)
        .flatten()
        .map(members);
    let moves = config
        .get(ChallManager::ETCD_STORAGE_CLASS)
        .is_some_and(|new| new.get() != prior.etcd_storage_class.get());
    if moves && size.is_some() && size == prior.etcd_members() {
        let problem = Diagnostic::new("A running etcd cluster cannot change its storage class");
        let remedy = "Change `etcd_replicas` in the same apply, which starts a new cluster on the new class.";
        bail!(problem.detail(remedy).at(ChallManager::ETCD_STORAGE_CLASS));
    }
    Ok(())
}

pub(super) fn cautions(config: &Config) -> Vec<Diagnostic> {
    let mut cautions = Vec::new();
    let is_open = |sources: Vec<Cidr>| sources.is_empty() || sources.iter().any(Cidr::is_everyone);
    if config.get(ChallManager::EXPOSE) == Some(true)
        && config.get(ChallManager::EXPOSE_CIDRS).is_some_and(is_open)
    {
        let detail = "It has no authentication, and runs the scenarios of whoever reaches a node's port. \
                      List the platform's addresses in `expose_cidrs`.";
        cautions.push(
            Diagnostic::new("Chall-Manager's API is open to every address")
                .detail(detail)
                .at(ChallManager::EXPOSE),
        );
    }
    let is_replicated = config
        .get(ChallManager::REPLICAS)
        .is_some_and(|replicas| replicas > 1);
    if is_replicated
        && config
            .get(ChallManager::PVC_ACCESS_MODES)
            .is_some_and(|modes| !is_shared(&modes))
    {
        let detail =
            "Without `ReadWriteMany`, a replica starts only on the node that has the volume.";
        cautions.push(
            Diagnostic::new("The replicas cannot share the claim")
                .detail(detail)
                .at(ChallManager::PVC_ACCESS_MODES),
        );
    }
    if config
        .get(ChallManager::ETCD_REPLICAS)
        .flatten()
        .is_some_and(|size| members(size) % 2 == 0)
    {
        let detail = "It survives no more failures than one with a member less. Use 1, 3 or 5.";
        cautions.push(
            Diagnostic::new("The etcd cluster has an even size")
                .detail(detail)
                .at(ChallManager::ETCD_REPLICAS),
        );
    }
    cautions
}
