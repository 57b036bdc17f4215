//! The time that `migrate --write` takes on a module of many blocks.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use testbed::scratch;

use super::figures::Samples;

const SIZES: [usize; 2] = [500, 5000];

/// Seconds by the number of blocks.
pub(super) fn measure(windlass: &Path, runs: u8) -> anyhow::Result<BTreeMap<usize, Samples>> {
    let mut results = BTreeMap::<_, Samples>::new();
    for blocks in SIZES {
        for _ in 0..runs {
            let folder = scratch();
            let file = folder.path().join("main.tf");
            fs::write(&file, module_of(blocks)?)?;
            let mut migrate = Command::new(windlass);
            migrate.args(["migrate", "--write"]).arg(folder.path());
            let output = testbed::run(migrate);
            let converted = fs::read_to_string(file)?
                .matches("resource \"windlass_")
                .count();
            ensure!(
                output.success() && converted == blocks,
                "{converted} of {blocks} blocks were converted by {output}"
            );
            let samples = results.entry(blocks).or_default();
            samples.add(output.elapsed.as_secs_f64());
        }
    }
    Ok(results)
}

/// Half are typed ConfigMaps, and half are releases that refer to them.
fn module_of(blocks: usize) -> anyhow::Result<String> {
    let mut module = String::new();
    for index in 0..blocks / 2 {
        write!(
            module,
            r#"resource "kubernetes_config_map_v1" "settings{index}" {{
  metadata {{
    name      = "settings-{index}"
    namespace = "shop"
  }}
  data = {{ index = "{index}" }}
}}

resource "helm_release" "web{index}" {{
  name  = "web-{index}"
  chart = "./web"
  set {{
    name  = "settings"
    value = kubernetes_config_map_v1.settings{index}.metadata[0].name
  }}
}}

"#
        )?;
    }
    Ok(module)
}
