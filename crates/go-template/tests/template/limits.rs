//! Runaway templates are refused, on a test thread's small stack.

use go_template::{ErrorKind, json};

use crate::{render, render_within};

const SELF_CONTAINING: &str =
    r#"{{$m := dict}}{{$_ := set $m "m" $m}}{{$n := dict}}{{$_ := set $n "m" $n}}"#;

/// Two equal lists with 2^60 leaves each.
const BRANCHING: &str =
    "{{$m := list 1}}{{$n := list 1}}{{range 60}}{{$m = list $m $m}}{{$n = list $n $n}}{{end}}";

/// The functions that walk a whole value.
const WALKS: [&str; 16] = [
    "$m",
    "print $m",
    r#"printf "%#v" $m"#,
    "toString $m",
    "quote $m",
    "cat $m",
    "html $m",
    "join `,` (list $m)",
    "dict $m 1",
    "toJson $m",
    "toPrettyJson $m",
    "deepCopy $m",
    "deepEqual $m $n",
    "has $m (list $n)",
    "uniq (list $m $n)",
    "without (list $m) $n",
];

#[track_caller]
fn assert_refused_within(steps: usize, text: &str, cause: &str) {
    let shown = &text[..text.len().min(200)];
    let Err(error) = render_within(steps, text.as_bytes()) else {
        panic!("{shown} was rendered")
    };
    assert!(
        error.kind() == ErrorKind::Limit && error.message().contains(cause),
        "{shown}: {error}"
    );
    assert!(
        error.to_string().starts_with("template: gotpl:1"),
        "{shown}: {error}"
    );
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    assert_refused_within(go_template::limits::STEPS, text, cause);
}

#[test]
fn recursion() {
    assert_refused(
        r#"{{define "a"}}{{template "a"}}{{end}}{{template "a"}}"#,
        "call one another",
    );
    let (open, close) = ("{{with 1}}".repeat(150), "{{end}}".repeat(150));
    assert_refused(
        &format!(
            r#"{{{{define "a"}}}}{open}{{{{template "a"}}}}{close}{{{{end}}}}{{{{template "a"}}}}"#
        ),
        "; look for",
    );
}

#[test]
fn a_map_that_contains_itself() {
    for walk in WALKS.iter().chain(&["merge $m $n", "mergeOverwrite $m $n"]) {
        assert_refused(
            &format!("{SELF_CONTAINING}{{{{{walk}}}}}"),
            "contains itself",
        );
    }
}

#[test]
fn a_value_that_branches_without_end() {
    for walk in WALKS {
        assert_refused_within(
            20_000,
            &format!("{BRANCHING}{{{{{walk}}}}}"),
            "too many steps",
        );
    }
}

