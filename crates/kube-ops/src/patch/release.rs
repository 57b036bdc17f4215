//! Lets go of fields.

use serde_json::{Value, json};

use super::{
    Hold, Parting, PatchError, Write,
    hold::{Earlier, journal_key},
    ownership,
};
use crate::{ObjectRef, Session, object::is_empty, request::Backoff};

impl Hold {
    /// Adds to `body` the earlier value of each field that it lacks and that is still ours alone.
    /// Whoever changes a field takes it, so such a field is as we left it.
    pub(super) fn return_into(
        &self,
        body: &mut Value,
        live: &Value,
        parting: Parting,
    ) -> Vec<Earlier> {
        let returns = |earlier: &&Earlier| {
            parting == Parting::Restore
                && earlier.place.get(body).is_none()
                && ownership::holds(live, &self.manager, &earlier.place)
                && ownership::others(live, &self.manager, &earlier.place)
                    .next()
                    .is_none()
        };
        let returning: Vec<_> = self.earlier.iter().filter(returns).cloned().collect();
        for earlier in &returning {
            earlier.place.put(body, earlier.value.clone());
        }
        returning
    }
}

impl Session {
    /// Lets go of every field. A target that is gone needs nothing.
    pub async fn release_fields(
        &self,
        target: &ObjectRef,
        hold: &Hold,
        parting: Parting,
    ) -> Result<(), PatchError> {
        let (mut hold, mut backoff) = (hold.clone(), Backoff::default());
        while let Some(live) = self.glance(target).await? {
            match self.release_once(&mut hold, live, parting).await {
                Err(error) if error.is_stale() && backoff.pause(self).await? => {
                    self.cluster.glances.forget(target);
                }
                Err(PatchError::Cluster(error)) if error.is_invalid() => {
                    return Err(PatchError::Indispensable(error));
                }
                released => return released,
            }
        }
        Ok(())
    }

    async fn release_once(
        &self,
        hold: &mut Hold,
        mut live: Value,
        parting: Parting,
    ) -> Result<(), PatchError> {
        hold.meet(&live);
        let is_present = |live: &Value| ownership::fields_of(live, &hold.manager).is_some();
        let mut returning = Vec::new();
        if is_present(&live) && parting != Parting::Keep {
            let mut body = ObjectRef::of(&live).skeleton();
            returning = hold.return_into(&mut body, &live, parting);
            live = self
                .apply_over(
                    &live,
                    body,
                    Write {
                        manager: &hold.manager,
                        force: false,
                        dry_run: false,
                    },
                )
                .await?;
        }
        if is_present(&live) {
            let mut managers = given_back(&live, &hold.manager, &returning);
            managers.retain(|entry| !ownership::is_of(entry, &hold.manager));
            self.reassign(
                &live,
                managers,
                json!({"annotations": {journal_key(&hold.manager): null}}),
            )
            .await?;
        }
        Ok(())
    }

    /// Passes fields that have their earlier values again from `manager` to their earlier owners.
    pub(super) async fn hand_back(
        &self,
        live: Value,
        manager: &str,
        returning: &[Earlier],
    ) -> Result<Value, PatchError> {
        if returning.is_empty() {
            return Ok(live);
        }
        self.reassign(&live, given_back(&live, manager, returning), json!({}))
            .await
    }
}

fn given_back(live: &Value, manager: &str, returning: &[Earlier]) -> Vec<Value> {
    let mut managers = ownership::managers(live).to_vec();
    for Earlier { place, owners, .. } in returning {
        for entry in managers
            .iter_mut()
            .filter(|entry| ownership::is_of(entry, manager))
        {
            place.remove_from(&mut entry["fieldsV1"]);
        }
        for owner in owners {
            ownership::give(&mut managers, owner, place);
        }
    }
    managers.retain(|entry| !is_empty(&entry["fieldsV1"]));
    managers
}
