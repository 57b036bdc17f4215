//! What a finished program printed, with assertions that show all of it on failure.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    /// `None` when a signal ended the program.
    pub code: Option<i32>,
    pub elapsed: Duration,
    pub(super) command: String,
}

impl Output {
    pub fn success(&self) -> bool {
        self.code == Some(0)
    }

    /// Standard output, then standard error.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    /// Ignores line wrapping and runs of spaces.
    pub fn contains(&self, text: impl AsRef<str>) -> bool {
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        unwrapped(&self.text()).contains(&unwrapped(text.as_ref()))
    }

    #[track_caller]
    #[expect(
        clippy::return_self_not_must_use,
        reason = "the result is only for chaining"
    )]
    pub fn assert_success(self) -> Self {
        assert!(self.success(), "expected success from {self}");
        self
    }

    #[track_caller]
    #[expect(
        clippy::return_self_not_must_use,
        reason = "the result is only for chaining"
    )]
    pub fn assert_failure(self) -> Self {
        assert!(!self.success(), "expected failure from {self}");
        self
    }

    #[track_caller]
    pub fn assert_contains(&self, text: impl AsRef<str>) -> &Self {
        let text = text.as_ref();
        assert!(self.contains(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn assert_lacks(&self, text: impl AsRef<str>) -> &Self {
        let text = text.as_ref();
        assert!(!self.contains(text), "expected no {text:?} from {self}");
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => writeln!(f, "`{}`, which exited with {code}:", self.command)?,
            None => writeln!(f, "`{}`, which was killed:", self.command)?,
        }
        f.write_str(&self.text())
    }
}
