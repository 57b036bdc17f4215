//! Every add-on: its chart, its pinned version, its place, and what it needs first.

use protocol::Model;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::{Arguments, Controller, Exposure};
use super::values::{aws, consoles, ingress, logging, metrics};

#[derive(Model, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Addon {
    VpcCni,
    Argocd,
    CertManager,
    ExternalDns,
    LoadBalancerController,
    IngressAdmin,
    IngressDefault,
    Dashboard,
    Calico,
    EbsCsi,
    SecretsStoreCsi,
    ClusterAutoscaler,
    Adot,
    FluentBit,
}

pub(super) struct Entry {
    pub(super) name: &'static str,
    pub(super) namespace: &'static str,
    pub(super) chart: Pinned,
    pub(super) aws: Aws,
    /// Beside the CNI, which everything needs, and whatever intercepts what it `creates`.
    pub(super) needs: &'static [Addon],
    pub(super) creates: &'static [Intercepted],
    pub(super) intercepts: &'static [Intercepted],
    pub(super) values: fn(&Arguments) -> Value,
}

#[derive(Clone, Copy)]
pub(super) struct Pinned {
    pub(super) repository: &'static str,
    pub(super) name: &'static str,
    pub(super) version: &'static str,
}

/// What an add-on has to do with AWS.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aws {
    /// It serves any cluster.
    Optional,
    Required,
    RequiredWithRole,
}

/// The kinds that one add-on creates and another's webhook intercepts.
#[derive(PartialEq)]
pub(super) enum Intercepted {
    Service,
    Ingress,
}

const fn chart(repository: &'static str, name: &'static str, version: &'static str) -> Pinned {
    Pinned {
        repository,
        name,
        version,
    }
}

const EKS_CHARTS: &str = "https://aws.github.io/eks-charts";

const VPC_CNI: Entry = Entry {
    name: "aws-vpc-cni",
    namespace: "kube-system",
    chart: chart(EKS_CHARTS, "aws-vpc-cni", "1.22.4"),
    aws: Aws::Required,
    needs: &[],
    creates: &[],
    intercepts: &[],
    values: aws::vpc_cni,
};

const LOAD_BALANCER_CONTROLLER: Entry = Entry {
    name: "aws-lb-controller",
    namespace: "kube-system",
    chart: chart(EKS_CHARTS, "aws-load-balancer-controller", "3.5.0"),
    aws: Aws::RequiredWithRole,
    needs: &[],
    creates: &[],
    intercepts: &[Intercepted::Service, Intercepted::Ingress],
    values: aws::load_balancer_controller,
};

const CERT_MANAGER: Entry = Entry {
    name: "cert-manager",
    namespace: "system-cert-manager",
    chart: chart("https://charts.jetstack.io", "cert-manager", "v1.21.1"),
    aws: Aws::Optional,
    needs: &[],
    creates: &[Intercepted::Service],
    intercepts: &[],
    values: aws::cert_manager,
};

const EXTERNAL_DNS: Entry = Entry {
    name: "external-dns",
    namespace: "system-external-dns",
    chart: chart(
        "https://kubernetes-sigs.github.io/external-dns",
        "external-dns",
        "1.21.1",
    ),
    aws: Aws::RequiredWithRole,
    needs: &[],
    creates: &[Intercepted::Service],
    intercepts: &[],
    values: aws::external_dns,
};

const INGRESS_ADMIN: Entry = Entry {
    name: "ingress-admin",
    namespace: "system-ingress-admin",
    chart: chart("https://traefik.github.io/charts", "traefik", "41.3.0"),
    aws: Aws::Optional,
    needs: &[Addon::CertManager],
    creates: &[Intercepted::Service],
    intercepts: &[],
    values: |arguments| ingress::controller(arguments, Exposure::Admin),
};

const INGRESS_DEFAULT: Entry = Entry {
    name: "ingress-default",
    namespace: "system-ingress-default",
    values: |arguments| ingress::controller(arguments, Exposure::Default),
    ..INGRESS_ADMIN
};

const fn with_nginx(entry: &Entry) -> Entry {
    Entry {
        chart: chart(
            "https://kubernetes.github.io/ingress-nginx",
            "ingress-nginx",
            "4.15.1",
        ),
        intercepts: &[Intercepted::Ingress],
        ..*entry
    }
}

const ARGOCD: Entry = Entry {
    name: "argocd",
    namespace: "system-argocd",
    chart: chart("https://argoproj.github.io/argo-helm", "argo-cd", "10.1.1"),
    aws: Aws::Optional,
    needs: &[],
    creates: &[Intercepted::Service, Intercepted::Ingress],
    intercepts: &[],
    values: consoles::argocd,
};

const DASHBOARD: Entry = Entry {
    name: "dashboard",
    namespace: "system-dashboard",
    chart: chart(
        "https://kubernetes-sigs.github.io/headlamp",
        "headlamp",
        "0.45.0",
    ),
    aws: Aws::Optional,
    needs: &[],
    creates: &[Intercepted::Service, Intercepted::Ingress],
    intercepts: &[],
    values: consoles::dashboard,
};

