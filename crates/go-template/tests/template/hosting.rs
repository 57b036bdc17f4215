//! The interface that a program such as a Helm engine builds on.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use go_template::{
    Element, Error, ErrorKind, Function, Functions, Host, Map, MissingKey, Object, Param, Record,
    Renderer, Template, Templates, Type, Value,
};
use serde_json::json;

static HOSTED: [Function; 2] = [
    Function::hosted("include", &[Param::String, Param::Any]),
    Function::hosted("tpl", &[Param::String, Param::Any]),
];
static FUNCTIONS: LazyLock<Functions> = LazyLock::new(|| Functions::sprig().with(&HOSTED));

struct Includer;

impl Host for Includer {
    fn call(
        &self,
        function: &str,
        args: &[Value],
        renderer: &mut Renderer<'_>,
    ) -> Result<Value, Error> {
        match function {
            "include" => renderer.render(&args[0].to_text(), &args[1]),
            _ => renderer.render_text("text", &args[0].as_bytes().into(), &args[1]),
        }
        .map(Value::from)
    }
}

fn parse(files: &[(&str, &str)]) -> Templates {
    let mut templates = Templates::default();
    for (name, text) in files {
        templates.add(&Template::parse(name, text.as_bytes(), &FUNCTIONS).unwrap());
    }
    templates
}

/// Renders the last of `files`.
fn render(files: &[(&str, &str)], data: &Value) -> Result<String, Error> {
    let output = Renderer::new(&parse(files), &FUNCTIONS)
        .host(&Includer)
        .render(files.last().unwrap().0, data)?;
    Ok(String::from_utf8(output).unwrap())
}

#[test]
fn the_last_definition_wins_unless_it_is_blank() {
    let files = [
        ("a", r#"{{define "x"}}1{{end}}{{define "y"}}1{{end}}"#),
        (
            "b",
            r#"{{define "x"}}2{{end}}{{define "y"}} {{end}}{{include "x" .}}{{template "y"}}"#,
        ),
    ];
    assert_eq!(render(&files, &Value::Nil).unwrap(), "21");
}

#[test]
fn a_texts_definitions_last_only_while_it_runs() {
    let text = r#"{{define "x"}}outer{{end}}{{define "use"}}{{template "x"}}{{end}}
        {{- tpl `{{define "x"}}inner{{end}}{{tpl "{{include \"use\" .}}" .}}` .}} {{include "use" .}}"#;
    assert_eq!(render(&[("a", text)], &Value::Nil).unwrap(), "inner outer");
}

#[test]
fn an_error_leads_through_every_include() {
    let files = [
        ("parts", "{{define \"x\"}}\n  {{fail \"no\"}}{{end}}"),
        ("main", r#"{{include "x" .}}"#),
    ];
    let error = render(&files, &Value::Nil).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Raised, "no"));
    assert_eq!(
        error.to_string(),
        r#"template: main:1:2: executing "main" at <include "x" .>: error calling include: template: parts:2:4: executing "x" at <fail "no">: error calling fail: no"#
    );
}

#[test]
fn endless_includes_are_refused_in_a_short_error() {
    for text in [
        r#"{{include "main" .}}"#,
        r#"{{$t := "{{tpl . .}}"}}{{tpl $t $t}}"#,
    ] {
        let error = render(&[("main", text)], &Value::Nil).unwrap_err();
        assert_eq!(
            (error.kind(), error.frames().next().unwrap().file.as_str()),
            (ErrorKind::Limit, "main")
        );
        assert!(error.to_string().len() < 2000, "{error}");
    }
}

#[test]
fn missing_keys_follow_the_option() {
    let templates = parse(&[("a", "{{.x.y}}")]);
    let outcome = |option| {
        let output = Renderer::new(&templates, &FUNCTIONS)
            .missing_key(option)
            .render("a", &Map::default().into());
        output.map_or_else(
            |error| error.message().to_owned(),
            |output| String::from_utf8(output).unwrap(),
        )
    };
    assert_eq!(outcome(MissingKey::Invalid), "<no value>");
    assert_eq!(
        outcome(MissingKey::Zero),
        "nil pointer evaluating interface {}.y"
    );
    assert_eq!(
        outcome(MissingKey::Error),
        r#"map has no entry for key "x""#
    );
}

