//! `make bench`: whole `tofu` commands, timed beside the peers.

mod evidence;
mod figures;
mod handshake;
mod idle;
mod migrate;
mod picture;
mod report;
mod rig;
mod scenarios;
mod tables;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{anyhow, ensure};
use figures::{Figures, Series};
use report::Report;
use rig::Rig;
use scenarios::{Name, Scenario};

use crate::provider::Provider;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent flag")]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
    /// The binary of the provider that does nothing
    #[arg(long)]
    idle: PathBuf,
    /// Measures only the rows of the README's table
    #[arg(long, conflicts_with = "only")]
    headline: bool,
    /// What to measure [default: all that the given folders allow]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Name>,
    /// How often each command is timed
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// A folder of public charts, for the scenarios with real charts
    #[arg(long)]
    charts: Option<PathBuf>,
    /// A folder with each add-on's chart at its pinned version, for `addons`
    #[arg(long)]
    addon_charts: Option<PathBuf>,
    /// Leaves out these providers, such as `kubernetes`, which needs five minutes for `manifests`
    #[arg(long, value_delimiter = ',')]
    skip: Vec<Provider>,
    /// Keeps the last run's figures for the scenarios that this one leaves out
    #[arg(long)]
    keep: bool,
    /// Writes the figures into docs/guides/performance.md and the README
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
    let mut failed = Vec::new();
    for name in Name::selected(options) {
        let started = Instant::now();
        // The test bed panics where it fails, and one failure should not cost the other figures.
        let attempt = AssertUnwindSafe(|| run_scenario(name, options, &mut rig, &mut report));
        match panic::catch_unwind(attempt).unwrap_or_else(|_| Err(anyhow!("see above"))) {
            Ok(()) => eprintln!("{name} took {:.0?}", started.elapsed()),
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                failed.push(name.to_string());
            }
        }
    }
    if !options.requests {
        println!("{}", tables::markdown(&report));
    }
    if options.docs {
        report.write_docs()?;
    }
    ensure!(
        failed.is_empty(),
        "some figures are missing; add them with `--keep --only {}`",
        failed.join(",")
    );
    Ok(())
}

fn run_scenario(
    name: Name,
    options: &Options,
    rig: &mut Rig,
    report: &mut Report,
) -> anyhow::Result<()> {
    match name.scenario(options, rig)? {
        Some(scenario) if options.requests => return rig.list_requests(&scenario),
        Some(scenario) => {
            let figures = measure(&scenario, options, rig)?;
            report.scenarios.insert(name, figures);
        }
        None if options.requests => return Ok(()),
        None if name == Name::Migrate => {
            report.migrations = migrate::measure(&options.provider, options.runs)?;
        }
        None => report.handshakes = handshake::measure(&options.provider)?,
    }
    report.save()
}

fn measure(scenario: &Scenario, options: &Options, rig: &mut Rig) -> anyhow::Result<Figures> {
    let contenders = scenario
        .contenders
        .iter()
        .filter(|contender| !options.skip.contains(&contender.provider));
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
            if !contender.provider.is_stand_in() {
                series.peak_memory = Some(rig.peak_memory(scenario, contender)?);
            }
        }
    }
    Ok(Figures {
        series: results.into_iter().map(|(_, series)| series).collect(),
    })
}
