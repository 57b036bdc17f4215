//! Development tasks. `make` installs their tools and runs them.

mod bench;
mod chart_folder;
mod cluster;
mod corpus;
mod demo;
mod provider;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Runs a control plane with a simulated node until interrupted
    Cluster(cluster::Options),
    /// Times whole commands beside the peers
    Bench(bench::Options),
    /// Installs, plans and destroys each chart in a folder
    Corpus(corpus::Options),
    /// Shows a release's whole life on a throwaway cluster
    Demo(demo::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Cluster(options) => cluster::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Corpus(options) => corpus::run(&options),
        Task::Demo(options) => demo::run(&options),
    }
}
