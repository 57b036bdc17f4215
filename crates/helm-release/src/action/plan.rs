//! Says what converging would do.

use futures::future::join;
use helm_chart::{Chart, Values};
use kube_ops::{Detail, Object, Preview, Rehearsal, listing};

use super::assess::Assessment;
use super::deploy::Rollout;
use crate::draft::{Draft, Purpose, Setting};
use crate::operation::Operation;
use crate::recent::HISTORY_LIFE;
use crate::state::{State, Target};
use crate::storage::{History, Lock, Payload, Revision};
use crate::{Call, Error, Memo, Options, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Install,
    Upgrade,
    /// No new revision.
    Keep,
}

#[derive(Debug)]
pub struct Plan {
    pub action: Action,
    /// Why there is a new revision, and the objects and fields that it changes.
    pub preview: Option<String>,
    pub warnings: Vec<String>,
}

/// Plans an install into a cluster that cannot be asked yet.
pub async fn plan_offline(
    namespace: &str,
    name: &str,
    chart: &Chart,
    spec: &Spec,
    options: &Options,
    call: &Call,
) -> Result<Plan, Error> {
    let target = Target::new(chart, spec, Values::default(), None)?;
    let setting = Setting {
        namespace,
        name,
        history: &History::default(),
        session: None,
        call,
    };
    let draft = match Box::pin(Draft::new(&target, setting, Purpose::Plan)).await {
        Ok(draft) => draft,
        Err(error) => return unrendered(Action::Install, error),
    };
    Payload::of_new(&draft.record).await?;
    let objects = Preview::between(
        &[],
        &draft.manifest.objects(),
        namespace,
        options.preview,
        &options.rules(target.mark.write_only),
    );
    let preview = preview(
        options,
        [
            format!("Installs {}.", draft.record.chart_title()),
            objects.to_string(),
        ],
    );
    Ok(Plan {
        action: Action::Install,
        preview,
        warnings: Vec::new(),
    })
}

/// A render that failed on the cluster's answers is only a warning, since the same apply may yet change them.
fn unrendered(action: Action, error: Error) -> Result<Plan, Error> {
    match &error {
        Error::Render(failure) if failure.consulted.any() => {
            let warning = format!(
                "The chart cannot be rendered against the cluster as it is now, so there is no preview. The apply fails unless it changes that first.\n\n{error}"
            );
            Ok(Plan {
                action,
                preview: None,
                warnings: vec![warning],
            })
        }
        _ => Err(error),
    }
}

fn preview(options: &Options, sections: impl IntoIterator<Item = String>) -> Option<String> {
    let sections: Vec<_> = sections
        .into_iter()
        .map(|section| section.trim_end().to_owned())
        .filter(|section| !section.is_empty())
        .collect();
    (!matches!(options.preview, Detail::Off)).then(|| sections.join("\n\n"))
}

