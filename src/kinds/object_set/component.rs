//! What tells one set of objects from another: a function from arguments to objects.

use anyhow::{Result, bail};
use kube_ops::{DEFAULT_NAMESPACE, Object, Session, WaitFor};
use protocol::{Moved, Partial, Plan, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Deployed;

const DEFAULT_MANAGER: &str = "windlass";

/// The arguments of a resource that owns a set of objects. [`Deployed`] gives it its lifecycle.
pub(crate) trait Component: protocol::Object {
    /// The resource's type, such as `windlass_project`.
    const NAME: &'static str;
    /// What diagnostics call it, such as `Project`.
    const NOUN: &'static str;

    /// Its outputs beside `id` and `drift`.
    type Outputs: protocol::Object + Default;
    /// What its objects depend on beside the arguments. Private state keeps them between applies.
    type Facts: Serialize + DeserializeOwned + Default + Clone + Send + Sync + 'static;

    /// Asked once, on create. The same arguments must give the same ID.
    fn id(&self) -> Result<String>;

    /// The objects for the provider's cluster.
    fn objects(&self, facts: &Self::Facts) -> Result<Vec<Object>>;

    /// The objects for a second cluster, which are applied first and destroyed last.
    fn remote(&self, _facts: &Self::Facts) -> Result<Option<Remote>> {
        Ok(None)
    }

    /// Completes the facts from the cluster, without changing it.
    fn gather(
        &self,
        _session: &Session,
        known: Self::Facts,
    ) -> impl Future<Output = Result<Self::Facts>> + Send {
        async { Ok(known) }
    }

    /// Runs after each apply and beside each refresh, when objects may be missing.
    fn outputs(
        &self,
        _session: &Session,
        _facts: &Self::Facts,
    ) -> impl Future<Output = Result<Self::Outputs>> + Send {
        async { Ok(Self::Outputs::default()) }
    }

    /// Where objects go that name no namespace.
    fn namespace(&self) -> &str {
        DEFAULT_NAMESPACE
    }

    fn field_manager(&self) -> &str {
        DEFAULT_MANAGER
    }

    /// What to wait for beside readiness, given the value of `wait`.
    fn conditions(&self, _wait: bool) -> Vec<WaitFor> {
        Vec::new()
    }

    /// Whether the objects come from a write-only argument, so that stored arguments give none.
    fn is_write_only(&self) -> bool {
        false
    }

    /// Whether these arguments call for the same write-only objects as `prior` did.
    fn keeps_objects_of(&self, _prior: &Self) -> bool {
        false
    }

    /// Runs beside the wait for readiness, and ends it with an error that no waiting would cure.
    fn dead_end(&self, _session: &Session) -> impl Future<Output = Option<kube_ops::Error>> + Send {
        async { None }
    }

    /// Advice that only this component can give on a failed apply.
    fn hint(
        &self,
        _session: &Session,
        _error: &kube_ops::Error,
    ) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }

    fn validate(_config: &Partial<Self>, _report: &Report) -> Result<()> {
        Ok(())
    }

    /// Adds replacements, warnings and the outputs that follow from the arguments.
    fn plan(_plan: &mut Plan<Deployed<Self>>, _report: &Report) -> Result<()> {
        Ok(())
    }

    fn import(_session: &Session, _id: &str) -> impl Future<Output = Result<Adopted<Self>>> + Send {
        async { bail!("A {} cannot be imported", Self::NAME) }
    }

    fn move_from(_source: &Moved, _report: &Report) -> Result<Option<Adopted<Self>>> {
        Ok(None)
    }
}

pub(crate) struct Remote {
    pub(crate) kubeconfig: String,
    pub(crate) objects: Vec<Object>,
}

/// What an import or a move found.
pub(crate) struct Adopted<C> {
    pub(crate) arguments: C,
    /// The field managers that wrote the objects so far. Their fields become ours.
    pub(crate) managers: Vec<String>,
}
