//! A Certificate's `status`, and what it says about readiness.

use kube_ops::Verdict;
use protocol::Model;
use serde::Deserialize;
use serde_json::Value;

#[derive(Model, Deserialize, Default)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    /// The conditions `Ready` and `Issuing`.
    #[serde(default)]
    conditions: Vec<Condition>,
    /// When the stored certificate becomes valid.
    not_before: Option<String>,
    /// When the stored certificate expires.
    not_after: Option<String>,
    /// When the next renewal is due, if one is planned.
    renewal_time: Option<String>,
    /// Rises with each issuance.
    revision: Option<i64>,
    /// When the last issuance failed. A success clears it.
    last_failure_time: Option<String>,
    /// How many issuances in a row have failed.
    failed_issuance_attempts: Option<i64>,
    /// The Secret that holds the next private key during an issuance.
    next_private_key_secret_name: Option<String>,
    /// What an ACME issuer reports.
    acme: Option<Acme>,
}

#[derive(Model, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "camelCase")]
struct Condition {
    /// `Ready` or `Issuing`.
    r#type: String,
    /// `True`, `False` or `Unknown`.
    status: String,
    /// The cause, in a word.
    reason: Option<String>,
    /// The cause, in a sentence.
    message: Option<String>,
    /// When `status` last changed.
    last_transition_time: Option<String>,
    /// The generation of the Certificate that the condition describes.
    observed_generation: Option<i64>,
}

#[derive(Model, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
struct Acme {
    /// The CA's advice on when to renew.
    ari: Option<RenewalAdvice>,
}

#[derive(Model, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "camelCase")]
struct RenewalAdvice {
    /// When the CA suggests renewing.
    suggested_window: Option<Window>,
    /// A page that explains the suggestion.
    #[serde(rename = "explanationURL")]
    explanation_url: Option<String>,
    /// When the CA was last asked.
    last_checked: Option<String>,
    /// When it will next be asked.
    next_check: Option<String>,
    /// Why the last request failed.
    last_error: Option<String>,
}

#[derive(Model, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
struct Window {
    /// The earliest time.
    start: String,
    /// The latest time.
    end: String,
}

/// Whether the stored certificate matches the present `spec`. `Ready` alone may be about the last.
pub(super) fn issued(certificate: &Value) -> Verdict {
    let status = Status::deserialize(&certificate["status"]).unwrap_or_default();
    let generation = certificate["metadata"]["generation"].as_i64();
    let current = |name: &str| {
        let mut conditions = status.conditions.iter();
        conditions.find(|found| found.r#type == name && found.observed_generation >= generation)
    };
    let message = |condition: &Condition| condition.message.clone().unwrap_or_default();
    let issuing = status
        .conditions
        .iter()
        .find(|found| found.r#type == "Issuing" && found.status == "True");
    match (issuing, current("Issuing"), current("Ready")) {
        (Some(issuing), _, _) => {
            Verdict::Pending(format!("an issuance is in progress: {}", message(issuing)))
        }
        (_, _, Some(ready)) if ready.status == "True" => Verdict::Ready,
        // The reason for a denied or invalid request is whatever its approver or issuer wrote, so every
        // reason but success counts. cert-manager tries again after an hour at the soonest.
        (_, Some(ended), _)
            if ended.status == "False" && ended.reason.as_deref() != Some("Issued") =>
        {
            Verdict::Failed(format!("the issuance failed: {}", message(ended)))
        }
        (_, _, Some(unready)) => Verdict::Pending(format!("it is not ready: {}", message(unready))),
        _ => Verdict::Pending("cert-manager has not reported on its present spec".into()),
    }
}
