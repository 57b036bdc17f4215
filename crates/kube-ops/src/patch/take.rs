//! Takes fields, and changes those that are held.

use serde_json::{Value, json};

use super::{
    FieldPatch, Hold, PatchError, Write,
    hold::{Earlier, held_in, is_respelling, journal_key, outline},
    ownership,
    place::Place,
    qualified,
};
use crate::{Error, ObjectRef, Session, digest, request::Backoff};

/// The outcome of [`Session::take_fields`].
pub struct Taken {
    /// The whole target.
    pub live: Value,
    /// Whether a run that saved no state had applied the same fields.
    pub resumed: bool,
}

/// An apply that the server has tried out.
struct Trial {
    body: Value,
    after: Value,
    /// Fields that leave the patch, and whose earlier values `body` holds.
    returning: Vec<Earlier>,
    resumed: bool,
}

impl Trial {
    /// New values for the very fields that are held overwrite nobody's, which no dry run has to show.
    fn of_new_values(patch: &FieldPatch, hold: &mut Hold, live: &Value) -> Option<Self> {
        ownership::fields_of(live, &hold.manager)?;
        hold.meet(live);
        let mut body = patch.body();
        keep_spellings(&mut body, live);
        hold.has_exactly(&body, live).then(|| Self {
            body,
            after: live.clone(),
            returning: Vec::new(),
            resumed: false,
        })
    }
}

impl Session {
    /// Reads a patch's target, and waits for it if something else has yet to create it.
    pub async fn await_target(&self, target: &ObjectRef) -> Result<Value, PatchError> {
        if let Some(live) = self.glance(target).await? {
            return Ok(live);
        }
        let found = |live: Option<&Value>| live.cloned();
        self.wait_until(target, found)
            .await
            .map_err(|error| match error {
                Error::TimedOut(_) => PatchError::NoTarget(Box::new(target.clone())),
                error => error.into(),
            })
    }

    /// Applies `patch` to `live`, its target as it was just read. `hold` is true afterwards, also on failure.
    pub async fn take_fields(
        &self,
        patch: &FieldPatch,
        hold: &mut Hold,
        mut live: Value,
    ) -> Result<Taken, PatchError> {
        let mut backoff = Backoff::default();
        loop {
            match self.take_once(patch, hold, live).await {
                Err(error) if error.is_stale() && backoff.pause(self).await? => {}
                taken => return taken,
            }
            let target = patch.object.reference();
            self.cluster.glances.forget(&target);
            live = self.await_target(&target).await?;
        }
    }

    /// The target before and after `patch`, if it keeps still for long enough to tell. It writes nothing.
    pub async fn rehearse_fields(
        &self,
        patch: &FieldPatch,
        hold: &Hold,
        live: &Value,
    ) -> Result<Option<(Value, Value)>, PatchError> {
        let try_on = async |live: Value| match self.try_out(patch, &mut hold.clone(), &live).await {
            Err(error) if error.is_stale() => Ok(None),
            trial => trial.map(|trial| Some((live, trial.after))),
        };
        if let Some(tried) = try_on(live.clone()).await? {
            return Ok(Some(tried));
        }
        match self.get(&patch.object.reference()).await? {
            Some(live) => try_on(live).await,
            None => Ok(None),
        }
    }

    async fn take_once(
        &self,
        patch: &FieldPatch,
        hold: &mut Hold,
        mut live: Value,
    ) -> Result<Taken, PatchError> {
        let name = qualified(patch.manager.as_ref().unwrap_or(&hold.manager));
        if !hold.manager.is_empty() && name != hold.manager {
            live = self.rename(hold, &name, live).await?;
        }
        let (wanted, mut next) = (patch.body(), hold.clone());
        let Trial {
            mut body,
            after,
            returning,
            resumed,
        } = match Trial::of_new_values(patch, &mut next, &live) {
            Some(trial) => trial,
            None => self.try_out(patch, &mut next, &live).await?,
        };
        next.note_overwritten(&live, &after);
        next.earlier
            .retain(|earlier| earlier.place.get(&wanted).is_some());
        next.add_journal(&mut body);
        let write = Write {
            manager: &next.manager,
            force: patch.force,
            dry_run: false,
        };
        let applied = self.apply_over(&live, body, write).await;
        // The write may have landed though its answer was lost, so the next attempt must know all this.
        hold.uid.clone_from(&next.uid);
        hold.earlier = [&next.earlier[..], &returning].concat();
        let live = self.hand_back(applied?, &next.manager, &returning).await?;
        next.held = held_in(&live, &next.manager);
        next.held.retain(|(place, _)| place.get(&wanted).is_some());
        *hold = next;
        Ok(Taken { live, resumed })
    }

