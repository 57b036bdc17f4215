//! What is measured, and against whom.

mod addons;
mod components;
mod folders;
mod objects;
mod previews;
mod public_charts;
mod releases;
mod templates;

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use testbed::Repository;

use super::Options;
use super::evidence::Evidence;
use super::figures::Command;
use super::rig::Rig;
use crate::provider::Provider;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
pub(super) enum Name {
    Prometheus,
    PublicCharts,
    Folders,
    OneChart,
    TenCharts,
    Blocks,
    JsonBlocks,
    Patches,
    Lookups,
    Manifests,
    Lists,
    Templates,
    KeylessFolders,
    PublicTemplates,
    Addons,
    ImportReleases,
    ImportObjects,
    Components,
    Previews,
    Queries,
    Migrate,
    ScaleReleases,
    ScaleManifest,
    ScaleValues,
    Handshake,
}

pub(super) struct Scenario {
    /// The first is Windlass, and the first peer is the one to beat.
    pub(super) contenders: Vec<Contender>,
    pub(super) repository: Repository,
    pub(super) measure_memory: bool,
}

#[derive(Clone)]
pub(super) struct Contender {
    pub(super) work: String,
    pub(super) provider: Provider,
    /// It may use `var.namespace`, `var.repository`, and `var.stamp`, which an update changes.
    pub(super) files: Vec<(&'static str, String)>,
    /// Configurations for Windlass that are applied first, in order, and destroyed last.
    pub(super) grounds: Vec<String>,
    pub(super) commands: &'static [Command],
    pub(super) cache: Cache,
    /// How many resources the CLI must say that it added, changed or destroyed.
    pub(super) resources: usize,
    pub(super) evidence: Evidence,
    /// For a peer that needs minutes.
    pub(super) run_once: bool,
}

/// What the cache of charts holds when a plan is timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cache {
    /// What the commands before it left.
    AsLeft,
    /// What an untimed plan left.
    Warmed,
    /// Nothing, so the plan cannot be timed again in the same run.
    Empty,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().ok_or(fmt::Error)?;
        f.write_str(value.get_name())
    }
}

impl Name {
    /// The scenarios of the README's table, the picture and the geometric mean.
    pub(super) const HEADLINE: [Self; 9] = [
        Self::Prometheus,
        Self::PublicCharts,
        Self::Folders,
        Self::OneChart,
        Self::TenCharts,
        Self::Blocks,
        Self::JsonBlocks,
        Self::Patches,
        Self::Lookups,
    ];

    /// These compare Windlass with itself on a tenth of the work.
    pub(super) fn is_scaling(self) -> bool {
        matches!(
            self,
            Self::ScaleReleases | Self::ScaleManifest | Self::ScaleValues
        )
    }

    pub(super) fn selected(options: &Options) -> Vec<Self> {
        if !options.only.is_empty() {
            return options.only.clone();
        }
        let possible = |name: &Self| match name {
            Self::Prometheus
            | Self::PublicCharts
            | Self::Folders
            | Self::KeylessFolders
            | Self::PublicTemplates
            | Self::Previews => options.charts.is_some(),
            Self::Addons => options.addon_charts.is_some(),
            _ => true,
        };
        if options.charts.is_none() {
            eprintln!("Without --charts, the public charts are left out.");
        }
        if options.addon_charts.is_none() && !options.headline {
            eprintln!("Without --addon-charts, the add-on set is left out.");
        }
        Self::value_variants()
            .iter()
            .copied()
            .filter(|name| !options.headline || Self::HEADLINE.contains(name))
            .filter(possible)
            .collect()
    }

