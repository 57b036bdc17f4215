//! Finds out whether a component's objects are still as they were applied.

use anyhow::Result;
use futures::future::try_join_all;
use kube_ops::{Drift, Error, Rules, Session};
use protocol::{Presence, State};

use super::site::{Part, Site};
use super::{Component, Deployed, failure_in_state};
use crate::provider::Call;

pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub(super) async fn refresh<C: Component>(
    call: &Call,
    state: &mut State<Deployed<C>>,
) -> Result<Presence> {
    let State {
        arguments,
        outputs,
        private: memory,
    } = state;
    let rules = arguments.rules();
    let parts = arguments.parts(call, &outputs.identity, memory)?;
    let surveys = parts.iter().map(|part| async {
        let mut site = memory.sites.get(&part.place).cloned().unwrap_or_default();
        if memory.compared_by != RELEASE {
            site.inventory
                .assume(&part.set.objects, &part.set.namespace);
            site.inventory.forget_fingerprints();
        }
        let session = arguments.session(call, part)?;
        let drift = site.drift(&session, part, &rules).await;
        let drift =
            drift.map_err(|error| failure_in_state(outputs.identity.subject::<C>(), &error))?;
        anyhow::Ok((part.place, site.home, drift))
    });
    let session = arguments.policy.oversight.session(call)?;
    // The surveys go first, so that theirs is the error when the cluster is away.
    let (found, own) = futures::join!(
        try_join_all(surveys),
        arguments.own.outputs(&session, &memory.facts)
    );
    let found = found?;
    if found.iter().all(|(_, _, drift)| drift.all_missing) {
        return Ok(Presence::Gone);
    }

    outputs.own = own?;
    outputs.drift = found
        .iter()
        .flat_map(|(_, _, drift)| drift.lines())
        .collect();
    for (place, home, Drift { inventory, .. }) in found {
        memory.sites.insert(place, Site { home, inventory });
    }
    RELEASE.clone_into(&mut memory.compared_by);
    Ok(Presence::Present)
}

impl Site {
    async fn drift(
        &mut self,
        session: &Session,
        part: &Part,
        rules: &Rules,
    ) -> Result<Drift, Error> {
        let survey = session.survey(&self.inventory, &part.set.owner);
        let survey = self.home.confirm(session, survey).await??;
        if survey.needs_objects() && !rules.confidential {
            survey.compare(session, &part.set, rules).await
        } else {
            Ok(survey.finish())
        }
    }
}
