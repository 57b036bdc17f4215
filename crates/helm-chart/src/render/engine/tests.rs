//! Makes every function, method and statement fail on a canary, and looks for it in the error.

use std::sync::mpsc;

use go_template::{ErrorKind, List};

use super::*;

/// Each holds a canary, in a form that gets some parser further than the others do.
const TEXTS: &[&str] = &[
    "canary",
    "~canary",
    "canaryé",
    "(canary",
    "[canary",
    r"\p{canary}",
    "(?P<canary~>)",
    "[[:canary:]]",
    "a{98765}",
    "http://canary:~/",
    "http://[canary]",
    "//canary/%~~",
    "canary ~@h",
    "1canary",
    "2006~canary",
    "9876543210123",
    "98765432101239876543210123",
    "98765e999",
    "-----BEGIN CANARY-----\n-----END CANARY-----\n",
    "-----BEGIN CANARY PRIVATE KEY-----\n-----END CANARY PRIVATE KEY-----\n",
];

/// Templates that fail, each by another rule of the parser or of the evaluator.
const TEMPLATES: &[&str] = &[
    "{{canary}}",
    "{{$canary}}",
    "{{$canary = 1}}",
    "{{canary~}}",
    "{{§}}",
    "{{98765canary}}",
    "{{0x98765p}}",
    "{{'canary'}}",
    "{{987659876598765987659}}",
    "{{9876598765987659876}}",
    "{{98765 1}}",
    "{{(`canary`) 1}}",
    "{{`canary`.x}}",
    "{{end canary}}",
    "{{template canary}}",
    "{{template `canary` 98765}}",
    "{{define `canary`}}a{{end}}{{define `canary`}}b{{end}}",
    "{{define `canary`}}{{len 1}}{{end}}{{template `canary`}}",
    "{{.canary.canary}}",
    "{{.canary 1}}",
    "{{(1).canary}}",
    "{{upper 98765}}",
    "{{unixEpoch `canary`}}",
    "{{range `canary`}}{{end}}",
];

const NUMBER: i64 = 9_876_543_210_123;
/// Enough to sign with a given key, and too few for slow hashes and RSA keys.
const STEPS: usize = 300_000;

/// Renders `text` with the arguments as `.a0`, `.a1` and so on. Returns whether it failed.
fn fails_discreetly(text: &str, arguments: &[Value]) -> bool {
    let mut templates = Templates::default();
    templates.add(&Template::parse("file", text.as_bytes(), &FUNCTIONS).unwrap());
    let relay = Relay::new(mpsc::channel().0);
    let host = HelmHost { relay: &relay };
    let data: Map = (arguments.iter().enumerate())
        .map(|(index, value)| (format!("a{index}"), value.clone()))
        .collect();
    let mut renderer = Renderer::new(&templates, &FUNCTIONS)
        .missing_key(MissingKey::Zero)
        .host(&host)
        .steps(STEPS);
    let Err(error) = renderer.render("file", &data.into()) else {
        return false;
    };
    if error.kind() != ErrorKind::Raised {
        let said = format!("{error} {}", failure::describe("file", &error)).to_lowercase();
        let leaks = ["canary", "8765", "~", "§", "u+00"]
            .iter()
            .any(|part| said.contains(part));
        assert!(!leaks, "{text}: {said}");
    }
    true
}

/// The value of a template's expression.
fn evaluate(expression: &str) -> Value {
    let mut templates = Templates::default();
    let text = format!("{{{{$_ := set . `result` ({expression})}}}}");
    templates.add(&Template::parse("file", text.as_bytes(), &FUNCTIONS).unwrap());
    let data = Map::default();
    Renderer::new(&templates, &FUNCTIONS)
        .render("file", &data.clone().into())
        .unwrap();
    data.get(b"result").unwrap()
}

/// The values to try for each type of parameter.
struct Canaries {
    texts: Vec<Value>,
    numbers: Vec<Value>,
    lists: Vec<Value>,
    maps: Vec<Value>,
    objects: Vec<Value>,
    any: Vec<Value>,
}

