use backon::ExponentialBackoff;

use super::Session;
use crate::{Result, request::delays};

/// Growing pauses for a loop that tries again until its session's deadline.
pub struct Backoff(ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        Self(delays())
    }
}

impl Backoff {
    /// Pauses, and says whether there was time left to do so.
    pub async fn pause(&mut self, session: &Session) -> Result<bool> {
        let delay = self.0.next().unwrap_or_default();
        let delay = session.requester.within_deadline(delay);
        session.sleep(delay.unwrap_or_default()).await?;
        Ok(delay.is_some())
    }
}
