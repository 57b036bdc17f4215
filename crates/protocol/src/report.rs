//! What one call has to tell the user, and what it must never tell.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::diagnostic::Diagnostic;
use crate::logging;
use crate::secrets::Secrets;
use crate::value::Value;

/// Collects the warnings, errors and secrets of one call. Clones share them.
#[derive(Clone, Default)]
pub struct Report(Arc<Mutex<Collected>>);

#[derive(Default)]
struct Collected {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    secrets: Secrets,
}

impl Report {
    pub fn warn(&self, warning: impl Into<Diagnostic>) {
        let warning = warning.into();
        self.collected().warnings.push(warning);
    }

    /// Makes the call fail when it returns, so that it can report several errors at once.
    pub fn error(&self, error: impl Into<Diagnostic>) {
        let error = error.into();
        self.collected().errors.push(error);
    }

    /// Keeps `secret` out of this call's diagnostics and out of the log, however it is encoded.
    pub fn secret(&self, secret: impl Into<String>) {
        let secret = Arc::<str>::from(secret.into());
        logging::conceal(&secret);
        self.collected().secrets.insert(secret);
    }

    /// Lets messages name this object, even if a secret has the same text as a part of its name.
    pub fn object(&self, kind: &str, namespace: Option<&str>, name: &str) {
        logging::spare_object(kind, namespace, name);
        self.collected().secrets.spare_object(kind, namespace, name);
    }

    /// Registers every string, number and boolean within `json` as a secret.
    pub fn secrets_in(&self, json: &serde_json::Value) {
        self.secrets_in_value(&json.into());
    }

    /// `text` with this call's secrets replaced, for an output.
    pub fn scrub(&self, text: &str) -> String {
        self.collected().secrets.scrub(text)
    }

    /// The errors so far, scrubbed.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let collected = self.collected();
        collected.scrubbed(&collected.errors)
    }

    /// The warnings so far, scrubbed.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let collected = self.collected();
        collected.scrubbed(&collected.warnings)
    }

    /// The errors and then the warnings so far, scrubbed.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        [self.errors(), self.warnings()].concat()
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.collected().errors.is_empty()
    }

    /// Records a failure. There is a value only if nothing at all has failed in this call.
    pub(crate) fn settle<T>(&self, result: anyhow::Result<T>) -> Option<T> {
        let value = result.map_err(|error| self.error(error)).ok();
        value.filter(|_| !self.has_errors())
    }

    pub(crate) fn secrets_in_value(&self, value: &Value) {
        match value.bare() {
            Value::String(text) => self.secret(&**text),
            Value::Number(number) => self.secret(number.to_string()),
            Value::Bool(truth) => self.secret(truth.to_string()),
            other => other
                .children()
                .for_each(|child| self.secrets_in_value(child)),
        }
    }

    /// An empty report that keeps the same secrets.
    pub(crate) fn for_another_call(&self) -> Self {
        let secrets = self.collected().secrets.clone();
        Self(Arc::new(Mutex::new(Collected {
            secrets,
            ..Collected::default()
        })))
    }

    fn collected(&self) -> MutexGuard<'_, Collected> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Collected {
    /// Summary and detail are scrubbed as one text, since a secret of several lines may span them.
    fn scrubbed(&self, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
        // Parts of a call that run side by side may meet the same fault.
        let mut seen = HashSet::new();
        diagnostics
            .iter()
            .filter(|diagnostic| seen.insert(*diagnostic))
            .map(|diagnostic| {
                Diagnostic::from_text(
                    &self.secrets.scrub(&diagnostic.to_string()),
                    diagnostic.path.clone(),
                )
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_message_is_told_once() {
        let report = Report::default();
        let [first, second] = ["first", "second"].map(|it| Diagnostic::new("Failed").detail(it));
        for error in [&first, &second, &first] {
            report.error(error.clone());
        }
        assert_eq!(report.errors(), [first, second]);
    }
}
