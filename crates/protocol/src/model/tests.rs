use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use anyhow::ensure;
use serde_json::json;

use crate::layout::Layout;
use crate::schema::apply_defaults;
use crate::value::Value;
use crate::{Diagnostic, Model, Object, Parsed, Partial, Report};

/// A service,
/// on two lines.
#[derive(Debug, Model)]
struct Service {
    /// How it is exposed.
    #[attribute(default = "cluster_ip", forces_replacement)]
    r#type: Exposure,
    #[attribute(optional)]
    ports: Vec<Port>,
    #[attribute(optional)]
    hosts: BTreeMap<String, Parsed<Ipv4Addr>>,
    #[attribute(validate = lowercase)]
    alias: Option<String>,
    extra: Option<serde_json::Value>,
    #[attribute(flatten)]
    scale: Scale,
}

#[derive(Debug, PartialEq, Model)]
enum Exposure {
    ClusterIp,
    #[attribute(rename = "node")]
    NodePort,
}

#[derive(Debug, PartialEq, Model)]
struct Port {
    #[attribute(range = 1..)]
    number: u16,
    #[attribute(default = ["tcp"])]
    protocols: Vec<String>,
}

#[derive(Debug, PartialEq, Model)]
#[attribute(validate = Self::check)]
struct Scale {
    #[attribute(default = 1)]
    min: u32,
    #[attribute(default = 3)]
    max: u32,
}

impl Scale {
    fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.min <= self.max,
            Diagnostic::new("Too few").at(Self::MAX)
        );
        Ok(())
    }
}

fn lowercase(text: &str) -> Result<(), &'static str> {
    if text.contains(char::is_uppercase) {
        Err("It must be lowercase.")
    } else {
        Ok(())
    }
}

/// The value of this JSON, in which the string `?` is unknown.
pub(crate) fn with_unknowns(json: &serde_json::Value) -> Value {
    fn mark(value: &mut Value) {
        match value {
            Value::String(text) if &**text == "?" => *value = Value::Unknown,
            Value::List(elements) => elements.iter_mut().for_each(mark),
            Value::Map(members) => members.values_mut().for_each(mark),
            _ => {}
        }
    }
    let mut value = json.into();
    mark(&mut value);
    value
}

fn configured(json: &serde_json::Value) -> (Partial<Service>, Vec<String>) {
    let (mut value, report) = (with_unknowns(json), Report::default());
    apply_defaults(&Service::shape().into_attributes(), &mut value);
    let partial = Partial::validated(value, &report);
    (
        partial,
        report
            .errors()
            .into_iter()
            .map(|error| error.path.unwrap().to_string())
            .collect(),
    )
}

#[test]
fn defaults_apply_at_every_depth() {
    let service = Service::from_json(json!({ "ports": [{ "number": 80 }] })).unwrap();
    assert_eq!(service.r#type, Exposure::ClusterIp);
    assert_eq!(
        service.ports,
        [Port {
            number: 80,
            protocols: vec!["tcp".to_owned()]
        }]
    );
    assert_eq!(service.scale, Scale { min: 1, max: 3 });
    assert!(service.hosts.is_empty());
}

#[test]
fn each_invalid_value_is_reported_at_its_path_even_beside_unknown_ones() {
    let (_, paths) = configured(&json!({
        "type": "other",
        "ports": ["?", { "number": 0, "protocols": "?" }, { "number": 1.5, "protocols": [null] }],
        "hosts": { "a": "?", "b": "300.0.0.1" },
        "alias": "Web",
        "min": 4,
    }));
    let expected = [
        "type",
        "ports[1].number",
        "ports[2].number",
        "ports[2].protocols[0]",
        r#"hosts["b"]"#,
        "alias",
        "max",
    ];
    assert_eq!(paths, expected);
}

#[test]
fn the_known_parts_can_be_read() {
    let (service, problems) = configured(&json!({
        "type": "node",
        "ports": [{ "number": 80, "protocols": "?" }],
        "extra": { "kind": "Pod", "spec": "?" },
    }));
    assert!(problems.is_empty() && service.known().is_none());
    assert_eq!(service.get(Service::TYPE), Some(Exposure::NodePort));
    assert_eq!(service.get(Service::PORTS), None);
    assert_eq!(
        service.get(Service::PORTS.index(0).then(Port::NUMBER)),
        Some(80)
    );
    assert_eq!(service.get(Service::EXTRA.key("kind")), Some(json!("Pod")));
    assert_eq!(service.get(Service::EXTRA.key("spec").key("name")), None);
    assert_eq!(service.get(Service::ALIAS), Some(None));
    assert_eq!(service.get(Service::HOSTS), Some(BTreeMap::new()));
    assert_eq!(
        service.part(Service::SCALE).known(),
        Some(&Scale { min: 1, max: 3 })
    );
    assert_eq!(service.is_set(Service::EXTRA), Some(true));
    assert_eq!(service.is_set(Service::EXTRA.key("spec")), None);
}

#[test]
fn documentation_follows_from_the_declaration() {
    assert_eq!(Service::DESCRIPTION, "A service, on two lines.");
    assert_eq!(
        Service::shape().into_attributes()[0].documentation(),
        "How it is exposed. Allowed values: `cluster_ip`, `node`. Defaults to `\"cluster_ip\"`. \
         Changing it replaces the resource."
    );
}

#[test]
fn declarations_that_terraform_cannot_serve_are_found() {
    #[derive(Model)]
    struct Listed {
        services: Vec<Service>,
    }
    #[derive(Model)]
    struct Twice<T: Object> {
        min: u32,
        #[attribute(flatten)]
        rest: T,
    }
    assert!(Layout::of::<Service, ()>().check().is_ok());
    assert!(
        Layout::of::<Listed, ()>()
            .check()
            .unwrap_err()
            .to_string()
            .contains("dynamic")
    );
    assert!(
        Layout::of::<Twice<Scale>, ()>()
            .check()
            .unwrap_err()
            .to_string()
            .contains("twice")
    );
}
