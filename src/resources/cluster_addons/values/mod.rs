//! From arguments to each chart's values. `make addons` checks that the charts read every one.

pub(super) mod aws;
pub(super) mod consoles;
pub(super) mod ingress;
pub(super) mod logging;
pub(super) mod metrics;

use serde_json::{Value, json};

use super::arguments::Arguments;
use super::catalogue::Addon;

/// The name is fixed, whatever the release is called, since the role's trust policy names it.
fn service_account(arguments: &Arguments, addon: Addon, name: &str) -> Value {
    let mut account = json!({"name": name});
    if let Some(role) = arguments.role_arns.get(&addon) {
        account["annotations"] = json!({"eks.amazonaws.com/role-arn": role});
    }
    account
}

fn from_field(variable: &str, field: &str) -> Value {
    json!({"name": variable, "valueFrom": {"fieldRef": {"fieldPath": field}}})
}

/// The prefix of the cluster's log groups, where Container Insights looks for them.
fn log_groups(arguments: &Arguments) -> String {
    format!("/aws/containerinsights/{}", arguments.cluster_name)
}
