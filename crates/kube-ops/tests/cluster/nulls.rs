//! Custom resources whose templates write `field:` for "not set".

use serde_json::json;

use crate::fixture::Fixture;

const DEFINITION: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.NS.example.com}, \
    spec: {group: NS.example.com, scope: Namespaced, names: {kind: Pool, plural: pools}, versions: [{name: v1, served: true, storage: true, \
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {\
    zone: {type: string}, \
    values: {type: object, x-kubernetes-preserve-unknown-fields: true}, \
    groups: {type: array, items: {type: object, properties: {name: {type: string}, affinity: {type: object}}}}}}}}}}]}}";

fn pool(zone: &str) -> String {
    format!(
        "{{apiVersion: NS.example.com/v1, kind: Pool, metadata: {{name: p}}, \
         spec: {{zone: {zone}, values: {{unset: null}}, groups: [{{name: a, affinity: null}}]}}}}"
    )
}

#[tokio::test]
async fn forbidden_nulls_are_left_out_and_meaningful_ones_stay() {
    let mut it = Fixture::new("nulls");
    it.apply(&[DEFINITION, &pool("west")]).await;
    it.assert_no_drift().await;

    it.apply(&[DEFINITION, &pool("null")]).await;
    assert_eq!(
        it.ns.get(&format!("pools.{}.example.com", it.ns), "p")["spec"],
        json!({"values": {"unset": null}, "groups": [{"name": "a"}]})
    );
    it.assert_no_drift().await;
    it.remove().await.unwrap();
}
