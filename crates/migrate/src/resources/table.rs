//! The typed resources of hashicorp/kubernetes, and how their arguments map to the fields of an object.
//!
//! A field's name in the API is its argument's in camel case, unless the table gives another. A default is listed
//! only where the old provider's differs from the API server's.

use Shape::{
    Beside, Flag, Many, Namespace, NonEmpty, Number, One, Port, Text, TextMap, Texts, Unordered,
    Unsupported, Wait, WaitFor,
};

pub(crate) struct Kind {
    /// The resource's type, without `kubernetes_` and `_v1`.
    pub(super) name: &'static str,
    pub(super) api_version: &'static str,
    pub(super) fields: &'static [Field],
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) api_name: Option<&'static str>,
    pub(super) shape: Shape,
    /// The code of the value that a missing or null argument has.
    pub(super) default: Option<&'static str>,
    /// The field is sent only if this argument beside it has this value.
    pub(super) condition: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    /// The object's namespace, for which a manifest has the same default.
    Namespace,
    /// A string that the old provider leaves out when it is empty, which the API would take as a value.
    NonEmpty,
    Number,
    Flag,
    /// A port's number or name.
    Port,
    Texts,
    /// An immutable list, which the old provider sent in an order of its own.
    Unordered,
    TextMap,
    One(&'static [Field]),
    Many(&'static [Field]),
    /// It becomes this argument of the manifest, beside `object`.
    Beside(&'static str),
    /// It becomes the manifest's `wait`.
    Wait,
    /// If it is on, the manifest waits until the field at this path has a value.
    WaitFor(&'static str),
    /// Windlass has nothing like it, so it must be off.
    Unsupported,
}

const fn field(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        api_name: None,
        shape,
        default: None,
        condition: None,
    }
}

impl Field {
    const fn to(mut self, api_name: &'static str) -> Self {
        self.api_name = Some(api_name);
        self
    }

    const fn or(mut self, default: &'static str) -> Self {
        self.default = Some(default);
        self
    }

    const fn when(mut self, argument: &'static str, value: &'static str) -> Self {
        self.condition = Some((argument, value));
        self
    }
}

const DEFAULT_NAMESPACE: &str = "\"default\"";
const NAME: Field = field("name", Text);
const NAMESPACE: Field = field("namespace", Namespace).or(DEFAULT_NAMESPACE);
const LABELS: Field = field("labels", TextMap);
const ANNOTATIONS: Field = field("annotations", TextMap);
const GENERATE_NAME: Field = field("generate_name", Unsupported);
const CLUSTER_WIDE: Field = field("metadata", One(&[NAME, LABELS, ANNOTATIONS, GENERATE_NAME]));
const NAMESPACED: Field = field(
    "metadata",
    One(&[NAME, NAMESPACE, LABELS, ANNOTATIONS, GENERATE_NAME]),
);

const SELECTOR: &[Field] = &[
    field("match_labels", TextMap),
    field(
        "match_expressions",
        Many(&[
            field("key", Text),
            field("operator", Text),
            field("values", Texts),
        ]),
    ),
];
const TYPED_REFERENCE: &[Field] = &[field("api_group", Text), field("kind", Text), NAME];

const RULES: Field = field(
    "rule",
    Many(&[
        field("api_groups", Texts),
        field("resources", Texts),
        field("resource_names", Texts),
        field("non_resource_urls", Texts).to("nonResourceURLs"),
        field("verbs", Texts),
    ]),
)
.to("rules");
const ROLE: Field = field("role_ref", One(TYPED_REFERENCE));
const SUBJECTS: Field = field(
    "subject",
    Many(&[
        field("api_group", Text),
        field("kind", Text),
        NAME,
        field("namespace", Text).or(DEFAULT_NAMESPACE),
    ]),
)
.to("subjects");

const POLICY_PORTS: Field = field(
    "ports",
    Many(&[
        field("port", Port),
        field("end_port", Number),
        field("protocol", NonEmpty),
    ]),
);
const PEERS: Shape = Many(&[
    field(
        "ip_block",
        One(&[field("cidr", Text), field("except", Texts)]),
    ),
    field("namespace_selector", One(SELECTOR)),
    field("pod_selector", One(SELECTOR)),
]);
const NETWORK_POLICY: &[Field] = &[
    field("pod_selector", One(SELECTOR)),
    field("policy_types", Texts),
    field("ingress", Many(&[POLICY_PORTS, field("from", PEERS)])),
    field("egress", Many(&[POLICY_PORTS, field("to", PEERS)])),
];

const SERVICE: &[Field] = &[
    field("type", Text),
    field("selector", TextMap),
    field(
        "port",
        Many(&[
            NAME,
            field("port", Number),
            field("target_port", Port),
            field("node_port", Number),
            field("protocol", Text),
            field("app_protocol", NonEmpty),
        ]),
    )
    .to("ports"),
    field("cluster_ip", Text).to("clusterIP"),
    field("cluster_ips", Texts).to("clusterIPs"),
    field("external_ips", Texts).to("externalIPs"),
    field("external_name", Text),
    field("external_traffic_policy", Text),
    field("internal_traffic_policy", NonEmpty),
    field("health_check_node_port", Number),
    field("ip_families", Texts),
    field("ip_family_policy", NonEmpty),
    field("allocate_load_balancer_node_ports", Flag).when("type", "LoadBalancer"),
    field("load_balancer_class", NonEmpty).when("type", "LoadBalancer"),
    field("load_balancer_ip", Text).to("loadBalancerIP"),
    field("load_balancer_source_ranges", Texts),
    field("publish_not_ready_addresses", Flag),
    field("session_affinity", Text),
    field(
        "session_affinity_config",
        One(&[field("client_ip", One(&[field("timeout_seconds", Number)])).to("clientIP")]),
    ),
];

const BACKEND: Shape = One(&[
    field("resource", One(TYPED_REFERENCE)),
    field(
        "service",
        One(&[NAME, field("port", One(&[NAME, field("number", Number)]))]),
    ),
]);
const PATHS: Field = field(
    "path",
    Many(&[
        field("path", Text),
        field("path_type", Text).or("\"ImplementationSpecific\""),
        field("backend", BACKEND),
    ]),
)
.to("paths");
const INGRESS: &[Field] = &[
    field("ingress_class_name", NonEmpty),
    field("default_backend", BACKEND),
    field(
        "rule",
        Many(&[field("host", Text), field("http", One(&[PATHS]))]),
    )
    .to("rules"),
    field(
        "tls",
        Many(&[field("hosts", Texts), field("secret_name", Text)]),
    ),
];

const CLAIM: &[Field] = &[
    field("access_modes", Unordered),
    field(
        "resources",
        One(&[field("limits", TextMap), field("requests", TextMap)]),
    ),
    field("selector", One(SELECTOR)),
    field("storage_class_name", NonEmpty),
    field("volume_mode", NonEmpty),
    field("volume_name", Text),
];
const QUOTA_SCOPES: Field = field(
    "match_expression",
    Many(&[
        field("scope_name", Text),
        field("operator", Text),
        field("values", Texts),
    ]),
)
.to("matchExpressions");
const QUOTA: &[Field] = &[
    field("hard", TextMap),
    field("scopes", Texts),
    field("scope_selector", One(&[QUOTA_SCOPES])),
];
const LIMITS: Field = field(
    "limit",
    Many(&[
        field("type", Text),
        field("default", TextMap),
        field("default_request", TextMap),
        field("max", TextMap),
        field("min", TextMap),
        field("max_limit_request_ratio", TextMap),
    ]),
)
.to("limits");
const TOPOLOGY: &[Field] = &[field(
    "match_label_expressions",
    Many(&[field("key", Text), field("values", Texts)]),
)];

pub(super) const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const NETWORKING: &str = "networking.k8s.io/v1";

const fn kind(name: &'static str, api_version: &'static str, fields: &'static [Field]) -> Kind {
    Kind {
        name,
        api_version,
        fields,
    }
}

pub(super) const KINDS: &[Kind] = &[
    kind(
        "namespace",
        "v1",
        &[
            CLUSTER_WIDE,
            field("wait_for_default_service_account", Unsupported),
        ],
    ),
    kind(
        "secret",
        "v1",
        &[
            NAMESPACED,
            field("type", Text),
            field("immutable", Flag),
            field("data", Beside("secret_data")),
            field("binary_data", Beside("secret_data_base64")).to("data"),
            field("data_wo", Beside("secret_data_wo")).to("data"),
            field("data_wo_revision", Beside("secret_data_wo_version")).to("data"),
            field("wait_for_service_account_token", WaitFor("data.token"))
                .or("true")
                .when("type", TOKEN_TYPE),
        ],
    ),
    kind(
        "config_map",
        "v1",
        &[
            NAMESPACED,
            field("data", TextMap),
            field("binary_data", TextMap),
            field("immutable", Flag),
        ],
    ),
    kind(
        "service_account",
        "v1",
        &[
            NAMESPACED,
            field("automount_service_account_token", Flag).or("true"),
            field("image_pull_secret", Many(&[NAME])).to("imagePullSecrets"),
            field("secret", Many(&[NAME])).to("secrets"),
        ],
    ),
    kind("role", RBAC, &[NAMESPACED, RULES]),
    kind("role_binding", RBAC, &[NAMESPACED, ROLE, SUBJECTS]),
    kind(
        "cluster_role",
        RBAC,
        &[
            CLUSTER_WIDE,
            RULES,
            field(
                "aggregation_rule",
                One(&[field("cluster_role_selectors", Many(SELECTOR))]),
            ),
        ],
    ),
    kind(
        "cluster_role_binding",
        RBAC,
        &[CLUSTER_WIDE, ROLE, SUBJECTS],
    ),
    kind(
        "storage_class",
        "storage.k8s.io/v1",
        &[
            CLUSTER_WIDE,
            field("storage_provisioner", Text).to("provisioner"),
            field("parameters", TextMap),
            field("reclaim_policy", Text),
            field("volume_binding_mode", Text),
            field("allow_volume_expansion", Flag).or("true"),
            field("mount_options", Texts),
            field("allowed_topologies", Many(TOPOLOGY)),
        ],
    ),
    kind(
        "priority_class",
        "scheduling.k8s.io/v1",
        &[
            CLUSTER_WIDE,
            field("value", Number),
            field("description", Text),
            field("global_default", Flag),
            field("preemption_policy", NonEmpty),
        ],
    ),
    kind(
        "resource_quota",
        "v1",
        &[NAMESPACED, field("spec", One(QUOTA))],
    ),
    kind(
        "limit_range",
        "v1",
        &[NAMESPACED, field("spec", One(&[LIMITS]))],
    ),
    kind(
        "network_policy",
        NETWORKING,
        &[NAMESPACED, field("spec", One(NETWORK_POLICY))],
    ),
    kind(
        "service",
        "v1",
        &[
            NAMESPACED,
            field("spec", One(SERVICE)),
            field("wait_for_load_balancer", Wait),
        ],
    ),
    kind(
        "ingress",
        NETWORKING,
        &[
            NAMESPACED,
            field("spec", One(INGRESS)),
            field(
                "wait_for_load_balancer",
                WaitFor("status.loadBalancer.ingress"),
            )
            .or("false"),
        ],
    ),
    kind(
        "persistent_volume_claim",
        "v1",
        &[
            NAMESPACED,
            field("spec", One(CLAIM)),
            field("wait_until_bound", Wait),
        ],
    ),
];