static VERSION: Type = Type {
    name: "host.Version",
    element: Element::Other,
    methods: &[Function::new("String", &[], |_| Ok("v1".into())).pointer_receiver()],
};

#[test]
fn a_record_prints_and_encodes_as_a_struct() {
    let record = Record::new(
        &VERSION,
        vec![
            ("Major", Value::Int(1)),
            ("hidden", true.into()),
            ("Build", "b".into()),
        ],
    );
    let output = render(
        &[("a", r#"{{.}} {{printf "%+v" .}} {{toJson .}} {{.Major}}"#)],
        &Value::object(record),
    );
    assert_eq!(
        output.unwrap(),
        r#"v1 {Major:1 hidden:true Build:b} {"Major":1,"Build":"b"} 1"#
    );
}

#[test]
fn only_the_clock_and_chance_make_a_render_nondeterministic() {
    for (text, expected) in [
        ("{{date `2006` 0}}", false),
        ("{{date `2006` `x`}}", true),
        ("{{uuidv4}}", true),
        ("{{genPrivateKey `ecdsa`}}", true),
    ] {
        let templates = parse(&[("a", text)]);
        let mut renderer = Renderer::new(&templates, &FUNCTIONS);
        renderer.render("a", &Value::Nil).unwrap();
        assert_eq!(renderer.nondeterministic(), expected, "{text}");
    }
}

#[test]
fn a_loop_stops_when_cancelled() {
    let (templates, polls) = (parse(&[("a", "{{range 1000}}{{end}}")]), Cell::new(0));
    let is_cancelled = || polls.replace(polls.get() + 1) >= 10;
    let error = Renderer::new(&templates, &FUNCTIONS)
        .cancel_when(&is_cancelled)
        .render("a", &Value::Nil)
        .unwrap_err();
    assert_eq!(
        (error.message(), polls.get()),
        ("rendering was cancelled", 11)
    );
}

#[test]
fn a_map_that_contains_itself_is_usable_and_then_freed() {
    let witness: Rc<dyn Object> = Rc::new(Record::new(&VERSION, Vec::new()));
    let text = r#"{{$m := dict "w" .}}{{$_ := set $m "self" (list $m)}}{{(first $m.self).w}}"#;
    assert_eq!(
        render(&[("a", text)], &Value::Object(Rc::clone(&witness))).unwrap(),
        "v1"
    );
    assert_eq!(Rc::strong_count(&witness), 1);
}

#[test]
fn a_templates_changes_outlive_the_renderer() {
    let data = Map::default().into();
    render(
        &[("a", r#"{{$d := dict "b" 1}}{{set . "a" (list $d $d)}}"#)],
        &data,
    )
    .unwrap();
    assert_eq!(
        data.to_json().unwrap(),
        json!({ "a": [{ "b": 1 }, { "b": 1 }] })
    );
}

#[test]
fn parsed_templates_can_be_shared_between_threads() {
    let templates = parse(&[("a", r#"{{upper "x"}}"#)]);
    let output = std::thread::scope(|scope| {
        scope
            .spawn(|| Renderer::new(&templates, &FUNCTIONS).render("a", &Value::Nil))
            .join()
    });
    assert_eq!(output.unwrap().unwrap(), b"X");
}

#[test]
fn bytes_print_as_numbers_even_beyond_the_length_of_a_list() {
    let bytes = |count| Value::Bytes(vec![b'a'; count].into());
    let forms = render(
        &[("a", r#"{{.}} {{printf "%3v %[1]s %[1]x" .}} {{toJson .}}"#)],
        &bytes(2),
    );
    assert_eq!(forms.unwrap(), r#"[97 97] [ 97  97] aa 6161 "YWE=""#);
    assert_eq!(
        render(
            &[("a", "{{.}}")],
            &Value::Bytes(vec![0, 9, 10, 100, 255].into())
        )
        .unwrap(),
        "[0 9 10 100 255]"
    );
    assert_eq!(
        render(&[("a", "{{print . | len}}")], &bytes(1_100_000)).unwrap(),
        "3300001"
    );
}
