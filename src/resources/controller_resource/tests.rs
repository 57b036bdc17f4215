use kube_ops::Verdict;
use protocol::{Object, Report};
use serde_json::{Value, json};

use super::spec::{AutoscalerMode, ContainerName, Spec};
use super::status::{Status, accepted};
use super::{ControllerResource, ONLY_NAME};
use crate::kinds::object_set::Component;
use crate::resources::crd_fixture::{assert_mirrors, field, schema};
use crate::validated::tests::assert_refused;

#[test]
fn the_schema_is_that_of_the_real_crd() {
    let crd = schema("customize.core.cnrm.cloud.google.com_namespacedcontrollerresources");
    assert_mirrors::<Spec>(field(&crd, "spec"));
    assert_mirrors::<Status>(field(&crd, "status"));
    assert_eq!(field(&crd, "metadata.name")["enum"], json!([ONLY_NAME]));
    assert_eq!(
        field(&crd, "spec.verticalPodAutoscalerMode")["enum"],
        json!(AutoscalerMode::CHOICES)
    );
    let names = field(&crd, "spec.containers.name")["enum"]
        .as_array()
        .unwrap();
    assert!(
        ContainerName::CHOICES
            .iter()
            .all(|name| names.contains(&json!(name)))
    );
}

fn container(name: &str, resources: &Value) -> Value {
    json!({ "name": name, "resources": resources })
}

#[test]
fn what_would_make_the_controller_unhealthy_is_refused() {
    let manager = container("manager", &json!({}));
    let inverted = container(
        "manager",
        &json!({ "limits": { "memory": "1G" }, "requests": { "memory": "1Gi" } }),
    );
    assert_refused::<Spec>(
        json!({ "containers": [manager, manager] }),
        "containers[1].name",
        "twice",
    );
    assert_refused::<Spec>(
        json!({ "containers": [container("webhook", &json!({}))] }),
        "containers[0].name",
        "`prom-to-sd`",
    );
    assert_refused::<Spec>(
        json!({ "containers": [inverted] }),
        r#"containers[0].resources.limits["memory"]"#,
        "below the request",
    );
    assert_refused::<Spec>(
        json!({ "containers": [manager], "vertical_pod_autoscaler_mode": "Enabled" }),
        "containers",
        "autoscaler",
    );
}

#[test]
fn what_would_be_ignored_draws_a_warning() {
    let warnings = |name: &str, resources: Value| {
        let spec = json!({ "containers": [container("manager", &resources)] });
        let arguments =
            ControllerResource::from_json(json!({ "metadata": { "name": name }, "spec": spec }))
                .unwrap();
        let report = Report::default();
        ControllerResource::validate(&arguments.into(), &report)
            .ok()
            .map(|()| report.diagnostics().len())
    };
    assert_eq!(
        warnings(
            ONLY_NAME,
            json!({ "limits": { "cpu": "0", "ephemeral-storage": "1Gi" } })
        ),
        Some(2)
    );
    assert_eq!(
        warnings(ONLY_NAME, json!({ "requests": { "memory": "1Gi" } })),
        Some(1)
    );
    assert_eq!(
        warnings(
            ONLY_NAME,
            json!({ "requests": { "memory": "1Gi" }, "limits": { "memory": "1024Mi" } })
        ),
        Some(0)
    );
    let small = json!({ "cpu": "50m", "memory": "256Mi" });
    assert_eq!(warnings(ONLY_NAME, json!({ "limits": small })), Some(2));
    assert_eq!(
        warnings(ONLY_NAME, json!({ "limits": small, "requests": small })),
        Some(0)
    );
    assert_eq!(
        warnings(
            ONLY_NAME,
            json!({ "limits": { "cpu": "0.1", "memory": "512Mi" } })
        ),
        Some(0)
    );
    assert_eq!(warnings("other", json!({})), None);
}

#[test]
fn only_a_verdict_on_the_present_spec_fails_an_apply() {
    let verdict = |healthy: bool, seen: u8| {
        accepted(
            &json!({ "metadata": { "generation": 2 }, "status": { "healthy": healthy, "observedGeneration": seen } }),
        )
    };
    assert!(matches!(
        [verdict(true, 2), verdict(true, 0)],
        [Verdict::Ready, Verdict::Ready]
    ));
    assert!(matches!(verdict(false, 2), Verdict::Failed(_)));
    for stale in [
        verdict(true, 1),
        verdict(false, 1),
        verdict(false, 0),
        accepted(&json!({})),
    ] {
        assert!(matches!(stale, Verdict::Pending(_)));
    }
}
