//! A folder that holds one folder per chart.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, ensure};
use testbed::{Program, Repository, scratch};

#[derive(Clone)]
pub(crate) struct ChartFolder {
    pub(crate) path: PathBuf,
    /// The folder's own name, which is unique where the chart's is not.
    pub(crate) label: String,
    pub(crate) name: String,
    pub(crate) version: String,
    /// The text of `Chart.yaml`.
    pub(crate) metadata: String,
}

impl ChartFolder {
    pub(crate) fn all_in(parent: &Path) -> anyhow::Result<Vec<Self>> {
        let entries =
            fs::read_dir(parent).with_context(|| format!("reading {}", parent.display()))?;
        let mut charts = Vec::new();
        for entry in entries {
            let path = path::absolute(entry?.path())?;
            if let Ok(metadata) = fs::read_to_string(path.join("Chart.yaml")) {
                charts.push(Self::new(path, metadata));
            }
        }
        ensure!(
            !charts.is_empty(),
            "no folder in {} has a Chart.yaml",
            parent.display()
        );
        charts.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(charts)
    }

    fn new(path: PathBuf, metadata: String) -> Self {
        // A broken Chart.yaml is for whoever uses the chart to report.
        let fields = go_yaml::parse(&metadata).unwrap_or_default();
        let field = |name: &str| go_yaml::scalar_text(&fields[name]).unwrap_or_default();
        Self {
            label: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            name: field("name"),
            version: field("version"),
            path,
            metadata,
        }
    }

    pub(crate) fn publish(&self, repository: &Repository) -> anyhow::Result<()> {
        let folder = scratch();
        let mut package = Program::Helm.command();
        package.current_dir(&folder).arg("package").arg(&self.path);
        let output = testbed::run(package);
        ensure!(output.success(), "{output}");
        let archive = fs::read(
            folder
                .path()
                .join(format!("{}-{}.tgz", self.name, self.version)),
        )?;
        repository.publish_archive(&self.name, &self.version, archive);
        Ok(())
    }
}
