//! `windlass_cluster_auth`.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use protocol::{AttributePath, Diagnostic, Model, Object};
use serde_json::{Value, json};

use crate::kinds::aws_auth::{Entry, List, Principals, without_path};
use crate::validated::{AccountId, Arn, not_empty, validated_text};

/// Maps IAM roles, users and accounts to Kubernetes users, in an EKS cluster's `aws-auth` ConfigMap.
/// It edits its own entries only, beside those of EKS and everyone else.
#[derive(Model)]
pub(crate) struct ClusterAuth {
    /// Accounts whose every principal may authenticate, with its ARN as its user name.
    #[attribute(optional)]
    pub accounts: Vec<AccountId>,
    /// The names of IAM users in `account_id` who join `system:masters`. A user with a path is
    /// written `path/name`.
    #[attribute(optional)]
    pub cluster_admins: Vec<UserName>,
    /// The account of `cluster_admins`.
    pub account_id: Option<AccountId>,
    /// The partition of `account_id`, such as `aws-cn` or `aws-us-gov`.
    #[attribute(default = "aws")]
    pub partition: Partition,
    /// IAM roles.
    #[attribute(optional)]
    pub roles: Vec<Role>,
    /// IAM users.
    #[attribute(optional)]
    pub users: Vec<User>,
}

#[derive(Model)]
pub(crate) struct Role {
    /// The role's ARN. Its path is left out of the entry, since a session's identity has none.
    #[attribute(validate = is_role)]
    rolearn: Arn,
    #[attribute(flatten)]
    identity: Identity,
}

#[derive(Model)]
pub(crate) struct User {
    /// The user's ARN.
    #[attribute(validate = is_user)]
    userarn: Arn,
    #[attribute(flatten)]
    identity: Identity,
}

#[derive(Model)]
pub(crate) struct Identity {
    /// The Kubernetes user name, which may hold placeholders such as `{{SessionName}}`.
    #[attribute(validate = not_empty)]
    username: String,
    /// The Kubernetes groups.
    #[attribute(optional)]
    groups: Vec<String>,
}

validated_text!(UserName, |text| {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "+=,.@_-".contains(letter))
    };
    ensure!(
        text.split('/').all(is_name),
        "Invalid IAM user name {text:?}\nWrite a name such as `alice`. An ARN goes in `users`."
    );
    Ok(())
});

validated_text!(Partition, |text| {
    let is_plain = text
        .chars()
        .all(|letter| letter.is_ascii_lowercase() || letter == '-');
    ensure!(
        text.starts_with("aws") && is_plain,
        "Invalid partition {text:?}\nWrite it like `aws` or `aws-cn`."
    );
    Ok(())
});

fn is_role(arn: &Arn) -> Result<()> {
    ensure!(
        arn.service() == "iam" && arn.resource().starts_with("role/") && !arn.ends_with('/'),
        "It must be an IAM role's ARN, such as `arn:aws:iam::123456789012:role/admin`."
    );
    Ok(())
}

fn is_user(arn: &Arn) -> Result<()> {
    let kind = arn.resource().split('/').next();
    ensure!(
        matches!(
            (arn.service(), kind),
            ("iam", Some("user" | "root")) | ("sts", Some("federated-user"))
        ),
        "It must be an IAM user's ARN, such as `arn:aws:iam::123456789012:user/alice`."
    );
    Ok(())
}

impl Principals for ClusterAuth {
    const NAME: &'static str = "windlass_cluster_auth";

    fn entries(&self) -> Result<Vec<Entry>> {
        let mut placed: Vec<(Entry, AttributePath)> = Vec::new();
        for (index, role) in self.roles.iter().enumerate() {
            let entry = role
                .identity
                .entry(List::Roles, "rolearn", &without_path(&role.rolearn));
            placed.push((entry, Self::ROLES.index(index).into()));
        }
        for (index, user) in self.users.iter().enumerate() {
            placed.push((
                user.identity.entry(List::Users, "userarn", &user.userarn),
                Self::USERS.index(index).into(),
            ));
        }
        for (index, name) in self.cluster_admins.iter().enumerate() {
            placed.push((self.admin(name)?, Self::CLUSTER_ADMINS.index(index).into()));
        }
        for (index, account) in self.accounts.iter().enumerate() {
            placed.push((
                Entry {
                    list: List::Accounts,
                    value: json!(account),
                },
                Self::ACCOUNTS.index(index).into(),
            ));
        }
        let mut seen = BTreeSet::new();
        if let Some((entry, path)) = placed.iter().find(|(entry, _)| !seen.insert(entry.key())) {
            let problem = Diagnostic::new(format!("{} is listed twice", entry.principal()));
            bail!(
                problem
                    .detail("Only one entry would count. Merge them.")
                    .at(path.clone())
            );
        }
        Ok(placed.into_iter().map(|(entry, _)| entry).collect())
    }

    fn from_entries(entries: &[Entry]) -> Result<Self> {
        let of = |list| -> Value {
            entries
                .iter()
                .filter(|entry| entry.list == list)
                .map(|entry| entry.value.clone())
                .collect()
        };
        Self::from_json(
            json!({ "roles": of(List::Roles), "users": of(List::Users), "accounts": of(List::Accounts) }),
        )
    }
}

impl ClusterAuth {
    fn admin(&self, name: &str) -> Result<Entry> {
        let Some(account) = &self.account_id else {
            let problem = Diagnostic::new("The account of `cluster_admins` is not known");
            bail!(
                problem
                    .detail("Set `account_id`, from which their ARNs are made.")
                    .at(Self::CLUSTER_ADMINS)
            );
        };
        let identity = Identity {
            username: name.rsplit('/').next().unwrap_or(name).into(),
            groups: vec!["system:masters".into()],
        };
        Ok(identity.entry(
            List::Users,
            "userarn",
            &format!("arn:{}:iam::{account}:user/{name}", self.partition),
        ))
    }
}

impl Identity {
    fn entry(&self, list: List, arn_field: &str, arn: &str) -> Entry {
        let mut value = json!({ arn_field: arn, "username": self.username });
        if !self.groups.is_empty() {
            value["groups"] = json!(self.groups);
        }
        Entry { list, value }
    }
}
