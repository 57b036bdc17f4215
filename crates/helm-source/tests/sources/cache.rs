use std::fs;

use futures::future::join_all;
use helm_source::{Error, Pin};

use crate::machine::{Machine, web, web_in};
use crate::server::Server;

#[tokio::test]
async fn the_next_process_gets_a_pinned_chart_with_no_request() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let reference = web_in(&server.url, "^1");
    let pin = machine.resolve(&reference).await.pin;
    server.publish(&web("1.1.0"));
    server.seen();

    assert_eq!(
        machine
            .process()
            .pinned(&reference, &pin)
            .await
            .unwrap()
            .pin,
        pin
    );
    assert!(server.paths().is_empty());

    assert_eq!(
        Machine::new()
            .process()
            .pinned(&reference, &pin)
            .await
            .unwrap()
            .pin,
        pin
    );
    assert_eq!(server.paths(), ["/index.yaml", "/web-1.0.0.tgz"]);
}

#[tokio::test]
async fn a_republished_version_never_replaces_what_was_planned() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let reference = web_in(&server.url, "1.0.0");
    let planned = machine.resolve(&reference).await.pin;
    server.publish(&web("1.0.0").values("message: republished\n"));

    assert_ne!(machine.resolve(&reference).await.pin, planned);
    assert_eq!(
        machine
            .process()
            .pinned(&reference, &planned)
            .await
            .unwrap()
            .chart
            .digest(),
        planned.digest
    );
    let elsewhere = Machine::new().process().pinned(&reference, &planned).await;
    assert!(matches!(
        elsewhere,
        Err(Error::Changed { local: false, .. })
    ));

    let withdrawn = Pin {
        version: "0.9.0".to_owned(),
        digest: "sha256:../x".to_owned(),
    };
    let outcome = machine.process().pinned(&reference, &withdrawn).await;
    assert!(matches!(outcome, Err(Error::NoSuchVersion { .. })));
}

#[tokio::test]
async fn resolving_again_asks_only_whether_the_index_changed() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let reference = web_in(&server.url, "");
    machine.resolve(&reference).await;
    server.seen();

    assert_eq!(machine.version(&reference).await, "1.0.0");
    let seen = server.seen();
    assert!(seen.len() == 1 && seen[0].header("if-none-match").is_some());

    server.publish(&web("1.1.0"));
    assert_eq!(machine.version(&reference).await, "1.1.0");
}

#[tokio::test]
async fn a_damaged_cache_costs_a_download_and_heals() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let reference = web_in(&server.url, "");
    let pin = machine.resolve(&reference).await.pin;
    let files: Vec<_> = fs::read_dir(machine.path("cache/charts-v1"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(files.len(), 3);

    for damage in [
        Vec::new(),
        web("1.0.0").values("message: planted\n").archive(),
    ] {
        for file in &files {
            fs::write(file, &damage).unwrap();
            assert_eq!(
                machine
                    .process()
                    .pinned(&reference, &pin)
                    .await
                    .unwrap()
                    .chart
                    .digest(),
                pin.digest
            );
            assert_eq!(machine.resolve(&reference).await.pin, pin);
            assert_ne!(fs::read(file).unwrap(), damage);
        }
    }
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_done_without() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    machine.write("cache", "a file where the folder should be");
    let (sources, reference) = (machine.process(), web_in(&server.url, ""));

    let pin = sources.resolve(&reference).await.unwrap().pin;
    assert_eq!(sources.pinned(&reference, &pin).await.unwrap().pin, pin);
    assert_eq!(server.paths().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn processes_fill_one_cache_at_the_same_time() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let reference = web_in(&server.url, "");

    let resolved = join_all((0..16).map(|_| machine.resolve(&reference))).await;

    assert_eq!(
        fs::read_dir(machine.path("cache/charts-v1"))
            .unwrap()
            .count(),
        3
    );
    server.seen();
    machine
        .process()
        .pinned(&reference, &resolved[0].pin)
        .await
        .unwrap();
    assert!(server.paths().is_empty());
}
