//! The CLI's commands. Each must succeed, unless its name ends in `_error`.

use super::{Running, Workspace};
use crate::{Output, Process};

impl Workspace {
    /// Starts any command in the background.
    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::new(Process::spawn(self.command(arguments)), self.handle.clone())
    }

    /// Runs any command, whether or not it succeeds.
    pub fn run(&self, arguments: &[&str]) -> Output {
        self.start(arguments).wait()
    }

    pub fn start_apply(&self) -> Running {
        self.start(&["apply", "-auto-approve"])
    }

    pub fn start_destroy(&self) -> Running {
        self.start(&["destroy", "-auto-approve"])
    }

    #[track_caller]
    pub fn apply(&self) -> Output {
        self.start_apply().wait().assert_success()
    }

    #[track_caller]
    pub fn apply_error(&self) -> Output {
        self.start_apply().wait().assert_failure()
    }

    #[track_caller]
    pub fn destroy(&self) -> Output {
        self.start_destroy().wait().assert_success()
    }

    #[track_caller]
    pub fn destroy_error(&self) -> Output {
        self.start_destroy().wait().assert_failure()
    }

    #[track_caller]
    pub fn plan_error(&self) -> Output {
        self.run(&["plan"]).assert_failure()
    }

    #[track_caller]
    pub fn assert_empty_plan(&self) -> Output {
        let output = self.run(&["plan", "-detailed-exitcode"]);
        assert!(output.success(), "expected an empty plan from {output}");
        output
    }

    #[track_caller]
    pub fn refresh(&self) -> Output {
        self.run(&["apply", "-refresh-only", "-auto-approve"])
            .assert_success()
    }

    #[track_caller]
    pub fn import(&self, address: &str, id: impl AsRef<str>) -> Output {
        self.run(&["import", address, id.as_ref()]).assert_success()
    }
}
