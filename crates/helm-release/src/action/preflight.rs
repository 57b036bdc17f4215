//! The checks before an install or upgrade writes anything.
//!
//! They end before the record is written. A record must never list someone else's object, because `helm uninstall`
//! would delete that object.

use std::time::Duration;

use futures::future::join;
use kube_ops::{Object, Prepared, Rules};

use super::rollout::Rollout;
use crate::context::Context;
use crate::error::Error;
use crate::{crds, hooks};

/// How long a CRD that another release has just written may take to be served.
const CRD_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Preflight {
    /// This is `None` if something is written before the objects, so that they have to be read again.
    pub prepared: Option<Prepared>,
    /// The objects from `crds/` that have to be written.
    pub crds: Vec<Object>,
}

impl Preflight {
    /// Checks that every kind is served and that no object belongs to someone else.
    pub(super) async fn run(cx: &Context<'_>, rollout: &Rollout) -> Result<Self, Error> {
        let (session, [before, _]) = (cx.session(), rollout.hook_events());
        let (set, previous, rules) = (&rollout.set, &rollout.previous, &rollout.rules);
        let has_hooks = !hooks::of_event(cx.options, &rollout.record.hooks, before).is_empty();
        let check = async {
            if has_hooks {
                kube_ops::check(&session, set, previous, rules)
                    .await
                    .map(|()| None)
            } else {
                kube_ops::prepare(&session, set, previous, rules)
                    .await
                    .map(Some)
            }
        };
        let (prepared, crds) = join(
            check,
            crds::outdated(cx, &rollout.crds, rollout.is_upgrade()),
        )
        .await;
        let crds = crds?;
        let lacks_kind =
            matches!(&prepared, Err(error) if error.is(kube_client::Error::is_unknown_kind));
        let prepared = if lacks_kind && (has_hooks || !crds.is_empty()) {
            // A hook or a CRD may add the kind before the objects are applied.
            None
        } else if lacks_kind && !rollout.crds.is_empty() {
            // Another release may have written the same CRDs between the two checks.
            let patient = Rules {
                prerequisite_timeout: CRD_TIMEOUT,
                ..rules.clone()
            };
            Some(Box::pin(kube_ops::prepare(&session, set, previous, &patient)).await?)
        } else {
            prepared?.filter(|_| crds.is_empty())
        };
        Ok(Self { prepared, crds })
    }
}
