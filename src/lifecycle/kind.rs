//! What the lifecycle needs from each kind of thing that it manages.

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::Changes;
use protocol::{Moved, Object, Partial, Plan, Presence, Report, State};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Action, Context, Managed, Outputs, Preview};
use crate::provider::Call;

/// The arguments of a resource, and how to bring about in a cluster what they describe.
pub(crate) trait Kind: Object {
    const TYPE_NAME: &'static str;
    const TYPE_DESCRIPTION: &'static str;

    /// Whether a refresh sees for itself what a failed update left. If it does not, private state
    /// remembers that the update has to be made again.
    const OBSERVES_FAILURE: bool;

    /// The outputs beside `owner` and `drift`.
    type Outputs: Object + Default;
    type Private: Serialize + DeserializeOwned + Default + Send + Sync + 'static;
    /// What has to be looked up beside the arguments to know the desired state, such as a chart.
    type Resolved: Default + Send + Sync;

    /// The name by which warnings and errors call the resource.
    fn subject(prior: Prior<'_, Self>) -> Result<String>;

    fn validate(config: &Partial<Self>, report: &Report) -> Result<()>;

    /// Adds the replacements, warnings and outputs that follow from the arguments known so far.
    fn plan(
        _call: &Call,
        _plan: &mut Plan<'_, Self, Self::Outputs>,
        _prior: Option<Prior<'_, Self>>,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// An apply passes the `planned` outputs, and must get what the plan got. A plan gets `None` if the
    /// answer depends on provider settings that are not known yet.
    fn resolve(
        &self,
        _context: &Context,
        _prior: Option<Prior<'_, Self>>,
        _planned: Option<&Partial<Self::Outputs>>,
    ) -> impl Future<Output = Result<Option<Self::Resolved>>> + Send {
        async { Ok(Some(Self::Resolved::default())) }
    }

    /// Plans the outputs that depend on what the apply will do. Nothing is `resolved` while an argument
    /// is unknown, and `written` is the prior state if the apply is going to write over it.
    fn promise(
        _plan: &mut Plan<'_, Self, Self::Outputs>,
        _resolved: Option<&Self::Resolved>,
        _written: Option<Prior<'_, Self>>,
    ) {
    }

    /// Whether these arguments call for other objects than those that were last applied.
    fn is_outdated(&self, resolved: &Self::Resolved, prior: Prior<'_, Self>) -> Result<bool>;

    /// Says what [`Self::converge`] would do, or `None` if that depends on the cluster.
    ///
    /// Terraform plans again during the apply and demands the same answer. So the answer has to follow from
    /// the arguments, `resolved` and `prior` alone, and never from a write-only argument.
    fn forecast(
        &self,
        context: &Context,
        resolved: &Self::Resolved,
        action: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> impl Future<Output = Result<Option<Changes>>> + Send;

    /// Tries what [`Self::converge`] would do against the cluster, and changes nothing. There may be no cluster yet.
    fn preview(
        &self,
        context: &Context,
        resolved: &Self::Resolved,
        action: Action,
        prior: Option<Prior<'_, Self>>,
    ) -> impl Future<Output = Result<Vec<Preview>>> + Send;

    /// Makes the cluster match the arguments, and leaves `state` true even if it fails. A create has
    /// no `previous` arguments, and starts from the default state.
    fn converge(
        &self,
        context: &Context,
        resolved: &Self::Resolved,
        action: Action,
        previous: Option<&Self>,
        state: StateMut<'_, Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Stores what follows from the arguments alone. It ends every successful create and update, even
    /// one that writes nothing to the cluster.
    fn record(&self, _resolved: &Self::Resolved, _state: StateMut<'_, Self>) {}

    /// Brings `state` up to date with the cluster.
    fn observe(
        &self,
        context: &Context,
        state: StateMut<'_, Self>,
    ) -> impl Future<Output = Result<Presence>> + Send;

    /// Warns in a plan of what [`Self::remove`] would do to things that it does not delete.
    fn warn_of_removal(
        _context: &Context,
        _prior: Prior<'_, Self>,
    ) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// The objects that state knows as the resource's own.
    fn objects(_prior: Prior<'_, Self>) -> Vec<ObjectRef> {
        Vec::new()
    }

    /// The objects that hold data, and that [`Self::remove`] would delete.
    fn data_at_stake(
        _context: &Context,
        _prior: Prior<'_, Self>,
    ) -> impl Future<Output = Result<Vec<ObjectRef>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Terraform replaces a tainted resource without its private state, which is then the default.
    fn remove(
        &self,
        context: &Context,
        state: StateMut<'_, Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    fn import(context: &Context, id: &str) -> impl Future<Output = Result<Imported<Self>>> + Send;

    /// Takes over the state of another provider's resource, or declines with `None`.
    fn move_from(_source: &Moved, _report: &Report) -> Result<Option<Imported<Self>>> {
        Ok(None)
    }
}

/// A kind's share of the stored state.
pub(crate) struct Prior<'a, K: Kind> {
    pub(crate) arguments: &'a K,
    pub(crate) outputs: &'a K::Outputs,
    pub(crate) drift: &'a [String],
    pub(crate) private: &'a K::Private,
}

/// The part of the state that a kind keeps up to date.
pub(crate) struct StateMut<'a, K: Kind> {
    pub(crate) outputs: &'a mut K::Outputs,
    pub(crate) drift: &'a mut Vec<String>,
    pub(crate) private: &'a mut K::Private,
}

/// What an import or a move found.
pub(crate) struct Imported<K: Kind> {
    pub(crate) arguments: K,
    pub(crate) outputs: K::Outputs,
    pub(crate) private: K::Private,
    /// Whether an apply has to follow even if the configuration has these very arguments.
    pub(crate) needs_apply: bool,
    /// The `timeout` of a moved resource that had one.
    pub(crate) timeout: Option<u64>,
}

impl<'a, K: Kind> Prior<'a, K> {
    pub(crate) fn of(state: &'a State<Managed<K>>) -> Self {
        Self {
            arguments: &state.arguments.kind,
            outputs: &state.outputs.kind,
            drift: &state.outputs.drift,
            private: &state.private.kind,
        }
    }
}

impl<K: Kind> Clone for Prior<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Kind> Copy for Prior<'_, K> {}

impl<'a, K: Kind> StateMut<'a, K> {
    /// The state as it is now, beside the `arguments` that it was stored with.
    pub(crate) fn as_prior<'b>(&'b self, arguments: &'b K) -> Prior<'b, K> {
        Prior {
            arguments,
            outputs: self.outputs,
            drift: self.drift,
            private: self.private,
        }
    }

    pub(super) fn of(outputs: &'a mut Outputs<K>, private: &'a mut K::Private) -> Self {
        Self {
            outputs: &mut outputs.kind,
            drift: &mut outputs.drift,
            private,
        }
    }
}
