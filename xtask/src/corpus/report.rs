//! The counts, and the reason for each failure.

use std::fmt;

use anyhow::ensure;

use crate::chart_folder::ChartFolder;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Render,
    Install,
    Move,
    Plan,
    Upgrade,
    HelmView,
    Destroy,
    /// This comes last, since it is no fault of Windlass.
    UpgradeWithHelm,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Render => "refused at plan time",
            Self::Install => "does not install",
            Self::Move => "does not move to Windlass as it is",
            Self::Plan => "does not plan empty",
            Self::Upgrade => "does not upgrade cleanly",
            Self::HelmView => "looks wrong to Helm",
            Self::UpgradeWithHelm => "refuses to be upgraded, by Helm too",
            Self::Destroy => "is not destroyed",
        })
    }
}

pub(super) struct Outcome<'a> {
    pub(super) chart: &'a ChartFolder,
    pub(super) failure: Option<(Stage, String)>,
    /// Those of its last apply.
    pub(super) warnings: String,
}

impl Outcome<'_> {
    fn failed_at(&self) -> Option<Stage> {
        self.failure.as_ref().map(|(stage, _)| *stage)
    }

    fn passed(&self, stage: Stage) -> bool {
        self.failed_at().is_none_or(|failed| failed > stage)
    }

    fn print_failure(&self) {
        if let Some((stage, reason)) = &self.failure {
            println!("{}: {stage}", self.chart.label);
            for line in reason.lines().filter(|line| !line.trim().is_empty()) {
                println!("    {line}");
            }
        }
    }
}

/// A chart may have its own reasons not to install. One that installs must pass everything else.
pub(super) fn print(outcomes: &mut [Outcome]) -> anyhow::Result<()> {
    outcomes.sort_by_key(|outcome| (outcome.failed_at(), &outcome.chart.label));
    outcomes.iter().for_each(Outcome::print_failure);
    let passed = |stage| {
        outcomes
            .iter()
            .filter(|outcome| outcome.passed(stage))
            .count()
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

/// Counts the upgrades whose `changes` was known, and names the others.
pub(super) fn print_forecasts(outcomes: &[Outcome]) {
    let upgraded: Vec<_> = outcomes.iter().filter(|it| it.failure.is_none()).collect();
    let count = |warning: &str| {
        let warned = upgraded.iter().filter(|it| it.warnings.contains(warning));
        warned
            .inspect(|outcome| println!("{}: {warning}", outcome.chart.label))
            .count()
    };
    let (unknown, incomplete) = (
        count("`changes` is not known"),
        count("more than `changes` shows"),
    );
    println!(
        "`changes` is known for {} of {} upgrades. A warning adds to it for {incomplete}.",
        upgraded.len() - unknown,
        upgraded.len()
    );
}

/// Every chart that hashicorp/helm installs must also install with Windlass, move to it, and then upgrade.
pub(super) fn print_comparison(installs: &[Outcome], moves: &[Outcome]) -> anyhow::Result<()> {
    let required: Vec<_> = moves
        .iter()
        .filter(|outcome| outcome.passed(Stage::Install))
        .collect();
    let installs_here = |label: &str| {
        installs
            .iter()
            .any(|ours| ours.chart.label == label && ours.passed(Stage::Install))
    };
    println!();
    let mut installed = 0;
    for outcome in &required {
        outcome.print_failure();
        if installs_here(&outcome.chart.label) {
            installed += 1;
        } else {
            println!("{}: installs with hashicorp/helm only", outcome.chart.label);
        }
    }
    let passed = |stage| {
        required
            .iter()
            .filter(|outcome| outcome.passed(stage))
            .count()
    };
    let (upgraded, sound) = (passed(Stage::UpgradeWithHelm), passed(Stage::Upgrade));
    println!(
        "hashicorp/helm installs {} of {} charts. Of those, Windlass installs {installed}, takes over {} with no new revision, and then upgrades {upgraded}. Another {} refuse to be upgraded by Helm too.",
        required.len(),
        moves.len(),
        passed(Stage::Move),
        sound - upgraded,
    );
    ensure!(!required.is_empty(), "hashicorp/helm installs no chart");
    ensure!(
        installed.min(sound) == required.len(),
        "some charts that work with hashicorp/helm fail with Windlass"
    );
    Ok(())
}
