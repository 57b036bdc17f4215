//! YAML text that is parsed once, and only when its objects are needed.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use kube_client::ObjectRef;
use kube_ops::{Document, Object, parse_documents};
use protocol::Model;

#[derive(Model)]
#[attribute(parse)]
pub(crate) struct Documents {
    text: String,
    parsed: OnceLock<Result<Vec<Document>, String>>,
}

impl Documents {
    pub(crate) fn objects(&self) -> Result<Vec<Object>> {
        Ok(self
            .documents()?
            .iter()
            .map(|document| document.object.clone())
            .collect())
    }

    /// `references` are those of the documents, in their order, with their namespaces filled in.
    pub(crate) fn check_distinct(&self, references: &[ObjectRef]) -> Result<()> {
        let mut seen = HashMap::new();
        for (document, object) in self.documents()?.iter().zip(references) {
            if let Some(first) = seen.insert(object.key(), document) {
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
            parse_documents(&self.text).map_err(|error| format!("{:#}", anyhow!(error)))
        });
        parsed
            .as_deref()
            .map_err(|problem| anyhow!("Invalid manifest\n{problem}"))
    }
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
