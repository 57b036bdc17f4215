//! Helm's answers, kept on disk so that a rerun costs only our own renders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::case::{Answer, Case, KUBE_VERSION, NAMESPACE, RELEASE};

pub(crate) struct Helm {
    program: PathBuf,
    pub version: String,
    cache: PathBuf,
}

impl Helm {
    pub(crate) fn new(program: PathBuf, cache: &Path) -> Result<Self> {
        let output = Command::new(&program)
            .args(["version", "--template", "{{.Version}}"])
            .output();
        let output = output.with_context(|| {
            format!("cannot run {}; name a Helm with --helm", program.display())
        })?;
        ensure!(
            output.status.success(),
            "{} did not tell its version",
            program.display()
        );
        let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        Ok(Self {
            program,
            cache: cache.join(&version),
            version,
        })
    }

    /// The answers of at least `runs` runs.
    pub(crate) fn answers(&self, case: &Case, runs: usize) -> Result<Vec<Answer>> {
        let file = self
            .cache
            .join(format!("{}.{}.json", case.name, case.fingerprint));
        let cached = fs::read(&file)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        let mut answers: Vec<Answer> = cached.unwrap_or_default();
        if answers.len() < runs {
            while answers.len() < runs {
                // Lets the clock move on, for charts that print the time.
                if answers.len() == 2 {
                    thread::sleep(Duration::from_secs(1));
                }
                answers.push(self.template(case)?);
            }
            fs::create_dir_all(file.parent().unwrap_or(&self.cache))?;
            fs::write(&file, serde_json::to_vec(&answers)?)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(answers)
    }

    fn template(&self, case: &Case) -> Result<Answer> {
        let mut command = Command::new(&self.program);
        command
            .args(["template", RELEASE])
            .arg(std::path::absolute(&case.chart)?);
        command.args(["--namespace", NAMESPACE, "--kube-version", KUBE_VERSION]);
        if let Some(values) = &case.values {
            command.arg("--values").arg(values);
        }
        // The user's own kubeconfig, plugins and settings stay out of it.
        let home = self.cache.join("empty-home");
        let output = command
            .env_clear()
            .env("HOME", home)
            .output()
            .context("cannot run Helm")?;
        ensure!(
            output.status.code().is_some(),
            "Helm was stopped on {}: {}",
            case.name,
            output.status
        );
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&output.stderr))
        })
    }
}
