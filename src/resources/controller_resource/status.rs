//! The operator's verdict.

use kube_ops::Verdict;
use protocol::{Diagnostic, Model};
use serde::Deserialize;
use serde_json::Value;

#[derive(Model, Deserialize, Default)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// Whether the operator has merged the sizes into its manifest. It says nothing about the pod.
    healthy: bool,
    /// Why it has not.
    errors: Vec<String>,
    /// Unused for this kind.
    phase: Option<String>,
    /// The generation that the verdict is about. Operators from before September 2025 leave it at 0.
    observed_generation: i64,
}

impl Status {
    /// An apply waits for one verdict only, and the operator may change it later, as after its own upgrade.
    pub(super) fn caution(&self) -> Option<Diagnostic> {
        let detail = format!(
            "Its status has `healthy: false`, so the controller may not have these sizes. {}",
            self.errors.join("; ")
        );
        (!self.healthy).then(|| {
            Diagnostic::new("The operator refuses the controller resource")
                .detail(detail.trim_end())
        })
    }
}

pub(super) fn accepted(object: &Value) -> Verdict {
    let Ok(status) = Status::deserialize(&object["status"]) else {
        return Verdict::Pending("the operator has not answered".into());
    };
    let is_current = Some(status.observed_generation) >= object["metadata"]["generation"].as_i64();
    let is_undated = status.observed_generation == 0;
    let refusal = format!("the operator refused it: {}", status.errors.join("; "));
    match (status.healthy, is_current, is_undated) {
        (true, true, _) | (true, _, true) => Verdict::Ready,
        (false, true, _) => Verdict::Failed(refusal),
        // The refusal may be of the very spec that this apply has mended.
        (false, _, true) => Verdict::Pending(refusal),
        _ => Verdict::Pending("the operator has not answered the latest change".into()),
    }
}
