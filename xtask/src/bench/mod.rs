//! `make bench`: whole `tofu` commands, timed beside the peers.

mod evidence;
mod figures;
mod handshake;
mod picture;
mod report;
mod rig;
mod scenarios;
mod tables;

use std::path::PathBuf;

use figures::{Figures, Series};
use report::Report;
use rig::Rig;
use scenarios::{Name, Scenario};

use crate::provider::Provider;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
    /// What to measure [default: all that the given folders allow]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Name>,
    /// How often each command is timed
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// A folder of public charts, for `prometheus` and `public-charts`
    #[arg(long)]
    charts: Option<PathBuf>,
    /// A folder with each add-on's chart at its pinned version, for `addons`
    #[arg(long)]
    addon_charts: Option<PathBuf>,
    /// Leaves out these providers, such as `kubernetes`, which needs five minutes
    #[arg(long, value_delimiter = ',', value_parser = ["windlass", "helm", "kubectl", "kubernetes"])]
    skip: Vec<String>,
    /// Keeps the last run's figures for the scenarios that this one leaves out
    #[arg(long)]
    keep: bool,
    /// Writes the figures and their chart into docs/guides/performance.md
    #[arg(long)]
    docs: bool,
    /// Times nothing, and lists the requests that Windlass sends one after another
    #[arg(long, conflicts_with = "docs")]
    requests: bool,
    /// Adds each command's timeline of calls and requests to a file in this folder
    #[arg(long, conflicts_with = "docs")]
    logs: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let mut report = if options.keep {
        Report::load()?
    } else {
        Report::default()
    };
    let mut rig = Rig::new(options)?;
    for name in Name::selected(options) {
        let Some(scenario) = name.scenario(options, &mut rig)? else {
            report.handshakes = handshake::measure(&options.provider)?;
            continue;
        };
        if options.requests {
            rig.list_requests(&scenario)?;
        } else {
            report
                .scenarios
                .insert(name, measure(&scenario, options, &mut rig)?);
            report.save()?;
        }
    }
    if !options.requests {
        report.save()?;
        println!("{}", tables::markdown(&report));
    }
    if options.docs {
        report.write_docs()?;
    }
    Ok(())
}

fn measure(scenario: &Scenario, options: &Options, rig: &mut Rig) -> anyhow::Result<Figures> {
    let wanted = |provider: Provider| !options.skip.iter().any(|name| name == provider.name());
    let contenders = scenario
        .contenders
        .iter()
        .filter(|contender| wanted(contender.provider));
    let mut results: Vec<_> = contenders
        .map(|contender| (contender, Series::of(contender)))
        .collect();

    // Contenders take turns, so that a slow spell of the machine falls on all of them.
    for run in 1..=options.runs {
        for (contender, series) in &mut results {
            if run == 1 || !contender.run_once {
                let times = rig.time(scenario, contender)?;
                eprintln!(
                    "{}, {}, run {run}: {times:.2?}",
                    series.work, series.provider
                );
                series.add(&times);
            }
        }
    }
    if scenario.measure_memory {
        for (contender, series) in &mut results {
            series.peak_memory = Some(rig.peak_memory(scenario, contender)?);
        }
    }
    Ok(Figures {
        series: results.into_iter().map(|(_, series)| series).collect(),
    })
}
