//! Development tasks. `make` installs their tools and runs them.

mod cluster;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Runs a control plane with a simulated node until interrupted
    Cluster(cluster::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Cluster(options) => cluster::run(&options),
    }
}