impl Operation<'_> {
    pub(crate) async fn plan(
        &self,
        memo: Option<&Memo>,
        chart: &Chart,
        spec: &Spec,
    ) -> Result<Plan, Error> {
        let history = match self.beside_discovery(chart, self.history(memo)).await {
            // The same apply may start the cluster, or grant access to it.
            Err(error) if memo.is_none() && error.cluster_is(may_pass) => {
                self.warn(format!(
                    "The install was planned without the cluster: {error}"
                ));
                return plan_offline(
                    &self.store.namespace,
                    &self.store.name,
                    chart,
                    spec,
                    self.options,
                    self.call,
                )
                .await;
            }
            other => other?,
        };
        let mut assessment = self.assess(history, memo, chart, spec).await?;
        self.warn_of_history(&assessment).await?;
        let (action, reason) = match &assessment.state {
            State::Current => {
                return Ok(Plan {
                    action: Action::Keep,
                    preview: None,
                    warnings: Vec::new(),
                });
            }
            State::Outdated(difference) => (
                Action::Upgrade,
                format!(
                    "Upgrades to revision {}: {difference}.",
                    assessment.history.next_revision()
                ),
            ),
            State::Incomplete => (
                Action::Install,
                format!(
                    "Resumes the install of {}.",
                    assessment.target.record.chart_title()
                ),
            ),
            State::Absent | State::Foreign => {
                // The install can only happen once the other release is gone.
                if assessment.state == State::Foreign {
                    assessment.history = History::default();
                }
                (
                    Action::Install,
                    format!("Installs {}.", assessment.target.record.chart_title()),
                )
            }
        };
        let drafting = self.draft(&assessment.target, &assessment.history, Purpose::Plan);
        let preview = match drafting.await {
            Ok(draft) => self.rehearse(&assessment, &draft, reason).await?,
            Err(error) => return unrendered(action, error),
        };
        self.pass_on(assessment.history);
        Ok(Plan {
            action,
            preview,
            warnings: Vec::new(),
        })
    }

    async fn warn_of_history(
        &self,
        Assessment {
            memo,
            history,
            target,
            state,
        }: &Assessment<'_>,
    ) -> Result<(), Error> {
        let Some(last) = history.last() else {
            return Ok(());
        };
        if let Lock::Foreign { age } = Lock::of(&last.head, self.session().now().await?) {
            self.warn(self.foreign_lock(&last.head, age, history).to_string());
        }
        if *state == State::Foreign {
            self.warn(format!(
                "The apply fails unless it first removes the release of this name. {}",
                self.taken(last)
            ));
            return Ok(());
        }
        let applied = memo.and_then(|memo| memo.applied.as_ref());
        if let Some(serving) = history
            .serving()
            .filter(|serving| applied.is_none_or(|applied| applied.record_uid != serving.head.uid))
        {
            let (dropped, changed) = target.lost_keys(&serving.record)?;
            if !changed.is_empty() {
                self.warn(format!(
                    "The upgrade changes these values of revision {}:\n{}",
                    serving.head.revision,
                    listing(changed)
                ));
            }
            if !dropped.is_empty() {
                self.warn(format!(
                    "Revision {} sets values that the configuration lacks, and the upgrade drops them. To keep one, add it to the values or to ignore_values:\n{}",
                    serving.head.revision,
                    listing(dropped),
                ));
            }
        }
        let pruned = history.surplus(self.options.max_history, |_| false).len();
        if applied.is_none() && pruned > 0 {
            self.warn(format!(
                "The next upgrade deletes the oldest {pruned} of the release's {} revisions, since max_history is {}. Set it to 0 to keep all.",
                history.heads.len(),
                self.options.max_history,
            ));
        }
        Ok(())
    }

    /// Checks the record's size, tries the objects in a dry run, and returns the preview.
    async fn rehearse(
        &self,
        assessment: &Assessment<'_>,
        draft: &Draft,
        reason: String,
    ) -> Result<Option<String>, Error> {
        let (session, mut rollout) = (self.session(), self.rollout(assessment, draft));
        let asking = join(
            session.rehearse(&rollout.set, &rollout.previous, &rollout.rules),
            self.crds_due(&draft.crds, !draft.is_install()),
        );
        let (fits, (rehearsal, crds)) = join(Payload::of_new(&draft.record), asking).await;
        fits?;
        let crds = self.tolerate(crds)?.unwrap_or_default();
        let mut recreated = Vec::new();
        if let Some(Rehearsal {
            recreated: objects,
            refusals,
            blocked,
            ..
        }) = self.tolerate(rehearsal.map_err(Error::from))?
        {
            // A create may replace a release whose objects go first.
            let (blocked, doubts) = if assessment.memo.is_some() {
                (blocked, Vec::new())
            } else {
                (Vec::new(), blocked)
            };
            if let Some(error) = blocked.into_iter().next() {
                return Err(error.into());
            }
            for refusal in refusals.iter().chain(&doubts) {
                self.warn(format!("The cluster refused a dry run, so the apply fails unless it cures this first: {refusal}"));
            }
            if refusals.is_empty() && doubts.is_empty() {
                (self.call.recent.cleared).put(self.id(), (), 0, HISTORY_LIFE);
            }
            recreated = objects;
        }

        let history = &assessment.history;
        let old = history.baseline(&rollout.set.objects, &self.store.namespace);
        // The values of a revision that we did not make may be anything, passwords included.
        let is_known = |uid: &String| {
            assessment
                .memo
                .and_then(|memo| memo.applied.as_ref())
                .is_some_and(|applied| applied.record_uid == *uid && applied.write_only.is_empty())
        };
        let detail = match self.options.preview {
            Detail::Full if history.standing.iter().any(|old| !is_known(&old.head.uid)) => {
                Detail::Fields
            }
            detail => detail,
        };
        let is_confidential =
            |old: &Revision| old.record.mark().is_some_and(|mark| mark.write_only);
        rollout.rules.confidential |= assessment.memo.is_some_and(Memo::has_write_only)
            || history.standing.iter().any(is_confidential);
        let objects = Preview::between(
            &old,
            &rollout.set.objects,
            &self.store.namespace,
            detail,
            &rollout.rules,
        )
        .recreating(&recreated);
        Ok(preview(
            self.options,
            [
                reason,
                crd_section(&crds),
                objects.to_string(),
                self.hook_section(draft),
            ],
        ))
    }

    /// What the cluster refuses at plan time is a warning, since the same apply may cure it.
    fn tolerate<T>(&self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        match result {
            Err(error) if error.is_cancelled() => Err(error),
            Err(error) => {
                self.warn(format!(
                    "The apply fails unless it cures this first: {error}"
                ));
                Ok(None)
            }
            Ok(value) => Ok(Some(value)),
        }
    }

    fn hook_section(&self, draft: &Draft) -> String {
        let mut lines = Vec::new();
        for event in Rollout::events(draft.record.info.status) {
            lines.extend(
                self.hooks_of(&draft.record.hooks, event)
                    .into_iter()
                    .map(|hook| format!("{event}: {} {}", hook.kind, hook.name)),
            );
        }
        if lines.is_empty() {
            String::new()
        } else {
            format!("Hooks:\n{}", listing(lines))
        }
    }
}

/// Whether a failure to reach the cluster lies with the cluster, and not with the settings that name it.
fn may_pass(error: &kube_ops::Error) -> bool {
    error.is_access_failure()
        && !matches!(
            error,
            kube_ops::Error::NoCluster | kube_ops::Error::Settings(_)
        )
}

fn crd_section(crds: &[Object]) -> String {
    if crds.is_empty() {
        String::new()
    } else {
        format!(
            "First, from crds/:\n{}",
            listing(crds.iter().map(Object::reference))
        )
    }
}
