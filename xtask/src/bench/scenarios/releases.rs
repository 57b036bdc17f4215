//! Releases of small charts: a ConfigMap, a Deployment and a Service each.

use testbed::{Chart, Repository};

use super::{Contender, Scenario};
use crate::bench::evidence::Evidence;
use crate::provider::Provider;

pub(super) const RIVALS: [Provider; 2] = [Provider::Windlass, Provider::Helm];

/// A new stamp changes the ConfigMap and rolls the Deployment.
const STAMPED: &str = "yamlencode({ message = var.stamp, image = \"web:${var.stamp}\" })";

pub(super) fn one_chart() -> Scenario {
    Scenario::new(
        repository(1),
        RIVALS.map(|provider| small("One small chart", provider, 1, STAMPED)),
    )
    .with_idle()
}

pub(super) fn one_published_in(repository: &Repository) -> Contender {
    repository.publish(&chart(0));
    small("One small chart", Provider::Windlass, 1, STAMPED)
}

pub(super) fn ten_charts() -> Scenario {
    let contenders = RIVALS.map(|provider| small("Ten small charts", provider, 10, STAMPED));
    Scenario::new(repository(10), contenders).with_idle()
}

pub(super) fn imports() -> Scenario {
    const COUNT: usize = 10;
    let contender = |provider: Provider| {
        let resource = provider.helm_type("release");
        let import = |index| {
            format!(
                "import {{\n  to = {resource}.web{index}\n  id = \"${{var.namespace}}/web{index}\"\n}}\n"
            )
        };
        small("ten releases", provider, COUNT, STAMPED)
            .upon(small_releases(Provider::Windlass, COUNT, STAMPED))
            .importing((0..COUNT).map(import).collect())
    };
    Scenario::new(repository(COUNT), RIVALS.map(contender)).with_idle()
}

pub(super) fn tenfold_releases() -> Scenario {
    let contender = |count| {
        small(
            &format!("{count} releases"),
            Provider::Windlass,
            count,
            STAMPED,
        )
    };
    let peer = small("10 releases", Provider::Helm, 10, STAMPED);
    let [large, small] = [100, 10].map(contender);
    Scenario::new(repository(100), [large, small, peer]).with_memory()
}

pub(super) fn tenfold_values() -> Scenario {
    let contender = |(size, bytes): (&str, usize)| {
        let values = format!("file(\"values.yaml\"), {STAMPED}");
        let mut contender = small(&format!("{size} of values"), Provider::Windlass, 1, &values);
        contender.files.push(("values.yaml", values_of_size(bytes)));
        contender
    };
    let sizes = [("5 MB", 5_000_000), ("500 kB", 500_000)];
    Scenario::new(repository(1), sizes.map(contender)).with_memory()
}

/// Distinct charts, so that no release profits from another's download.
pub(super) fn repository(charts: usize) -> Repository {
    Repository::serve(&(0..charts).map(chart).collect::<Vec<_>>())
}

fn chart(index: usize) -> Chart {
    Chart::web().named(&format!("web{index}"))
}

/// `values` is the inside of an HCL list.
pub(super) fn release(provider: Provider, chart: &str, version: &str, values: &str) -> String {
    let resource = provider.helm_type("release");
    format!(
        "resource {resource:?} {chart:?} {{
  name       = {chart:?}
  namespace  = var.namespace
  repository = var.repository
  chart      = {chart:?}
  version    = {version:?}
  values     = [{values}]
  wait       = true
}}
"
    )
}

fn small(work: &str, provider: Provider, count: usize, values: &str) -> Contender {
    let main = small_releases(provider, count, values);
    Contender::new(
        work,
        provider,
        main,
        count,
        Evidence::StampedReleases(count),
    )
}

fn small_releases(provider: Provider, count: usize, values: &str) -> String {
    let releases =
        (0..count).map(|index| release(provider, &format!("web{index}"), "1.0.0", values));
    releases.collect()
}

fn values_of_size(bytes: usize) -> String {
    let mut values = "tenants:\n".to_owned();
    let mut tenants = (0..).map(|index| {
        format!(
            "  tenant-{index}:\n    enabled: true\n    replicas: {}\n    hosts: [tenant-{index}.example.com]\n    \
             limits: {{cpu: 500m, memory: 512Mi}}\n",
            index % 5
        )
    });
    while values.len() < bytes {
        values.extend(tenants.next());
    }
    values
}
