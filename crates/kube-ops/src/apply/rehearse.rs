//! A dry run of an apply.

use std::time::Duration;

use futures::future::join_all;

use super::item::{Item, Seen};
use crate::{
    Action, Error, Inventory, ObjectRef, ObjectSet, Result, Rules, Session, discovery::Resource,
    object::group_of,
};

/// What the cluster makes of a set, without being changed.
#[derive(Debug, Default)]
pub struct Rehearsal {
    /// The objects that would be deleted and created again.
    pub recreated: Vec<ObjectRef>,
    /// What the cluster refuses now. Something else may cure it before the apply.
    pub refusals: Vec<Error>,
    /// What the apply itself would refuse: recreating an object that holds data.
    pub blocked: Vec<Error>,
}

impl Session {
    /// Sends every write that an apply would as a dry run. What needs a namespace or a CRD yet to come is skipped.
    pub async fn rehearse(
        &self,
        set: &ObjectSet,
        previous: &Inventory,
        rules: &Rules,
    ) -> Result<Rehearsal> {
        let rules = Rules {
            patience: Duration::ZERO,
            ..rules.clone()
        };
        let (mut prepared, mut errors) = Box::pin(self.gather(set, previous, &rules)).await?;
        prepared.writer.dry_run = true;
        let is_renamed = prepared.writer.is_renamed;
        prepared.items.retain(|item| {
            is_renamed || item.unchanged().is_none() || item.untouched_uid().is_none()
        });

        // The cluster would judge a custom resource by the definition that it has, not the one that it is getting.
        let changing = prepared
            .items
            .iter()
            .filter(|item| item.object.is_definition() && item.unchanged().is_none());
        let redefined: Vec<_> = changing
            .flat_map(|item| Resource::defined_by(&item.body))
            .collect();
        let is_redefined = |object: &ObjectRef| {
            let mut kinds = redefined.iter();
            kinds.any(|resource| object.is(resource.group(), &resource.kind))
        };
        // With no dry run, only a read shows whose it is.
        let is_due = |item: &Item| item.is_read_to_rehearse(&rules) || is_redefined(&item.object);
        errors.extend(prepared.read_to_write(self, is_due).await);

        let awaited = prepared
            .items
            .iter()
            .filter(|item| item.object.is("", "Namespace") && matches!(item.seen, Seen::Absent));
        let awaited: Vec<_> = awaited.map(|item| Some(item.object.name.clone())).collect();
        prepared.items.retain(|Item { object, .. }| {
            !awaited.contains(&object.namespace) && !is_redefined(object)
        });

        // A webhook that is down is not waited for.
        let hasty = self.with_timeout(Duration::from_secs(2).min(self.remaining()));
        let writes: Vec<_> = prepared
            .items
            .iter()
            .map(|item| Box::pin(prepared.writer.write(&hasty, item)))
            .collect();
        let mut rehearsal = Rehearsal::default();
        for (item, result) in prepared.items.iter().zip(join_all(writes).await) {
            match result {
                Ok(written) if written.action == Action::Recreated => {
                    rehearsal.recreated.push(item.object.clone());
                }
                Ok(_) => {}
                Err(error) => errors.push(error),
            }
        }
        for error in errors {
            match &error {
                Error::HoldsData { .. } => rehearsal.blocked.push(error),
                Error::Refused { status, .. } if status.lacks_namespace() || status.code == 404 => {
                }
                Error::UnknownKind { api_version, .. }
                    if !self.has_group_of(api_version).await? => {}
                Error::Refused { .. } | Error::UnknownKind { .. } | Error::NotOurs { .. } => {
                    rehearsal.refusals.push(error);
                }
                _ => return Err(error),
            }
        }
        Ok(rehearsal)
    }

    async fn has_group_of(&self, api_version: &str) -> Result<bool> {
        let group = group_of(api_version);
        Ok(crate::discovery::is_built_in_group(group) || self.serves_group(group).await?)
    }
}
