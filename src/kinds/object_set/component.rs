//! What tells one set of objects from another: a function from arguments to objects.

use anyhow::Result;
use futures::future::BoxFuture;
use kube_client::{DEFAULT_NAMESPACE, ObjectRef, Session};
use kube_ops::{Error, Object, WaitFor};
use protocol::{Moved, Partial, Plan, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Objects;
use crate::lifecycle::Prior;

/// The arguments of a resource that owns a set of objects.
pub(crate) trait Component: protocol::Object {
    /// The resource's type, such as `windlass_project`.
    const NAME: &'static str;
    /// What diagnostics call it, such as `Project`.
    const NOUN: &'static str;

    /// Its outputs beside those that every resource has.
    type Outputs: protocol::Object + Default;
    type Facts: Facts<Self>;

    /// This is asked only once, when the resource is created or imported.
    fn id(&self) -> Result<String>;

    /// The objects for the provider's cluster.
    fn objects(&self, facts: &Self::Facts) -> Result<Vec<Object>>;

    fn settings(&self) -> Result<Settings>;

    /// Picks the objects that have to be ready before an update from `previous` touches any other.
    fn prerequisites(&self, _previous: &Self) -> Option<fn(&ObjectRef) -> bool> {
        None
    }

    /// This runs after each apply and beside each refresh, so objects may be missing.
    fn outputs(
        &self,
        _session: &Session,
        _facts: &Self::Facts,
    ) -> impl Future<Output = Result<Self::Outputs>> + Send {
        async { Ok(Self::Outputs::default()) }
    }

    /// Advice that only this component can give on a failed apply.
    fn hint(
        &self,
        _session: &Session,
        _error: &Error,
    ) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }

    fn validate(_config: &Partial<Self>, _report: &Report) -> Result<()> {
        Ok(())
    }

    /// Adds replacements, warnings and the outputs that follow from the arguments.
    fn plan(
        _plan: &mut Plan<'_, Self, Self::Outputs>,
        _prior: Option<Prior<'_, Objects<Self>>>,
        _report: &Report,
    ) -> Result<()> {
        Ok(())
    }

    /// The ID by which to import the objects that a create found to exist.
    fn import_id(&self, _existing: &[&ObjectRef]) -> Result<String> {
        self.id()
    }

    fn import(session: &Session, id: &str) -> impl Future<Output = Result<Adopted<Self>>> + Send;

    fn move_from(_source: &Moved, _report: &Report) -> Result<Option<Adopted<Self>>> {
        Ok(None)
    }
}

/// What the objects of a `C` depend on beside its arguments. Private state keeps them between applies.
pub(crate) trait Facts<C>:
    Serialize + DeserializeOwned + Default + Clone + Send + Sync + 'static
{
    /// Other facts than the default ones, under which a create would make other objects.
    fn alternatives() -> Vec<Self> {
        Vec::new()
    }

    /// Completes the facts from the cluster, without changing it.
    fn gather(
        &mut self,
        _component: &C,
        _session: &Session,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Drops what is of no more use once `component` has been applied.
    fn settle(&mut self, _component: &C) {}
}

impl<C> Facts<C> for () {}

/// How a component's objects are applied and awaited.
pub(crate) struct Settings {
    /// The namespace of the objects that name none.
    pub(crate) namespace: String,
    pub(crate) field_manager: String,
    /// The version of the objects, if they come from a write-only argument. Stored arguments then give none.
    pub(crate) write_only_version: Option<u64>,
    /// The one Secret without its data, if only that data is write-only.
    pub(crate) write_only_secret: Option<Object>,
    /// The objects for a second cluster, which are applied first and destroyed last.
    pub(crate) remote: Option<Remote>,
    /// Picks the objects whose data is of no use once they leave the set, and that are therefore pruned.
    pub(crate) is_disposable: fn(&ObjectRef) -> bool,
    /// What every apply waits for, whatever `wait` is.
    pub(crate) wait_for: Vec<WaitFor>,
    /// What `wait` waits for, in place of the usual test of readiness.
    pub(crate) readiness: Option<WaitFor>,
    /// This runs beside the wait for readiness, and ends it with an error that waiting would not fix.
    pub(crate) early_failure: Option<FailureWatch>,
}

pub(crate) type FailureWatch =
    Box<dyn Fn(Session) -> BoxFuture<'static, Option<Error>> + Send + Sync>;

impl Default for Settings {
    fn default() -> Self {
        Self {
            namespace: DEFAULT_NAMESPACE.to_owned(),
            field_manager: "windlass".to_owned(),
            write_only_version: None,
            write_only_secret: None,
            remote: None,
            is_disposable: |_| false,
            wait_for: Vec::new(),
            readiness: None,
            early_failure: None,
        }
    }
}

pub(crate) struct Remote {
    pub(crate) kubeconfig: String,
    pub(crate) objects: Vec<Object>,
}

/// What an import or a move found.
pub(crate) struct Adopted<C: Component> {
    pub(crate) arguments: C,
    /// The field managers that have written the objects so far. Their fields become ours.
    pub(crate) managers: Vec<String>,
    /// The Secrets that `arguments` declare without their data.
    pub(crate) unread_secrets: Vec<ObjectRef>,
    pub(crate) facts: C::Facts,
    /// Whether `arguments` say only which objects are meant, and nothing of their fields.
    pub(crate) is_outline: bool,
}

impl<C: Component> Adopted<C> {
    pub(crate) fn new(arguments: C, managers: Vec<String>) -> Self {
        Self {
            arguments,
            managers,
            unread_secrets: Vec::new(),
            facts: C::Facts::default(),
            is_outline: false,
        }
    }
}
