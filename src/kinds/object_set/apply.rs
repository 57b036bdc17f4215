//! Creates, updates and destroys a component.

use anyhow::Result;
use kube_ops::Action;
use protocol::State;

use super::diagnostics::objects_under;
use super::identity::Identity;
use super::plan::objects;
use super::refresh::RELEASE;
use super::resource::Remembered;
use super::run::Run;
use super::site::Site;
use super::{Arguments, Component, Deployed, Outputs, failure_in_state, warn};
use crate::provider::Call;

pub(super) async fn create<C: Component>(
    call: &Call,
    arguments: &Arguments<C>,
) -> Result<(Outputs<C>, Remembered<C::Facts>)> {
    let identity = Identity::of(&arguments.own)?;
    let session = arguments.policy.oversight.session(call)?.first_contact();
    let mut memory = Remembered {
        facts: arguments.own.gather(&session, C::Facts::default()).await?,
        compared_by: RELEASE.to_owned(),
        ..Remembered::default()
    };
    let parts = arguments.parts(call, &identity, &memory)?;
    Run::new(call, arguments, &identity, true)
        .apply(&parts, &mut memory)
        .await?;
    let own = arguments
        .own
        .outputs(
            &session.with_timeout(arguments.policy.oversight.timeout()),
            &memory.facts,
        )
        .await?;
    Ok((
        Outputs {
            identity,
            drift: Vec::new(),
            own,
        },
        memory,
    ))
}

pub(super) async fn update<C: Component>(
    call: &Call,
    arguments: &Arguments<C>,
    state: &mut State<Deployed<C>>,
) -> Result<()> {
    let State {
        arguments: prior,
        outputs,
        private: memory,
    } = state;
    let oversight = &arguments.policy.oversight;
    let before = prior.parts(call, &outputs.identity, memory)?;
    memory.facts = arguments
        .own
        .gather(&oversight.session(call)?, memory.facts.clone())
        .await?;
    let parts = arguments.parts(call, &outputs.identity, memory)?;
    let keeps_secret_objects = !memory.is_unfinished && arguments.own.keeps_objects_of(&prior.own);
    let is_in_place = !memory.is_unfinished
        && arguments.own.namespace() == prior.own.namespace()
        && arguments.own.field_manager() == prior.own.field_manager();
    // Write-only objects cannot be compared, since the stored arguments give none.
    let is_same = || {
        keeps_secret_objects
            || (is_in_place && !prior.own.is_write_only() && objects(&parts) == objects(&before))
    };

    if oversight.repairs_drift() || !is_same() {
        let run = Run::new(call, arguments, &outputs.identity, false);
        if keeps_secret_objects {
            run.restore_missing(&parts, memory).await?;
        } else {
            memory.is_unfinished = true;
            run.apply(&parts, memory).await?;
            memory.is_unfinished = false;
            memory.predecessors.clear();
        }
        outputs.drift.clear();
    }
    outputs.own = arguments
        .own
        .outputs(&oversight.session(call)?, &memory.facts)
        .await?;
    Ok(())
}

pub(super) async fn destroy<C: Component>(
    call: &Call,
    state: &mut State<Deployed<C>>,
) -> Result<()> {
    let State {
        arguments,
        outputs,
        private: memory,
    } = state;
    let subject = outputs.identity.subject::<C>();
    // Terraform replaces a tainted resource without its private state.
    if memory.sites.is_empty() {
        let session = arguments.policy.oversight.session(call)?;
        memory.facts = arguments.own.gather(&session, memory.facts.clone()).await?;
    }
    for part in arguments
        .parts(call, &outputs.identity, memory)?
        .iter()
        .rev()
    {
        let session = arguments.session(call, part)?;
        let site = memory
            .sites
            .entry(part.place)
            .or_insert_with(|| Site::assuming(&part.set));
        let removal = async {
            site.home.check(&session).await?;
            let outcome = session.remove(&site.inventory, &part.set.owner).await;
            let kept = objects_under(
                "These objects stay, since they now belong to something else:",
                outcome.objects(Action::Kept),
            );
            warn(call, &subject, "left objects behind", kept.as_slice());
            site.inventory = outcome.inventory;
            outcome.error.map_or(Ok(()), Err)
        };
        removal
            .await
            .map_err(|error| failure_in_state(&subject, &error))?;
    }
    Ok(())
}
