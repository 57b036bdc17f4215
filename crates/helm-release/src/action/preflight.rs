//! The checks before an install or upgrade writes anything.
//!
//! They end before the record is written. A record must never list someone else's object, because `helm uninstall`
//! would delete that object.

use futures::future::join;
use kube_ops::{Object, Prepared};

use super::rollout::Rollout;
use crate::context::Context;
use crate::error::Error;
use crate::{crds, hooks};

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
        let has_hooks = !hooks::of_event(cx, &rollout.record.hooks, before).is_empty();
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
        let prepared = match prepared {
            // A hook or a CRD may add the kind before the objects are applied.
            Err(error)
                if error.is(kube_client::Error::is_unknown_kind)
                    && (has_hooks || !crds.is_empty()) =>
            {
                None
            }
            prepared => prepared?.filter(|_| crds.is_empty()),
        };
        Ok(Self { prepared, crds })
    }
}
