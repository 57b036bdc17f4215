//! Development tasks. `make` installs their tools and runs them.

mod addons;
mod bench;
mod cdk;
mod chart_folder;
mod cluster;
mod corpus;
mod demo;
mod dist;
mod docs;
mod eks;
mod provider;
mod stored_state;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Checks every add-on against its real chart
    Addons(addons::Options),
    /// Runs a control plane with a simulated node until interrupted
    Cluster(cluster::Options),
    /// Times whole commands beside the peers
    Bench(bench::Options),
    /// Installs, plans and destroys each chart in a folder
    Corpus(corpus::Options),
    /// Shows a release's whole life on a throwaway cluster
    Demo(demo::Options),
    /// Packages built binaries for the registries
    Dist(dist::Options),
    /// Writes the reference pages from the schema and the examples
    Docs(docs::Options),
    /// Tests modules/eks against moto
    Eks(eks::Options),
    /// Builds and applies the CDK example
    Cdk(cdk::Options),
    /// Records the state that this version writes
    RecordState(stored_state::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Addons(options) => addons::run(&options),
        Task::Cluster(options) => cluster::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Corpus(options) => corpus::run(&options),
        Task::Demo(options) => demo::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Docs(options) => docs::run(&options),
        Task::Eks(options) => eks::run(&options),
        Task::Cdk(options) => cdk::run(&options),
        Task::RecordState(options) => stored_state::run(&options),
    }
}
