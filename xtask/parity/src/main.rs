//! Renders every case in a folder of charts and compares the result with `helm template`.

mod case;
mod compare;
mod helm;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;

use case::Case;
use compare::Verdict;
use helm::Helm;

/// Two runs of Helm can agree by chance, or by falling in the same second. Before a difference is reported, Helm
/// gets this many to show that its own answer varies there.
const MAX_HELM_RUNS: usize = 8;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// A folder with a folder for each chart. A case is a chart's defaults or one of its ci/*values*.yaml files.
    charts: PathBuf,
    /// The Helm to compare with.
    #[arg(long, default_value = ".tools/env/bin/helm")]
    helm: PathBuf,
    /// Where Helm's answers are kept between runs.
    #[arg(long, default_value = "target/parity")]
    cache: PathBuf,
    /// Only the cases whose name contains this.
    #[arg(long, default_value = "")]
    only: String,
}

const COSTLIEST_SHOWN: usize = 5;

struct Cost<'a> {
    case: &'a str,
    time: Duration,
    steps: usize,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let helm = Helm::new(arguments.helm, &arguments.cache)?;
    let cases = Case::find(&arguments.charts, &arguments.only)?;
    ensure!(
        !cases.is_empty(),
        "no case found under {}; it should hold a folder for each chart",
        arguments.charts.display()
    );

    let mut tally = BTreeMap::<&str, usize>::new();
    let mut different = 0;
    let mut costs = Vec::new();
    for case in &cases {
        let start = Instant::now();
        let (ours, steps) = case.render();
        costs.push(Cost {
            case: &case.name,
            time: start.elapsed(),
            steps,
        });
        let mut answers = helm.answers(case, 2)?;
        while answers.len() < MAX_HELM_RUNS
            && matches!(compare::judge(&ours, &answers), Verdict::Different(_))
        {
            answers = helm.answers(case, answers.len() + 1)?;
        }
        let label = match compare::judge(&ours, &answers) {
            Verdict::Identical => "identical, byte for byte",
            Verdict::EqualWhereStable => "equal wherever Helm's own runs agree",
            Verdict::BothReject => "rejected by both",
            Verdict::Different(difference) => {
                println!("{}: {difference}", case.name);
                different += 1;
                "different"
            }
        };
        *tally.entry(label).or_default() += 1;
    }

    println!(
        "\n{} of {} cases match Helm {}",
        cases.len() - different,
        cases.len(),
        helm.version
    );
    for (label, count) in tally {
        println!("{count:>6} {label}");
    }
    report_costs(&mut costs);
    Ok(if different == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn report_costs(costs: &mut [Cost]) {
    let total: Duration = costs.iter().map(|cost| cost.time).sum();
    println!(
        "Loading and rendering them took {:.1} s. The slowest:",
        total.as_secs_f64()
    );
    costs.sort_by_key(|cost| Reverse(cost.time));
    for cost in costs.iter().take(COSTLIEST_SHOWN) {
        println!("{:>9} ms {}", cost.time.as_millis(), cost.case);
    }
    println!("The most steps in one template:");
    costs.sort_by_key(|cost| Reverse(cost.steps));
    for cost in costs.iter().take(COSTLIEST_SHOWN) {
        println!("{:>12} {}", cost.steps, cost.case);
    }
}
