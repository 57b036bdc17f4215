//! Shows in a plan what its apply will do.

use kube_ops::Detail;

use super::{Context, warn};

/// What an apply will do to one set of objects, release or ConfigMap.
pub(crate) struct Preview {
    pub(crate) subject: String,
    /// The words that follow the subject, such as "will be upgraded".
    pub(crate) predicate: &'static str,
    /// An empty paragraph is left out.
    pub(crate) paragraphs: Vec<String>,
}

impl Preview {
    pub(super) fn show(mut self, context: &Context, follows_failure: bool) {
        if follows_failure {
            self.paragraphs.push(
                "The last apply did not finish. This one also puts right what it changed."
                    .to_owned(),
            );
        }
        self.paragraphs.retain(|paragraph| !paragraph.is_empty());
        if context.detail() != Detail::Off {
            warn(context, self.subject, self.predicate, &self.paragraphs);
        }
    }
}
