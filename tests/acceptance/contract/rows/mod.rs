//! The table of resource types. A new type joins the suite with a row here.

mod components;
mod object_sets;
mod shared_objects;

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::json;
use testbed::Cli;

pub(super) use components::{CHALL_MANAGER, CONTROLLER_RESOURCE, PROJECT};
pub(super) use object_sets::{CLUSTER_ADDONS, HELM_RELEASE, MANIFEST};
pub(super) use shared_objects::{CERTIFICATE_PATCH, CLUSTER_AUTH, PATCH};

use super::harness::{Block, Site};
use crate::offline;

/// Defines [`ROWS`], and a macro that makes a test for each row.
macro_rules! table {
    ($dollar:tt $($test:ident: $row:ident),+ $(,)?) => {
        pub(super) const ROWS: &[&Row] = &[$(&$row),+];

        macro_rules! test_each_row {
            ($dollar check:ident) => {
                $(#[test]
                fn $test() {
                    $dollar check(&crate::contract::rows::$row);
                })+
            };
        }
        pub(super) use test_each_row;
    };
}

table! { $
    helm_release: HELM_RELEASE,
    manifest: MANIFEST,
    patch: PATCH,
    certificate_patch: CERTIFICATE_PATCH,
    controller_resource: CONTROLLER_RESOURCE,
    chall_manager: CHALL_MANAGER,
    project: PROJECT,
    cluster_addons: CLUSTER_ADDONS,
    cluster_auth: CLUSTER_AUTH,
}

/// Names and HCL expressions. `$name` is the site's unique name, `$value` the text that a test
/// varies, and `$objects` the YAML of a Deployment and of whatever else a test adds.
pub(crate) type Arguments = &'static [(&'static str, &'static str)];

/// What some rules need of a row, or the reason why they cannot apply to it.
pub(crate) type Applies<T = ()> = Result<T, &'static str>;

pub(crate) struct Row {
    pub(crate) resource_type: &'static str,
    /// Makes what must exist before the resource does.
    pub(crate) prepare: fn(&Site),
    /// Held during each test, if all resources of the type write to one object.
    pub(crate) exclusive: Option<&'static Mutex<()>>,
    pub(crate) arguments: Arguments,
    /// The argument that has `$value` in it.
    pub(crate) varied_argument: &'static str,
    /// Where `$value` lands.
    pub(crate) field: Field,
    /// That field, as `drift` and previews name it.
    pub(crate) field_name: &'static str,
    /// What a plan says once everything that the resource wrote has been deleted.
    pub(crate) plan_when_gone: &'static str,
    /// Whether it creates and deletes the objects that it writes to.
    pub(crate) owns_objects: Applies,
    /// Whether its arguments take `$objects`.
    pub(crate) any_objects: Applies,
    /// The name of the Helm release that has the field.
    pub(crate) release: Applies<&'static str>,
    pub(crate) readiness: Applies<Readiness>,
    /// If it runs a Deployment, a change that makes a container crash.
    pub(crate) pods: Applies<fn(Block) -> Block>,
    /// Whether it overwrites a value of the object's owner, and restores it.
    pub(crate) restores: Applies,
    /// Whether such a value may be a secret that it cannot recognize.
    pub(crate) overwrites_unknown_secrets: Applies,
    /// An object of its own that holds data. [`Row::any_objects`] are given the claim `data`.
    pub(crate) data: Applies<&'static str>,
    /// Whether another `$name` replaces the resource.
    pub(crate) replaced_by_name: Applies,
    /// Here `$manager` is the output `field_manager`.
    pub(crate) import_id: Applies<&'static str>,
    /// The argument that lets a create take what belongs to another resource.
    pub(crate) takeover: Applies<&'static str>,
    pub(crate) secret: Applies<Secret>,
    pub(crate) write_only: Applies<Secret>,
}

impl Row {
    pub(crate) fn pass_over(&self, reason: &str) {
        println!("Passed over for {}: {reason}.", self.resource_type);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// The object's path in the API.
    pub(crate) object: &'static str,
    /// A JSON pointer into the object.
    pub(crate) pointer: &'static str,
}

/// How a test decides when the resource becomes ready.
#[derive(Clone, Copy)]
pub(crate) struct Readiness {
    pub(crate) delay: fn(&Site),
    pub(crate) grant: fn(&Site),
}

/// How the resource takes `var.password`.
#[derive(Clone, Copy)]
pub(crate) struct Secret {
    pub(crate) arguments: Arguments,
    /// Where the password lands.
    pub(crate) field: Field,
}

/// A quota keeps pods from being created until the test removes it.
const WHEN_PODS_RUN: Readiness = Readiness {
    delay: |site| {
        site.apply(json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "no-pods"}, "spec": {"hard": {"pods": 0}}}));
        site.wait_for("resourcequota", "no-pods", |quota| {
            quota["status"]["hard"].is_object()
        });
    },
    grant: |site| site.delete("resourcequota", "no-pods"),
};

const PASSWORD_IN_SECRET: Field = Field {
    object: "/api/v1/namespaces/$name/secrets/web",
    pointer: "/data/password",
};

const FIXED_OBJECTS: Applies = Err("it does not take objects of the user's choice");
const NO_RELEASE: Applies<&str> = Err("it makes no Helm release");
const NO_PODS: Applies<fn(Block) -> Block> = Err("it runs no pods");
const RESTORES_NOTHING: Applies = Err("it overwrites nothing that it would restore");
const NO_DATA: Applies<&str> = Err("it has no object that holds data");
const MOVES_IN_PLACE: Applies = Err("no change of its arguments replaces it");
const NO_SECRET: Applies<Secret> = Err("none of its arguments is secret");
const NO_WRITE_ONLY: Applies<Secret> = Err("it has no write-only argument");

#[test]
fn every_resource_type_has_a_row() {
    let schemas = offline(Cli::Tofu)
        .run(&["providers", "schema", "-json"])
        .assert_success()
        .json();
    let served =
        &schemas["provider_schemas"]["terraform.local/windlass/windlass"]["resource_schemas"];
    let served: BTreeSet<_> = served
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    assert_eq!(served, ROWS.iter().map(|row| row.resource_type).collect());
}
