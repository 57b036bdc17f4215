//! The life of every resource under Terraform, with a file for each of Terraform's calls.
//!
//! What differs between resources is behind [`Kind`]. The rules that they share are kept here: when an
//! apply writes, what `on_drift` means, and that a resource stays with its cluster.

mod classify;
mod cluster_guard;
mod common_arguments;
mod context;
mod create;
mod delete;
mod diagnostics;
mod import;
mod kind;
mod ownership;
mod plan;
mod preview;
mod private_state;
mod read;
mod update;

use std::collections::BTreeMap;
use std::marker::PhantomData;

use anyhow::Result;
use protocol::{Change, Model, Moved, Partial, Plan, Presence, Report, Resource, State};

pub(crate) use classify::{Action, Findings, classify};
pub(crate) use cluster_guard::ClusterUid;
pub(crate) use common_arguments::{OnDrift, PreviewDetail};
pub(crate) use context::Context;
pub(crate) use diagnostics::{explain, list_under, nothing_to_import, warn};
pub(crate) use kind::{Imported, Kind, Prior, StateMut};
pub(crate) use preview::Preview;

use self::common_arguments::CommonArguments;
use self::private_state::PrivateState;
use crate::provider::{Call, Windlass};

/// The Terraform resource that manages a `K`.
pub(crate) struct Managed<K>(PhantomData<K>);

#[derive(Model)]
pub(crate) struct Arguments<K: Kind> {
    #[attribute(flatten)]
    kind: K,
    #[attribute(flatten)]
    common: CommonArguments,
}

#[derive(Model)]
pub(crate) struct Outputs<K: Kind> {
    #[attribute(flatten)]
    kind: K::Outputs,
    /// The random token by which the cluster's objects and records are known as this resource's own.
    #[attribute(stable)]
    owner: Option<String>,
    /// What differs in the cluster from what was applied, as the last refresh found it.
    drift: Vec<String>,
    /// What the planned apply does to each object: a line that begins with the action, such as `create`,
    /// `update` or `delete`, and then a line for each field. A refresh empties it.
    changes: Option<BTreeMap<String, String>>,
}

impl<K: Kind> Resource for Managed<K> {
    type Provider = Windlass;
    type Arguments = Arguments<K>;
    type Outputs = Outputs<K>;
    type Private = PrivateState<K::Private>;

    const NAME: &'static str = K::TYPE_NAME;

    fn description() -> String {
        K::TYPE_DESCRIPTION.to_owned()
    }

    fn validate(config: &Partial<Arguments<K>>, report: &Report) -> Result<()> {
        K::validate(&config.part(Arguments::KIND), report)
    }

    async fn plan(
        call: &Call,
        plan: &mut Plan<'_, Arguments<K>, Outputs<K>>,
        prior: Option<&State<Self>>,
    ) -> Result<()> {
        plan::plan(call, plan, prior).await
    }

    async fn plan_destroy(call: &Call, state: &State<Self>) -> Result<()> {
        delete::warn_of_deletions(call, state).await
    }

    async fn create(call: &Call, change: &Change<Self>) -> Result<(Outputs<K>, Self::Private)> {
        create::create(call, change).await
    }

    async fn read(call: &Call, state: &mut State<Self>) -> Result<Presence> {
        read::read(call, state).await
    }

    async fn update(call: &Call, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        update::update(call, change, state).await
    }

    async fn delete(call: &Call, state: &mut State<Self>) -> Result<()> {
        delete::delete(call, state).await
    }

    async fn import(call: &Call, id: &str) -> Result<State<Self>> {
        import::import(call, id).await
    }

    fn move_from(source: &Moved, report: &Report) -> Result<Option<State<Self>>> {
        import::move_from(source, report)
    }
}

impl<K: Kind> Outputs<K> {
    fn new(kind: K::Outputs, token: Option<&str>) -> Self {
        Self {
            kind,
            owner: token.map(str::to_owned),
            drift: Vec::new(),
            changes: Some(BTreeMap::new()),
        }
    }
}
