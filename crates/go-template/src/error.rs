use std::fmt;

use crate::go::quote::quoted;

/// Endless recursion leaves thousands of like frames; this many are kept at each end.
const FRAMES_AT_EACH_END: usize = 8;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ErrorKind {
    Syntax,
    Execution,
    /// The template's author asked for it, as with `fail`.
    Raised,
    /// One of the [`limits`](crate::limits) was passed. No function may swallow this.
    Limit,
}

/// Where a template stood when it failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    pub file: String,
    pub line: usize,
    /// Bytes from the start of the line, counted from 0.
    pub column: usize,
    pub template: String,
    /// The expression being evaluated.
    pub node: String,
    /// The function that failed, if one did.
    pub function: Option<&'static str>,
}

/// A failure to parse or run a template.
///
/// It displays as Go would word it, except that it quotes no value, since any value may be a
/// secret. Only a message that a template raises can hold one.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    go_message: Option<String>,
    syntax_location: Option<(String, usize)>,
    /// Innermost first.
    wrappers: Vec<Wrapper>,
}

#[derive(Clone, Debug)]
enum Wrapper {
    Frame(Frame),
    Context(String),
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Execution, message.into())
    }

    /// An error whose message the template's author wrote.
    pub fn raised(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Raised, message.into())
    }

    /// An error that no function may swallow.
    pub fn limit(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Limit, message.into())
    }

    #[cold]
    pub(crate) fn of_kind(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            go_message: None,
            syntax_location: None,
            wrappers: Vec::new(),
        }))
    }

    /// Puts `context` and a colon in front of the text.
    #[must_use]
    pub fn context(self, context: impl Into<String>) -> Self {
        self.wrap(Wrapper::Context(context.into()))
    }

    pub(crate) fn with_go_message(mut self, message: String) -> Self {
        self.0.go_message = Some(message);
        self
    }

    pub(crate) fn in_frame(self, frame: Frame) -> Self {
        self.wrap(Wrapper::Frame(frame))
    }

    pub(crate) fn on_line(mut self, file: &str, line: usize) -> Self {
        self.0.syntax_location = Some((file.to_owned(), line));
        self
    }

    fn wrap(mut self, wrapper: Wrapper) -> Self {
        if self.0.wrappers.len() == 2 * FRAMES_AT_EACH_END {
            self.0.wrappers.remove(FRAMES_AT_EACH_END);
        }
        self.0.wrappers.push(wrapper);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The innermost cause, without any location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The innermost cause in Go's own words, which may quote a value. It is for the functions
    /// that return an error to the template as a value.
    pub fn go_message(&self) -> &str {
        self.0.go_message.as_deref().unwrap_or(self.message())
    }

    /// The file and line of a fault found while parsing.
    pub fn syntax_location(&self) -> Option<(&str, usize)> {
        self.0
            .syntax_location
            .as_ref()
            .map(|(file, line)| (file.as_str(), *line))
    }

    /// The templates that were running, outermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.0
            .wrappers
            .iter()
            .rev()
            .filter_map(|wrapper| match wrapper {
                Wrapper::Frame(frame) => Some(frame),
                Wrapper::Context(_) => None,
            })
    }

    /// For the functions that answer a failure with a default, which a limit must get past.
    pub(crate) fn swallow<T>(self, default: T) -> Result<T, Self> {
        if self.kind() == ErrorKind::Limit {
            Err(self)
        } else {
            Ok(default)
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            file,
            line,
            column,
            template,
            node,
            function,
        } = self;
        write!(
            f,
            "template: {file}:{line}:{column}: executing {} at <{node}>",
            quoted(template)
        )?;
        function.map_or(Ok(()), |function| write!(f, ": error calling {function}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for wrapper in self.0.wrappers.iter().rev() {
            match wrapper {
                Wrapper::Frame(frame) => write!(f, "{frame}: ")?,
                Wrapper::Context(context) => write!(f, "{context}: ")?,
            }
        }
        if let Some((file, line)) = self.syntax_location() {
            write!(f, "template: {file}:{line}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
