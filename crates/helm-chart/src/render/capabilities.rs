//! `.Capabilities`, whose parts are fetched when a template first reads them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use go_template::{Element, Function, List, Object, Param, Record, Type, Value};

use super::relay::Relay;

thread_local! {
    /// A method is a plain function that knows nothing of its render, but each render has a thread of its own.
    static ASKED: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

/// The API versions that this thread's render has asked for.
pub(super) fn take_asked() -> BTreeSet<String> {
    ASKED.take()
}

static CAPABILITIES: Type = Type {
    name: "*common.Capabilities",
    element: Element::Other,
    methods: &[Function::new("Copy", &[], |args| Ok(args[0].clone()))],
};

static KUBE_VERSION: Type = Type {
    name: "common.KubeVersion",
    element: Element::Other,
    methods: &[
        Function::new("String", &[], |args| {
            let is_whole = field(&args[0], "normalizedVersion").as_bytes().is_empty();
            let name = if is_whole {
                "Version"
            } else {
                "normalizedVersion"
            };
            Ok(field(&args[0], name))
        })
        .pointer_receiver(),
        Function::new("GitVersion", &[], |args| Ok(field(&args[0], "Version"))).pointer_receiver(),
    ],
};

static VERSION_SET: Type = Type {
    name: "common.VersionSet",
    element: Element::String,
    methods: &[Function::new("Has", &[Param::String], |args| {
        ASKED.with_borrow_mut(|asked| asked.insert(args[1].to_text().into_owned()));
        let has = |set: &List| {
            set.items()
                .iter()
                .any(|item| item.as_bytes() == args[1].as_bytes())
        };
        Ok(args[0].as_list().is_some_and(has).into())
    })],
};

static BUILD_INFO: Type = Type {
    name: "version.BuildInfo",
    element: Element::Other,
    methods: &[],
};

pub(super) struct Capabilities {
    relay: Rc<Relay>,
    api_versions: OnceCell<Value>,
}

impl Capabilities {
    pub(super) fn new(relay: &Rc<Relay>) -> Self {
        Self {
            relay: Rc::clone(relay),
            api_versions: OnceCell::new(),
        }
    }

    fn kube_version(&self) -> Value {
        let version = self.relay.kube_version();
        let normalized = if version.is_from_cluster {
            ""
        } else {
            version.normalized()
        };
        let fields = vec![
            ("Version", version.version.as_str().into()),
            ("normalizedVersion", normalized.into()),
            ("Major", version.major.as_str().into()),
            ("Minor", version.minor.as_str().into()),
        ];
        Value::object(Record::new(&KUBE_VERSION, fields))
    }

    fn api_versions(&self) -> Value {
        let versions = || {
            self.relay
                .api_versions()
                .iter()
                .map(|version| version.as_str().into())
                .collect()
        };
        self.api_versions
            .get_or_init(|| List::typed(&VERSION_SET, versions()).into())
            .clone()
    }
}

impl Object for Capabilities {
    fn go_type(&self) -> &'static Type {
        &CAPABILITIES
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let names = ["KubeVersion", "APIVersions", "HelmVersion"];
        names
            .into_iter()
            .filter_map(|name| Some((name, self.field(name)?)))
            .collect()
    }

    fn field(&self, name: &str) -> Option<Value> {
        match name {
            "KubeVersion" => Some(self.kube_version()),
            "APIVersions" => Some(self.api_versions()),
            "HelmVersion" => Some(helm_version()),
            _ => None,
        }
    }
}

/// The Helm whose results this engine gives. Bitnami's charts tell Helm 3.3 and later by the printed form of this.
fn helm_version() -> Value {
    let fields = [
        ("Version", "version", "v4.2.0"),
        ("GitCommit", "git_commit", ""),
        ("GitTreeState", "git_tree_state", "clean"),
        ("GoVersion", "go_version", "go1.26.3"),
        ("KubeClientVersion", "kube_client_version", "v1.36"),
    ];
    let tagged = fields
        .iter()
        .filter(|(.., text)| !text.is_empty())
        .map(|&(_, tag, text)| (tag, text.into()));
    let record = Record::new(
        &BUILD_INFO,
        fields
            .iter()
            .map(|&(name, _, text)| (name, text.into()))
            .collect(),
    );
    Value::object(record.json(tagged.collect()))
}

fn field(record: &Value, name: &str) -> Value {
    record
        .downcast::<Record>()
        .and_then(|record| record.field(name))
        .unwrap_or_default()
}
