//! Plain ConfigMaps.

use serde_json::{Map, json};
use testbed::Repository;

use super::{Contender, Scenario, counted_block, import_block};
use crate::bench::evidence::Evidence;
use crate::bench::figures::Command;
use crate::provider::Provider;

const COUNT: usize = 200;
pub(super) const CONFIG_MAPS: &str = "/api/v1/configmaps";

/// An HCL expression that needs `index`.
const CONFIG_MAP: &str = r#"{
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "object-${index}", namespace = var.namespace }
    data       = { stamp = var.stamp }
  }"#;

/// The faster of alekc/kubectl's two ways to write, which is not its default.
const SERVER_SIDE: &str = "server_side_apply";

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Native,
    Json,
}

/// A block for each object, with its YAML written out.
pub(super) fn blocks(syntax: Syntax) -> Scenario {
    let contender = |provider: Provider| {
        let resource = format!("{}_manifest", provider.name());
        let blocks = (0..COUNT).map(|index| (format!("object{index}"), yaml_of(index)));
        let is_peer = provider == Provider::Kubectl;
        let (name, text) = match syntax {
            Syntax::Native => {
                let argument = if is_peer {
                    &format!("{SERVER_SIDE} = true\n  yaml_body")
                } else {
                    "yaml"
                };
                let block = |(name, yaml)| {
                    format!(
                        "resource {resource:?} {name:?} {{\n  {argument} = <<YAML\n{yaml}YAML\n}}\n"
                    )
                };
                ("main.tf", blocks.map(block).collect())
            }
            Syntax::Json => {
                let body = |yaml| {
                    if is_peer {
                        json!({SERVER_SIDE: true, "yaml_body": yaml})
                    } else {
                        json!({"yaml": yaml})
                    }
                };
                let blocks: Map<_, _> = blocks.map(|(name, yaml)| (name, body(yaml))).collect();
                (
                    "main.tf.json",
                    json!({"resource": {resource: blocks}}).to_string(),
                )
            }
        };
        let work = format!("{COUNT} blocks in {}", name.trim_start_matches("main"));
        let evidence = Evidence::Stamped(CONFIG_MAPS, COUNT);
        Contender {
            files: vec![(name, text)],
            ..Contender::new(&work, provider, String::new(), COUNT, evidence)
        }
    };
    let contenders = [Provider::Windlass, Provider::Kubectl].map(contender);
    Scenario::new(Repository::serve(&[]), contenders).with_idle_and_waiting()
}

fn yaml_of(index: usize) -> String {
    format!(
        "apiVersion: v1
kind: ConfigMap
metadata:
  name: object-{index}
  namespace: ${{var.namespace}}
data:
  stamp: ${{var.stamp}}
"
    )
}

/// One block with a `count`.
pub(super) fn counted() -> Scenario {
    let contenders = [
        resource_each(Provider::Windlass),
        one_resource(COUNT),
        resource_each(Provider::Kubectl),
        Contender {
            run_once: true,
            ..resource_each(Provider::Kubernetes)
        },
    ];
    Scenario::new(Repository::serve(&[]), contenders).with_idle_and_waiting()
}

pub(super) fn tenfold() -> Scenario {
    Scenario::new(
        Repository::serve(&[]),
        [10 * COUNT, COUNT].map(one_resource),
    )
    .with_memory()
}

pub(super) fn imports() -> Scenario {
    let contender = |(provider, id): (Provider, &str)| {
        let address = format!("{}_manifest.object", provider.name());
        resource_each(provider)
            .upon(manifest_of(COUNT))
            .importing(import_block(&address, COUNT, id))
    };
    let ids = [
        (
            Provider::Windlass,
            "v1/ConfigMap/${var.namespace}/object-${each.key}",
        ),
        (
            Provider::Kubectl,
            "v1//ConfigMap//object-${each.key}//${var.namespace}",
        ),
    ];
    Scenario::new(Repository::serve(&[]), ids.map(contender)).with_idle()
}

/// The ConfigMaps that [`PATCH`] needs.
pub(super) fn unstamped() -> String {
    manifest_of(COUNT).replace("var.stamp", "\"none\"")
}

/// The inside of a `windlass_patch` block with a `count`.
pub(super) const PATCH: &str = r#"field_manager = "windlass-patch-bench"
  object = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "object-${count.index}", namespace = var.namespace }
    data       = { patched = var.stamp }
  }"#;

const METADATA_BLOCK: &str = r#"metadata {
    name      = "object-${count.index}"
    namespace = var.namespace
  }"#;

