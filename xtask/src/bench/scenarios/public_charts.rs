//! Releases of widely used charts, from a folder that the user supplies.

use anyhow::Context;
use testbed::Repository;

use super::releases::{RIVALS, release};
use super::{Cache, Contender, Scenario};
use crate::bench::Options;
use crate::bench::evidence::Evidence;
use crate::chart_folder::ChartFolder;
use crate::provider::Provider;

struct Wanted {
    name: &'static str,
    /// Text in `Chart.yaml` that tells it from other charts of that name.
    publisher: &'static str,
    /// The path of a map in its values that reaches a workload.
    stamp_in: &'static str,
}

const PROMETHEUS: Wanted = Wanted {
    name: "kube-prometheus-stack",
    publisher: "prometheus-community",
    stamp_in: "commonLabels",
};

const FIVE: [Wanted; 5] = [
    Wanted {
        name: "argo-cd",
        publisher: "argoproj/argo-helm",
        stamp_in: "global.podAnnotations",
    },
    Wanted {
        name: "cert-manager",
        publisher: "cert-manager-maintainers",
        stamp_in: "podAnnotations",
    },
    Wanted {
        name: "grafana",
        publisher: "grafana-community",
        stamp_in: "podAnnotations",
    },
    Wanted {
        name: "postgresql",
        publisher: "bitnami/charts",
        stamp_in: "primary.podAnnotations",
    },
    Wanted {
        name: "traefik",
        publisher: "traefik.io",
        stamp_in: "deployment.podAnnotations",
    },
];

pub(super) fn prometheus(options: &Options) -> anyhow::Result<Scenario> {
    scenario(PROMETHEUS.name, &[PROMETHEUS], options)
}

pub(super) fn five(options: &Options) -> anyhow::Result<Scenario> {
    scenario("Five public charts", &FIVE, options)
}

pub(super) fn templates(options: &Options) -> anyhow::Result<Scenario> {
    let (repository, charts) = publish(&FIVE, options)?;
    let contender = |provider: Provider| {
        let source = provider.helm_type("template");
        let render = |(chart, values): &(ChartFolder, String)| {
            let ChartFolder { name, version, .. } = chart;
            format!(
                "data {source:?} {name:?} {{
  name         = {name:?}
  repository   = var.repository
  chart        = {name:?}
  version      = {version:?}
  kube_version = \"1.34.3\"
  values       = [{values}]
}}
"
            )
        };
        let manifest =
            |(chart, _): &(ChartFolder, _)| format!("data.{source}.{}.manifest", chart.name);
        let holding_stamp = format!(
            "[for text in [{}] : 1 if nonsensitive(sensitive(strcontains(text, var.stamp)))]",
            charts.iter().map(manifest).collect::<Vec<_>>().join(", ")
        );
        let sources: String = charts.iter().map(render).collect();
        let work = "Five public charts as templates, cached";
        Contender {
            cache: Cache::Warmed,
            ..Contender::reading(work, provider, &sources, &holding_stamp, charts.len())
        }
    };
    Ok(Scenario::new(repository, RIVALS.map(contender)).with_idle())
}

/// Each chart comes with an HCL expression for values that hold the stamp.
fn publish(
    wanted: &[Wanted],
    options: &Options,
) -> anyhow::Result<(Repository, Vec<(ChartFolder, String)>)> {
    let folder = options
        .charts
        .as_deref()
        .context("the public charts need --charts")?;
    let available = ChartFolder::all_in(folder)?;
    let repository = Repository::serve(&[]);
    let mut releases = Vec::new();
    for Wanted {
        name,
        publisher,
        stamp_in,
    } in wanted
    {
        let chart = available
            .iter()
            .find(|chart| chart.name == *name && chart.metadata.contains(publisher))
            .with_context(|| format!("{} has no {name} from {publisher}", folder.display()))?;
        eprintln!("Using {name} {} from {}", chart.version, chart.label);
        chart.publish(&repository)?;
        let values = stamp_in
            .rsplit('.')
            .fold("{ stamp = var.stamp }".to_owned(), |inner, key| {
                format!("{{ {key} = {inner} }}")
            });
        releases.push((chart.clone(), format!("yamlencode({values})")));
    }
    Ok((repository, releases))
}

fn scenario(work: &str, wanted: &[Wanted], options: &Options) -> anyhow::Result<Scenario> {
    let (repository, releases) = publish(wanted, options)?;
    let count = releases.len();
    let contender = |provider| {
        let main = releases
            .iter()
            .map(|(chart, values)| release(provider, &chart.name, &chart.version, values));
        let evidence = Evidence::StampedReleases(count);
        Contender {
            run_once: provider == Provider::Helm,
            ..Contender::new(work, provider, main.collect(), count, evidence)
        }
    };
    Ok(Scenario::new(repository, RIVALS.map(contender)).with_idle())
}