const CALICO: Entry = Entry {
    name: "calico",
    namespace: "system-calico",
    // From 3.32 the chart lacks its CRDs, which its makers apply outside Helm.
    chart: chart(
        "https://docs.tigera.io/calico/charts",
        "tigera-operator",
        "v3.31.7",
    ),
    aws: Aws::Required,
    needs: &[],
    creates: &[],
    intercepts: &[],
    values: aws::calico,
};

const EBS_CSI: Entry = Entry {
    name: "aws-ebs-csi-driver",
    namespace: "kube-system",
    chart: chart(
        "https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
        "aws-ebs-csi-driver",
        "2.64.0",
    ),
    aws: Aws::RequiredWithRole,
    needs: &[],
    creates: &[],
    intercepts: &[],
    values: aws::ebs_csi,
};

const SECRETS_STORE_CSI: Entry = Entry {
    name: "secrets-store-csi",
    namespace: "kube-system",
    chart: chart(
        "https://aws.github.io/secrets-store-csi-driver-provider-aws",
        "secrets-store-csi-driver-provider-aws",
        "3.1.1",
    ),
    aws: Aws::Required,
    needs: &[],
    creates: &[],
    intercepts: &[],
    values: aws::secrets_store_csi,
};

const CLUSTER_AUTOSCALER: Entry = Entry {
    name: "cluster-autoscaler",
    namespace: "system-cluster-autoscaler",
    chart: chart(
        "https://kubernetes.github.io/autoscaler",
        "cluster-autoscaler",
        "9.59.0",
    ),
    aws: Aws::RequiredWithRole,
    needs: &[],
    creates: &[Intercepted::Service],
    intercepts: &[],
    values: aws::cluster_autoscaler,
};

const ADOT: Entry = Entry {
    name: "adot",
    namespace: "system-observability",
    chart: chart(
        "https://open-telemetry.github.io/opentelemetry-helm-charts",
        "opentelemetry-collector",
        "0.170.0",
    ),
    aws: Aws::RequiredWithRole,
    needs: &[],
    creates: &[],
    intercepts: &[],
    values: metrics::collector,
};

const FLUENT_BIT: Entry = Entry {
    name: "fluent-bit",
    namespace: "system-logging",
    chart: chart(
        "https://fluent.github.io/helm-charts",
        "fluent-bit",
        "0.58.1",
    ),
    aws: Aws::RequiredWithRole,
    needs: &[],
    creates: &[Intercepted::Service],
    intercepts: &[],
    values: logging::fluent_bit,
};

impl Addon {
    pub(super) const ALL: [Self; 14] = [
        Self::VpcCni,
        Self::LoadBalancerController,
        Self::CertManager,
        Self::ExternalDns,
        Self::IngressAdmin,
        Self::IngressDefault,
        Self::Argocd,
        Self::Dashboard,
        Self::Calico,
        Self::EbsCsi,
        Self::SecretsStoreCsi,
        Self::ClusterAutoscaler,
        Self::Adot,
        Self::FluentBit,
    ];

    /// Its entry when ingress is Traefik.
    pub(super) fn usual_entry(self) -> Entry {
        match self {
            Self::VpcCni => VPC_CNI,
            Self::LoadBalancerController => LOAD_BALANCER_CONTROLLER,
            Self::CertManager => CERT_MANAGER,
            Self::ExternalDns => EXTERNAL_DNS,
            Self::IngressAdmin => INGRESS_ADMIN,
            Self::IngressDefault => INGRESS_DEFAULT,
            Self::Argocd => ARGOCD,
            Self::Dashboard => DASHBOARD,
            Self::Calico => CALICO,
            Self::EbsCsi => EBS_CSI,
            Self::SecretsStoreCsi => SECRETS_STORE_CSI,
            Self::ClusterAutoscaler => CLUSTER_AUTOSCALER,
            Self::Adot => ADOT,
            Self::FluentBit => FLUENT_BIT,
        }
    }

    pub(super) fn entry(self, arguments: &Arguments) -> Entry {
        let controller = self
            .exposure()
            .map(|exposure| arguments.selection.ingress.controller(exposure));
        match controller {
            Some(Controller::Nginx) => with_nginx(&self.usual_entry()),
            Some(Controller::Traefik) | None => self.usual_entry(),
        }
    }

    pub(super) fn takes_role(self) -> bool {
        self.usual_entry().aws == Aws::RequiredWithRole
            || matches!(self, Self::CertManager | Self::VpcCni)
    }

    /// Whether external-dns may make records for its Ingress or its load balancer.
    pub(super) fn has_dns_records(self) -> bool {
        self.exposure().is_some() || self.usual_entry().creates.contains(&Intercepted::Ingress)
    }

    pub(super) fn exposure(self) -> Option<Exposure> {
        match self {
            Self::IngressAdmin => Some(Exposure::Admin),
            Self::IngressDefault => Some(Exposure::Default),
            _ => None,
        }
    }

    /// Whether `other` has to be serving before this one is installed, and until it is gone.
    pub(super) fn follows(self, other: Self, arguments: &Arguments) -> bool {
        let (own, others) = (self.entry(arguments), other.entry(arguments));
        self != other
            && (other == Self::VpcCni
                || own.needs.contains(&other)
                || own
                    .creates
                    .iter()
                    .any(|kind| others.intercepts.contains(kind)))
    }
}

impl std::fmt::Display for Addon {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}
