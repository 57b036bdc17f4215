//! A component's objects, cluster by cluster.

use std::collections::BTreeMap;

use anyhow::Result;
use kube_ops::{Inventory, Object, ObjectSet, Owner, Rules, Session};
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::resource::Remembered;
use super::{Arguments, Component, Home, Remote};
use crate::provider::Call;

/// In the order of applying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Place {
    Remote,
    Local,
}

/// What private state remembers of one cluster.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Site {
    pub(super) home: Home,
    pub(super) inventory: Inventory,
}

impl Site {
    /// For objects of which nothing is remembered.
    pub(super) fn assuming(set: &ObjectSet) -> Self {
        let mut site = Self::default();
        site.inventory.assume(&set.objects, &set.namespace);
        site
    }
}

pub(super) type Sites = BTreeMap<Place, Site>;

/// The objects that one cluster is to have.
pub(super) struct Part {
    pub(super) place: Place,
    pub(super) set: ObjectSet,
    kubeconfig: Option<String>,
}

impl<C: Component> Arguments<C> {
    /// Registers the Secrets among the objects, so that no diagnostic can quote them.
    pub(super) fn parts(
        &self,
        call: &Call,
        identity: &Identity,
        memory: &Remembered<C::Facts>,
    ) -> Result<Vec<Part>> {
        let part = |place, objects: Vec<Object>, kubeconfig| {
            objects
                .iter()
                .flat_map(Object::secret_values)
                .for_each(|secret| call.secret(secret));
            let owner = Owner {
                predecessors: memory.predecessors.clone(),
                ..Owner::windlass(self.own.field_manager(), &identity.owner)
            };
            let namespace = self.own.namespace().to_owned();
            Part {
                place,
                set: ObjectSet {
                    objects,
                    namespace,
                    owner,
                },
                kubeconfig,
            }
        };
        let remote = self.own.remote(&memory.facts)?;
        let remote = remote.map(
            |Remote {
                 kubeconfig,
                 objects,
             }| part(Place::Remote, objects, Some(kubeconfig)),
        );
        let local = part(Place::Local, self.own.objects(&memory.facts)?, None);
        Ok(remote.into_iter().chain([local]).collect())
    }

    pub(super) fn session(&self, call: &Call, part: &Part) -> Result<Session> {
        let oversight = &self.policy.oversight;
        match &part.kubeconfig {
            None => oversight.session(call),
            Some(kubeconfig) => {
                let cluster = call.provider().other_cluster(kubeconfig);
                Ok(cluster.session(call.cancel().clone(), oversight.timeout()))
            }
        }
    }

    pub(super) fn rules(&self) -> Rules {
        Rules {
            confidential: self.own.is_write_only(),
            // Without a digest, only the new version says that a Job may have changed.
            rerun_expired_jobs: self.own.is_write_only(),
            ..self.policy.rules()
        }
    }
}
