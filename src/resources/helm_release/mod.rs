//! `windlass_helm_release`.

mod arguments;
mod import;
mod moved;
mod outputs;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use helm_release::Options;
use protocol::{Moved, Partial, Plan, Report};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use arguments::HelmRelease;

use self::outputs::Outputs;
use crate::kinds::release::{ChartChoice, DeclaredRelease, ReleaseSet, Releases};
use crate::lifecycle::{Context, Prior};

/// The key of the resource's only release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Key {
    Release,
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("release")
    }
}

impl ReleaseSet for HelmRelease {
    const NAME: &'static str = "windlass_helm_release";
    const MEMBER: Option<&'static str> = None;

    type Key = Key;
    type Outputs = Outputs;

    fn subject(&self) -> String {
        self.id().to_string()
    }

    fn releases(
        &self,
        previous: Option<&Self>,
        report: &Report,
    ) -> Result<BTreeMap<Key, DeclaredRelease>> {
        let keeps_write_only = previous.is_some_and(|previous| self.keeps_write_only_of(previous));
        Ok([(
            Key::Release,
            DeclaredRelease {
                id: self.id(),
                spec: self.spec(report)?,
                keeps_write_only,
            },
        )]
        .into())
    }

    fn chart(&self, _: Key) -> ChartChoice {
        ChartChoice {
            reference: self.source.reference(self.repository_password_wo.clone()),
            auto_upgrade: self.auto_upgrade,
        }
    }

    fn options(&self, _: Key, shared: Options) -> Options {
        self.engine_options(shared)
    }

    fn stores_manifest(&self) -> bool {
        self.store_manifest
    }

    fn plan(
        plan: &mut Plan<'_, Self, Outputs>,
        prior: Option<Prior<'_, Releases<Self>>>,
        report: &Report,
    ) -> Result<()> {
        match plan.config().get(Self::NAMING) {
            Some(naming) => {
                plan.set(Outputs::ID, naming.id());
                plan.set(Outputs::NAMESPACE, naming.namespace().to_owned());
            }
            None => plan.unknown(Outputs::NAMESPACE),
        }
        Outputs::plan_manifest(plan, prior.map(|prior| prior.outputs));
        // Broken values need not wait for the apply just because another argument is unknown.
        if let Some(given) = plan.config().get(Self::GIVEN).filter(|_| !plan.is_known()) {
            given.merged()?;
        }
        if let Some((moved, new)) = prior
            .filter(|prior| prior.outputs.chart_digest.is_none())
            .zip(plan.config().known())
        {
            moved::warn_of_reinterpretation(&moved.arguments.set, new, report);
        }
        Ok(())
    }

    fn known_charts(config: &Partial<Self>) -> Vec<(Key, ChartChoice)> {
        let choice = || {
            let reference = config
                .get(Self::SOURCE)?
                .reference(config.get(Self::REPOSITORY_PASSWORD_WO)?);
            Some((
                Key::Release,
                ChartChoice {
                    reference,
                    auto_upgrade: config.get(Self::AUTO_UPGRADE)?,
                },
            ))
        };
        Vec::from_iter(choice())
    }

    async fn import(context: &Context, id: &str) -> Result<Map<String, Value>> {
        import::arguments(context, id).await
    }

    fn move_from(source: &Moved) -> Result<Option<Map<String, Value>>> {
        source
            .is("hashicorp/helm", "helm_release")
            .then(|| moved::arguments(&source.state))
            .transpose()
    }
}
