//! One file of a module.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hcl_edit::structure::{Block, Body};
use serde_json::Value;

use crate::Error;
use crate::syntax::{Span, parse};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct File {
    /// The path to show, which is not a link if the file is within the folder being migrated.
    pub(crate) path: PathBuf,
    pub(crate) real_path: PathBuf,
    /// The byte order mark, if the file has one. It is not part of `text`.
    pub(crate) mark: &'static str,
    pub(crate) text: String,
    /// A file in JSON has an empty body.
    pub(crate) body: Body,
    json: Value,
    pub(crate) role: Role,
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Ordinary,
    /// Terraform merges its blocks into those of other files.
    Override,
    Json,
    /// It is reached by a link, and other modules may use it.
    Outside,
}

impl Role {
    /// Why the blocks of such a file are not converted.
    pub(crate) fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::Ordinary => None,
            Self::Override => Some("an override file"),
            Self::Json => Some("a file in JSON"),
            Self::Outside => Some("a link to a file outside the folder being migrated"),
        }
    }

    pub(crate) fn is_editable(self) -> bool {
        matches!(self, Self::Ordinary | Self::Override)
    }
}

/// Whether Terraform or OpenTofu loads a file of this name.
pub(crate) fn is_configuration(name: &str) -> bool {
    let extension = Path::new(name.strip_suffix(".json").unwrap_or(name)).extension();
    !name.starts_with('.')
        && extension.is_some_and(|extension| extension == "tf" || extension == "tofu")
}

impl File {
    pub(crate) fn read(path: PathBuf, real_path: PathBuf, is_outside: bool) -> Result<Self, Error> {
        let text = fs::read_to_string(&real_path).map_err(Error::reading(&path))?;
        let mut file = Self::new(path, real_path, &text);
        let syntax = |line, problem| Error::Syntax {
            path: file.path.clone(),
            line,
            problem,
        };
        let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
        if file
            .path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            file.json = serde_json::from_str(&file.text)
                .map_err(|error| syntax(error.line(), "invalid JSON".to_owned()))?;
            file.role = Role::Json;
            return Ok(file);
        }
        file.body = parse(&file.text)
            .map_err(|error| syntax(error.location().line(), error.message().to_owned()))?;
        if is_outside {
            file.role = Role::Outside;
        } else if stem == "override" || stem.ends_with("_override") {
            file.role = Role::Override;
        }
        Ok(file)
    }

    pub(crate) fn new(path: PathBuf, real_path: PathBuf, text: &str) -> Self {
        let mark = if text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        let text = text[mark.len()..].to_owned();
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Self {
            path,
            real_path,
            mark,
            text,
            body: Body::new(),
            json: Value::Null,
            role: Role::Ordinary,
            line_starts,
        }
    }

    pub(crate) fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.body.get_blocks(kind)
    }

    /// The keys below a path of keys in a JSON file, where any level may also be a list of objects.
    pub(crate) fn json_keys(&self, path: &[&str]) -> impl Iterator<Item = &str> + use<'_> {
        fn each(value: &Value) -> &[Value] {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
        }
        let found = path.iter().fold(vec![&self.json], |found, key| {
            found
                .into_iter()
                .filter_map(|value| value.get(key))
                .flat_map(each)
                .collect()
        });
        found
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|object| object.keys().map(String::as_str))
    }

    /// The number of the line that holds the position `at`, from 1.
    pub(crate) fn line(&self, at: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= at)
    }

    /// The span of the lines that `span` touches, with their endings.
    pub(crate) fn whole_lines(&self, span: &Span) -> Span {
        let end = self.line_starts.get(self.line(span.end)).copied();
        self.line_starts[self.line(span.start) - 1]..end.unwrap_or(self.text.len())
    }

    /// The end of the line that holds the position `at`, before its ending.
    pub(crate) fn line_end(&self, at: usize) -> usize {
        at + self.text[at..].lines().next().map_or(0, str::len)
    }

    /// `code` with the line endings that the file has at the position `at`.
    pub(crate) fn with_endings(&self, at: usize, code: &str) -> String {
        let nearby = self.whole_lines(&(self.whole_lines(&(at..at)).start.saturating_sub(1)..at));
        if self.text[nearby].contains("\r\n") {
            code.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            code.to_owned()
        }
    }
}
