//! A plan that renders charts through data sources.

use super::releases::{RIVALS, repository};
use super::{Cache, Contender, Scenario};
use crate::provider::Provider;

const COUNT: usize = 60;
const CHARTS: usize = 10;

pub(super) fn sixty() -> Scenario {
    Scenario::new(repository(CHARTS), RIVALS.map(contender)).with_idle()
}

fn contender(provider: Provider) -> Contender {
    let source = provider.helm_type("template");
    let sources = format!(
        r#"data "{source}" "render" {{
  count      = {COUNT}
  name       = "render-${{count.index}}"
  namespace  = var.namespace
  repository = var.repository
  chart      = "web${{count.index % {CHARTS}}}"
  version    = "1.0.0"
  values     = [yamlencode({{ message = "${{var.stamp}}-${{count.index}}" }})]
}}
"#
    );
    let holding_stamp = format!(
        r#"[
    for index, render in data.{source}.render : index
    if nonsensitive(sensitive(strcontains(render.manifest, "\"${{var.stamp}}-${{index}}\"")))
  ]"#
    );
    let work = format!("{COUNT} template data sources");
    Contender {
        cache: Cache::Empty,
        ..Contender::reading(&work, provider, &sources, &holding_stamp, COUNT)
    }
}
