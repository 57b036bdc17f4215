//! Which add-ons are installed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use protocol::{At, Model};

use super::aws::Region;
use super::ingress::{Exposure, Gateway, Ingresses};
use super::observability::{Logging, Metrics};
use crate::arguments::ReleaseName;
use crate::resources::cluster_addons::catalogue::{Addon, Aws};
use crate::validated::DnsLabel;

#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Selection {
    /// The cluster's AWS region. Without it, the add-ons that need AWS are off, and the rest serve
    /// any cluster.
    pub(crate) region: Option<Region>,
    /// Switches for the whole set.
    #[attribute(optional)]
    addons: Switches,
    /// The ingress controllers.
    #[attribute(optional)]
    pub(crate) ingress: Ingresses,
    /// The log streams that Fluent Bit sends to CloudWatch. It is installed if any is on.
    #[attribute(optional)]
    pub(crate) logging: Logging,
    /// Container Insights metrics, from the ADOT collector.
    #[attribute(optional)]
    pub(crate) metrics: Metrics,
    /// Changes to single add-ons, by key.
    #[attribute(optional)]
    pub(crate) overrides: BTreeMap<Addon, Override>,
}

#[derive(Model, Default)]
pub(crate) struct Switches {
    /// False turns off every add-on but the CNI. Defaults to true.
    enabled: Option<bool>,
    /// Installs only these add-ons.
    only: Option<Vec<Addon>>,
}

#[derive(Model, Default)]
pub(crate) struct Override {
    /// Turns this add-on on or off, whatever `addons` says.
    enabled: Option<bool>,
    /// The release's name. Changing it uninstalls the old release first.
    pub(crate) name: Option<ReleaseName>,
    /// The release's namespace. Changing it uninstalls the old release first.
    pub(crate) namespace: Option<DnsLabel>,
    /// The chart's repository, as for `windlass_helm_release`.
    pub(crate) repository: Option<String>,
    /// Another chart's name in the repository; or a path or URL, to which the pinned version does
    /// not apply.
    pub(crate) chart: Option<String>,
    /// A version or a range instead of the pinned version. A range is resolved once.
    pub(crate) version: Option<String>,
    /// YAML texts, merged in order over the add-on's own values.
    #[attribute(optional)]
    pub(crate) values: Vec<Option<String>>,
}

impl Selection {
    pub(crate) fn installed(&self) -> impl Iterator<Item = Addon> {
        Addon::ALL
            .into_iter()
            .filter(|addon| self.is_chosen(*addon) && self.obstacle(*addon).is_none())
    }

    pub(crate) fn override_of(&self, addon: Addon) -> &Override {
        static UNCHANGED: LazyLock<Override> = LazyLock::new(Override::default);
        self.overrides.get(&addon).unwrap_or(&UNCHANGED)
    }

    pub(crate) fn gateway(&self, exposure: Exposure) -> Option<Gateway<'_>> {
        self.ingress.gateway(exposure, self.region.is_some())
    }

    /// Things that are allowed, but probably not meant.
    pub(crate) fn doubts(&self) -> Vec<String> {
        let listed = self
            .addons
            .only
            .iter()
            .flatten()
            .filter(|addon| self.is_chosen(**addon));
        let mut doubts: Vec<_> = listed
            .filter_map(|addon| {
                Some(format!(
                    "Add-on {addon} is off\nIt is in `addons.only`, but {}.",
                    self.obstacle(*addon)?
                ))
            })
            .collect();
        if let Some(Gateway {
            domain,
            certified_domain,
            certificate: Some(_),
            ..
        }) = self.gateway(Exposure::Admin)
            && domain != certified_domain
        {
            doubts.push(format!(
                "The certificate does not cover the admin consoles\nIt is for *.{certified_domain}, \
                 and they are at argocd.{domain} and dashboard.{domain}."
            ));
        }
        doubts
    }

    fn is_chosen(&self, addon: Addon) -> bool {
        self.switch(addon).unwrap_or_else(|| {
            (addon == Addon::VpcCni || self.addons.enabled != Some(false))
                && self
                    .addons
                    .only
                    .as_ref()
                    .is_none_or(|only| only.contains(&addon))
        })
    }

    fn switch(&self, addon: Addon) -> Option<bool> {
        self.overrides.get(&addon)?.enabled
    }

    /// Why the add-on cannot run, or would have nothing to do.
    fn obstacle(&self, addon: Addon) -> Option<&'static str> {
        if addon.usual_entry().aws != Aws::Optional && self.region.is_none() {
            Some("it needs AWS, and `region` is not set")
        } else if addon
            .exposure()
            .is_some_and(|exposure| self.gateway(exposure).is_none())
        {
            Some("its `domain` under `ingress` is not set")
        } else if addon == Addon::Adot && !self.metrics.enabled {
            Some("`metrics.enabled` is false")
        } else if addon == Addon::FluentBit && self.logging.streams().is_empty() {
            Some("every stream of `logging` is off")
        } else {
            None
        }
    }

    fn check(&self) -> Result<()> {
        for addon in Addon::ALL {
            if let (Some(true), Some(obstacle)) = (self.switch(addon), self.obstacle(addon)) {
                return Err(anyhow!(
                    "Add-on {addon} cannot be enabled\nThat is because {obstacle}."
                ))
                .at(Self::OVERRIDES.key(addon.as_str()).then(Override::ENABLED));
            }
        }
        for exposure in self.installed().filter_map(Addon::exposure) {
            self.ingress.check_tls(exposure, self.region.is_some())?;
        }
        Ok(())
    }
}
