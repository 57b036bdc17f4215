//! The fields that steps change, and their values.
//!
//! A value is held in a plain form that the server's defaults and spelling do not touch, so that `==` compares it.
//! Null means that the field is absent.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use testbed::items;

use super::Object;
use crate::world::MIRROR;

/// Picks one of a field's values.
pub(crate) type Choice = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Word,
    Extra,
    Password,
    Image,
    Replicas,
    Memory,
    Mode,
    InitOrder,
    Selector,
    TargetPort,
    Headless,
    Version,
    Hosts,
    Tier,
    AccessMode,
    SharedVersion,
    SharedHosts,
    SharedNote,
    QuotaCpu,
    DefaultCpu,
    ManagerMemory,
    Username,
}

impl Field {
    pub(crate) const ALL: [Self; 22] = [
        Self::Word,
        Self::Extra,
        Self::Password,
        Self::Image,
        Self::Replicas,
        Self::Memory,
        Self::Mode,
        Self::InitOrder,
        Self::Selector,
        Self::TargetPort,
        Self::Headless,
        Self::Version,
        Self::Hosts,
        Self::Tier,
        Self::AccessMode,
        Self::SharedVersion,
        Self::SharedHosts,
        Self::SharedNote,
        Self::QuotaCpu,
        Self::DefaultCpu,
        Self::ManagerMemory,
        Self::Username,
    ];

    /// Only patches use these, so a value tells whether a patch wrote it.
    pub(crate) const PATCH_CHOICES: Range<Choice> = 3..5;

    /// What owners and people choose from.
    pub(crate) fn choices(self) -> Range<Choice> {
        match self {
            Self::InitOrder | Self::Selector | Self::Headless | Self::AccessMode => 0..2,
            _ => 0..3,
        }
    }

    pub(crate) fn object(self) -> Object {
        match self {
            Self::Word | Self::Extra => Object::Settings,
            Self::Password => Object::Login,
            Self::Image
            | Self::Replicas
            | Self::Memory
            | Self::Mode
            | Self::InitOrder
            | Self::Selector => Object::Web,
            Self::TargetPort | Self::Headless => Object::Front,
            Self::Version | Self::Hosts => Object::Gear,
            Self::Tier | Self::AccessMode => Object::Data,
            Self::SharedVersion | Self::SharedHosts | Self::SharedNote => Object::Shared,
            Self::QuotaCpu => Object::Quota,
            Self::DefaultCpu => Object::Limits,
            Self::ManagerMemory => Object::Manager,
            Self::Username => Object::Role,
        }
    }

    pub(crate) fn is_immutable(self) -> bool {
        matches!(self, Self::Selector | Self::Headless | Self::AccessMode)
    }

    pub(crate) fn can_be_patched(self) -> bool {
        matches!(
            self.object(),
            Object::Settings | Object::Gear | Object::Shared
        ) || matches!(
            self,
            Self::Image | Self::Replicas | Self::Mode | Self::Tier | Self::QuotaCpu
        )
    }

    /// Its path in `ignore_fields`, for those that histories ignore.
    pub(crate) fn ignore_path(self) -> Option<&'static str> {
        match self {
            Self::Word => Some("data.word"),
            Self::Extra => Some("data.extra"),
            Self::Image => Some("spec.template.spec.containers[name=app].image"),
            Self::Replicas => Some("spec.replicas"),
            Self::Hosts => Some("spec.hosts"),
            Self::QuotaCpu => Some(r#"spec.hard["requests.cpu"]"#),
            _ => None,
        }
    }

    pub(crate) fn value(self, choice: Choice) -> Value {
        let index = usize::from(choice);
        match self {
            Self::Extra | Self::Mode | Self::Tier | Self::SharedNote | Self::Headless
                if choice == 0 =>
            {
                Value::Null
            }
            Self::Word
            | Self::Extra
            | Self::Mode
            | Self::Tier
            | Self::SharedNote
            | Self::Selector
            | Self::Username => json!(format!("text-{choice}")),
            Self::Password => json!(format!("Zq7hunter{choice}pw")),
            Self::Image => json!(format!("app:{choice}")),
            Self::Replicas => json!(choice + 1),
            Self::Memory | Self::ManagerMemory => json!(format!("{}Gi", choice + 1)),
            Self::InitOrder => json!([["first", "second"], ["second", "first"]][index]),
            Self::TargetPort => json!(8080 + index),
            Self::Headless => json!("None"),
            // The first three would be equal if they were quantities.
            Self::Version | Self::SharedVersion => json!(["3.10", "3.1", "3100m", "4", "5"][index]),
            Self::Hosts | Self::SharedHosts => {
                (0..=choice).map(|host| format!("{host}.test")).collect()
            }
            Self::AccessMode => json!(["ReadWriteOnce", "ReadWriteMany"][index]),
            Self::QuotaCpu | Self::DefaultCpu => json!((choice + 1).to_string()),
        }
    }

