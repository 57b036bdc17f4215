//! The labels that tie an installation's objects together.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::resources::chall_manager::arguments::{ChallManager, DEFAULT_TAG};

pub(super) type LabelSet = BTreeMap<String, String>;

pub(super) const COMPONENT: &str = "app.kubernetes.io/component";

#[derive(Clone, Copy)]
pub(super) enum Program {
    Service,
    Janitor,
    Etcd,
}

impl Program {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Service => "chall-manager",
            Self::Janitor => "chall-manager-janitor",
            Self::Etcd => "etcd",
        }
    }

    pub(super) fn short_name(self) -> &'static str {
        match self {
            Self::Service => "cm",
            Self::Janitor => "cmj",
            Self::Etcd => "etcd",
        }
    }
}

pub(super) fn label_set<const N: usize>(labels: [(&str, &str); N]) -> LabelSet {
    labels
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .into()
}

pub(super) fn selecting(labels: LabelSet) -> LabelSelector {
    LabelSelector {
        match_labels: Some(labels),
        ..LabelSelector::default()
    }
}

impl ChallManager {
    pub(super) fn common_labels(&self) -> LabelSet {
        label_set([
            (COMPONENT, "chall-manager"),
            ("app.kubernetes.io/part-of", "chall-manager"),
            ("ctfer.io/stack-name", &self.name),
        ])
    }

    /// What selects a program's pods. It leaves the version out, so that it survives an upgrade.
    pub(super) fn labels(&self, program: Program) -> LabelSet {
        let mut labels = self.common_labels();
        labels.insert("app.kubernetes.io/name".into(), program.name().into());
        labels
    }

    pub(super) fn versioned_labels(&self, program: Program) -> LabelSet {
        let version = match program {
            Program::Service | Program::Janitor => self.tag.or(DEFAULT_TAG),
            Program::Etcd => super::etcd::VERSION,
        };
        let mut labels = self.labels(program);
        labels.insert("app.kubernetes.io/version".into(), version.into());
        labels
    }

    /// Adds which store the locks are in. A selector cannot change, so a workload that selects on
    /// this is stopped and made anew when the store changes, and two stores are never in use at once.
    pub(super) fn with_lock_store(&self, mut labels: LabelSet) -> LabelSet {
        let store = self
            .etcd_members()
            .map_or("process".into(), |members| format!("etcd{members}"));
        labels.insert("chall-manager.windlass.dev/locks".into(), store);
        labels
    }

    pub(crate) fn pod_labels(&self) -> LabelSet {
        self.labels(Program::Service)
    }
}
