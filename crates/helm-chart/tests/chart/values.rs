#![cfg(test)]

use helm_chart::{KeyPath, SetKind, Values};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::fixtures::{assert_fails, chart, render, values};

fn path(text: &str) -> KeyPath {
    text.parse().unwrap()
}

#[test]
fn files_as_people_save_them_read_alike() {
    let clean = values("a: {b: 1, c: 2}\ntext: |\n  line\n");
    for saved in [
        "\u{FEFF}a: {b: 1, c: 2}\r\ntext: |\r\n  line\r\n",
        "---\na: {b: 1}\n---\n# nothing\n---\na: {c: 2}\ntext: |\n  line",
        "{\n\t\"a\": {\"b\": 1, \"c\": 2},\n\t\"text\": \"line\\n\"\n}",
    ] {
        assert_eq!(values(saved).to_json(), clean.to_json(), "{saved:?}");
    }
    assert!(values("# only a comment").is_empty() && values("").is_empty());
}

#[test]
fn files_that_would_lose_content_are_refused() {
    assert_fails(Values::from_yaml("a:\n\u{A0}\u{A0}b: 1"), &["no-break"]);
    assert_fails(Values::from_yaml("  a: 1\nb: 2"), &["line 2"]);
    assert_fails(Values::from_yaml("a: 1\n---\n- b"), &["line 3", "a list"]);
    assert_fails(Values::from_yaml("values.yaml"), &["content, not its name"]);
}

#[test]
fn one_entry_sets_one_key() {
    let mut values = values("a: 1");
    values.set("a.b", "x,c=1", SetKind::Typed).unwrap();
    values.set("d", "{1,\\2}", SetKind::Verbatim).unwrap();
    assert_eq!(
        values.to_json(),
        json!({"a": {"b": "x,c=1"}, "d": "{1,\\2}"})
    );
}

#[test]
fn a_bad_entry_names_its_key_and_not_its_value() {
    for (key, text) in [
        ("a", "{hunter2"),
        ("a", "{{ hunter2 }}"),
        ("a..b", "hunter2"),
        ("a[70000]", ""),
        ("a[0]b", ""),
        ("", ""),
    ] {
        let message = assert_fails(
            Values::default().set(key, text, SetKind::Typed),
            &[&format!("key {key:?}")],
        );
        assert!(!message.contains("hunter2"));
    }
}

#[test]
fn removing_drops_what_it_leaves_empty() {
    let mut values = values("{a: {b: {c: 1}}, d: [1, 2, 3], e: {}}");
    assert_eq!(values.remove(&path("a.b.c")), Some(json!(1.0)));
    assert_eq!(values.remove(&path("e.f")), None);
    values.remove(&path("d[0]"));
    values.remove(&path("d[2]"));
    assert_eq!(values.to_json(), json!({"d": [null, 2], "e": {}}));
}

#[test]
fn an_edit_changes_the_digest_of_its_own_copy_alone() {
    let original = values("a: 1");
    let (digest, mut copy) = (original.digest(), original.clone());
    copy.insert(&path("a"), json!(2));
    assert_eq!(copy.digest(), values("a: 2").digest());
    assert_eq!(original.digest(), digest);
}

#[test]
fn two_spellings_have_one_digest() {
    let mut set = Values::default();
    set.set("a.n", "10000000", SetKind::Typed).unwrap();
    assert_eq!(set.digest(), values("a: {'n': 1e7}").digest());
    assert_ne!(set.digest(), values("a: {'n': '10000000'}").digest());
}

#[test]
fn schema_errors_name_the_path_and_rule_and_not_the_value() {
    let schema = r#"{"required": ["name"], "properties": {"db": {"properties": {
        "password": {"minLength": 12, "pattern": "^x", "enum": ["a"]}, "port": {"$ref": "https://example.invalid/port"}}}}}"#;
    let chart = chart(&[
        ("charts/s/Chart.yaml", "{name: s, version: 1.0.0}"),
        ("charts/s/values.schema.json", schema),
    ]);
    let result = render(&chart, "s: {db: {password: hunter2, port: 1}}");
    let message = assert_fails(
        result,
        &[
            "s.db.password: ",
            "(minLength)",
            "(pattern)",
            "(enum)",
            "s: \"name\" is a required",
        ],
    );
    assert!(
        !message.contains("hunter2") && !message.contains("port"),
        "{message}"
    );
}

fn objects() -> impl Strategy<Value = Value> {
    const KEY: &str = "[ab.\\[\\]\\\\,=é ]{0,3}";
    let finite = any::<f64>().prop_filter("finite", |float| float.is_finite());
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        finite.prop_map(Value::from),
        KEY.prop_map(Value::from)
    ];
    let value = scalar.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((KEY, inner), 0..3).prop_map(Value::from_iter),
        ]
    });
    prop::collection::vec((KEY, value), 0..4).prop_map(Value::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_digest_survives_a_record(object in objects(), integer in any::<i64>()) {
        let mut values = Values::from_json(object).unwrap();
        values.set("set", &integer.to_string(), SetKind::Typed).unwrap();
        let stored = serde_json::from_str(&values.to_json().to_string()).unwrap();
        prop_assert_eq!(Values::from_json(stored).unwrap().digest(), values.digest());
    }

    #[test]
    fn values_are_stored_as_go_writes_them(object in objects()) {
        let values = Values::from_json(object).unwrap();
        let stored = serde_json::to_string(&values).unwrap();
        prop_assert_eq!(&stored, &values.to_json().to_string());
        prop_assert_eq!(serde_json::from_str::<Values>(&stored).unwrap().digest(), values.digest());
    }

    #[test]
    fn a_records_digest_blanks_each_given_leaf(lower in objects(), higher in objects()) {
        let (lower, higher) = (Values::from_json(lower).unwrap(), Values::from_json(higher).unwrap());
        let mut blanked = lower.clone();
        for (path, _) in higher.leaves() {
            blanked.insert(&path, Value::Null);
        }
        let digest = |defaults: &Values, given: &Values| helm_chart::record_digest(&json!({"values": defaults}), given);
        prop_assert_eq!(digest(&lower, &higher), digest(&blanked, &Values::default()));
    }

    #[test]
    fn stored_paths_move_every_leaf(object in objects()) {
        let original = Values::from_json(object).unwrap();
        let (mut from, mut to) = (original.clone(), Values::default());
        for (path, _) in original.leaves() {
            let path: KeyPath = serde_json::from_value(json!(path)).unwrap();
            to.insert(&path, from.remove(&path).unwrap());
        }
        prop_assert!(from.is_empty());
        prop_assert_eq!(to.to_json(), original.to_json());
    }

    #[test]
    fn what_is_set_is_found(key in "([ab.\\\\,=é]|\\[[0-3]?\\]?){0,8}", text in "[{},\\\\a0-1é-]{0,8}") {
        let mut values = values("a: [1, {b: 2}]");
        if values.set(&key, &text, SetKind::Typed).is_ok() {
            prop_assert!(values.get(&path(&path(&key).to_string())).is_some());
        } else {
            prop_assert_eq!(values.to_json(), json!({"a": [1, {"b": 2}]}));
        }
    }
}
