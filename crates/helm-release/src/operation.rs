//! What every step of one call shares.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use kube_ops::{
    Cluster, Object, ObjectRef, ObjectSet, Outcome, Owner, Readiness, Rules, Session, Wait,
};

use crate::manifest::Manifest;
use crate::storage::Store;
use crate::{Call, Error, Options};

/// Helm's own name, so that either can remove the fields that the other set.
pub(crate) const FIELD_MANAGER: &str = "helm";
/// hashicorp/helm writes under its file name, which ends in its version.
pub(crate) const HASHICORP_MANAGERS: &str = "terraform-provider-helm";
pub(crate) const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub(crate) const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
pub(crate) const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
pub(crate) const KEEP: &str = "keep";

/// However short the timeout, bookkeeping gets long enough to outlive a dead operation's heartbeat.
const LEAST_PATIENCE: Duration = Duration::from_secs(45);

pub(crate) struct Operation<'a> {
    pub store: &'a Store,
    pub options: &'a Options,
    pub call: &'a Call,
    session: Session,
    warnings: Mutex<Vec<String>>,
}

impl<'a> Operation<'a> {
    pub(crate) fn new(
        cluster: &Cluster,
        store: &'a Store,
        options: &'a Options,
        call: &'a Call,
    ) -> Self {
        Self {
            store,
            options,
            call,
            session: cluster.session(call.cancel.clone(), options.timeout),
            warnings: Mutex::default(),
        }
    }

    /// For a create, whose cluster may be only seconds old.
    pub(crate) fn on_first_contact(mut self) -> Self {
        self.session = self.session.first_contact();
        self
    }

    /// For reads and for records.
    pub(crate) fn session(&self) -> Session {
        self.session
            .with_timeout(self.options.timeout.max(LEAST_PATIENCE))
    }

    /// For one step that the user's timeout bounds.
    pub(crate) fn timed(&self) -> Session {
        self.session.with_timeout(self.options.timeout)
    }

    pub(crate) fn id(&self) -> String {
        format!("{}/{}", self.store.namespace, self.store.name)
    }

    pub(crate) fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(crate) fn into_warnings(self) -> Vec<String> {
        self.session
            .take_warnings()
            .into_iter()
            .for_each(|warning| self.warn(warning));
        self.warnings
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner {
            manager: FIELD_MANAGER.to_owned(),
            labels: BTreeMap::from([(
                "app.kubernetes.io/managed-by".to_owned(),
                "Helm".to_owned(),
            )]),
            annotations: BTreeMap::from([
                (RELEASE_NAME.to_owned(), self.store.name.clone()),
                (RELEASE_NAMESPACE.to_owned(), self.store.namespace.clone()),
            ]),
            predecessors: vec![format!("{HASHICORP_MANAGERS}*")],
            keep: Some((RESOURCE_POLICY.to_owned(), KEEP.to_owned())),
        }
    }

    pub(crate) fn set(&self, manifest: &Manifest) -> ObjectSet {
        ObjectSet {
            objects: manifest.objects(),
            namespace: self.store.namespace.clone(),
            owner: self.owner(),
        }
    }

    pub(crate) fn reference(&self, object: &Object) -> ObjectRef {
        let is_crd = object.kind() == "CustomResourceDefinition";
        let namespace = object
            .namespace()
            .or(Some(self.store.namespace.as_str()))
            .filter(|_| !is_crd);
        ObjectRef::new(
            object.api_version(),
            object.kind(),
            namespace,
            object.name(),
        )
    }

    /// Waits for what was applied, if the options ask for that.
    pub(crate) async fn wait(&self, session: &Session, outcome: &Outcome) -> Result<(), Error> {
        outcome.result()?;
        if self.options.wait || self.options.atomic {
            let readiness = if self.options.wait_for_jobs {
                Readiness::JobsComplete
            } else {
                Readiness::Ready
            };
            session
                .wait(
                    outcome,
                    &Wait {
                        readiness,
                        ..Wait::default()
                    },
                )
                .await?;
        }
        Ok(())
    }
}

impl Options {
    /// The rules for a stored manifest.
    pub(crate) fn rules(&self, confidential: bool) -> Rules {
        Rules {
            ignore_fields: self.ignore_fields.clone(),
            take_ownership: self.take_ownership,
            allow_recreate: self.allow_recreate.clone(),
            confidential,
            ..Rules::default()
        }
    }

    /// The rules for a new revision.
    pub(crate) fn rollout_rules(&self, confidential: bool) -> Rules {
        Rules {
            rerun_expired_jobs: true,
            ..self.rules(confidential)
        }
    }
}
