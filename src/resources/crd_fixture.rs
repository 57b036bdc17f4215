//! Compares typed schemas with the real CRDs among the test fixtures.

use heck::ToSnakeCase;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The schema of the stored version of a CRD.
pub(crate) fn schema(crd: &str) -> Value {
    let path = testbed::repository_root().join(format!("tests/fixtures/crds/{crd}.yaml"));
    let crd = go_yaml::parse(std::fs::read(path).unwrap()).unwrap();
    let mut versions = crd["spec"]["versions"].as_array().unwrap().iter();
    versions.find(|version| version["storage"] == true).unwrap()["schema"]["openAPIV3Schema"]
        .clone()
}

/// The schema of a field, by a path of names that passes through lists.
pub(crate) fn field<'a>(schema: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(schema, |schema, name| {
        let field = &schema["properties"][name];
        field.get("items").unwrap_or(field)
    })
}

/// Asserts that `T` has exactly the fields of `schema`: as attributes, and as it sends and reads them.
#[track_caller]
pub(crate) fn assert_mirrors<T: protocol::Object + Serialize + DeserializeOwned>(schema: &Value) {
    assert_eq!(T::attribute_types(), terraform_type(schema));
    let full = sample(schema);
    assert_eq!(json!(T::deserialize(&full).unwrap()), full);
}

fn terraform_type(schema: &Value) -> Value {
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (_, Some(fields)) => {
            let attributes: Value = fields
                .iter()
                .map(|(name, field)| (name.to_snake_case(), terraform_type(field)))
                .collect();
            json!(["object", attributes])
        }
        (Some("object"), None) => json!(["map", terraform_type(&schema["additionalProperties"])]),
        (Some("array"), _) => json!(["list", terraform_type(&schema["items"])]),
        (Some("integer"), _) => json!("number"),
        (Some("boolean"), _) => json!("bool"),
        _ => json!("string"),
    }
}

/// A value in which every field is set.
fn sample(schema: &Value) -> Value {
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (_, Some(fields)) => fields
            .iter()
            .map(|(name, field)| (name.clone(), sample(field)))
            .collect(),
        (Some("object"), None) => json!({ "key": sample(&schema["additionalProperties"]) }),
        (Some("array"), _) => json!([sample(&schema["items"])]),
        (Some("integer"), _) => json!(1),
        (Some("boolean"), _) => json!(true),
        _ => json!("text"),
    }
}
