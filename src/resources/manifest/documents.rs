//! The text of a manifest, read once and only when its objects are needed.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use kube_ops::{Document, Object, ObjectRef, parse_documents};
use protocol::Model;

#[derive(Model)]
#[attribute(parse)]
pub(crate) struct Documents {
    text: String,
    parsed: OnceLock<Result<Vec<Document>, String>>,
}

impl Documents {
    pub(super) fn objects(&self) -> Result<Vec<Object>> {
        Ok(self
            .documents()?
            .iter()
            .map(|document| document.object.clone())
            .collect())
    }

    /// `references` are those of the documents, in their order, with their namespaces filled in.
    pub(super) fn check_distinct(&self, references: &[ObjectRef]) -> Result<()> {
        let mut seen = HashMap::new();
        for (document, object) in self.documents()?.iter().zip(references) {
            if let Some(first) = seen.insert(
                (
                    object.group(),
                    &object.kind,
                    &object.namespace,
                    &object.name,
                ),
                document,
            ) {
                bail!(
                    "The same object is given twice\n{object} is in document {} (line {}) and in document {} (line {}). \
                     Remove or rename one.",
                    first.number,
                    first.line,
                    document.number,
                    document.line
                );
            }
        }
        Ok(())
    }

    fn documents(&self) -> Result<&[Document]> {
        let parsed = self.parsed.get_or_init(|| {
            let documents =
                parse_documents(&self.text).map_err(|error| format!("{:#}", anyhow!(error)))?;
            match second_kind(&self.text) {
                Some(line) => Err(format!(
                    "line {line} gives its document a second kind; put `---` between objects"
                )),
                None => Ok(documents),
            }
        });
        parsed
            .as_deref()
            .map_err(|problem| anyhow!("Invalid manifest\n{problem}"))
    }
}

/// Files that are joined without `---` are valid YAML, in which the later object replaces the earlier.
fn second_kind(text: &str) -> Option<usize> {
    let mut has_kind = false;
    (1..).zip(text.lines()).find_map(|(number, line)| {
        has_kind &= !line.starts_with("---");
        (line.starts_with("kind:") && std::mem::replace(&mut has_kind, true)).then_some(number)
    })
}

impl FromStr for Documents {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self {
            text: text.to_owned(),
            parsed: OnceLock::new(),
        })
    }
}

impl fmt::Display for Documents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