#[test]
fn conversion_to_json_cannot_multiply_a_shared_string() {
    let text = go_template::Value::from("x".repeat(1 << 20));
    let list = go_template::Value::from(go_template::List::from(vec![text; 100_000]));
    assert_eq!(list.to_json().unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn counts_in_the_billions() {
    for call in [
        "repeat 9000000000 `ab`",
        "indent 9000000000 `a`",
        "nindent 9223372036854775807 `a`",
        "randAlpha 9000000000",
        "randBytes 9000000000",
    ] {
        assert_refused(&format!("{{{{{call}}}}}"), "a text would be larger");
    }
    for call in [
        "until 9000000000",
        "untilStep 0 -9000000000 -1",
        "seq 9000000000",
    ] {
        assert_refused(&format!("{{{{{call}}}}}"), "a list would have more");
    }
    assert_refused(
        r#"{{printf "%9999999d" (until 1000)}}"#,
        "a text would be larger",
    );
}

#[test]
fn doubling() {
    assert_refused(
        "{{$s := `x`}}{{range 99}}{{$s = print $s $s}}{{end}}",
        "a text would be larger",
    );
    assert_refused(
        "{{$s := repeat 1000 `x`}}{{range 9}}{{$s = replace `x` $s $s}}{{end}}",
        "a text would be larger",
    );
    assert_refused(
        "{{$l := list 1}}{{range 99}}{{$l = concat $l $l}}{{end}}",
        "a list would have more",
    );
}

#[test]
fn output_without_end() {
    assert_refused(
        "{{$s := repeat 100000 `x`}}{{range 9000000000}}{{$s}}{{end}}",
        "a text would be larger",
    );
}

#[test]
fn hoarding_counts_but_discarding_does_not() {
    assert_refused(
        "{{$l := list}}{{range 99}}{{$l = append $l (repeat 9000000 `x`)}}{{end}}",
        "needs more than",
    );
    assert_eq!(
        render("{{range 40}}{{$s := repeat 9000000 `x`}}{{end}}done").unwrap(),
        "done"
    );
}

#[test]
fn the_hosts_values_cost_no_file_any_memory() {
    struct Document(serde_json::Value);

    impl AsRef<serde_json::Value> for Document {
        fn as_ref(&self) -> &serde_json::Value {
            &self.0
        }
    }

    // These maps count for more than the whole limit.
    let document = Document(serde_json::json!({"many": vec![serde_json::json!({}); 600_000]}));
    let values = go_template::Map::from_shared_json(document, go_template::Integers::Int).into();
    let functions = go_template::Functions::sprig();
    let mut templates = go_template::Templates::default();
    templates.add(&go_template::Template::parse("a", b"{{len .many}}", &functions).unwrap());
    let mut renderer = go_template::Renderer::new(&templates, &functions);
    for _ in 0..2 {
        assert_eq!(renderer.render("a", &values).unwrap(), b"600000");
    }
}

#[test]
fn loops_without_end() {
    for text in [
        "{{range 9000000000}}{{end}}",
        "{{range 9000000000}}{{$k := genPrivateKey `ed25519`}}{{end}}",
        r#"{{define "a"}}{{if .}}{{template "a" sub . 1}}{{template "a" sub . 1}}{{end}}{{end}}{{template "a" 60}}"#,
        "{{regexFindAll `.*[^A-Z]|[A-Z]` (repeat 200000 `A`) -1}}",
    ] {
        assert_refused_within(100_000, text, "too many steps");
    }
}

#[test]
fn nested_syntax() {
    for (open, close) in [
        ("{{if 1}}", "{{end}}"),
        ("{{range 1}}", "{{end}}"),
        (r#"{{block "a" .}}"#, "{{end}}"),
    ] {
        assert_refused(
            &(open.repeat(10_000) + &close.repeat(10_000)),
            "nest more than",
        );
    }
    assert_refused(
        &format!("{{{{{}1{}}}}}", "(".repeat(100_000), ")".repeat(100_000)),
        "nest more than",
    );
    assert_refused(&"{{.}}".repeat(400_000), "tokens");
}

#[test]
fn nested_json() {
    assert_eq!(
        json::decode("[".repeat(100_000).as_bytes())
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
    assert_refused("{{fromJson (repeat 100000 `[`)}}", "nests more than");
}

#[test]
fn a_long_chain_of_else_if_is_not_nesting() {
    assert_eq!(
        render(&format!(
            "{{{{if 0}}}}{}{{{{else}}}}last{{{{end}}}}",
            "{{else if 0}}".repeat(5000)
        ))
        .unwrap(),
        "last"
    );
}

#[test]
fn a_deep_value_is_dropped_without_recursion() {
    assert_eq!(
        render("{{$v := 1}}{{range 50000}}{{$v = list (dict `v` $v)}}{{end}}{{len $v}}").unwrap(),
        "1"
    );
}

#[test]
fn many_matches_in_a_long_text_cost_what_they_read() {
    let text = b"{{regexReplaceAll `\\n` (repeat 2000 \"a line of some length\\n\") `` | len}}";
    assert_eq!(render_within(40_000, text).unwrap(), b"42000");
}

#[test]
fn each_file_has_its_own_steps_until_the_render_has_none() {
    let functions = go_template::Functions::sprig();
    let mut templates = go_template::Templates::default();
    templates.add(&go_template::Template::parse("a", b"{{range 500}}{{end}}", &functions).unwrap());
    let mut renderer = go_template::Renderer::new(&templates, &functions).steps(2_000);
    for _ in 0..7 {
        renderer.render("a", &go_template::Value::Nil).unwrap();
    }
    assert!((500..2_000).contains(&renderer.most_steps()));
    let error = (0..2)
        .find_map(|_| renderer.render("a", &go_template::Value::Nil).err())
        .unwrap();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.message().contains("together take too many steps"));
}

/// Each count is as many calls as take five or six seconds on a server's core. A file must run out of steps sooner.
#[test]
fn slow_functions_cost_steps_in_proportion_to_their_time() {
    for (call, count) in [
        ("bcrypt `a`", 120),
        ("htpasswd `a` `b`", 120),
        ("genCA `a` 1", 120),
        ("genPrivateKey `rsa`", 8),
        ("genPrivateKey `dsa`", 3),
        ("derivePassword 1 `pin` `a` `b` `c`", 39),
    ] {
        let text = format!("{{{{{call}}}}}");
        assert_refused_within(go_template::limits::STEPS / count, &text, "too many steps");
    }
}
