//! Input that would never end or never fit is refused, naming its file.
#![cfg(test)]

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use helm_chart::{Chart, Values};

use crate::fixtures::{CHART_YAML, archive, assert_fails, chart, render};

fn alias_bomb() -> String {
    let levels = (1..40).map(|level| format!("k{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    ["k0: &a0 x\n".to_owned()]
        .into_iter()
        .chain(levels)
        .collect()
}

#[test]
fn endless_templates() {
    let cycle = r#"{{ $m := dict }}{{ $_ := set $m "m" $m }}"#;
    let printers = ["print", "toYaml", "toYamlPretty", "toJson", "toToml"];
    let cycles = printers.map(|printer| format!("{cycle}{{{{ {printer} $m }}}}"));
    let others = [
        r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
        "{{ tpl .Values.text . }}",
        r#"{{ repeat 3000000000 "x" }}"#,
        "{{ range until 3000000000 }}{{ end }}",
    ];
    for template in cycles.iter().map(String::as_str).chain(others) {
        let result = render(
            &chart(&[("templates/t", template)]),
            "text: '{{ tpl .Values.text . }}'",
        );
        assert!(assert_fails(result, &["c/templates/t"]).len() < 1000);
    }
}

#[test]
fn alias_bombs() {
    let reader = chart(&[
        ("bomb", &alias_bomb()),
        ("templates/t", r#"{{ .Files.Get "bomb" | fromYaml }}"#),
    ]);
    assert_fails(render(&reader, ""), &["c/templates/t", "aliases expand"]);
    assert_fails(Values::from_yaml(alias_bomb()), &["aliases expand"]);
    let files = [
        ("Chart.yaml", CHART_YAML.to_owned()),
        ("values.yaml", alias_bomb()),
    ];
    assert_fails(Chart::from_files(files), &["values.yaml", "aliases expand"]);
    assert_fails(
        render(&chart(&[("templates/t", &alias_bomb())]), ""),
        &["c/templates/t", "aliases expand"],
    );
}

#[test]
fn archives_that_escape_their_folder() {
    for name in [
        "c/../x",
        "c/a/../../x",
        "c//etc/x",
        "c\\..\\x",
        "c/C:/x",
        "Chart.yaml",
    ] {
        assert_fails(
            Chart::from_archive(&archive(&[(name, b"")])),
            &[name, "outside the chart's folder"],
        );
    }
}

#[test]
fn archives_that_unpack_huge() {
    let zeros = vec![0; (5 << 20) + 1];
    assert_fails(
        Chart::from_archive(&archive(&[("c/big", &zeros)])),
        &["big", "5 MiB"],
    );

    // Each fits, but not all together.
    let inner = archive(&[
        ("s/Chart.yaml", CHART_YAML.as_bytes()),
        ("s/filler", &zeros[1..]),
    ]);
    let subcharts = (0..40).map(|index| (format!("charts/s{index}.tgz"), inner.clone()));
    let files = subcharts.chain([("Chart.yaml".to_owned(), CHART_YAML.into())]);
    assert_fails(Chart::from_files(files), &[".tgz: filler", "192 MiB"]);
}

#[test]
fn archives_that_are_cut_short() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let mut header = tar::Header::new_gnu();
    header.set_path("c/Chart.yaml").unwrap();
    header.set_size(100);
    header.set_cksum();
    encoder
        .write_all(&[header.as_bytes(), CHART_YAML.as_bytes()].concat())
        .unwrap();
    assert_fails(
        Chart::from_archive(&encoder.finish().unwrap()),
        &["not a chart archive"],
    );
}

#[test]
fn aliases_that_multiply_subcharts() {
    let aliases: Vec<_> = (0..100)
        .map(|index| format!("{{name: c, version: 1.0.0, alias: a{index}}}"))
        .collect();
    let parent = format!(
        "{{name: c, version: 1.0.0, dependencies: [{}]}}",
        aliases.join(",")
    );
    let leaf = chart(&[("file", &"x".repeat(10_000))]);
    let tree = (0..6).fold(leaf, |child, _| {
        chart(&[("Chart.yaml", &parent)]).with_dependency(child)
    });
    assert_fails(render(&tree, ""), &[".yaml", "256 MiB"]);
}

#[test]
fn schemas_that_refer_to_themselves() {
    let schema =
        r##"{"$ref": "#/$defs/a", "$defs": {"a": {"allOf": [{"$ref": "#"}], "required": ["x"]}}}"##;
    assert_fails(
        render(&chart(&[("values.schema.json", schema)]), ""),
        &["values.schema.json"],
    );
}

#[cfg(unix)]
#[test]
fn folders_with_a_loop_or_a_special_file() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    assert_fails(Chart::load(folder.path()), &["loop/loop"]);
    let _socket = std::os::unix::net::UnixListener::bind(folder.path().join("a-socket")).unwrap();
    assert_fails(
        Chart::load(folder.path()),
        &["a-socket", "not a regular file"],
    );
}

#[test]
fn no_rule_of_a_schema_quotes_the_value() {
    let text = r#""canary""#;
    let (list, map) = (r#"["canary", "canary"]"#, r#"{"key": "canary"}"#);
    for (rule, value) in [
        (r#""type": "null""#, text),
        (r#""enum": [1]"#, text),
        (r#""const": 1"#, text),
        (r#""pattern": "^x""#, text),
        (r#""format": "ipv4""#, text),
        (r#""maxLength": 1"#, text),
        (r#""minLength": 99"#, text),
        (r#""not": {}"#, text),
        (r#""anyOf": [{"const": 1}]"#, text),
        (r#""oneOf": [{}, {}]"#, text),
        (r#""oneOf": [false]"#, text),
        (r#""allOf": [false]"#, text),
        (r#""maximum": 1"#, "98765"),
        (r#""exclusiveMinimum": 1e9"#, "98765"),
        (r#""multipleOf": 2"#, "98765"),
        (r#""uniqueItems": true"#, list),
        (r#""maxItems": 1"#, list),
        (r#""contains": {"const": 1}"#, list),
        (r#""items": [{}], "additionalItems": false"#, list),
        (r#""unevaluatedItems": false"#, list),
        (r#""required": ["other"]"#, map),
        (r#""maxProperties": 0"#, map),
        (r#""additionalProperties": false"#, map),
        (r#""unevaluatedProperties": false"#, map),
        (r#""propertyNames": false"#, map),
    ] {
        let draft = if rule.contains("unevaluated") {
            "https://json-schema.org/draft/2020-12/schema"
        } else {
            "http://json-schema.org/draft-07/schema#"
        };
        let schema = format!(r#"{{"$schema": "{draft}", "properties": {{"it": {{{rule}}}}}}}"#);
        let result = render(
            &chart(&[("values.schema.json", &schema)]),
            &format!("it: {value}"),
        );
        let message = assert_fails(result.map(drop), &["do not fit", "it: "]);
        assert!(
            !message.contains("canary") && !message.contains("98765"),
            "{message}"
        );
    }
}

#[test]
fn a_failed_patch_quotes_no_value() {
    let chart = chart(&[(
        "templates/a.yaml",
        "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {x: canary}}",
    )]);
    for (patch, name) in [
        ("[{op: test, path: /spec/x, value: canary2}]", "a"),
        ("[{op: add, path: /no/x, value: canary}]", "a"),
        ("[{op: canary}]", "a"),
        ("canary", "a"),
        ("{$patch: canary}", "a"),
        ("{spec: {containers: [{image: canary}]}}", "a"),
        ("{a: *canary}", "a"),
        ("{a: !!int canary}", "a"),
        ("{a: \"canary}", "a"),
        ("{}", "(canary"),
    ] {
        let target = helm_chart::PatchTarget {
            name: Some(name.into()),
            ..Default::default()
        };
        let patches = vec![helm_chart::Patch {
            patch: patch.into(),
            target: Some(target),
        }];
        let options = helm_chart::RenderOptions {
            patches,
            ..crate::fixtures::options()
        };
        let result = chart.render(
            &Values::default(),
            &options,
            &helm_chart::Offline::default(),
        );
        let message = assert_fails(result.map(drop), &["patches[0]"]);
        assert!(!message.contains("canary"), "{message}");
    }
}
