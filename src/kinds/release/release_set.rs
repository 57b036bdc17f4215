//! What a resource that is made of Helm releases provides.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use helm_release::{Observation, Options, Release, Spec};
use helm_source::{ChartRef, Pin};
use protocol::{Moved, Object, Partial, Plan, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Releases;
use crate::lifecycle::{Context, Prior};
use crate::provider::Call;

/// The arguments of a resource that owns one release or several.
pub(crate) trait ReleaseSet: Object {
    /// The resource's type.
    const NAME: &'static str;
    /// What messages call one of several releases, such as `Add-on`. A lone release needs no such word.
    const MEMBER: Option<&'static str>;

    /// Tells the releases apart, whatever their names are.
    type Key: Copy + Ord + fmt::Display + Serialize + DeserializeOwned + Send + Sync + 'static;
    type Outputs: ReleaseOutputs<Self>;

    /// The name by which warnings and errors call the whole resource.
    fn subject(&self) -> String;

    fn releases(
        &self,
        previous: Option<&Self>,
        report: &Report,
    ) -> Result<BTreeMap<Self::Key, DeclaredRelease>>;

    fn chart(&self, key: Self::Key) -> ChartChoice;

    /// Completes the options that follow from the arguments which all resources share.
    fn options(&self, key: Self::Key, shared: Options) -> Options;

    /// Whether the outputs hold the releases' YAML.
    fn stores_manifest(&self) -> bool {
        false
    }

    /// Whether the release `key` is installed only after `other`, and uninstalled before it.
    fn follows(&self, _key: Self::Key, _other: Self::Key) -> bool {
        false
    }

    /// Whether the release `key` is uninstalled only after `other`.
    fn outlives(&self, key: Self::Key, other: Self::Key) -> bool {
        self.follows(other, key)
    }

    /// How long the release `key` has to run on after those among `leaving` that it outlives.
    fn grace_period(
        _context: &Context,
        _key: Self::Key,
        _leaving: &BTreeMap<Self::Key, ReleaseId>,
    ) -> impl Future<Output = Duration> + Send {
        async { Duration::ZERO }
    }

    /// Warns in a plan of what else suffers when these releases are uninstalled for good.
    fn warn_of_removal(
        _context: &Context,
        _leaving: &BTreeMap<Self::Key, ReleaseId>,
    ) -> impl Future<Output = ()> + Send {
        async {}
    }

    fn validate(_config: &Partial<Self>, _report: &Report) {}

    /// Adds the replacements, warnings and outputs that follow from the arguments known so far.
    fn plan(
        plan: &mut Plan<'_, Self, Self::Outputs>,
        prior: Option<Prior<'_, Releases<Self>>>,
        report: &Report,
    ) -> Result<()>;

    /// The charts that can be chosen although other arguments are unknown.
    fn known_charts(_config: &Partial<Self>) -> Vec<(Self::Key, ChartChoice)> {
        Vec::new()
    }

    /// The arguments that an import starts from, by name.
    fn import(
        _context: &Context,
        _id: &str,
    ) -> impl Future<Output = Result<Map<String, Value>>> + Send {
        async {
            bail!(
                "A {} cannot be imported\nSet `upgrade_install = true` to take over releases that exist.",
                Self::NAME
            )
        }
    }

    /// The arguments of another provider's resource, by our names.
    fn move_from(_source: &Moved) -> Result<Option<Map<String, Value>>> {
        Ok(None)
    }
}

/// How the outputs of an `R` describe its releases.
pub(crate) trait ReleaseOutputs<R: ReleaseSet>: Object + Default {
    /// Sets the outputs that follow from the arguments alone.
    fn identify(&mut self, arguments: &R);

    /// Each installed release with its chart's version. A tainted resource has no private state to say so.
    fn installed(&self, arguments: &R) -> Vec<(R::Key, ReleaseId, String)>;

    /// `chart` is the one that was last applied, which someone else's revision need not have.
    fn record(
        &mut self,
        key: R::Key,
        id: &ReleaseId,
        seen: Observation,
        chart: Option<&Pin>,
        report: &Report,
    );

    fn forget(&mut self, _key: R::Key) {}

    /// Terraform plans again before it applies, and stops if that gives other charts.
    fn promise(plan: &mut Plan<'_, R, Self>, charts: BTreeMap<R::Key, Pin>, keeps_revisions: bool);

    /// Records the local files that new revisions were made from.
    fn pin_files(&mut self, _arguments: &R) {}

    fn planned_chart(planned: &Partial<Self>, key: R::Key) -> Option<Pin>;
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ReleaseId {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl ReleaseId {
    pub(crate) fn release(&self, call: &Call) -> Result<Release> {
        let provider = call.provider();
        let (cluster, driver) = (provider.cluster()?.clone(), provider.helm_driver());
        Ok(Release::new(cluster, driver, &self.namespace, &self.name))
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Release {}/{}", self.namespace, self.name)
    }
}

pub(crate) struct DeclaredRelease {
    pub(crate) id: ReleaseId,
    pub(crate) spec: Spec,
    /// Whether write-only values that were sent before stay, in place of those in `spec`.
    pub(crate) keeps_write_only: bool,
}

pub(crate) struct ChartChoice {
    pub(crate) reference: ChartRef,
    /// Whether every plan looks for a newer version.
    pub(crate) auto_upgrade: bool,
}
