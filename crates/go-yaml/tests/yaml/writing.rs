use go_yaml::{parse, to_string, to_string_pretty};
use serde_json::json;

#[test]
fn the_dialects_differ_in_lists_and_floats() {
    let value = json!({"a": [{"b": [1e7, 1e21], "c": {}}, [[], null]]});
    assert_eq!(
        to_string(&value),
        "a:\n- b:\n  - 10000000\n  - 1e+21\n  c: {}\n- - []\n  - null\n"
    );
    assert_eq!(
        to_string_pretty(&value),
        "a:\n  - b:\n      - 1e+07\n      - 1e+21\n    c: {}\n  - - []\n    - null\n"
    );
}

#[test]
fn keys_come_in_natural_order() {
    let sorted = "_x: 0\n\"9\": 0\n\"10\": 0\nB: 0\nZ: 0\na: 0\na-b: 0\na2: 0\na10: 0\nab: 0\n";
    assert_eq!(to_string(&parse(sorted).unwrap()), sorted);
}

#[test]
fn strings_get_the_style_that_go_picks() {
    for (text, expected) in [
        ("yes", r#""yes""#),
        ("", r#""""#),
        ("12:30", r#""12:30""#),
        ("2024-02-29", r#""2024-02-29""#),
        ("2023-02-29", "2023-02-29"),
        ("a: b", "'a: b'"),
        ("*x'", "'*x'''"),
        ("é", "é"),
        ("\t😀", r#""\t\U0001F600""#),
        ("a\nb", "|-\n  a\n  b"),
        (" a\n\n", "|2+\n   a\n"),
        ("a \nb", r#""a \nb""#),
    ] {
        assert_eq!(to_string(&json!(text)), format!("{expected}\n"));
    }
}

#[test]
fn long_strings_fold_after_column_80() {
    let value = json!({"k": format!("{} b c", "a".repeat(77))});
    assert_eq!(to_string(&value), format!("k: {} b\n  c\n", "a".repeat(77)));
}