pub(super) fn patches() -> Scenario {
    let contender = |provider, resource: &str, body: &str| {
        let main = counted_block("resource", resource, COUNT, body);
        let evidence = Evidence::Stamped(CONFIG_MAPS, COUNT);
        Contender::new(&format!("{COUNT} patches"), provider, main, COUNT, evidence)
            .upon(unstamped())
    };
    let data = format!("{METADATA_BLOCK}\n  data = {{ patched = var.stamp }}");
    let contenders = [
        contender(Provider::Windlass, "windlass_patch", PATCH),
        contender(Provider::Kubernetes, "kubernetes_config_map_v1_data", &data),
    ];
    Scenario::new(Repository::serve(&[]), contenders).with_idle_and_waiting()
}

pub(super) fn lookups() -> Scenario {
    let contender = |provider, source: &str, body: &str, data: &str| {
        let sources = counted_block("data", source, COUNT, body);
        let holding_stamp =
            format!("[for it in data.{source}.it : 1 if try(it.{data}.stamp, null) == var.stamp]");
        let work = format!("{COUNT} object data sources");
        Contender::reading(&work, provider, &sources, &holding_stamp, COUNT)
            .upon(manifest_of(COUNT))
    };
    let ours = r#"api_version = "v1"
  kind        = "ConfigMap"
  metadata    = { name = "object-${count.index}", namespace = var.namespace }"#;
    let contenders = [
        contender(Provider::Windlass, "windlass_object", ours, "object.data"),
        contender(
            Provider::Kubernetes,
            "kubernetes_config_map_v1",
            METADATA_BLOCK,
            "data",
        ),
    ];
    Scenario::new(Repository::serve(&[]), contenders).with_idle_and_waiting()
}

/// One data source that lists all the objects.
pub(super) fn lists() -> Scenario {
    let contender = |provider, source: &str, count: usize| {
        let sources = format!(
            r#"data {source:?} "it" {{
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = var.namespace
}}
"#
        );
        let holding_stamp = format!(
            "[for it in data.{source}.it.objects : 1 if try(it.data.stamp, null) == var.stamp]"
        );
        let work = format!("A list of {count} objects");
        Contender::reading(&work, provider, &sources, &holding_stamp, count)
            .upon(manifest_of(count))
    };
    let contenders = [
        contender(Provider::Windlass, "windlass_objects", COUNT),
        contender(Provider::Kubernetes, "kubernetes_resources", COUNT),
    ];
    Scenario::new(Repository::serve(&[]), contenders)
}

pub(super) fn queries() -> Scenario {
    let contender = |count: usize| {
        let list = format!(
            r#"list "windlass_manifest" "it" {{
  provider = windlass
  limit    = {count}
  config {{
    api_version    = "v1"
    kind           = "ConfigMap"
    field_selector = "metadata.namespace!=kube-system,metadata.namespace!=kube-public"
  }}
}}
"#
        );
        let work = format!("`terraform query` of {count} objects");
        let evidence = Evidence::Listed(count);
        Contender {
            files: vec![("main.tfquery.hcl", list)],
            commands: &[Command::Plan],
            ..Contender::new(&work, Provider::Windlass, String::new(), 0, evidence)
        }
        .upon(manifest_of(count))
    };
    Scenario::new(Repository::serve(&[]), [10 * COUNT, COUNT].map(contender))
}

fn resource_each(provider: Provider) -> Contender {
    let object = CONFIG_MAP.replace("index", "count.index");
    let argument = match provider {
        Provider::Kubernetes => format!("manifest = {object}"),
        Provider::Kubectl => format!("{SERVER_SIDE} = true\n  yaml_body = yamlencode({object})"),
        _ => format!("yaml = yamlencode({object})"),
    };
    let main = format!(
        "resource \"{}_manifest\" \"object\" {{\n  count = {COUNT}\n  {argument}\n}}\n",
        provider.name()
    );
    let work = format!("{COUNT} objects by count");
    Contender::new(
        &work,
        provider,
        main,
        COUNT,
        Evidence::Stamped(CONFIG_MAPS, COUNT),
    )
}

pub(super) fn one_resource(count: usize) -> Contender {
    let work = format!("{count} objects in one resource");
    Contender::new(
        &work,
        Provider::Windlass,
        manifest_of(count),
        1,
        Evidence::Stamped(CONFIG_MAPS, count),
    )
}

/// `count` is a multiple of 100.
fn manifest_of(count: usize) -> String {
    // `range` stops at 1024, so the indexes come from two of them.
    format!(
        r#"locals {{
  indexes = [for pair in setproduct(range({}), range(100)) : pair[0] * 100 + pair[1]]
}}

resource "windlass_manifest" "objects" {{
  yaml = join("---\n", [for index in local.indexes : yamlencode({CONFIG_MAP})])
}}
"#,
        count / 100
    )
}
