//! A cluster that stays up, to try things on and to spare each test run its start.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{self, PathBuf};
use std::thread;

use anyhow::Context;
use testbed::Cluster;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also writes the cluster's kubeconfig to this file, which must not exist yet
    #[arg(long)]
    kubeconfig: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let cluster = Cluster::start();
    let kubeconfig = match &options.kubeconfig {
        Some(path) => {
            let file = OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(path);
            file.and_then(|mut file| file.write_all(cluster.kubeconfig_text().as_bytes()))
                .with_context(|| format!("creating {}", path.display()))?;
            path::absolute(path)?
        }
        None => cluster.kubeconfig().to_owned(),
    };
    println!(
        "The cluster is up at {}. Ctrl-C removes it.\n",
        cluster.host()
    );
    println!("  export KUBECONFIG={}", kubeconfig.display());
    println!("  export WINDLASS_TEST_KUBECONFIG={}", kubeconfig.display());
    loop {
        thread::park();
    }
}
