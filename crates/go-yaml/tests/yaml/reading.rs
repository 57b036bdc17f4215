use go_yaml::{MAX_DEPTH, Reader, parse, parse_all, scalar_text};
use serde_json::{Value, json};

#[test]
fn scalars_resolve_as_in_yaml_1_1() {
    let text = "[y, Off, ~, 0755, 0o17, 0x1F, 0b11, 089, 1_000, 1e3, 1.10, -.5, 2001-01-02, 12:30:45, '1', 1e999]";
    let expected = json!([
        true,
        false,
        null,
        493,
        15,
        31,
        3,
        89,
        1000,
        1000,
        1.1,
        -0.5,
        "2001-01-02",
        "12:30:45",
        "1",
        "1e999"
    ]);
    assert_eq!(parse(text).unwrap(), expected);
}

#[test]
fn tags_convert_or_are_ignored() {
    assert_eq!(
        parse("[!!str 1, !!int '2', !!binary aGk=, !own 3]").unwrap(),
        json!(["1", 2, "hi", "3"])
    );
    assert!(parse("!!int x").is_err());
}

#[test]
fn keys_become_strings_and_the_last_wins() {
    assert_eq!(
        parse("on: 1\n2: a\n1.50: b\n2: c").unwrap(),
        json!({"true": 1, "2": "c", "1.5": "b"})
    );
}

#[test]
fn merges_act_in_position() {
    let value =
        parse("a: &a {k: 1, l: 1}\nb: &b {k: 2, m: 2}\nc: {k: 0, <<: [*a, *b], l: 3}").unwrap();
    assert_eq!(value["c"], json!({"k": 1, "l": 3, "m": 2}));
}

#[test]
fn spellings_that_only_go_accepts() {
    let value = parse("é: \"it\\'s \\'a\\'\"\nb: [host:, 'c\\']\nc: {d:}").unwrap();
    assert_eq!(
        value,
        json!({"é": "it's 'a'", "b": ["host:", "c\\"], "c": {"d:": null}})
    );
}

#[test]
fn saved_forms_read_alike() {
    let utf16: Vec<u8> = "\u{FEFF}a: |\r\n  b\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for text in ["\u{FEFF}a: |\r\n  b\r\n".as_bytes(), &utf16] {
        assert_eq!(parse(text).unwrap(), json!({"a": "b\n"}));
    }
    assert_eq!(parse("# nothing").unwrap(), Value::Null);
}

#[test]
fn documents_know_their_lines() {
    let documents = parse_all("# c\na: 1\n---\n\nb: 2\n").unwrap();
    assert_eq!(
        documents
            .iter()
            .map(|document| document.line)
            .collect::<Vec<_>>(),
        [2, 5]
    );
}

#[test]
fn errors_give_the_place_and_not_the_text() {
    for (text, line, column) in [
        ("a: 1\nb: hunter2: c", 2, 11),
        ("a: 1\nb: *hunter2", 2, 4),
        ("a: 1\nb: hunter2\u{1}", 2, 11),
        ("a: !!int hunter2", 1, 4),
        ("a: &hunter2 [*hunter2]", 1, 14),
    ] {
        let error = parse(text).unwrap_err();
        assert_eq!((error.line, error.column), (line, column), "{text}");
        assert!(!error.to_string().contains("hunter2"));
    }
}

#[test]
fn errors_name_what_editors_hide() {
    for (text, cause) in [
        ("a:\n\tb: 1".as_bytes(), "not tabs"),
        (b"```yaml\na: 1\n```", "code fence"),
        ("a:\u{A0}1\nb: 2".as_bytes(), "no-break space"),
        (b"a: Zo\xEB M", "UTF-8 text"),
    ] {
        assert!(
            parse(text).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn alias_bombs_are_refused() {
    let levels = (1..30).map(|level| format!("- &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    let text: String = std::iter::once("- &a0 x\n".to_owned())
        .chain(levels)
        .collect();
    assert!(parse(text).unwrap_err().problem.contains("aliases expand"));
}

#[test]
fn depth_is_limited_also_through_aliases() {
    let nested =
        |depth: usize, core: &str| format!("{}{core}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse(nested(MAX_DEPTH, "")).is_ok());
    assert!(
        parse("[".repeat(1_000_000))
            .unwrap_err()
            .problem
            .contains("nest")
    );
    let text = format!("- &a {}\n- {}", nested(100, ""), nested(100, "*a"));
    assert!(parse(text).unwrap_err().problem.contains("nest"));
}

#[test]
fn a_reader_remembers_anchors_that_it_skipped() {
    let mut reader = Reader::new("a: {b: [&x {c: 1}]}\nd: [2, *x]".as_bytes());
    assert!(reader.next_document().unwrap() && reader.enter_map().unwrap());
    assert_eq!(reader.next_key().unwrap().unwrap(), "a");
    reader.skip().unwrap();
    assert_eq!(reader.next_key().unwrap().unwrap(), "d");
    assert!(!reader.enter_map().unwrap() && reader.enter_list().unwrap());
    let mut items = Vec::new();
    while reader.next_item().unwrap() {
        items.push(reader.value().unwrap());
    }
    assert_eq!(items, [json!(2), json!({"c": 1})]);
    assert!(reader.next_key().unwrap().is_none() && !reader.next_document().unwrap());
}

#[test]
fn scalars_fill_string_fields() {
    let texts =
        ["1.10", "7", "yes", "1.23456789"].map(|text| scalar_text(&parse(text).unwrap()).unwrap());
    assert_eq!(texts, ["1.1", "7", "true", "1.2345679"]);
}
