//! A user's machine: a home folder, in which each `Sources` stands for one provider process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use helm_source::{ChartRef, Environment, Error, Resolved, Sources};
use tempfile::TempDir;
use testbed::{Chart, Program};

pub(crate) const USERNAME: &str = "reader";
pub(crate) const PASSWORD: &str = "p@ss:w/rd 1";

pub(crate) struct Machine {
    home: TempDir,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let home = testbed::scratch();
        let variables = [
            ("WINDLASS_CACHE_DIR", "cache"),
            ("HELM_CONFIG_HOME", "helm"),
            ("HELM_DATA_HOME", "helm"),
            ("DOCKER_CONFIG", "docker"),
        ];
        Self {
            variables: variables
                .map(|(name, folder)| (name, home.path().join(folder)))
                .into(),
            home,
        }
    }

    pub(crate) fn set(&mut self, name: &'static str, value: impl Into<PathBuf>) {
        self.variables.push((name, value.into()));
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[cfg(unix)]
    pub(crate) fn script(&self, relative: &str, body: &str) {
        use std::os::unix::fs::PermissionsExt;
        let path = self.write(relative, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn environment(&self) -> Environment {
        self.variables.iter().cloned().collect()
    }

    pub(crate) fn process(&self) -> Sources {
        Sources::new(Vec::new()).with_environment(self.environment())
    }

    pub(crate) async fn resolve(&self, reference: &ChartRef) -> Resolved {
        self.process()
            .resolve(reference)
            .await
            .unwrap_or_else(|error| panic!("{error}"))
    }

    pub(crate) async fn version(&self, reference: &ChartRef) -> String {
        self.resolve(reference).await.pin.version
    }

    /// Expects a failure whose message has `text` and not the password.
    pub(crate) async fn refuses(&self, reference: &ChartRef, text: &str) -> Error {
        let error = self.process().resolve(reference).await.unwrap_err();
        assert!(
            error.to_string().contains(text),
            "{text:?} is not in: {error}"
        );
        assert!(
            !format!("{error} {error:?} {reference:?}").contains("w/rd"),
            "{error}"
        );
        error
    }

    pub(crate) fn helm(&self, arguments: &[&str]) {
        self.try_helm(arguments).assert_success();
    }

    pub(crate) fn try_helm(&self, arguments: &[&str]) -> testbed::Output {
        let mut command = Program::Helm.command();
        command
            .args(arguments)
            .envs(self.variables.clone())
            .current_dir(self.home.path());
        testbed::run(command)
    }

    pub(crate) fn add_private_repository(&self, name: &str, url: &str) {
        let login = ["--username", USERNAME, "--password", PASSWORD];
        self.helm(&[["repo", "add", name, url], login].concat());
    }

    /// Runs the calling test again in a process of its own, with this machine's variables.
    pub(crate) fn run_alone(&self, task: &str) -> String {
        let test = std::thread::current().name().unwrap().to_owned();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--exact", &test, "--nocapture"])
            .env_clear()
            .envs(self.variables.clone())
            .env("TASK", task);
        let output = testbed::run(command);
        output
            .assert_success()
            .assert_contains("1 passed")
            .stdout
            .clone()
    }
}

/// What `run_alone` asked of this process.
pub(crate) fn task() -> Option<String> {
    std::env::var("TASK")
        .ok()
        .filter(|_| std::env::var_os("WINDLASS_CACHE_DIR").is_some())
}

pub(crate) fn web(version: &str) -> Chart {
    Chart::new("web")
        .version(version)
        .values("message: hello\n")
}

pub(crate) fn chart(chart: impl AsRef<Path>) -> ChartRef {
    ChartRef {
        chart: chart.as_ref().display().to_string(),
        ..ChartRef::default()
    }
}

pub(crate) fn web_in(repository: &str, version: &str) -> ChartRef {
    ChartRef {
        repository: Some(repository.to_owned()),
        version: Some(version.to_owned()),
        ..chart("web")
    }
}

pub(crate) fn logged_in(reference: ChartRef) -> ChartRef {
    ChartRef {
        username: Some(USERNAME.to_owned()),
        password: Some(PASSWORD.to_owned()),
        ..reference
    }
}