    pub(crate) fn is_from_a_patch(self, value: &Value) -> bool {
        self.can_be_patched()
            && Self::PATCH_CHOICES
                .into_iter()
                .any(|choice| self.value(choice) == *value)
    }

    fn pointer(self) -> &'static str {
        match self {
            Self::Word => "/data/word",
            Self::Extra => "/data/extra",
            Self::Password => "/data/password",
            Self::Image => "/spec/template/spec/containers/0/image",
            Self::Replicas => "/spec/replicas",
            Self::Memory | Self::ManagerMemory => {
                "/spec/template/spec/containers/0/resources/requests/memory"
            }
            Self::Mode => "/spec/template/spec/containers/0/env",
            Self::InitOrder => "/spec/template/spec/initContainers",
            Self::Selector => "/spec/selector/matchLabels/app",
            Self::TargetPort => "/spec/ports/0/targetPort",
            Self::Headless => "/spec/clusterIP",
            Self::Version | Self::SharedVersion => "/spec/version",
            Self::Hosts | Self::SharedHosts => "/spec/hosts",
            Self::Tier => "/metadata/labels/tier",
            Self::AccessMode => "/spec/accessModes/0",
            Self::SharedNote => "/spec/note",
            Self::Username => "/username",
            Self::QuotaCpu => "/spec/hard/requests.cpu",
            Self::DefaultCpu => "/spec/limits/0/defaultRequest/cpu",
        }
    }

    pub(crate) fn read(self, live: &Value) -> Value {
        let found = live.pointer(self.pointer()).unwrap_or(&Value::Null);
        match (self, found) {
            (Self::Password, Value::String(encoded)) => json!(String::from_utf8_lossy(
                &BASE64_STANDARD.decode(encoded).unwrap()
            )),
            (Self::Image, Value::String(image)) => json!(image.trim_start_matches(MIRROR)),
            (Self::Mode, _) => found[0]["value"].clone(),
            (Self::InitOrder, _) => items(found)
                .iter()
                .map(|container| container["name"].clone())
                .collect(),
            (Self::Headless, _) if found != "None" => Value::Null,
            _ => found.clone(),
        }
    }

    pub(crate) fn write(self, document: &mut Value, value: &Value) {
        let (pointer, spelled) = match (self, value) {
            (_, Value::Null) => return remove(document, self.pointer()),
            (Self::Password, _) => ("/stringData/password", value.clone()),
            (Self::Memory, Value::String(size)) if size == "1Gi" => {
                (self.pointer(), json!("1024Mi"))
            }
            (Self::Mode, _) => (self.pointer(), json!([{"name": "MODE", "value": value}])),
            (Self::InitOrder, _) => (
                self.pointer(),
                items(value)
                    .iter()
                    .map(|name| json!({"name": name, "image": "init"}))
                    .collect(),
            ),
            _ => (self.pointer(), value.clone()),
        };
        *place(document, pointer) = spelled;
        if self == Self::Selector {
            *place(document, "/spec/template/metadata/labels/app") = value.clone();
        }
    }

    /// An object that has this field and what identifies it.
    pub(crate) fn patch(self, home: &str, choice: Choice) -> Value {
        let mut document = self.object().header(home);
        document["metadata"]["namespace"] = json!(self.object().namespace(home));
        if self.pointer().contains("/containers/") {
            *place(&mut document, "/spec/template/spec/containers") = json!([{"name": "app"}]);
        }
        self.write(&mut document, &self.value(choice));
        document
    }
}

/// Makes the maps on the way, if they are missing.
fn place<'a>(document: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer
        .split('/')
        .skip(1)
        .fold(document, |parent, step| match step.parse::<usize>() {
            Ok(index) => &mut parent[index],
            Err(_) => &mut parent[step],
        })
}

fn remove(document: &mut Value, pointer: &str) {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    if let Some(Value::Object(parent)) = document.pointer_mut(parent) {
        parent.remove(name);
    }
}
