//! `$ref`s from `values.schema.json` to other documents.
#![cfg(test)]

use helm_chart::Chart;

use crate::fixtures::{assert_fails, chart, render};

fn with_schema(schema: &str) -> Chart {
    chart(&[
        ("values.schema.json", schema),
        (
            "schemas/service.json",
            r#"{"service": {"properties": {"port": {"$ref": "port.json"}, "next": {"$ref": "service.json#/service"}}}}"#,
        ),
        ("schemas/port.json", r#"{"type": "integer"}"#),
        ("schemas/broken.json", "{"),
    ])
}

fn published(target: &str) -> Chart {
    with_schema(&format!(
        r#"{{"$id": "https://charts.invalid/c/values.schema.json", "properties": {{"web": {{"$ref": "{target}"}}}}}}"#
    ))
}

#[test]
fn files_beside_a_published_schema_are_read_from_the_chart() {
    for target in [
        "schemas/service.json#/service",
        "https://charts.invalid/c/schemas/service.json#/service",
    ] {
        let chart = published(target);
        render(&chart, "web: {port: 1, next: {port: 2}}").unwrap();
        assert_fails(
            render(&chart, "web: {next: {port: x}}"),
            &["web.next.port: ", "(type)"],
        );
    }
}

#[test]
fn a_broken_file_is_named() {
    assert_fails(
        render(&published("schemas/broken.json"), ""),
        &["c/schemas/broken.json", "invalid JSON"],
    );
}

#[test]
fn what_the_chart_lacks_goes_unchecked() {
    for target in [
        "absent.json#/a",
        "https://other.invalid/c/schemas/port.json",
        "urn:a:b",
    ] {
        render(&published(target), "web: x").unwrap();
    }
}

#[test]
fn a_schema_may_refer_to_itself_by_name() {
    let chart = with_schema(
        r#"{"properties": {"a": {"$ref": "values.schema.json#/$defs/a"}}, "$defs": {"a": {"type": "integer"}}}"#,
    );
    render(&chart, "a: 1").unwrap();
    assert_fails(render(&chart, "a: x"), &["a: ", "(type)"]);
}

#[test]
fn without_a_url_another_file_is_an_error_where_the_schema_leads_to_it() {
    assert_fails(
        render(
            &with_schema(r#"{"properties": {"a": {"$ref": "schemas/port.json"}}}"#),
            "",
        ),
        &["c/values.schema.json", "schemas/port.json", "$defs"],
    );
    let unused = r#"{"$defs": {"a": {"$ref": "schemas/port.json"}}}"#;
    render(&with_schema(unused), "").unwrap();
}
