//! The provider, and what each call gets from it.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::model::{Object, Partial};
use crate::report::Report;

/// What the resources of one `provider` block share.
pub trait Provider: Sized + Send + Sync + 'static {
    type Settings: Object;

    /// The crates whose events go to Terraform's log. Others are left out, since a library may log
    /// whole requests and responses.
    const LOGGED_CRATES: &'static [&'static str];

    /// Checks the settings against each other.
    fn validate(_settings: &Partial<Self::Settings>, _report: &Report) -> Result<()> {
        Ok(())
    }

    /// Makes the provider. Secrets registered with `report`, now or later, are kept in every call.
    fn configure(settings: &Partial<Self::Settings>, report: &Report) -> Result<Self>;

    /// Hears that Terraform is loading a stored resource, which it will refresh or change in a moment.
    fn anticipate(&self) {}

    /// Whether enough of the settings is known to refresh. If not, state is kept as it is.
    fn can_refresh(&self) -> bool {
        true
    }
}

/// One call from Terraform to a configured provider. It derefs to the call's [`Report`].
pub struct Call<P> {
    provider: Arc<P>,
    cancel: CancellationToken,
    report: Report,
}

impl<P> Call<P> {
    pub fn new(provider: Arc<P>, cancel: CancellationToken, report: Report) -> Self {
        Self {
            provider,
            cancel,
            report,
        }
    }

    /// The same call with a report of its own, which starts with the secrets known so far and which no one reads.
    #[must_use]
    pub fn isolated(&self) -> Self {
        Self {
            report: self.report.for_another_call(),
            ..self.clone()
        }
    }

    pub fn provider(&self) -> &Arc<P> {
        &self.provider
    }

    /// Cancelled when the user interrupts Terraform, and when Terraform is gone.
    pub fn cancel(&self) -> &CancellationToken {
        &self.cancel
    }
}

impl<P> Clone for Call<P> {
    fn clone(&self) -> Self {
        Self {
            provider: Arc::clone(&self.provider),
            cancel: self.cancel.clone(),
            report: self.report.clone(),
        }
    }
}

impl<P> Deref for Call<P> {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}
