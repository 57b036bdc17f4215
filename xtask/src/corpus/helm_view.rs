//! What Helm itself must show for a release that was installed and then upgraded once.

use std::collections::BTreeMap;

use anyhow::ensure;
use serde_json::{Value, json};
use testbed::{Access, Program, items};

use crate::chart_folder::ChartFolder;

pub(super) fn mismatches(
    cluster: &Access,
    releases: &BTreeMap<String, &ChartFolder>,
    values: &Value,
) -> BTreeMap<String, String> {
    let mismatch = |(release, chart): (&String, &&ChartFolder)| {
        let error = check(&cluster.within(release), release, chart, values).err()?;
        Some((release.clone(), format!("{error:#}")))
    };
    releases.iter().filter_map(mismatch).collect()
}

fn check(
    namespace: &Access,
    release: &str,
    chart: &ChartFolder,
    values: &Value,
) -> anyhow::Result<()> {
    let helm = |arguments: &[&str]| {
        let mut command = namespace.command(Program::Helm);
        command.args(arguments).arg("--output=json");
        let output = testbed::run(command);
        ensure!(output.success(), "{output}");
        Ok(serde_json::from_str::<Value>(&output.stdout)?)
    };

    let listed = &helm(&["list"])?[0];
    let shown = json!([
        listed["name"],
        listed["revision"],
        listed["status"],
        listed["chart"]
    ]);
    let expected = json!([
        release,
        "2",
        "deployed",
        format!("{}-{}", chart.name, chart.version)
    ]);
    ensure!(
        shown == expected,
        "`helm list` shows {shown}, not {expected}"
    );

    let shown = helm(&["get", "values", release])?;
    ensure!(
        shown == *values,
        "`helm get values` shows {shown}, not {values}"
    );

    let history = helm(&["history", release])?;
    let statuses: Vec<_> = items(&history)
        .iter()
        .map(|revision| &revision["status"])
        .collect();
    ensure!(
        statuses == ["superseded", "deployed"],
        "`helm history` shows {history}"
    );
    Ok(())
}