impl Canaries {
    fn new() -> Self {
        let mut texts: Vec<_> = TEXTS.iter().map(|&text| Value::from(text)).collect();
        texts.push(evaluate("genPrivateKey `ed25519`"));
        let numbers = [1, NUMBER, -NUMBER].map(Value::Int).to_vec();
        let lists = [vec![], vec!["canaryé".into()], vec![Value::Int(NUMBER)]]
            .map(|items| Value::from(List::from(items)))
            .to_vec();
        let maps = [
            "dict `canary` `canary`",
            "dict `userinfo` `canary ~`",
            "dict `host` 98765",
        ]
        .map(evaluate)
        .to_vec();
        let objects = [
            "now",
            "now.Sub now",
            "semver `98765.0.0-canary`",
            "genCAWithKey `canary` 1 (genPrivateKey `ed25519`)",
        ]
        .map(evaluate)
        .to_vec();
        let scalars = [
            texts[0].clone(),
            Value::Float(9.876_543_210_123e12),
            Value::Nil,
        ];
        let any = [
            &scalars,
            &numbers[1..],
            &lists[1..],
            &maps[..1],
            &objects[2..],
        ]
        .concat();
        Self {
            texts,
            numbers,
            lists,
            maps,
            objects,
            any,
        }
    }

    fn of(&self, param: Param) -> &[Value] {
        match param {
            Param::String => &self.texts,
            Param::Int | Param::Uint32 => &self.numbers,
            Param::List => &self.lists,
            Param::Map => &self.maps,
            Param::Object(_) | Param::Duration => &self.objects,
            Param::Any | Param::Bool | Param::Float => &self.any,
        }
    }

    /// Calls `callee` with every pair of canaries in every pair of positions. Returns how many calls failed.
    fn try_on(&self, callee: &str, function: &Function, receiver: &Value) -> usize {
        let mut params = function.params().to_vec();
        if function.is_variadic() {
            params.extend(params.last().copied());
        }
        let names: Vec<_> = (1..=params.len())
            .map(|index| format!(".a{index}"))
            .collect();
        let text = format!("{{{{{callee} {}}}}}", names.join(" "));
        let mut pools = vec![std::slice::from_ref(receiver)];
        pools.extend(params.iter().map(|&param| self.of(param)));
        let choices: Vec<_> = (pools.iter().enumerate())
            .flat_map(|(position, pool)| pool.iter().map(move |value| (position, value)))
            .collect();
        let mut failures = 0;
        for first in &choices {
            for second in choices
                .iter()
                .filter(|second| second.0 > first.0 || pools.len() == 1)
            {
                let mut arguments: Vec<_> = pools.iter().map(|pool| pool[0].clone()).collect();
                (arguments[first.0], arguments[second.0]) = (first.1.clone(), second.1.clone());
                failures += usize::from(fails_discreetly(&text, &arguments));
            }
        }
        failures
    }
}

#[test]
fn no_function_quotes_an_argument() {
    let canaries = Canaries::new();
    let try_on =
        |name: &str| canaries.try_on(name, FUNCTIONS.get(name.as_bytes()).unwrap(), &Value::Nil);
    let failing: Vec<_> = FUNCTIONS.names().filter(|name| try_on(name) > 0).collect();
    for name in [
        "include",
        "mustToDate",
        "mustRegexMatch",
        "urlParse",
        "mustFromJson",
        "eq",
        "index",
    ] {
        assert!(failing.contains(&name), "{name} never failed");
    }
}

#[test]
fn no_method_quotes_an_argument() {
    let canaries = Canaries::new();
    let mut receivers = canaries.objects.clone();
    receivers.push(crate::render::files::to_value(&[]));
    receivers.push(Map::typed(&crate::render::scope::VALUES, [("canary", "canary".into())]).into());
    let mut failures = 0;
    for receiver in &receivers {
        let go_type = match receiver {
            Value::Object(object) => object.go_type(),
            other => other.as_map().unwrap().go_type(),
        };
        for method in go_type.methods {
            failures += canaries.try_on(&format!(".a0.{}", method.name()), method, receiver);
        }
    }
    assert!(failures > 0);
}

#[test]
fn no_statement_quotes_a_value() {
    let statements = [
        "{{range .a0}}{{end}}",
        "{{range $i, $v := .a0}}{{end}}",
        "{{.a0.x.y}}",
        "{{.a0 1}}",
        "{{1 | .a0}}",
        "{{upper .a0}}",
        "{{template `none` .a0}}",
    ];
    let canaries = Canaries::new();
    for text in statements {
        let failures = canaries
            .any
            .chunks(1)
            .filter(|value| fails_discreetly(text, value));
        assert!(failures.count() > 0, "{text} never failed");
    }
}

#[test]
fn no_part_of_a_text_given_to_tpl_is_quoted() {
    for &template in TEMPLATES {
        assert!(
            fails_discreetly("{{tpl .a0 .}}", &[template.into()]),
            "{template} did not fail"
        );
    }
}
