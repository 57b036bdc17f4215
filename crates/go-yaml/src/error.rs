use crate::events::Mark;

/// Why a text is not YAML. It never quotes the text, which may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {problem}{hint}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    pub problem: String,
    /// Empty, or a likely cause to follow the problem.
    pub(crate) hint: &'static str,
    pub(crate) offset: usize,
    pub(crate) stage: Stage,
}

/// Which part of the parser gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Characters,
    Tokens,
    Structure,
    Values,
    Limits,
}

impl Error {
    pub(crate) fn new(stage: Stage, mark: Mark, problem: impl Into<String>) -> Self {
        Self {
            line: mark.line + 1,
            column: mark.column + 1,
            problem: problem.into(),
            hint: "",
            offset: mark.offset,
            stage,
        }
    }

    /// Whether the text passed one of this crate's limits, and may well be valid.
    pub fn is_limit(&self) -> bool {
        self.stage == Stage::Limits
    }

    /// The error as Go words it, for templates that print it.
    pub fn go_message(&self) -> String {
        // Go names no line for the first, and is one short in errors of structure.
        match self.stage {
            Stage::Tokens if self.line > 1 => format!("yaml: line {}: {}", self.line, self.problem),
            Stage::Structure if self.line > 1 => {
                format!("yaml: line {}: {}", self.line - 1, self.problem)
            }
            _ => format!("yaml: {}", self.problem),
        }
    }
}
