//! The objects that a component's arguments call for, cluster by cluster.

use anyhow::Result;
use kube_client::Session;
use kube_ops::{Object, ObjectIndex, ObjectSet, Owner, Rules};
use serde::{Deserialize, Serialize};

use super::{Component, Objects, Outputs, Private, Settings};
use crate::kinds::marks;
use crate::lifecycle::{ClusterUid, Context};

/// The clusters that a component can have objects in, in the order of applying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Location {
    Remote,
    Local,
}

pub(super) struct Desired {
    pub(super) subject: String,
    pub(super) settings: Settings,
    pub(super) rules: Rules,
    pub(super) sets: Vec<(Location, ObjectSet)>,
}

impl Desired {
    /// Registers the data of the Secrets among the objects, so that no diagnostic can quote it.
    pub(super) fn new<C: Component>(
        arguments: &Objects<C>,
        context: &Context,
        outputs: &Outputs<C>,
        private: &Private<C::Facts>,
    ) -> Result<Self> {
        let settings = arguments.component.settings()?;
        let owner = Owner {
            predecessors: private.predecessors.clone(),
            ..marks::owner(&settings.field_manager, &outputs.owner)
        };
        let remote = settings
            .remote
            .as_ref()
            .map(|remote| (Location::Remote, remote.objects.clone()));
        let local = (
            Location::Local,
            arguments.component.objects(&private.facts)?,
        );
        let sets = remote
            .into_iter()
            .chain([local])
            .map(|(location, objects)| {
                objects
                    .iter()
                    .flat_map(Object::secret_values)
                    .for_each(|secret| context.secret(secret));
                (
                    location,
                    ObjectSet {
                        objects,
                        namespace: settings.namespace.clone(),
                        owner: owner.clone(),
                    },
                )
            });
        let is_write_only = settings.write_only_version.is_some();
        Ok(Self {
            subject: outputs.subject(),
            rules: Rules {
                confidential: is_write_only,
                // No digest of a write-only Job is kept, so only its new version says that it may have changed.
                rerun_expired_jobs: is_write_only,
                ..arguments.options.rules()
            },
            sets: sets.collect(),
            settings,
        })
    }

    pub(super) fn index(&self) -> ObjectIndex {
        let objects: Vec<_> = self
            .sets
            .iter()
            .flat_map(|(_, set)| set.objects.clone())
            .collect();
        ObjectIndex::new(&objects, &self.settings.namespace)
    }

    pub(super) fn session(&self, context: &Context, location: Location) -> Result<Session> {
        match (location, &self.settings.remote) {
            (Location::Remote, Some(remote)) => {
                Ok(context.session_with(&context.provider().other_cluster(&remote.kubeconfig)))
            }
            _ => context.session(),
        }
    }

    /// The lifecycle guards only the provider's cluster, so the remote one is guarded here.
    pub(super) async fn check_remote(
        &self,
        context: &Context,
        cluster: &mut ClusterUid,
    ) -> Result<()> {
        if self.settings.remote.is_some() {
            let checked = cluster
                .check(&self.session(context, Location::Remote)?)
                .await;
            checked.map_err(|error| context.failure(&self.subject, error))?;
        }
        Ok(())
    }
}

/// Whether `new` calls for other objects than `old` did.
pub(super) fn differs<C: Component>(new: &C, old: &C, facts: &C::Facts) -> Result<bool> {
    if new.equals(old) {
        return Ok(false);
    }
    let (now, before) = (new.settings()?, old.settings()?);
    if now.namespace != before.namespace || now.write_only_version != before.write_only_version {
        return Ok(true);
    }
    // Write-only objects count as changed only when their version does.
    Ok(now.write_only_version.is_none()
        && (now.field_manager != before.field_manager
            || now.remote.map(|remote| remote.objects)
                != before.remote.map(|remote| remote.objects)
            || new.objects(facts)? != old.objects(facts)?))
}
