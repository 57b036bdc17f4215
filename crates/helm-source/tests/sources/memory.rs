use std::fmt::Write;

use futures::future::try_join_all;
use helm_source::Sources;

use crate::machine::{Machine, task, web, web_in};
use crate::server::{Server, sha256};

/// 30 MB of entries shaped like a large public repository's.
fn large_index() -> String {
    let mut index =
        "apiVersion: v1\nentries:\n  web:\n  - {version: 1.0.0, urls: [web.tgz]}\n".to_owned();
    let description =
        "A chart that stands for one of very many in a large public repository. ".repeat(3);
    let mut chart = 0;
    while index.len() < 30_000_000 {
        chart += 1;
        writeln!(index, "  chart-{chart}:").unwrap();
        for minor in 0..200 {
            let digest = sha256(format!("{chart} {minor}").as_bytes());
            writeln!(
                index,
                "  - annotations:
      images: |
        - name: server
          image: registry.example.com/library/chart-{chart}:1.{minor}.0-debian-12-r0
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: 1.{minor}.0
    created: \"2026-01-01T00:00:00.000000000Z\"
    dependencies:
    - name: common
      repository: oci://registry.example.com/charts
      version: 2.x.x
    description: {description}
    digest: {digest}
    home: https://example.com/chart-{chart}
    icon: https://example.com/assets/stacks/chart-{chart}/img/stack-220x234.png
    name: chart-{chart}
    urls:
    - https://charts.example.com/stable/chart-{chart}-1.{minor}.0.tgz
    version: 1.{minor}.0"
            )
            .unwrap();
        }
    }
    index
}

#[tokio::test]
async fn a_30_mb_index_takes_under_100_mib_for_50_releases() {
    let Some(url) = task() else {
        let server = Server::start();
        server.put("/index.yaml", large_index());
        server.put("/web.tgz", web("1.0.0").archive());
        return println!("{}", Machine::new().run_alone(&server.url));
    };
    let (sources, reference) = (Sources::new(Vec::new()), web_in(&url, ""));

    try_join_all((0..50).map(|_| sources.resolve(&reference)))
        .await
        .unwrap();

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    let mebibytes = peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024;
    println!("peak resident memory: {mebibytes} MiB");
    assert!(mebibytes < 100);
}
