//! A configuration as text. JSON is written wherever HCL takes an expression.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testbed::Chart;

use crate::catalogue::{Field, Kind, Object, Resource, role_arn, role_username};
use crate::configuration::{Argument, Configuration};

pub(crate) const CHART_PATH: &str = "./charts/objects";

/// A chart whose objects are its values, so that a release can hold whatever a manifest can.
pub(crate) fn chart() -> Chart {
    Chart::new("objects").template(
        "objects.yaml",
        "{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}\n",
    )
}

pub(crate) struct Hcl<'a> {
    pub(crate) configuration: &'a Configuration,
    /// The history's namespace.
    pub(crate) home: &'a str,
}

type Arguments = Vec<(&'static str, String)>;

impl Hcl<'_> {
    pub(crate) fn file(&self) -> String {
        Resource::ALL
            .into_iter()
            .map(|resource| self.blocks(resource))
            .collect()
    }

    /// A resource's block and those that serve it. Empty if it is not in the configuration.
    pub(crate) fn blocks(&self, resource: Resource) -> String {
        if !self.configuration.has(resource) {
            return String::new();
        }
        let (options, address) = (
            self.configuration.options(resource),
            self.configuration.address(resource),
        );
        let (stem, mut arguments, mut text) =
            (resource.stem(), self.arguments(resource), String::new());
        if let Some((argument, revision)) = options.temporary.unknown {
            let name = if argument == Argument::Namespace {
                "namespace"
            } else {
                content_argument(resource)
            };
            let (_, expression) = arguments
                .iter_mut()
                .find(|(found, _)| *found == name)
                .unwrap();
            let source = stem.replace('.', "_");
            let input = [(
                "input",
                format!("{{ revision = {revision}, value = {expression} }}"),
            )];
            text += &block(
                &format!(r#"resource "terraform_data" "{source}""#),
                &input,
                "",
            );
            *expression = format!("terraform_data.{source}.output.value");
        }
        let labels = address.replace('.', r#"" ""#);
        text += &block(
            &format!(r#"resource "{labels}""#),
            &arguments,
            &self.lifecycle(resource),
        );
        for from in &options.moved_from {
            text += &block(
                "moved",
                &[
                    ("from", format!("{stem}{from}")),
                    ("to", format!("{stem}{}", from + 1)),
                ],
                "",
            );
        }
        if let Some(id) = &options.temporary.import_id {
            text += &block(
                "import",
                &[("to", address), ("id", json!(id).to_string())],
                "",
            );
        }
        text
    }

    pub(crate) fn arguments(&self, resource: Resource) -> Arguments {
        let (configuration, home) = (self.configuration, self.home);
        let mut literals = vec![("timeout", json!(60))];
        let mut arguments = vec![(content_argument(resource), self.content(resource))];
        match resource {
            Resource::ManifestA | Resource::ManifestB => literals.push(("namespace", json!(home))),
            Resource::ReleaseA | Resource::ReleaseB => literals.extend([
                ("name", json!(resource.name(home))),
                ("namespace", json!(home)),
                ("chart", json!(CHART_PATH)),
            ]),
            Resource::PatchA | Resource::PatchB => {
                literals.push(("force", json!(true)));
                let owner =
                    configuration.owner(configuration.contents.patches[&resource].0.object());
                arguments
                    .extend(owner.map(|owner| {
                        ("depends_on", format!("[{}]", configuration.address(owner)))
                    }));
            }
            Resource::Project => {
                literals.extend([
                    ("name", json!(resource.name(home))),
                    ("namespace", json!(Object::Team.name(home))),
                ]);
                let defaults = json!({"cpu": configuration.written(Field::DefaultCpu)});
                literals.extend(
                    configuration
                        .owner(Object::Limits)
                        .map(|_| ("container_defaults", defaults)),
                );
            }
            Resource::ClusterAuth => {}
            Resource::ChallManager => literals.extend([
                ("name", json!(resource.name(home))),
                ("namespace", json!(home)),
                ("janitor_cron", json!("0 0 29 2 *")),
            ]),
        }

        let temporary = &configuration.options(resource).temporary;
        let names = |objects: &BTreeSet<Object>| -> Value {
            objects
                .iter()
                .map(|object| format!("{}/{}", object.kind(), object.name(home)))
                .collect()
        };
        let ignored = configuration
            .contents
            .ignored
            .iter()
            .filter(|field| configuration.owner(field.object()) == Some(resource));
        let ignored = ignored
            .map(|field| json!({"kind": field.object().kind(), "path": field.ignore_path()}));
        literals.extend([
            ("ignore_fields", ignored.collect()),
            ("allow_delete", names(&temporary.allow_delete)),
            ("allow_recreate", names(&temporary.allow_recreate)),
        ]);
        literals.extend(temporary.switches.iter().map(|name| (*name, json!(true))));
        literals.retain(|(_, value)| *value != json!([]));
        arguments.extend(
            literals
                .into_iter()
                .map(|(name, value)| (name, value.to_string())),
        );
        arguments
    }

    fn content(&self, resource: Resource) -> String {
        let configuration = self.configuration;
        let documents = |wrap: fn(Value) -> String| -> String {
            let document =
                |object: Object| object.document(self.home, |field| configuration.written(field));
            configuration
                .objects_of(resource)
                .flat_map(|object| ["    ".to_owned(), wrap(document(object)), ",\n".to_owned()])
                .collect()
        };
        match resource.kind() {
            Kind::Manifest => format!(
                "join(\"---\\n\", [\n{}  ])",
                documents(|document| format!("yamlencode({document})"))
            ),
            Kind::Release => format!(
                "[yamlencode({{ objects = [\n{}  ] }})]",
                documents(|document| document.to_string())
            ),
            Kind::Patch => {
                let (field, choice) = configuration.contents.patches[&resource];
                field.patch(self.home, choice).to_string()
            }
            Kind::Component if resource == Resource::ClusterAuth => {
                let username = role_username(
                    self.home,
                    testbed::text(&configuration.written(Field::Username)),
                );
                json!([{"rolearn": role_arn(self.home), "username": username}]).to_string()
            }
            Kind::Component if resource == Resource::Project => {
                json!({"cpu": configuration.written(Field::QuotaCpu)}).to_string()
            }
            Kind::Component => {
                json!({"memory": configuration.written(Field::ManagerMemory)}).to_string()
            }
        }
    }

    fn lifecycle(&self, resource: Resource) -> String {
        let options = self.configuration.options(resource);
        let more = if resource == Resource::Project {
            ", container_defaults"
        } else {
            ""
        };
        let mut arguments = Arguments::new();
        if options.create_before_destroy {
            arguments.push(("create_before_destroy", "true".to_owned()));
        }
        if options.frozen.is_some() {
            arguments.push((
                "ignore_changes",
                format!("[{}{more}]", content_argument(resource)),
            ));
        }
        if arguments.is_empty() {
            String::new()
        } else {
            block("lifecycle", &arguments, "")
        }
    }
}

fn content_argument(resource: Resource) -> &'static str {
    match resource {
        Resource::ManifestA | Resource::ManifestB => "yaml",
        Resource::ReleaseA | Resource::ReleaseB => "values",
        Resource::PatchA | Resource::PatchB => "object",
        Resource::Project => "resources",
        Resource::ChallManager => "requests",
        Resource::ClusterAuth => "roles",
    }
}

fn block(head: &str, arguments: &[(&str, String)], nested: &str) -> String {
    let arguments = arguments
        .iter()
        .map(|(name, expression)| format!("  {name} = {expression}\n"));
    let body: String = arguments
        .chain(nested.lines().map(|line| format!("  {line}\n")))
        .collect();
    format!("{head} {{\n{body}}}\n")
}
