//! The objects that a component's arguments call for, cluster by cluster.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Context as _, Result};
use kube_client::{ObjectRef, Session};
use kube_ops::{
    Action, Error, FieldPath, IgnoredField, Inventory, Object, ObjectIndex, ObjectSet, Outcome,
    Rules,
};
use serde::{Deserialize, Serialize};

use super::{Component, Objects, Settings};
use crate::kinds::marks;
use crate::lifecycle::{ClusterUid, Context, OnDrift, Prior, list_under, warn};

/// The clusters that a component can have objects in, in the order of applying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Location {
    Remote,
    Local,
}

/// A component's objects, and all that is needed to work on them during one call.
pub(super) struct Desired<'a> {
    pub(super) context: &'a Context,
    pub(super) subject: String,
    pub(super) settings: Settings,
    pub(super) rules: Rules,
    pub(super) parts: Vec<Part>,
}

/// The objects for one cluster.
pub(super) struct Part {
    pub(super) location: Location,
    pub(super) set: ObjectSet,
    /// What private state remembers of the objects that are there now.
    pub(super) inventory: Inventory,
}

impl<'a> Desired<'a> {
    /// Registers the data of the Secrets among the objects, so that no diagnostic can quote it, and the
    /// objects' names, which diagnostics keep.
    pub(super) fn new<C: Component>(
        context: &'a Context,
        stored: Prior<'_, Objects<C>>,
    ) -> Result<Self> {
        let (component, private) = (&stored.arguments.component, stored.private);
        let settings = component.settings()?;
        let token = context
            .token()
            .context("The resource's state has no `owner`\nImport the resource again.")?;
        let mut owner = marks::owner(&settings.field_manager, token);
        owner.is_imported = context.is_imported();
        owner.predecessors.clone_from(&private.predecessors);
        let part = |location, objects: Vec<Object>| {
            for secret in objects.iter().flat_map(Object::secret_values) {
                context.secret(secret);
            }
            for object in &objects {
                context.object(
                    object.kind(),
                    object.namespace().or(Some(&settings.namespace)),
                    object.name(),
                );
            }
            let inventory = private.inventories.get(&location).cloned();
            let set = ObjectSet {
                objects,
                namespace: settings.namespace.clone(),
                owner: owner.clone(),
            };
            Part {
                location,
                set,
                inventory: inventory.unwrap_or_default(),
            }
        };
        context.object(C::NOUN, None, &stored.outputs.id);
        let mut parts = Vec::new();
        if let Some(remote) = &settings.remote {
            parts.push(part(Location::Remote, remote.objects.clone()));
        }
        parts.push(part(Location::Local, component.objects(&private.facts)?));
        // If both are the same cluster, each part finds what a killed update added to the other.
        if let [remote, local] = parts.as_mut_slice() {
            remote.inventory.leave_to(&local.set);
            local.inventory.leave_to(&remote.set);
        }

        let mut rules = stored.arguments.options.rules();
        rules.confidential = settings.write_only_version.is_some();
        // No digest of a write-only Job is kept, so only its new version says that it may have changed.
        rules.rerun_expired_jobs = rules.confidential;
        rules.ignores_drift = context.on_drift() == OnDrift::Ignore;
        rules.journals_additions = true;
        rules.releases_kept = true;
        rules.ends_with_write =
            parts.len() == 1 && settings.wait_for.is_empty() && settings.readiness.is_none();
        let unread = parts
            .iter()
            .flat_map(|part| unread_data(&part.set, &private.unread_secrets));
        rules.ignore_fields.extend(unread);
        let present = parts.iter().flat_map(|part| part.inventory.objects());
        for object in present.filter(|object| (settings.is_disposable)(object)) {
            rules
                .allow_delete
                .push(format!("{}/{}", object.kind, object.name));
        }
        Ok(Self {
            context,
            subject: stored.outputs.subject(),
            settings,
            rules,
            parts,
        })
    }

    pub(super) fn index(&self) -> ObjectIndex {
        let objects = self.parts.iter().flat_map(|part| part.set.objects.clone());
        ObjectIndex::new(&objects.collect::<Vec<_>>(), &self.settings.namespace)
    }

    /// Notes the claims that the arguments make smaller than the `previous` ones did.
    pub(super) fn note_shrunk<C: Component>(
        &mut self,
        previous: &C,
        facts: &C::Facts,
    ) -> Result<()> {
        let mut objects = self.parts.iter().flat_map(|part| &part.set.objects);
        if objects.any(kube_ops::declares_claims) {
            let old = ObjectIndex::new(&previous.objects(facts)?, &previous.settings()?.namespace);
            self.rules.shrunk = kube_ops::shrunk_claims(&old, &self.index());
        }
        Ok(())
    }

