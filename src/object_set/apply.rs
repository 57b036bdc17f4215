//! Creates, updates and destroys a component's objects.

use std::time::Duration;

use anyhow::Result;
use kube_ops::{
    Action, Difference, Error, Inventory, ObjectRef, Outcome, Readiness, Rules, Session, Wait,
};
use protocol::State;

use super::diagnostics::failure_with;
use super::identity::Identity;
use super::plan::objects;
use super::refresh::RELEASE;
use super::resource::Remembered;
use super::site::{Part, Place, Site};
use super::{Arguments, Component, Deployed, Outputs, failure, failure_in_state, warn};
use crate::provider::Call;

/// Another resource of the same apply may be creating the namespace or the CRD.
const PATIENCE: Duration = Duration::from_secs(30);
/// Ctrl-C has to end the run within two seconds.
const LAST_WRITES: Duration = Duration::from_millis(1500);

/// One part as far as it has been applied.
struct Written<'a> {
    part: &'a Part,
    session: Session,
    outcome: Outcome,
}

/// One apply of a component.
struct Run<'a, C: Component> {
    call: &'a Call,
    arguments: &'a Arguments<C>,
    subject: String,
    is_first: bool,
    written: Vec<Written<'a>>,
}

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
            let kept = listing(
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

impl<'a, C: Component> Run<'a, C> {
    fn new(
        call: &'a Call,
        arguments: &'a Arguments<C>,
        identity: &Identity,
        is_first: bool,
    ) -> Self {
        Self {
            call,
            arguments,
            subject: identity.subject::<C>(),
            is_first,
            written: Vec::new(),
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            provisional: self.is_first,
            patience: PATIENCE,
            ..self.arguments.rules()
        }
    }

    async fn apply(mut self, parts: &'a [Part], memory: &mut Remembered<C::Facts>) -> Result<()> {
        let sessions = parts
            .iter()
            .map(|part| Ok((part, self.arguments.session(self.call, part)?)));
        let sessions = sessions.collect::<Result<_>>()?;
        let result = self.write_and_wait(sessions, memory).await;
        for Written {
            part,
            session,
            outcome,
        } in &self.written
        {
            memory.sites.entry(part.place).or_default().inventory = outcome.inventory.clone();
            let resumed = listing(
                "An earlier apply left these objects, which are now taken up:",
                outcome.objects(Action::Resumed),
            );
            warn(self.call, &self.subject, "was resumed", resumed.as_slice());
            warn(
                self.call,
                &self.subject,
                "got warnings from the cluster",
                &session.take_warnings(),
            );
        }
        match result {
            Ok(()) => Ok(()),
            Err(error) => Err(self.give_up(&error).await),
        }
    }

    async fn write_and_wait(
        &mut self,
        parts: Vec<(&'a Part, Session)>,
        memory: &mut Remembered<C::Facts>,
    ) -> Result<(), Error> {
        let rules = self.rules();
        for (part, session) in parts {
            let Site { home, inventory } = memory.sites.entry(part.place).or_default();
            let outcome = if self.is_first {
                let session = session.first_contact();
                home.learn(&session, session.apply(&part.set, inventory, &rules))
                    .await
            } else {
                home.check(&session).await?;
                session.apply(&part.set, inventory, &rules).await
            };
            let result = outcome.result();
            self.written.push(Written {
                part,
                session,
                outcome,
            });
            result?;
        }
        let waits = self.arguments.policy.wait;
        let wait = Wait {
            readiness: if waits {
                Readiness::Ready
            } else {
                Readiness::Skip
            },
            conditions: self.arguments.own.conditions(waits),
        };
        for Written {
            part,
            session,
            outcome,
        } in &self.written
        {
            let is_home = part.place != Place::Remote;
            tokio::select! {
                waited = session.wait(outcome, &wait) => waited?,
                Some(error) = self.arguments.own.dead_end(session), if waits && is_home => return Err(error),
            };
        }
        for Written {
            part,
            session,
            outcome,
        } in &mut self.written
        {
            session
                .mark_complete(outcome, &part.set.owner, &rules)
                .await?;
        }
        Ok(())
    }

    /// Write-only objects are sent again only with a new version, so those that exist are left as they are.
    async fn restore_missing(
        &self,
        parts: &[Part],
        memory: &mut Remembered<C::Facts>,
    ) -> Result<()> {
        for part in parts {
            let session = self.arguments.session(self.call, part)?;
            let site = memory.sites.entry(part.place).or_default();
            let restore = async {
                let survey = session.survey(&site.inventory, &part.set.owner);
                let findings = site
                    .home
                    .confirm(&session, survey)
                    .await??
                    .finish()
                    .findings;
                let lost: Vec<_> = findings
                    .iter()
                    .filter(|finding| !matches!(finding.difference, Difference::Field(_)))
                    .collect();
                let mut set = part.set.clone();
                set.objects.retain(|object| {
                    let namespace = object.namespace().unwrap_or(&part.set.namespace);
                    lost.iter().any(|lost| {
                        let ObjectRef {
                            kind,
                            name,
                            namespace: place,
                            ..
                        } = &lost.object;
                        kind == object.kind()
                            && name == object.name()
                            && place.as_ref().is_none_or(|place| place == namespace)
                    })
                });
                session
                    .apply(&set, &Inventory::default(), &self.rules())
                    .await
                    .result()
            };
            restore
                .await
                .map_err(|error| failure(&self.subject, &error))?;
        }
        Ok(())
    }

    /// A failed create stores nothing, so its objects are marked for the next one to find.
    async fn give_up(&self, error: &Error) -> anyhow::Error {
        let mut advice = Vec::new();
        if let Some(last) = self.written.last() {
            advice.extend(
                self.arguments
                    .own
                    .hint(&last.session.with_timeout(LAST_WRITES), error)
                    .await,
            );
        }
        if self.is_first {
            for Written {
                part,
                session,
                outcome,
            } in &self.written
            {
                session
                    .detached(LAST_WRITES)
                    .mark_incomplete(outcome, &part.set.owner)
                    .await;
            }
            let left = self
                .written
                .iter()
                .flat_map(|written| written.outcome.inventory.objects());
            let heading = "These objects stay in the cluster. Fix the cause and apply again, which resumes them, \
                           or remove them with `kubectl delete`:";
            advice.extend(listing(heading, left));
        }
        failure_with(&self.subject, error, advice)
    }
}

fn listing<'a>(heading: &str, objects: impl Iterator<Item = &'a ObjectRef>) -> Option<String> {
    let lines: Vec<_> = objects.map(|object| format!("  {object}")).collect();
    (!lines.is_empty()).then(|| format!("{heading}\n{}", lines.join("\n")))
}
