//! Takes over entries that are in `aws-auth` already.

use anyhow::{Context, Result};
use protocol::{Object, State};
use serde_json::{Value, json};

use super::arguments::without_path;
use super::config_map::AwsAuth;
use super::entry::{Entry, List};
use super::membership::{Membership, read_map};
use super::{Arguments, ClusterAuth, Outputs, SUBJECT};
use crate::kinds::object_set::failure;
use crate::provider::Call;

pub(super) async fn entries(call: &Call, id: &str) -> Result<State<ClusterAuth>> {
    let session = Arguments::from_json(json!({}))?.oversight.session(call)?;
    let map = AwsAuth::new(
        read_map(&session)
            .await
            .map_err(|error| failure(SUBJECT, &error))?,
    )?;
    let find = |principal: &str| {
        let found = map
            .find(without_path(principal.trim()).to_lowercase())
            .last()
            .cloned();
        found.with_context(|| {
            format!("aws-auth has no entry for {principal}\nThe ID lists ARNs and accounts, separated by commas.")
        })
    };
    let found = id.split(',').map(find).collect::<Result<Vec<_>>>()?;
    let of = |list| -> Value {
        found
            .iter()
            .filter(|entry| entry.list == list)
            .map(|entry| entry.value.clone())
            .collect()
    };
    let arguments = Arguments::from_json(
        json!({ "roles": of(List::Roles), "users": of(List::Users), "accounts": of(List::Accounts) }),
    )?;
    let id = map
        .holder_of(&found.iter().map(Entry::key).collect())
        .cloned()
        .unwrap_or_else(|| map.new_holder(&found));
    let keys = found
        .iter()
        .filter(|entry| !entry.admits_nodes())
        .map(Entry::key)
        .collect();
    Ok(State::new(
        arguments,
        Outputs {
            id,
            drift: Vec::new(),
        },
        Membership {
            keys,
            ..Membership::default()
        },
    ))
}
