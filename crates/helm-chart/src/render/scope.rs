//! What each template sees as `.`.

use std::collections::BTreeMap;
use std::rc::Rc;

use go_template::{Element, Error, Function, Integers, List, Map, Param, Type, Value, types};

use super::capabilities::Capabilities;
use super::encodings::marshal_yaml;
use super::relay::Relay;
use super::{RenderOptions, files};
use crate::glob::base_name;
use crate::resolve::{Resolved, at_path};
use crate::{Dependency, Maintainer, Metadata};

pub(super) static VALUES: Type = Type {
    name: "common.Values",
    element: Element::Any,
    methods: &[
        Function::new("AsMap", &[], |args| {
            Ok(receiver(args).retyped(&types::MAP).into())
        }),
        Function::new("YAML", &[], |args| marshal_yaml(&args[0]).map(Value::from)),
        Function::new("Table", &[Param::String], |args| {
            match at_path(&receiver(args), &args[1].to_text()) {
                Some(Value::Map(table)) => Ok(table.retyped(&VALUES).into()),
                _ => Err(Error::new("that path does not lead to a table")),
            }
        }),
        Function::new("PathValue", &[Param::String], |args| {
            let value = at_path(&receiver(args), &args[1].to_text())
                .filter(|value| value.as_map().is_none());
            value.ok_or_else(|| Error::new("that path does not lead to a value"))
        }),
    ],
};

fn receiver(args: &[Value]) -> Map {
    args[0].as_map().cloned().unwrap_or_default()
}

/// A file in `templates/`.
pub(super) struct Source<'a> {
    pub path: String,
    pub text: &'a [u8],
    folder: Value,
    /// Shared by a chart's templates, which can therefore pass changes on to those that run later.
    scope: Map,
}

impl Source<'_> {
    /// Whether it only holds definitions.
    pub(super) fn is_partial(&self) -> bool {
        base_name(&self.path).starts_with('_')
    }

    /// Makes this the chart's current template, and returns its `.`.
    pub(super) fn enter(&self) -> Value {
        let template = Map::typed(
            &VALUES,
            [
                ("Name", self.path.as_str().into()),
                ("BasePath", self.folder.clone()),
            ],
        );
        self.scope.insert("Template", template.into());
        self.scope.retyped(&VALUES).into()
    }
}

/// The templates of a chart and its subcharts, in the order in which Helm parses and runs them.
pub(super) fn templates<'a>(
    chart: &'a Resolved,
    values: &Map,
    options: &RenderOptions,
    relay: &Rc<Relay>,
) -> Vec<Source<'a>> {
    let mut collector = Collector {
        release: object([
            ("Name", options.name.as_str().into()),
            ("Namespace", options.namespace.as_str().into()),
            ("IsUpgrade", options.is_upgrade.into()),
            ("IsInstall", (!options.is_upgrade).into()),
            ("Revision", Value::Int(options.revision.max(1).into())),
            ("Service", "Helm".into()),
        ]),
        capabilities: Value::object(Capabilities::new(relay)),
        sources: BTreeMap::new(),
    };
    collector.add(chart, chart.name(), values);
    let mut sources: Vec<_> = collector.sources.into_values().collect();
    sources.sort_by_key(|source| source.path.matches('/').count());
    sources.reverse();
    sources
}

struct Collector<'a> {
    release: Value,
    capabilities: Value,
    sources: BTreeMap<String, Source<'a>>,
}

impl<'a> Collector<'a> {
    fn add(&mut self, chart: &'a Resolved, path: &str, values: &Map) -> Map {
        let subcharts = chart.subcharts.iter().map(|subchart| {
            let own = at_path(values, subchart.name())
                .and_then(|own| own.as_map().cloned())
                .unwrap_or_default();
            (
                subchart.name(),
                self.add(subchart, &subchart.path_under(path), &own).into(),
            )
        });
        let subcharts: Map = subcharts.collect();
        let scope = Map::from_iter([
            ("Chart", describe(&chart.metadata, path == chart.name())),
            ("Files", files::to_value(&chart.content.files)),
            ("Release", self.release.clone()),
            ("Capabilities", self.capabilities.clone()),
            ("Values", values.retyped(&VALUES).into()),
            ("Subcharts", subcharts.into()),
        ]);
        let folder = Value::from(format!("{path}/templates"));
        for file in &chart.content.templates {
            let path = format!("{path}/{}", file.name);
            let source = Source {
                path,
                text: &file.data,
                folder: folder.clone(),
                scope: scope.clone(),
            };
            if source.is_partial() || !chart.metadata.is_library() {
                self.sources.insert(source.path.clone(), source);
            }
        }
        scope
    }
}

fn describe(chart: &Metadata, is_root: bool) -> Value {
    let annotations = if chart.annotations.is_empty() {
        Map::nil(&types::STRING_MAP)
    } else {
        Map::typed(
            &types::STRING_MAP,
            chart
                .annotations
                .iter()
                .map(|(key, value)| (key.as_str(), text(value))),
        )
    };
    object([
        ("Name", text(&chart.name)),
        ("Home", text(&chart.home)),
        ("Sources", list(&chart.sources, text)),
        ("Version", text(&chart.version)),
        ("Description", text(&chart.description)),
        ("Keywords", list(&chart.keywords, text)),
        ("Maintainers", list(&chart.maintainers, describe_maintainer)),
        ("Icon", text(&chart.icon)),
        ("APIVersion", text(&chart.api_version)),
        ("Condition", text(&chart.condition)),
        ("Tags", text(&chart.tags)),
        ("AppVersion", text(&chart.app_version)),
        ("Deprecated", chart.deprecated.into()),
        ("Annotations", annotations.into()),
        ("KubeVersion", text(&chart.kube_version)),
        (
            "Dependencies",
            list(&chart.dependencies, describe_dependency),
        ),
        ("Type", text(&chart.chart_type)),
        ("IsRoot", is_root.into()),
    ])
}

fn describe_maintainer(maintainer: &Maintainer) -> Value {
    object([
        ("Name", text(&maintainer.name)),
        ("Email", text(&maintainer.email)),
        ("URL", text(&maintainer.url)),
    ])
}

fn describe_dependency(dependency: &Dependency) -> Value {
    object([
        ("Name", text(&dependency.name)),
        ("Version", text(&dependency.version)),
        ("Repository", text(&dependency.repository)),
        ("Condition", text(&dependency.condition)),
        ("Tags", list(&dependency.tags, text)),
        ("Enabled", dependency.enabled.into()),
        (
            "ImportValues",
            list(&dependency.import_values, |import| {
                Value::from_json(import, Integers::Float)
            }),
        ),
        ("Alias", text(&dependency.alias)),
    ])
}

fn text(text: &impl AsRef<str>) -> Value {
    text.as_ref().into()
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect::<List>().into()
}

fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Map::from_iter(entries).into()
}
