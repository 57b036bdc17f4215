//! Warns about what an apply would meet in the release's history, or remove from it.

use kube_ops::listing;

use crate::action::foreign_lock;
use crate::assess::{Assessment, not_ours};
use crate::context::Context;
use crate::error::Error;
use crate::state::State;
use crate::storage::LockState;

pub(super) async fn about_history(
    cx: &Context<'_>,
    assessment: &Assessment<'_>,
) -> Result<(), Error> {
    let history = &assessment.history;
    let Some(last) = history.last() else {
        return Ok(());
    };
    if let LockState::Foreign { age } = LockState::of(&last.meta, cx.session().now().await?) {
        cx.warn(foreign_lock(cx, history, &last.meta, age).to_string());
    }
    if assessment.state == State::Foreign {
        let condition = if cx.is_create {
            " unless it first removes the release of this name"
        } else {
            ""
        };
        let error = not_ours(cx, last);
        cx.warn(format!("The apply will fail{condition}. {error}"));
        return Ok(());
    }
    if let Some(serving) = history.serving()
        && !cx.last_applied.is_stored_in(&serving.meta)
    {
        let revision = serving.meta.revision;
        let (dropped, changed) = assessment.desired.lost_keys(&serving.record)?;
        if !changed.is_empty() {
            let keys = listing(changed);
            cx.warn(format!(
                "The upgrade changes these values of revision {revision}:\n{keys}"
            ));
        }
        if !dropped.is_empty() {
            let keys = listing(dropped);
            cx.warn(format!("Revision {revision} sets values that the configuration lacks, and the upgrade drops them. To keep one, add it to the values or to ignore_values:\n{keys}"));
        }
    }
    let (total, max_history) = (history.records.len(), cx.options.max_history);
    let excess = history.excess(max_history, |_| false).len();
    if cx.last_applied.spec.is_none() && excess > 0 {
        cx.warn(format!("The next upgrade deletes the oldest {excess} of the release's {total} revisions, since max_history is {max_history}. Set it to 0 to keep all."));
    }
    Ok(())
}
