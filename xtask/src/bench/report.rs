//! Everything that was measured, and where it is kept.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use testbed::repository_root;

use super::figures::{Figures, Samples, Series};
use super::scenarios::Name;
use super::{picture, tables};

const START: &str = "<!-- figures: written by make bench -->\n";
const END: &str = "<!-- end of figures -->";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) scenarios: BTreeMap<Name, Figures>,
    /// By provider.
    pub(super) handshakes: BTreeMap<String, Samples>,
    /// By the number of blocks.
    pub(super) migrations: BTreeMap<usize, Samples>,
}

impl Report {
    pub(super) fn load() -> anyhow::Result<Self> {
        let saved = fs::read(Self::path()).context("there is no earlier run to keep")?;
        Ok(serde_json::from_slice(&saved)?)
    }

    pub(super) fn save(&self) -> anyhow::Result<()> {
        fs::create_dir_all(repository_root().join("target"))?;
        Ok(fs::write(Self::path(), serde_json::to_string(self)?)?)
    }

    /// Windlass and its first peer in each headline scenario.
    pub(super) fn headline(&self) -> impl Iterator<Item = (&Series, &Series)> {
        Name::HEADLINE
            .iter()
            .filter_map(|name| self.scenarios.get(name)?.pairs().next())
    }

    pub(super) fn write_docs(&self) -> anyhow::Result<()> {
        let page = repository_root().join("docs/guides/performance.md");
        write_figures(&page, &tables::markdown(self))?;
        write_figures(
            &repository_root().join("README.md"),
            &tables::headline(self),
        )?;
        Ok(fs::write(page.with_extension("svg"), picture::svg(self))?)
    }

    fn path() -> PathBuf {
        repository_root().join("target/bench.json")
    }
}

fn write_figures(path: &Path, figures: &str) -> anyhow::Result<()> {
    let page = fs::read_to_string(path)?;
    let (before, after) = page
        .split_once(START)
        .and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)))
        .with_context(|| format!("{} lacks the lines {START:?} and {END:?}", path.display()))?;
    Ok(fs::write(
        path,
        format!("{before}{START}\n{figures}\n\n{END}{after}"),
    )?)
}
