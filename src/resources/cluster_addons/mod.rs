//! `windlass_cluster_addons`: a catalogue of Helm releases, and the order among them.

mod arguments;
mod catalogue;
mod outputs;
mod removal;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use helm_chart::Values;
use helm_release::{Options, Spec};
use helm_source::ChartRef;
use protocol::{At, Partial, Plan, Report};

pub(crate) use arguments::Arguments as ClusterAddons;

use self::arguments::{Override, Selection};
use self::catalogue::{Addon, Pinned};
use self::outputs::Outputs;
use crate::kinds::release::{ChartChoice, DeclaredRelease, ReleaseId, ReleaseSet, Releases};
use crate::lifecycle::{Context, Prior};

/// Marks a release as an add-on. A failed create saves no state, and the next one knows its own
/// releases by this.
const OWNER_LABEL: &str = "windlass.dev/add-on";

impl ReleaseSet for ClusterAddons {
    const NAME: &'static str = "windlass_cluster_addons";
    const MEMBER: Option<&'static str> = Some("Add-on");

    type Key = Addon;
    type Outputs = Outputs;

    fn subject(&self) -> String {
        format!("The set of add-ons for {}", self.cluster_name)
    }

    fn releases(&self, _: Option<&Self>, _: &Report) -> Result<BTreeMap<Addon, DeclaredRelease>> {
        let mut all = BTreeMap::<Addon, DeclaredRelease>::new();
        for addon in self.selection.installed() {
            let release = self.release(addon)?;
            if let Some((other, _)) = all.iter().find(|(_, other)| other.id == release.id) {
                return Err(anyhow!(
                    "Add-ons {other} and {addon} are both {}\nGive each a name of its own.",
                    release.id
                ))
                .at(Selection::OVERRIDES);
            }
            all.insert(addon, release);
        }
        Ok(all)
    }

    fn chart(&self, addon: Addon) -> ChartChoice {
        let reference = reference(
            addon.entry(self).chart,
            self.selection.override_of(addon),
            self.chart_mirror.as_deref(),
        );
        ChartChoice {
            reference,
            auto_upgrade: false,
        }
    }

    fn options(&self, addon: Addon, shared: Options) -> Options {
        let is_needed = self
            .selection
            .installed()
            .any(|other| other.follows(addon, self));
        Options {
            create_namespace: true,
            wait: shared.wait || is_needed,
            upgrade_install: self.upgrade_install,
            keeps_adopted: true,
            ..shared
        }
    }

    fn follows(&self, addon: Addon, other: Addon) -> bool {
        addon.follows(other, self)
    }

    fn outlives(&self, addon: Addon, other: Addon) -> bool {
        other.follows(addon, self) || addon == Addon::ExternalDns && other.has_dns_records()
    }

    async fn grace_period(
        context: &Context,
        addon: Addon,
        leaving: &BTreeMap<Addon, ReleaseId>,
    ) -> Duration {
        removal::grace_period(context, addon, leaving).await
    }

    async fn warn_of_removal(context: &Context, leaving: &BTreeMap<Addon, ReleaseId>) {
        removal::warn_of_stranded_load_balancers(context, leaving).await;
    }

    fn validate(config: &Partial<Self>, report: &Report) {
        Self::check_roles(config, report);
    }

    fn plan(
        plan: &mut Plan<'_, Self, Outputs>,
        _: Option<Prior<'_, Releases<Self>>>,
        _: &Report,
    ) -> Result<()> {
        if let Some(name) = plan.config().get(Self::CLUSTER_NAME) {
            plan.set(Outputs::ID, name.to_string());
        }
        Ok(())
    }
}

impl ClusterAddons {
    /// The add-on's entry in the catalogue, with the user's overrides.
    fn release(&self, addon: Addon) -> Result<DeclaredRelease> {
        let (entry, changes) = (addon.entry(self), self.selection.override_of(addon));
        let mut values = Values::from_json((entry.values)(self))?;
        for (index, text) in changes.values.iter().enumerate() {
            let field = Selection::OVERRIDES
                .key(addon.as_str())
                .then(Override::VALUES)
                .index(index);
            let higher = Values::from_yaml(text.as_deref().unwrap_or_default());
            values.merge(
                higher
                    .with_context(|| format!("Cannot read the values of add-on {addon}"))
                    .at(field)?,
            );
        }
        Ok(DeclaredRelease {
            id: ReleaseId {
                namespace: changes
                    .namespace
                    .as_deref()
                    .unwrap_or(entry.namespace)
                    .to_owned(),
                name: changes.name.as_deref().unwrap_or(entry.name).to_owned(),
            },
            spec: Spec {
                values,
                labels: [(OWNER_LABEL.to_owned(), addon.to_string())].into(),
                ..Spec::default()
            },
            keeps_write_only: false,
        })
    }
}

fn reference(pinned: Pinned, changes: &Override, mirror: Option<&str>) -> ChartRef {
    let chart = changes.chart.as_deref().unwrap_or(pinned.name);
    let stands_alone =
        changes.repository.is_none() && (chart.starts_with('.') || chart.contains(['/', '\\']));
    let catalogued = |text: &str| (!stands_alone).then(|| text.to_owned());
    let repository = mirror
        .filter(|mirror| !mirror.is_empty())
        .unwrap_or(pinned.repository);
    ChartRef {
        chart: chart.to_owned(),
        repository: changes
            .repository
            .clone()
            .or_else(|| catalogued(repository)),
        version: changes
            .version
            .clone()
            .or_else(|| catalogued(pinned.version)),
        ..ChartRef::default()
    }
}
