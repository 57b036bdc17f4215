//! Writes `aws-auth` only over the version that was read, so that no one else's change is lost.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use kube_ops::{Error, ObjectRef, Session};
use protocol::{Private, Report};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config_map::AwsAuth;
use super::entry::Entry;
use super::{NAME, NAMESPACE, SUBJECT};
use crate::kinds::object_set::{Home, failure, failure_in_state, warn};

const PAUSE_AFTER_CONFLICT: Duration = Duration::from_millis(100);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub(super) home: Home,
    /// The entries that are this resource's to remove.
    pub(super) keys: BTreeSet<String>,
}

impl Private for Membership {
    const VERSION: u32 = 1;
}

pub(super) async fn read_map(session: &Session) -> Result<Option<Value>, Error> {
    session
        .get(&ObjectRef::new("v1", "ConfigMap", Some(NAMESPACE), NAME))
        .await
}

impl Membership {
    /// Makes `wanted` the entries of the resource `id`, which is chosen here if it is empty.
    pub(super) async fn converge(
        &mut self,
        report: &Report,
        session: &Session,
        id: &mut String,
        wanted: &[Entry],
        take_ownership: bool,
    ) -> Result<()> {
        let is_new = id.is_empty();
        let failed = |error| {
            if is_new {
                failure(SUBJECT, &error)
            } else {
                failure_in_state(SUBJECT, &error)
            }
        };
        loop {
            let live = self
                .home
                .confirm(session, read_map(session))
                .await
                .flatten()
                .map_err(failed)?;
            let (exists, before) = (live.is_some(), AwsAuth::new(live)?);
            if is_new {
                *id = before.new_holder(wanted);
            }
            let (resumes, old) = (
                is_new && !before.held_by(id).is_empty(),
                before.object().clone(),
            );
            let after = before
                .remembering(id, &self.keys)
                .hold(id, wanted, take_ownership)?;
            let written = match exists {
                _ if *after.object() == old => Ok(old),
                true => session.replace_quietly(after.object()).await,
                false => session.create_quietly(after.object()).await,
            };
            match written {
                Err(error) if is_race(&error) && !session.remaining().is_zero() => {
                    session.sleep(PAUSE_AFTER_CONFLICT).await.map_err(failed)?;
                    continue;
                }
                written => written.map_err(failed)?,
            };
            self.keys = after.held_by(id);
            if resumes {
                warn(
                    report,
                    SUBJECT,
                    "was resumed",
                    &["These entries were there from a run that saved no state."],
                );
            }
            let borrowed = wanted
                .iter()
                .filter(|entry| !self.keys.contains(&entry.key()));
            let borrowed: Vec<_> = borrowed
                .map(|entry| format!("{entry} was there already, and a destroy leaves it."))
                .collect();
            warn(
                report,
                SUBJECT,
                "has some of these entries from someone else",
                &borrowed,
            );
            return Ok(());
        }
    }
}

fn is_race(error: &Error) -> bool {
    error.is_conflict() || error.is_already_exists() || error.is_not_found()
}
