//! Some entries of EKS's `aws-auth` ConfigMap, beside those of everyone else.

mod config_map;
mod converge;
mod entry;
mod listing;
mod preview;

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};
use kube_client::{LiveObject, ObjectRef, Session};
use kube_ops::Changes;
use protocol::{Model, Object, Partial, Presence, Report};
use serde::{Deserialize, Serialize};

pub(crate) use config_map::AwsAuth;
pub(crate) use entry::{Entry, List, without_path};

use self::config_map::EntryChange;
use crate::lifecycle::{Action, Context, Imported, Kind, Preview, Prior, StateMut};

const NAMESPACE: &str = "kube-system";
const NAME: &str = "aws-auth";
const SUBJECT: &str = "ConfigMap kube-system/aws-auth";

/// The arguments that say who may use the cluster.
pub(crate) trait Principals: Object {
    /// The resource's type.
    const NAME: &'static str;

    fn entries(&self) -> Result<Vec<Entry>>;

    /// The inverse of [`Self::entries`].
    fn from_entries(entries: &[Entry]) -> Result<Self>;
}

#[derive(Model)]
pub(crate) struct AuthEntries<P: Principals> {
    #[attribute(flatten)]
    principals: P,
    /// Takes over entries that someone else has made for the same principals, except those of nodes.
    /// Without it, an equal entry is used and left in place, and a different one is an error.
    #[attribute(default)]
    take_ownership: bool,
}

#[derive(Model, Default)]
pub(crate) struct Outputs {
    /// The name by which an annotation of the ConfigMap marks this resource's entries.
    #[attribute(stable)]
    id: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Private {
    /// The entries that are this resource's to remove.
    keys: BTreeSet<String>,
}

impl<P: Principals> Kind for AuthEntries<P> {
    const TYPE_NAME: &'static str = P::NAME;
    const TYPE_DESCRIPTION: &'static str = P::DESCRIPTION;
    // An update is one write, which happens wholly or not at all.
    const OBSERVES_FAILURE: bool = true;

    type Outputs = Outputs;
    type Private = Private;
    type Resolved = ();

    fn subject(_: Prior<'_, Self>) -> Result<String> {
        Ok(SUBJECT.to_owned())
    }

    fn validate(config: &Partial<Self>, _: &Report) -> Result<()> {
        config
            .get(Self::PRINCIPALS)
            .map_or(Ok(()), |principals| principals.entries().map(drop))
    }

    fn is_outdated(&self, (): &(), prior: Prior<'_, Self>) -> Result<bool> {
        let (new, old) = (
            self.principals.entries()?,
            prior.arguments.principals.entries()?,
        );
        let is_in_old = |entry: &Entry| {
            old.iter()
                .any(|other| other.key() == entry.key() && other.grants_the_same(entry))
        };
        Ok(new.len() != old.len() || !new.iter().all(is_in_old))
    }

    async fn forecast(
        &self,
        context: &Context,
        (): &(),
        _: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Option<Changes>> {
        preview::forecast(self, context, prior).map(Some)
    }

    async fn preview(
        &self,
        context: &Context,
        (): &(),
        _: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> Result<Vec<Preview>> {
        Ok(vec![preview::preview(self, context, prior).await?])
    }

    async fn converge(
        &self,
        context: &Context,
        (): &(),
        _: Action,
        _: Option<&Self>,
        state: StateMut<'_, Self>,
    ) -> Result<()> {
        converge::converge(
            context,
            &self.principals.entries()?,
            self.take_ownership,
            state,
        )
        .await
    }

    async fn observe(&self, context: &Context, state: StateMut<'_, Self>) -> Result<Presence> {
        let Some(live) = read(&context.session()?)
            .await
            .map_err(|error| context.failure(SUBJECT, error))?
        else {
            return Ok(Presence::Gone);
        };
        let map = AwsAuth::new(Some(live.into_json()))?
            .remembering(&state.outputs.id, &state.private.keys);
        let changes = map.changes(&state.outputs.id, &self.principals.entries()?);
        let lines = changes.into_iter().map(|(entry, change)| match change {
            EntryChange::Add => format!("{SUBJECT}: {entry} missing"),
            EntryChange::Update | EntryChange::Remove => format!("{SUBJECT}: {entry}"),
        });
        *state.drift = lines.collect();
        Ok(Presence::Present)
    }

    async fn remove(&self, context: &Context, state: StateMut<'_, Self>) -> Result<()> {
        converge::converge(context, &[], false, state).await
    }

    async fn import(context: &Context, id: &str) -> Result<Imported<Self>> {
        let live = read(&context.session()?)
            .await
            .map_err(|error| context.failure(SUBJECT, error))?;
        let map = AwsAuth::new(live.map(LiveObject::into_json))?;
        let find = |principal: &str| {
            let found = map
                .find(without_path(principal.trim()).to_lowercase())
                .last()
                .cloned();
            found.with_context(|| format!("aws-auth has no entry for {principal}\nThe ID lists ARNs and accounts, separated by commas."))
        };
        let found = id.split(',').map(find).collect::<Result<Vec<_>>>()?;
        let keys = found
            .iter()
            .filter(|entry| !entry.admits_nodes())
            .map(Entry::key)
            .collect();
        Ok(Imported {
            arguments: Self {
                principals: P::from_entries(&found)?,
                take_ownership: false,
            },
            outputs: Outputs {
                id: context.token().unwrap_or_default().to_owned(),
            },
            private: Private { keys },
            needs_apply: true,
            timeout: None,
        })
    }
}

async fn read(session: &Session) -> kube_client::Result<Option<LiveObject>> {
    session.get(&reference()).await
}

fn reference() -> ObjectRef {
    ObjectRef::new("v1", "ConfigMap", Some(NAMESPACE), NAME)
}