    /// Write-only data is sent only with a new version, also when the rest of its Secret changes.
    pub(super) fn keep_write_only_data(&mut self, previous: &Settings) {
        let is_same = previous.write_only_secret.is_some()
            && previous.write_only_version == self.settings.write_only_version;
        let secret = self.settings.write_only_secret.as_ref().filter(|_| is_same);
        self.rules
            .ignore_fields
            .extend(secret.map(|secret| data_of(&secret.reference())));
    }

    pub(super) fn lacks_data(&self, secret: &ObjectRef) -> bool {
        let mut objects = self.parts.iter().flat_map(|part| &part.set.objects);
        objects.any(|object| {
            object.is_secret() && object.name() == secret.name && object.secret_values().is_empty()
        })
    }

    pub(super) fn session(&self, location: Location) -> Result<Session> {
        let (Location::Remote, Some(remote)) = (location, &self.settings.remote) else {
            return self.context.session();
        };
        let cluster = self.context.provider().other_cluster(&remote.kubeconfig);
        Ok(self.context.session_with(&cluster))
    }

    /// The lifecycle guards only the provider's cluster, so the remote one is guarded here.
    pub(super) async fn check_remote(&self, cluster: &mut ClusterUid) -> Result<()> {
        if self.settings.remote.is_some() {
            let checked = cluster.check(&self.session(Location::Remote)?).await;
            checked.map_err(|error| self.failure(error))?;
        }
        Ok(())
    }

    /// Terraform passes no private state after a killed update, nor to the destroy of a tainted resource. The
    /// objects then follow from the arguments, and write-only ones from their marks.
    pub(super) async fn recover_inventories(
        &mut self,
        stored: &mut BTreeMap<Location, Inventory>,
    ) -> Result<()> {
        if self
            .parts
            .iter()
            .all(|part| stored.contains_key(&part.location))
        {
            return Ok(());
        }
        for part in &self.parts {
            let mut inventory = Inventory::default();
            inventory.assume(&part.set.objects, &part.set.namespace);
            if self.rules.confidential && inventory.is_empty() {
                let found = kube_ops::find_marked(&self.session(part.location)?, &part.set).await;
                inventory = found.map_err(|error| self.failure(error))?;
            }
            stored.entry(part.location).or_insert(inventory);
        }
        for part in &mut self.parts {
            part.inventory = stored.get(&part.location).cloned().unwrap_or_default();
        }
        Ok(())
    }

    pub(super) fn warn(&self, predicate: &str, paragraphs: &[impl Display]) {
        warn(self.context, &self.subject, predicate, paragraphs);
    }

    /// Names the objects that were to be deleted, and are still there by design.
    pub(super) fn warn_of_survivors(&self, outcome: &Outcome) {
        let heading = "These objects stay, since they hold data or are marked to be kept. Nothing manages them \
                       now. Declare them in any resource to manage them again, or remove them with `kubectl delete`:";
        let released = list_under(heading, outcome.objects(Action::Released));
        let heading = "These objects stay, since they now belong to something else:";
        let foreign = list_under(heading, outcome.objects(Action::Kept));
        self.warn(
            "left objects behind",
            &released.into_iter().chain(foreign).collect::<Vec<_>>(),
        );
    }

    pub(super) fn failure(&self, error: impl Into<Error>) -> anyhow::Error {
        self.context.failure(&self.subject, error)
    }
}

/// Applying an imported Secret with no data, as `ignore_changes` would, must not erase the data that it has.
fn unread_data(set: &ObjectSet, secrets: &[ObjectRef]) -> Vec<IgnoredField> {
    let index = LazyCell::new(|| set.index());
    let lacks_data = |secret: &&ObjectRef| {
        index
            .get(secret)
            .is_some_and(|declared| declared.secret_values().is_empty())
    };
    secrets.iter().filter(lacks_data).map(data_of).collect()
}

fn data_of(secret: &ObjectRef) -> IgnoredField {
    IgnoredField {
        kind: Some(secret.kind.clone()),
        name: Some(secret.name.clone()),
        path: FieldPath::of_fields(&["data"]),
    }
}

/// Whether `new` calls for other objects than `old` did.
pub(super) fn differs<C: Component>(new: &C, old: &C, facts: &C::Facts) -> Result<bool> {
    if new.equals(old) {
        return Ok(false);
    }
    let (now, before) = (new.settings()?, old.settings()?);
    if now.namespace != before.namespace
        || now.write_only_version != before.write_only_version
        || now.write_only_secret != before.write_only_secret
    {
        return Ok(true);
    }
    // Write-only objects count as changed only when their version does.
    Ok(now.write_only_version.is_none()
        && (now.field_manager != before.field_manager
            || now.remote.map(|remote| remote.objects)
                != before.remote.map(|remote| remote.objects)
            || new.objects(facts)? != old.objects(facts)?))
}
