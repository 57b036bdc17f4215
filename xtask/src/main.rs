//! Development tasks. `make` installs their tools and runs them.

mod cluster;
mod demo;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Runs a control plane with a simulated node until interrupted
    Cluster(cluster::Options),
    /// Shows a release's whole life on a throwaway cluster
    Demo(demo::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Cluster(options) => cluster::run(&options),
        Task::Demo(options) => demo::run(&options),
    }
}
