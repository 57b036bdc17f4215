//! The order of a set. Objects of one stage need nothing from each other, so they go at once.

use kube_client::ObjectRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// What other objects live in or are instances of.
    Foundations,
    /// What a pod reads or is admitted by when it starts, Services included for their environment variables.
    Configuration,
    /// What is refused, deleted or left pending unless something of the stage before exists.
    Bindings,
    Workloads,
    /// What intercepts requests. If it came earlier, it would block the workloads that serve it.
    Admission,
    /// These come last, so that the set's own webhooks see them and its operators outlive them.
    CustomResources,
}

impl Stage {
    /// `is_token` marks a service account's token Secret, which is deleted if the account is missing.
    pub(crate) fn of(object: &ObjectRef, is_token: bool) -> Self {
        if !object.is_built_in() {
            return Self::CustomResources;
        }
        match object.kind.as_str() {
            "Namespace" | "CustomResourceDefinition" => Self::Foundations,
            "ClusterRoleBinding" | "RoleBinding" | "PersistentVolumeClaim" => Self::Bindings,
            "Secret" if is_token => Self::Bindings,
            "CronJob" | "HorizontalPodAutoscaler" | "Ingress" => Self::Workloads,
            _ if object.runs_pods() => Self::Workloads,
            "APIService" => Self::Admission,
            _ if object.group() == "admissionregistration.k8s.io" => Self::Admission,
            _ => Self::Configuration,
        }
    }

    /// The key by which objects are deleted, greatest first. Deleting a CRD deletes its objects, whose finalizers need
    /// their operator, so a CRD goes before every webhook and workload.
    pub(crate) fn of_deletion(object: &ObjectRef) -> (Self, bool) {
        if object.is_crd() {
            (Self::Admission, true)
        } else {
            (Self::of(object, false), false)
        }
    }

    /// Splits items into their stages, in order.
    pub(crate) fn group<T, K: Ord>(
        items: impl IntoIterator<Item = T>,
        stage: impl Fn(&T) -> K,
    ) -> Vec<Vec<T>> {
        let mut stages = std::collections::BTreeMap::<_, Vec<T>>::new();
        for item in items {
            stages.entry(stage(&item)).or_default().push(item);
        }
        stages.into_values().collect()
    }
}
