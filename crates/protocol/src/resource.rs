//! What a resource and a data source implement.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::model::{Object, Partial};
use crate::plan::Plan;
use crate::private::Private;
use crate::provider::{Call, Provider};
use crate::report::Report;

/// A kind of thing that Terraform manages.
///
/// A resource reads its arguments and writes its outputs. Arguments reach the plan and the state
/// exactly as they were configured. An apply must give each output the value that the plan promised.
///
/// A name that is both an argument and an output takes the argument's value where that is set.
///
/// On cancellation, `plan`, `read` and `import` are dropped. The calls that change something must
/// watch [`Call::cancel`] themselves, so that they can leave true state.
pub trait Resource: Sized + 'static {
    type Provider: Provider;
    type Arguments: Object;
    type Outputs: Object;
    type Private: Private;

    const NAME: &'static str;

    /// The version of the stored state. Raising it takes a step in [`Self::upgrade`].
    const VERSION: u32 = 0;

    fn description() -> String {
        Self::Arguments::DESCRIPTION.to_owned()
    }

    /// Checks the arguments against each other, before every plan and with no provider.
    fn validate(_config: &Partial<Self::Arguments>, _report: &Report) -> Result<()> {
        Ok(())
    }

    /// Refines the plan, whether or not anything has changed.
    ///
    /// `prior` is the refreshed state. A create has none, nor has the second half of a replacement.
    /// Terraform plans again during the apply, and stops if that contradicts the first plan.
    fn plan(
        _call: &Call<Self::Provider>,
        _plan: &mut Plan<'_, Self::Arguments, Self::Outputs>,
        _prior: Option<&State<Self>>,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Warns of what a destroy will do. Terraform does not ask this for the first half of a replacement.
    fn plan_destroy(
        _call: &Call<Self::Provider>,
        _state: &State<Self>,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// A failure stores nothing, because Terraform would taint what it stored.
    fn create(
        call: &Call<Self::Provider>,
        change: &Change<Self>,
    ) -> impl Future<Output = Result<(Self::Outputs, Self::Private)>> + Send;

    /// Refreshes the outputs and the private state. A failure keeps the state as it was.
    fn read(
        call: &Call<Self::Provider>,
        state: &mut State<Self>,
    ) -> impl Future<Output = Result<Presence>> + Send;

    /// Brings `state` up to date as it goes. The state is stored either way: with the new arguments
    /// on success, and with the old ones on failure, so that the next plan tries again.
    fn update(
        call: &Call<Self::Provider>,
        change: &Change<Self>,
        state: &mut State<Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// A failure stores `state` as it was left. Terraform replaces a tainted resource without its
    /// private state, which is then the default.
    fn delete(
        call: &Call<Self::Provider>,
        state: &mut State<Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// The state of something that already exists. A read follows.
    fn import(
        _call: &Call<Self::Provider>,
        _id: &str,
    ) -> impl Future<Output = Result<State<Self>>> + Send {
        async { bail!("A {} cannot be imported", Self::NAME) }
    }

    /// Takes over the state of another type of resource, or declines with `None`.
    fn move_from(_source: &Moved, _report: &Report) -> Result<Option<State<Self>>> {
        Ok(None)
    }

    /// Turns stored state of `version` into that of the next version. No step is needed for an
    /// attribute that was removed, or for a new one that is optional or has a default.
    fn upgrade(version: u32, _state: &mut serde_json::Value) -> Result<()> {
        bail!(
            "There is no upgrade from version {version} of the state of {}",
            Self::NAME
        )
    }
}

/// Something that Terraform looks up. Served as an ephemeral resource, its result is never stored.
pub trait DataSource: 'static {
    type Provider: Provider;
    type Arguments: Object;
    type Outputs: Object;

    const NAME: &'static str;

    /// Checks the arguments against each other, with no provider.
    fn validate(_config: &Partial<Self::Arguments>, _report: &Report) -> Result<()> {
        Ok(())
    }

    /// Dropped on cancellation.
    fn read(
        call: &Call<Self::Provider>,
        arguments: Self::Arguments,
    ) -> impl Future<Output = Result<Self::Outputs>> + Send;
}

/// What Terraform has stored about a resource. Its write-only arguments read as not set.
pub struct State<R: Resource> {
    pub arguments: Arc<R::Arguments>,
    pub outputs: R::Outputs,
    pub private: R::Private,
}

impl<R: Resource> State<R> {
    pub fn new(arguments: R::Arguments, outputs: R::Outputs, private: R::Private) -> Self {
        Self {
            arguments: Arc::new(arguments),
            outputs,
            private,
        }
    }
}

/// What a create or an update is to bring about.
pub struct Change<R: Resource> {
    /// The arguments as they were planned, which `ignore_changes` may have held back from the
    /// configuration. Only the write-only ones come from the configuration.
    pub arguments: Arc<R::Arguments>,
    /// The outputs as far as the plan knew them.
    pub planned: Partial<R::Outputs>,
}

/// What a read found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Present,
    /// Terraform forgets the resource.
    Gone,
}

/// The state that a `moved` block brings from another type of resource.
pub struct Moved {
    /// The provider's source address, of which OpenTofu sends only the last part.
    pub provider: String,
    pub type_name: String,
    pub version: i64,
    pub state: serde_json::Value,
}

impl Moved {
    /// Whether it comes from this type of a provider such as `hashicorp/helm`, in any registry.
    pub fn is(&self, provider: &str, type_name: &str) -> bool {
        let mut parts = self.provider.rsplit('/').zip(provider.rsplit('/'));
        self.type_name == type_name && parts.all(|(sent, wanted)| sent == wanted)
    }
}
