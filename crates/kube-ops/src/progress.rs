//! Says in the provider's log what a wait is waiting for. Terraform itself shows only how long it has taken.

use std::time::Duration;

use tokio::time::Instant;

pub(crate) const REPEAT_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Progress {
    last: Option<(String, Instant)>,
}

impl Progress {
    /// Logs the line if it has changed, or was last logged a while ago.
    pub(crate) fn note(&mut self, line: String) {
        if self
            .last
            .as_ref()
            .is_none_or(|(last, at)| *last != line || at.elapsed() >= REPEAT_AFTER)
        {
            tracing::info!("{line}");
            self.last = Some((line, Instant::now()));
        }
    }
}
