//! Reads an installation's arguments back from its objects.

mod policies;
mod programs;

use anyhow::{Context, Result};
use futures::try_join;
use kube_client::json::entries;
use kube_client::{LiveObject, ObjectRef, Query, Session};
use protocol::Object;
use serde_json::{Value, json};

use self::programs::Programs;
use super::objects::KUBECONFIG_KEY;
use super::{ChallManager, claim};

pub(super) async fn installation(session: &Session, id: &str) -> Result<ChallManager> {
    let (namespace, name) = id
        .split_once('/')
        .map_or((None, id), |(namespace, name)| (Some(namespace), name));
    let generated = ChallManager::bare(name, None)?.service_namespace();
    let namespace = namespace.filter(|namespace| *namespace != generated);
    let bare = ChallManager::bare(name, namespace)?;
    let ours = |api_version, kind| {
        let query = Query::new(api_version, kind)
            .namespace(&bare.service_namespace())
            .labels(&format!("ctfer.io/stack-name={name}"));
        async move { anyhow::Ok(session.list(&query).await?) }
    };
    let claim = bare.claim_reference();
    let (found, deployments, etcd, janitors, services, secret, policies) = try_join!(
        async { Ok(session.cache().get(&claim).await?) },
        ours("apps/v1", "Deployment"),
        ours("apps/v1", "StatefulSet"),
        ours("batch/v1", "CronJob"),
        ours("v1", "Service"),
        read(session, bare.reference("Secret", &bare.secret_name())),
        policies::arguments(session, &bare),
    )?;
    let claim = found.with_context(|| {
        format!("{claim} does not exist\nImport `NAME`, or `NAMESPACE/NAME` if the namespace was supplied.")
    })?;
    // Without etcd there can be only one replica, as there is of the janitor.
    let replicas = (deployments.iter().filter(|_| !etcd.is_empty()))
        .filter_map(|deployment| deployment["spec"]["replicas"].as_u64());
    let replicas = replicas.max().unwrap_or(1);
    let etcd = etcd.first().map_or(&Value::Null, |set| &set["spec"]);
    let size = &claim["spec"]["resources"]["requests"]["storage"];
    let workload = |name: String| {
        let mut workloads = deployments.iter().chain(&janitors);
        let found = workloads.find(|workload| workload.reference().name == name);
        found.map_or(&Value::Null, LiveObject::json)
    };
    let programs = Programs {
        service: workload(bare.stem()),
        janitor: workload(bare.named("janitor")),
        secret: &secret,
    };
    let mut arguments = json!({
        "name": name,
        "namespace": namespace,
        "kubeconfig": programs.credential(KUBECONFIG_KEY),
        "pvc_access_modes": claim["spec"]["accessModes"],
        "pvc_storage_size": (!claim::was_resized_by_hand(&claim)?).then_some(size),
        "pvc_storage_class": claim::applied_class(&claim)?,
        "replicas": replicas,
        "etcd_replicas": etcd["replicas"],
        "etcd_storage_class": etcd["volumeClaimTemplates"][0]["spec"]["storageClassName"],
        "janitor_mode": if janitors.is_empty() { "ticker" } else { "cron" },
        "expose": services.iter().any(|service| service["spec"]["type"] == "NodePort"),
    });
    add_valid(&mut arguments, &programs.arguments(&bare));
    add_valid(&mut arguments, &policies);
    let variables = programs.variables(&ChallManager::from_json(arguments.clone())?);
    add_valid(&mut arguments, &variables);
    ChallManager::from_json(arguments)
}

/// A hand edit that no argument can express must not stop the import. The first plan shows it being undone.
fn add_valid(arguments: &mut Value, more: &Value) {
    let given = entries(more).filter(|(_, value)| **value != json!([]) && **value != json!({}));
    for (name, value) in given {
        arguments[name] = value.clone();
        if ChallManager::from_json(arguments.clone()).is_err() {
            arguments[name] = Value::Null;
        }
    }
}

/// An object that does not exist is null.
async fn read(session: &Session, object: ObjectRef) -> Result<Value> {
    let live = session.cache().get(&object).await?;
    Ok(live.map(LiveObject::into_json).into())
}
