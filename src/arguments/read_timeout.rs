//! The argument `timeout` of everything that only reads.

use std::time::Duration;

use anyhow::Result;
use kube_client::Session;
use protocol::Model;

use crate::provider::Call;

#[derive(Model)]
pub(crate) struct ReadTimeout {
    /// The seconds to spend waiting and retrying.
    #[attribute(default = 300, range = 1..)]
    timeout: u64,
}

impl ReadTimeout {
    pub(crate) fn session(&self, call: &Call) -> Result<Session> {
        let (cluster, timeout) = (
            call.provider().cluster()?,
            Duration::from_secs(self.timeout),
        );
        Ok(cluster.session(call.cancel().clone(), timeout))
    }
}