    /// Also settles the manager of a new patch: the first name that is free, or has applied just the same.
    async fn try_out(
        &self,
        patch: &FieldPatch,
        hold: &mut Hold,
        live: &Value,
    ) -> Result<Trial, PatchError> {
        if !hold.manager.is_empty() {
            return self.try_as(patch, hold, live).await;
        }
        let derived = format!("{:.8}", digest(&outline(patch.object.value())));
        let mut candidate = qualified(patch.manager.as_ref().unwrap_or(&derived));
        let mut count = 1;
        loop {
            let mut fresh = Hold {
                manager: candidate.clone(),
                ..hold.clone()
            };
            let trial = self.try_as(patch, &mut fresh, live).await;
            let resumed = ownership::fields_of(live, &candidate).is_some();
            let is_ours = match &trial {
                Ok(trial) => {
                    !resumed || held_in(&trial.after, &candidate) == held_in(live, &candidate)
                }
                Err(error) => !resumed || error.is_stale(),
            };
            if is_ours {
                *hold = fresh;
                return Ok(Trial { resumed, ..trial? });
            }
            if patch.manager.is_some() {
                return Err(in_use(live, &candidate));
            }
            count += 1;
            candidate = qualified(&format!("{derived}-{count}"));
        }
    }

    async fn try_as(
        &self,
        patch: &FieldPatch,
        hold: &mut Hold,
        live: &Value,
    ) -> Result<Trial, PatchError> {
        hold.meet(live);
        let mut body = patch.body();
        keep_spellings(&mut body, live);
        let returning = hold.return_into(&mut body, live, patch.parting);
        let mut journalled = body.clone();
        hold.add_journal(&mut journalled);
        let write = Write {
            manager: &hold.manager,
            force: patch.force,
            dry_run: true,
        };
        let after = self.apply_over(live, journalled, write).await?;
        Ok(Trial {
            body,
            after,
            returning,
            resumed: false,
        })
    }

    /// Renames the manager in one write, so that its fields are never without it.
    async fn rename(
        &self,
        hold: &mut Hold,
        name: &str,
        mut live: Value,
    ) -> Result<Value, PatchError> {
        hold.meet(&live);
        if ownership::fields_of(&live, &hold.manager).is_some() {
            if ownership::fields_of(&live, name).is_some() {
                return Err(in_use(&live, name));
            }
            let mut managers = ownership::managers(&live).to_vec();
            for entry in managers
                .iter_mut()
                .filter(|entry| ownership::is_of(entry, &hold.manager))
            {
                entry["manager"] = name.into();
            }
            live = self
                .reassign(
                    &live,
                    managers,
                    json!({"annotations": {journal_key(&hold.manager): null}}),
                )
                .await?;
        }
        name.clone_into(&mut hold.manager);
        Ok(live)
    }
}

fn in_use(live: &Value, manager: &str) -> PatchError {
    PatchError::ManagerInUse {
        target: Box::new(ObjectRef::of(live)),
        manager: manager.to_owned(),
    }
}

/// Sends a duration as the target spells it, since the server would see a conflict in another spelling.
fn keep_spellings(body: &mut Value, live: &Value) {
    for place in ownership::managers(live)
        .iter()
        .flat_map(|entry| Place::all_in(&entry["fieldsV1"]))
    {
        if let Some((wanted, found)) = place.get(body).zip(place.get(live))
            && is_respelling(&place, wanted, found)
        {
            place.put(body, found.clone());
        }
    }
}
