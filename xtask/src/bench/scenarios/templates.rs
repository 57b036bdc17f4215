//! A plan that renders charts through data sources.

use super::releases::{RIVALS, repository};
use super::{Contender, Scenario};
use crate::bench::evidence::Evidence;
use crate::bench::figures::Command;
use crate::provider::Provider;

const COUNT: usize = 60;
const CHARTS: usize = 10;

pub(super) fn sixty() -> Scenario {
    let scenario = Scenario::new(repository(CHARTS), RIVALS.map(contender));
    Scenario {
        commands: &[Command::Plan],
        ..scenario
    }
}

fn contender(provider: Provider) -> Contender {
    let source = provider.helm_type("template");
    let main = format!(
        r#"data "{source}" "render" {{
  count      = {COUNT}
  name       = "render-${{count.index}}"
  namespace  = var.namespace
  repository = var.repository
  chart      = "web${{count.index % {CHARTS}}}"
  version    = "1.0.0"
  values     = [yamlencode({{ message = "${{var.stamp}}-${{count.index}}" }})]
}}

output "rendered" {{
  value = length([
    for index, render in data.{source}.render : index
    if nonsensitive(sensitive(strcontains(render.manifest, "\"${{var.stamp}}-${{index}}\"")))
  ])
}}
"#
    );
    let work = format!("{COUNT} template data sources");
    Contender::new(&work, provider, main, 0, Evidence::Renders(COUNT))
}
