//! Finds one object, at once or when it passes some tests.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use kube_ops::{Error, ObjectRef, Session, Test, Verdict};
use protocol::Model;
use serde_json::Value;

use crate::object_set::failure;
use crate::provider::Call;
use crate::validated::{DnsLabel, not_empty};

#[derive(Model)]
pub(crate) struct Lookup {
    /// Which object to read.
    metadata: Name,
    /// Waits until the object exists and is ready. Without it, a missing object is an error.
    #[attribute(default)]
    pub wait: bool,
    /// The seconds to spend waiting and retrying.
    #[attribute(default = 300, range = 1..)]
    timeout: u64,
}

#[derive(Model)]
pub(crate) struct Name {
    /// The object's name.
    #[attribute(validate = not_empty)]
    name: String,
    /// The object's namespace. Without it, `default`; a cluster-scoped object has none.
    namespace: Option<DnsLabel>,
}

impl Lookup {
    /// With no tests, the object must be there already.
    pub(crate) async fn find(
        &self,
        call: &Call,
        api_version: &str,
        kind: &str,
        tests: &[Test],
    ) -> Result<Value> {
        let session = call
            .provider()
            .cluster()?
            .session(call.cancel().clone(), Duration::from_secs(self.timeout));
        let object = ObjectRef::new(
            api_version,
            kind,
            self.metadata.namespace.as_deref(),
            &self.metadata.name,
        );
        if !tests.is_empty() {
            return await_tests(&session, &object, tests).await;
        }
        let found = session
            .get(&object)
            .await
            .map_err(|error| failure(&object, &error))?;
        found.with_context(|| {
            format!(
                "{object} does not exist\nCheck its API version, kind, name and namespace. If something \
                 has yet to create it, set `wait = true`, or add `depends_on`."
            )
        })
    }
}

/// Watches an object until it passes every test. Neither it nor its kind need exist yet.
pub(crate) async fn await_tests(
    session: &Session,
    object: &ObjectRef,
    tests: &[Test],
) -> Result<Value> {
    let mut obstacle = String::from("it does not exist");
    let judge = |live: Option<&Value>| {
        let live = live?;
        match tests
            .iter()
            .map(|test| test.judge(live))
            .find(|verdict| !matches!(verdict, Verdict::Ready))
        {
            Some(Verdict::Failed(reason)) => Some(Err(reason)),
            Some(Verdict::Pending(reason)) => {
                obstacle = reason;
                None
            }
            _ => Some(Ok(live.clone())),
        }
    };
    match session.wait_until(object, judge).await {
        Ok(Ok(live)) => Ok(live),
        Ok(Err(reason)) => bail!("{object} will not become ready\nThe reason: {reason}"),
        Err(Error::TimedOut(_)) => {
            bail!(
                "{object} did not become ready\nWhen the time ran out: {obstacle}\n\nFix the cause, or raise `timeout`."
            )
        }
        Err(error) => Err(failure(object, &error)),
    }
}
