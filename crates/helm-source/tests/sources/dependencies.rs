use std::path::Path;

use helm_source::{ChartRef, Resolved};
use serde_json::{Value, json};
use testbed::Chart;

use crate::machine::{Machine, chart, logged_in, web};
use crate::registry::Registry;
use crate::server::Server;

fn declare(machine: &Machine, name: &str, dependencies: &Value) -> ChartRef {
    let metadata =
        json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "dependencies": dependencies});
    machine.write(&format!("{name}/Chart.yaml"), go_yaml::to_string(&metadata));
    ChartRef {
        dependency_update: true,
        plain_http: true,
        ..chart(machine.path(name))
    }
}

fn subcharts(resolved: &Resolved) -> Vec<String> {
    let metadata = resolved
        .chart
        .subcharts()
        .iter()
        .map(helm_chart::Chart::metadata);
    let mut names: Vec<_> = metadata
        .map(|chart| format!("{} {}", chart.name, chart.version))
        .collect();
    names.sort();
    names
}

fn entries(folder: &Path) -> usize {
    std::fs::read_dir(folder).unwrap().count()
}

#[tokio::test]
async fn the_result_is_what_helm_builds_and_the_folder_is_untouched() {
    let (machine, registry) = (Machine::new(), Registry::open());
    let server =
        Server::with(&["1.0.0", "1.1.0", "2.0.0"].map(|version| Chart::new("db").version(version)));
    registry.push(&web("3.0.0"));
    Chart::new("library").write(machine.path(""));
    machine.helm(&["repo", "add", "team", &server.url]);
    let reference = declare(
        &machine,
        "shop",
        &json!([
            {"name": "db", "version": "^1", "repository": server.url},
            {"name": "db", "alias": "replica", "version": "^1", "repository": server.url},
            {"name": "db", "alias": "next", "version": "^2", "repository": "@team"},
            {"name": "web", "version": "3.x", "repository": registry.url()},
            {"name": "library", "version": "*", "repository": "file://../library"},
        ]),
    );

    let fetched = machine.resolve(&reference).await;

    assert_eq!(
        subcharts(&fetched),
        ["db 1.1.0", "db 2.0.0", "library 1.0.0", "web 3.0.0"]
    );
    assert_eq!(entries(&machine.path("shop")), 1);
    let without = ChartRef {
        dependency_update: false,
        ..reference.clone()
    };
    assert!(subcharts(&machine.resolve(&without).await).is_empty());

    machine.helm(&["dependency", "update", "shop", "--plain-http"]);
    server.seen();
    assert_eq!(
        subcharts(&machine.resolve(&reference).await),
        subcharts(&fetched)
    );
    assert!(server.paths().is_empty());
}

#[tokio::test]
async fn a_lock_holds_each_dependency_until_its_range_moves() {
    let machine = Machine::new();
    let server = Server::with(&[web("1.0.0"), Chart::new("db")]);
    let needing = |range: &str| {
        declare(
            &machine,
            "shop",
            &json!([
                {"name": "web", "version": "^1", "repository": server.url},
                {"name": "db", "version": range, "repository": server.url},
            ]),
        )
    };
    let reference = needing("^1");
    machine.helm(&["dependency", "update", "shop"]);
    for newer in [
        web("1.1.0"),
        Chart::new("db").version("1.1.0"),
        Chart::new("db").version("2.0.0"),
    ] {
        server.publish(&newer);
    }
    assert_eq!(
        subcharts(&machine.resolve(&needing("^2")).await),
        ["db 2.0.0", "web 1.0.0"]
    );

    std::fs::remove_dir_all(machine.path("shop/charts")).unwrap();
    assert_eq!(
        subcharts(&machine.resolve(&needing("^2")).await),
        ["db 2.0.0", "web 1.0.0"]
    );
    let locked = machine.resolve(&needing("^1")).await;
    assert_eq!(subcharts(&locked), ["db 1.0.0", "web 1.0.0"]);

    std::fs::remove_file(machine.path("shop/Chart.lock")).unwrap();
    assert_eq!(
        subcharts(&machine.resolve(&reference).await),
        ["db 1.1.0", "web 1.1.0"]
    );
    machine
        .process()
        .pinned(&reference, &locked.pin)
        .await
        .unwrap_err();
}

#[tokio::test]
async fn a_dependencys_host_gets_the_login_only_on_request() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    server.require_login();
    let reference = logged_in(declare(
        &machine,
        "shop",
        &json!([{"name": "web", "repository": server.url}]),
    ));

    machine
        .refuses(&reference, "dependency \"web\" of chart shop")
        .await;
    assert_eq!(server.seen()[0].header("authorization"), None);
    let passing = ChartRef {
        pass_credentials: true,
        ..reference
    };
    machine.resolve(&passing).await;

    machine.add_private_repository("team", &server.url);
    machine
        .resolve(&ChartRef {
            username: Some("someone else".into()),
            ..passing
        })
        .await;
}

#[tokio::test]
async fn folders_cannot_form_a_cycle_or_be_named_by_a_package() {
    let (machine, server) = (Machine::new(), Server::start());
    let on = |name: &str| json!([{"name": name, "repository": format!("file://{}", machine.path(name).display())}]);
    declare(&machine, "b", &on("a"));
    machine
        .refuses(&declare(&machine, "a", &on("b")), "depends on itself")
        .await;

    let metadata = std::fs::read_to_string(machine.path("a/Chart.yaml")).unwrap();
    server.put(
        "/a.tgz",
        Chart::new("a").file("Chart.yaml", &metadata).archive(),
    );
    let packaged = ChartRef {
        dependency_update: true,
        ..chart(format!("{}/a.tgz", server.url))
    };
    machine
        .refuses(&packaged, "cannot depend on a folder")
        .await;
}
