//! What an add-on leaves in AWS if it goes too early: load balancers and DNS records.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::try_join;
use helm_release::marks::{RELEASE_NAME, RELEASE_NAMESPACE};
use kube_client::{LiveObject, Query};

use super::catalogue::Addon;
use crate::kinds::release::ReleaseId;
use crate::lifecycle::{Context, list_under, warn};

/// external-dns starts a run within five seconds of a change. It tells the cluster nothing when it is done.
const DNS_GRACE_PERIOD: Duration = Duration::from_secs(10);

type Leaving = BTreeMap<Addon, ReleaseId>;

/// Names the load balancers that nothing could change or delete once their controller is gone.
pub(super) async fn warn_of_stranded_load_balancers(context: &Context, leaving: &Leaving) {
    let Some(controller) = leaving.get(&Addon::LoadBalancerController) else {
        return;
    };
    match load_balancers(context).await {
        Ok(mut found) => {
            found.retain(|live| !is_leaving(live, leaving));
            let heading = "Without their controller, these keep their AWS load balancers, and deleting them hangs. Delete them first:";
            let stranded = list_under(heading, found.iter().map(LiveObject::reference));
            warn(
                context,
                controller,
                "still has load balancers to serve",
                stranded.as_slice(),
            );
        }
        Err(error) => warn(
            context,
            controller,
            "could not be checked for load balancers",
            &[error],
        ),
    }
}

/// How long `addon` has to run on after the others have gone.
pub(super) async fn grace_period(context: &Context, addon: Addon, leaving: &Leaving) -> Duration {
    if addon != Addon::ExternalDns {
        return Duration::ZERO;
    }
    // Only an Ingress with an address has records.
    let has_records = |live: &LiveObject| {
        is_leaving(live, leaving) && !live["status"]["loadBalancer"]["ingress"][0].is_null()
    };
    let listed = async { anyhow::Ok(context.session()?.list(&ingresses()).await?) };
    match listed.await {
        Ok(ingresses) if !ingresses.iter().any(has_records) => Duration::ZERO,
        _ => DNS_GRACE_PERIOD,
    }
}

async fn load_balancers(context: &Context) -> Result<Vec<LiveObject>> {
    let (session, services, ingresses) =
        (context.session()?, Query::new("v1", "Service"), ingresses());
    let (mut services, mut ingresses) =
        try_join!(session.list(&services), session.list(&ingresses))?;
    services.retain(|service| {
        let class = service["spec"]["loadBalancerClass"].as_str();
        service["spec"]["type"] == "LoadBalancer"
            && class.is_none_or(|class| class == "service.k8s.aws/nlb")
    });
    ingresses.retain(|ingress| {
        ingress
            .finalizers()
            .iter()
            .any(|name| name.contains("ingress.k8s.aws/"))
    });
    services.append(&mut ingresses);
    Ok(services)
}

fn ingresses() -> Query {
    Query::new("networking.k8s.io/v1", "Ingress")
}

fn is_leaving(live: &LiveObject, leaving: &Leaving) -> bool {
    leaving.values().any(|release| {
        live.annotation(RELEASE_NAME) == Some(&release.name)
            && live.annotation(RELEASE_NAMESPACE) == Some(&release.namespace)
    })
}
