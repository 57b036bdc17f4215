//! The counts, and the reason for each failure.

use std::fmt;

use anyhow::ensure;

use crate::chart_folder::ChartFolder;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Render,
    Install,
    Plan,
    Upgrade,
    HelmView,
    Destroy,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Render => "refused at plan time",
            Self::Install => "does not install",
            Self::Plan => "does not plan empty",
            Self::Upgrade => "does not upgrade cleanly",
            Self::HelmView => "looks wrong to Helm",
            Self::Destroy => "is not destroyed",
        })
    }
}

pub(super) struct Outcome<'a> {
    pub(super) chart: &'a ChartFolder,
    pub(super) failure: Option<(Stage, String)>,
}

impl Outcome<'_> {
    fn failed_at(&self) -> Option<Stage> {
        self.failure.as_ref().map(|(stage, _)| *stage)
    }
}

/// A chart may have its own reasons not to install. One that installs must pass everything else.
pub(super) fn print(outcomes: &mut [Outcome]) -> anyhow::Result<()> {
    outcomes.sort_by_key(|outcome| (outcome.failed_at(), &outcome.chart.label));
    for Outcome { chart, failure } in outcomes.iter() {
        if let Some((stage, reason)) = failure {
            println!("{}: {stage}", chart.label);
            for line in reason.lines().filter(|line| !line.trim().is_empty()) {
                println!("    {line}");
            }
        }
    }
    let passed = |stage| {
        let passed = |outcome: &&Outcome| outcome.failed_at().is_none_or(|failed| failed > stage);
        outcomes.iter().filter(passed).count()
    };
    let (installed, flawless) = (passed(Stage::Install), passed(Stage::Destroy));
    println!(
        "\n{} charts on a simulated node: {} plan, {installed} install, {} then plan empty, \
         and {flawless} pass every check.",
        outcomes.len(),
        passed(Stage::Render),
        passed(Stage::Plan),
    );
    ensure!(installed > 0, "no chart installs");
    ensure!(
        flawless == installed,
        "{} charts install and then fail",
        installed - flawless
    );
    Ok(())
}
