//! Plain ConfigMaps.

use testbed::Repository;

use super::{Contender, Scenario};
use crate::bench::evidence::Evidence;
use crate::provider::Provider;

const COUNT: usize = 200;

/// An HCL expression that needs `index`.
const CONFIG_MAP: &str = r#"{
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "object-${index}", namespace = var.namespace }
    data       = { stamp = var.stamp }
  }"#;

pub(super) fn beside_peers() -> Scenario {
    let contenders = [
        resource_each(Provider::Windlass),
        one_resource(COUNT),
        resource_each(Provider::Kubectl),
        Contender {
            run_once: true,
            ..resource_each(Provider::Kubernetes)
        },
    ];
    Scenario::new(Repository::serve(&[]), contenders)
}

pub(super) fn tenfold() -> Scenario {
    Scenario::new(
        Repository::serve(&[]),
        [10 * COUNT, COUNT].map(one_resource),
    )
    .with_memory()
}

fn resource_each(provider: Provider) -> Contender {
    let object = CONFIG_MAP.replace("index", "count.index");
    let argument = match provider {
        Provider::Kubernetes => format!("manifest = {object}"),
        Provider::Kubectl => format!("yaml_body = yamlencode({object})"),
        _ => format!("yaml = yamlencode({object})"),
    };
    let main = format!(
        "resource \"{}_manifest\" \"object\" {{\n  count = {COUNT}\n  {argument}\n}}\n",
        provider.name()
    );
    let work = format!("{COUNT} objects, a resource each");
    Contender::new(&work, provider, main, COUNT, Evidence::ConfigMaps(COUNT))
}

fn one_resource(count: usize) -> Contender {
    // `range` stops at 1024, so the indexes come from two of them.
    let main = format!(
        r#"locals {{
  indexes = [for pair in setproduct(range({}), range(100)) : pair[0] * 100 + pair[1]]
}}

resource "windlass_manifest" "objects" {{
  yaml = join("---\n", [for index in local.indexes : yamlencode({CONFIG_MAP})])
}}
"#,
        count / 100
    );
    let work = format!("{count} objects in one resource");
    Contender::new(
        &work,
        Provider::Windlass,
        main,
        1,
        Evidence::ConfigMaps(count),
    )
}
