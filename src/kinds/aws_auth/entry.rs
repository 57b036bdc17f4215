//! One role, user or account in `aws-auth`.

use std::collections::BTreeSet;

use serde_json::Value;

/// A key of the ConfigMap, each of which holds a list as YAML text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    Roles,
    Users,
    Accounts,
}

impl List {
    pub(crate) const ALL: [Self; 3] = [Self::Roles, Self::Users, Self::Accounts];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Roles => "mapRoles",
            Self::Users => "mapUsers",
            Self::Accounts => "mapAccounts",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub list: List,
    pub value: Value,
}

impl Entry {
    /// The ARN or the account.
    pub(crate) fn principal(&self) -> &str {
        let principal = match self.list {
            List::Roles => &self.value["rolearn"],
            List::Users => &self.value["userarn"],
            List::Accounts => &self.value,
        };
        principal.as_str().unwrap_or_default()
    }

    /// Tells entries apart as the authenticator does, which ignores case.
    pub(crate) fn key(&self) -> String {
        self.principal().to_lowercase()
    }

    pub(crate) fn grants_the_same(&self, other: &Self) -> bool {
        self.value["username"] == other.value["username"] && self.groups() == other.groups()
    }

    /// Whether nodes, or pods on Fargate, join the cluster through it.
    pub(crate) fn admits_nodes(&self) -> bool {
        self.groups().contains("system:nodes")
    }

    fn groups(&self) -> BTreeSet<&str> {
        self.value["groups"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}[{}]", self.list.name(), self.principal())
    }
}

/// Leaves the path out of a role's ARN, since the identity of a session has none.
pub(crate) fn without_path(role: &str) -> String {
    match role.split_once(":role/") {
        Some((account, path)) => {
            format!("{account}:role/{}", path.rsplit('/').next().unwrap_or(path))
        }
        None => role.to_owned(),
    }
}
