//! What comes before a rollout: checking that nothing is in its way, and taking the lock.

use futures::FutureExt;
use futures::future::{join, try_join3};
use kube_ops::{Object, ObjectRef, Prepared};
use serde_json::json;

use super::deploy::Rollout;
use crate::Error;
use crate::draft::Draft;
use crate::operation::Operation;
use crate::storage::{History, Lease, Record, Strings};

/// What the checks found.
pub(super) struct Groundwork {
    /// `None` if something comes before the objects, so that they have to be read again.
    pub prepared: Option<Prepared>,
    /// Those of `crds/` that have to be written.
    pub crds: Vec<Object>,
}

impl Operation<'_> {
    /// `None` if another operation took the lock first.
    pub(super) async fn begin(
        &self,
        rollout: &Rollout,
        draft: &Draft,
        history: &History,
        labels: Strings,
    ) -> Result<Option<(Lease, Groundwork)>, Error> {
        let checks = self.lay_groundwork(rollout, draft, history);
        let locking = self.lock(&rollout.record, labels, Strings::new());
        // A record must not name someone else's object, since `helm uninstall` would delete it. So the lock waits for
        // the checks, unless a dry run has made them a moment ago.
        let is_cleared = self.call.recent.cleared.take(&self.id()).is_some();
        if !is_cleared || self.may_create_namespace(history) {
            let groundwork = checks.await?;
            return Ok(locking.await?.map(|lease| (lease, groundwork)));
        }
        let (checks, checked) = checks.remote_handle();
        let holding = async {
            let Some(mut lease) = locking.await? else {
                return Ok(None);
            };
            match lease.hold(checked).await {
                Ok(groundwork) => Ok(Some((lease, groundwork))),
                Err(error @ Error::LockLost { .. }) => Err(error),
                Err(error) => {
                    if let Err(second) = lease.discard().await {
                        self.warn(format!(
                            "Revision {} stays pending until the next apply closes it: {second}",
                            rollout.record.version
                        ));
                    }
                    Err(error)
                }
            }
        };
        join(checks, holding).await.1
    }

    async fn lay_groundwork(
        &self,
        rollout: &Rollout,
        draft: &Draft,
        history: &History,
    ) -> Result<Groundwork, Error> {
        let [before, _] = Rollout::events(draft.record.info.status);
        let has_hooks = !self.hooks_of(&draft.record.hooks, before).is_empty();
        let checks = try_join3(
            self.prepare(rollout, has_hooks).map(Ok),
            self.crds_due(&draft.crds, !draft.is_install()),
            self.lacks_namespace(history),
        );
        let (prepared, crds, lacks_namespace) = checks.await?;
        let has_prelude = has_hooks || !crds.is_empty();
        let mut prepared = match prepared {
            // crds/ or a hook may bring the kind.
            Err(error) if error.is_unknown_kind() && has_prelude => None,
            other => other?.filter(|_| !has_prelude),
        };
        if lacks_namespace && self.create_namespace(&rollout.set.objects).await? {
            prepared = None;
        }
        Ok(Groundwork { prepared, crds })
    }

    /// Checks kinds and ownership before anything is written. What it reads is of no use once hooks have run.
    async fn prepare(
        &self,
        Rollout {
            set,
            previous,
            rules,
            ..
        }: &Rollout,
        has_hooks: bool,
    ) -> Result<Option<Prepared>, kube_ops::Error> {
        let session = self.session();
        if has_hooks {
            session.check(set, previous, rules).await.map(|()| None)
        } else {
            session.prepare(set, previous, rules).await.map(Some)
        }
    }

    pub(super) async fn lock(
        &self,
        record: &Record,
        labels: Strings,
        annotations: Strings,
    ) -> Result<Option<Lease>, Error> {
        match Lease::take(
            self.store,
            &self.session(),
            &self.call.cancel,
            record,
            labels,
            annotations,
        )
        .await
        {
            Err(error) if error.cluster_is(kube_ops::Error::is_not_found) => {
                Err(Error::NoNamespace(self.store.namespace.clone()))
            }
            Ok(None) if self.is_obstructed(record.version).await? => {
                let problem = "it lacks the labels of a record".to_owned();
                Err(Error::Unreadable {
                    revision: record.version,
                    problem,
                    remedy: self.store.removal_command(record.version),
                })
            }
            other => other,
        }
    }

    /// Whether something that is no record has taken a record's name, so that trying again would be in vain.
    async fn is_obstructed(&self, revision: u32) -> Result<bool, Error> {
        let is_listed = self
            .heads(None)
            .await?
            .iter()
            .any(|head| head.revision == revision);
        Ok(!is_listed && self.store.exists(&self.session(), revision).await?)
    }

    fn may_create_namespace(&self, history: &History) -> bool {
        self.options.create_namespace && history.heads.is_empty()
    }

    async fn lacks_namespace(&self, history: &History) -> Result<bool, Error> {
        if !self.may_create_namespace(history) {
            return Ok(false);
        }
        match self
            .session()
            .get_metadata(&ObjectRef::new(
                "v1",
                "Namespace",
                None,
                &self.store.namespace,
            ))
            .await
        {
            Ok(found) => Ok(found.is_none()),
            // Whoever is confined to a namespace cannot see it, and has one.
            Err(error) if error.is_forbidden() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Returns whether the chart holds the namespace too; then it is marked as the release's from the start.
    async fn create_namespace(&self, objects: &[Object]) -> Result<bool, Error> {
        let name = &self.store.namespace;
        let mut namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let in_chart = objects
            .iter()
            .any(|object| object.kind() == "Namespace" && object.name() == name);
        if in_chart {
            let owner = self.owner();
            namespace["metadata"]["labels"] = json!(owner.labels);
            namespace["metadata"]["annotations"] = json!(owner.annotations);
        }
        namespace["metadata"]["labels"]["name"] = name.as_str().into();
        match self.session().create_quietly(&namespace).await {
            Err(error) if !error.is_already_exists() => Err(error.into()),
            _ => Ok(in_chart),
        }
    }
}
