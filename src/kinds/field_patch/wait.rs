//! Waits for one object.

use anyhow::{Result, bail};
use kube_ops::{Error, ObjectRef, Session, Test, Verdict};
use serde_json::Value;

use crate::kinds::object_set::failure;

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