    /// `None` for what runs no CLI.
    pub(super) fn scenario(
        self,
        options: &Options,
        rig: &mut Rig,
    ) -> anyhow::Result<Option<Scenario>> {
        Ok(Some(match self {
            Self::OneChart => releases::one_chart(),
            Self::TenCharts => releases::ten_charts(),
            Self::Prometheus => public_charts::prometheus(options)?,
            Self::Folders => folders::even_sample(options)?,
            Self::KeylessFolders => folders::without_keys(options)?,
            Self::Lists => objects::lists(),
            Self::Previews => previews::small_and_large(options)?,
            Self::Queries => objects::queries(),
            Self::Blocks => objects::blocks(objects::Syntax::Native),
            Self::JsonBlocks => objects::blocks(objects::Syntax::Json),
            Self::Manifests => objects::counted(),
            Self::PublicCharts => public_charts::five(options)?,
            Self::Templates => templates::sixty(),
            Self::PublicTemplates => public_charts::templates(options)?,
            Self::Addons => addons::whole_set(options, rig)?,
            Self::Patches => objects::patches(),
            Self::Lookups => objects::lookups(),
            Self::ImportReleases => releases::imports(),
            Self::ImportObjects => objects::imports(),
            Self::Components => components::all()?,
            Self::ScaleReleases => releases::tenfold_releases(),
            Self::ScaleManifest => objects::tenfold(),
            Self::ScaleValues => releases::tenfold_values(),
            Self::Migrate | Self::Handshake => return Ok(None),
        }))
    }
}

impl Scenario {
    fn new(repository: Repository, contenders: impl Into<Vec<Contender>>) -> Self {
        Self {
            contenders: contenders.into(),
            repository,
            measure_memory: false,
        }
    }

    /// Adds the first contender's configuration with the provider that does nothing.
    fn with_idle(self) -> Self {
        self.with_stand_in(Provider::Idle)
    }

    /// Also adds it with the provider that only waits, for work in which each resource is one object.
    fn with_idle_and_waiting(self) -> Self {
        self.with_idle().with_stand_in(Provider::Waiting)
    }

    fn with_stand_in(mut self, provider: Provider) -> Self {
        let stand_in = self.contenders.first().map(|ours| Contender {
            provider,
            grounds: Vec::new(),
            ..ours.clone()
        });
        self.contenders.extend(stand_in);
        self
    }

    fn with_memory(self) -> Self {
        Self {
            measure_memory: true,
            ..self
        }
    }
}

impl Contender {
    fn new(
        work: &str,
        provider: Provider,
        main: String,
        resources: usize,
        evidence: Evidence,
    ) -> Self {
        let files = vec![("main.tf", main)];
        Self {
            work: work.to_owned(),
            provider,
            files,
            resources,
            evidence,
            grounds: Vec::new(),
            commands: &Command::ALL,
            cache: Cache::AsLeft,
            run_once: false,
        }
    }

    /// A plan of data sources. `holding_stamp` is an HCL list with an element for each that has the stamp in it.
    fn reading(
        work: &str,
        provider: Provider,
        sources: &str,
        holding_stamp: &str,
        count: usize,
    ) -> Self {
        let main =
            format!("{sources}\noutput \"found\" {{\n  value = length({holding_stamp})\n}}\n");
        Self {
            commands: &[Command::Plan],
            ..Self::new(work, provider, main, 0, Evidence::Found(count))
        }
    }

    fn upon(mut self, ground: String) -> Self {
        self.grounds.push(ground);
        self
    }

    /// A plan that imports what a ground has made. `imports` holds the `import` blocks.
    fn importing(mut self, imports: String) -> Self {
        self.files.push(("imports.tf", imports));
        Self {
            work: format!("Importing {}", self.work),
            commands: &[Command::Plan],
            evidence: Evidence::Imported,
            cache: Cache::Empty,
            ..self
        }
    }
}

/// A `resource` or `data` block named `it`, whose `body` may use `count.index`.
fn counted_block(mode: &str, type_name: &str, count: usize, body: &str) -> String {
    format!("{mode} {type_name:?} \"it\" {{\n  count = {count}\n  {body}\n}}\n")
}

/// Imports each instance of the resource `address`. `id` is the inside of an HCL string that may use `each.key`.
fn import_block(address: &str, count: usize, id: &str) -> String {
    format!(
        "import {{\n  for_each = [for index in range({count}) : index]\n  to = {address}[each.key]\n  id = \"{id}\"\n}}\n"
    )
}
