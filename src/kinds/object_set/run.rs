//! One apply of a component's objects: writing them, waiting for them, and what a failure leaves.

use std::time::Duration;

use anyhow::Result;
use kube_ops::{
    Action, Difference, Error, Inventory, ObjectRef, Outcome, Readiness, Rules, Session, Wait,
};

use super::diagnostics::{failure_with, objects_under};
use super::identity::Identity;
use super::resource::Remembered;
use super::site::{Part, Place, Site};
use super::{Arguments, Component, failure, warn};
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
pub(super) struct Run<'a, C: Component> {
    call: &'a Call,
    arguments: &'a Arguments<C>,
    subject: String,
    is_first: bool,
    written: Vec<Written<'a>>,
}

impl<'a, C: Component> Run<'a, C> {
    pub(super) fn new(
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

    pub(super) async fn apply(
        mut self,
        parts: &'a [Part],
        memory: &mut Remembered<C::Facts>,
    ) -> Result<()> {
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
            let resumed = objects_under(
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
    pub(super) async fn restore_missing(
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
            advice.extend(objects_under(heading, left));
        }
        failure_with(&self.subject, error, advice)
    }
}
