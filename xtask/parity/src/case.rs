use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use aws_lc_rs::digest;
use helm_chart::{Chart, Offline, RenderOptions, Values};

pub(crate) const RELEASE: &str = "rel";
pub(crate) const NAMESPACE: &str = "ns";
pub(crate) const KUBE_VERSION: &str = "1.34.3";

/// What was printed, or why nothing was.
pub(crate) type Answer = Result<String, String>;

pub(crate) struct Case {
    pub name: String,
    pub chart: PathBuf,
    pub values: Option<PathBuf>,
    /// Of every file in the chart's folder.
    pub fingerprint: String,
}

impl Case {
    pub(crate) fn find(charts: &Path, name_part: &str) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for chart in entries(charts)?
            .into_iter()
            .filter(|chart| chart.join("Chart.yaml").is_file())
        {
            let mut files = vec![None];
            if chart.join("ci").is_dir() {
                let is_values = |file: &PathBuf| {
                    file_name(file).contains("values")
                        && file
                            .extension()
                            .is_some_and(|extension| extension == "yaml")
                };
                files.extend(
                    entries(&chart.join("ci"))?
                        .into_iter()
                        .filter(is_values)
                        .map(Some),
                );
            }
            let name = |values: Option<&Path>| {
                format!(
                    "{}/{}",
                    file_name(&chart),
                    values.map_or("defaults".into(), file_name)
                )
            };
            files.retain(|values| name(values.as_deref()).contains(name_part));
            if files.is_empty() {
                continue;
            }
            let mut digest = digest::Context::new(&digest::SHA256);
            add_files(&mut digest, &chart)?;
            let fingerprint = hex::encode(&digest.finish().as_ref()[..8]);
            for values in files {
                cases.push(Self {
                    name: name(values.as_deref()),
                    chart: chart.clone(),
                    values,
                    fingerprint: fingerprint.clone(),
                });
            }
        }
        Ok(cases)
    }

    /// Our answer, and the steps of its costliest template.
    pub(crate) fn render(&self) -> (Answer, usize) {
        let mut steps = 0;
        let mut render = || -> Result<String> {
            let values = match &self.values {
                Some(file) => Values::from_yaml(fs::read(file)?)?,
                None => Values::default(),
            };
            let options = RenderOptions {
                name: RELEASE.into(),
                namespace: NAMESPACE.into(),
                ..RenderOptions::default()
            };
            let cluster = Offline {
                kube_version: KUBE_VERSION.parse()?,
                ..Offline::default()
            };
            let rendered = Chart::load(&self.chart)?.render(&values, &options, &cluster)?;
            steps = rendered.most_steps;
            Ok(rendered.template_output(false, &[])?)
        };
        (render().map_err(|error| error.to_string()), steps)
    }
}

fn add_files(digest: &mut digest::Context, folder: &Path) -> Result<()> {
    for path in entries(folder)? {
        digest.update(format!("\0{}\0", file_name(&path)).as_bytes());
        if path.is_dir() {
            add_files(digest, &path)?;
        } else if path.is_file() {
            digest.update(
                &fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?,
            );
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = paths.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
