use std::io::{self, Write};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use flate2::{Compression, write::GzEncoder};
use futures::future::try_join_all;
use helm_source::{ChartRef, Error};

use crate::machine::{Machine, chart, web, web_in};
use crate::server::Server;

#[tokio::test]
async fn an_index_written_by_helm_is_read() {
    let (machine, server) = (Machine::new(), Server::start());
    for version in ["1.0.0", "1.1.0+build.1", "2.0.0-rc.1"] {
        let (file, archive) = (format!("web-{version}.tgz"), web(version).archive());
        machine.write(&format!("repository/{file}"), &archive);
        server.put(&format!("/stable/{file}"), archive);
    }
    for format in ["--json=false", "--json=true"] {
        machine.helm(&["repo", "index", "repository", format]);
        server.put(
            "/stable/index.yaml",
            std::fs::read(machine.path("repository/index.yaml")).unwrap(),
        );
        let url = format!("{}/stable", server.url);

        assert_eq!(machine.version(&web_in(&url, "")).await, "1.1.0+build.1");
        assert_eq!(machine.version(&web_in(&url, "~1.0")).await, "1.0.0");
        assert_eq!(
            machine
                .version(&ChartRef {
                    devel: true,
                    ..web_in(&url, "")
                })
                .await,
            "2.0.0-rc.1"
        );
        assert_eq!(
            machine
                .version(&chart(format!("{url}/web-1.0.0.tgz")))
                .await,
            "1.0.0"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn many_releases_share_one_index_and_one_archive() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let sources = std::sync::Arc::new(machine.process());
    let releases = ["", "1.0.0", "^1"].iter().cycle().take(30).map(|version| {
        let (sources, reference) = (sources.clone(), web_in(&server.url, version));
        tokio::spawn(async move { sources.resolve(&reference).await.unwrap().chart })
    });

    let charts = try_join_all(releases).await.unwrap();

    assert_eq!(server.paths(), ["/index.yaml", "/web-1.0.0.tgz"]);
    assert!(
        charts
            .iter()
            .all(|chart| std::ptr::eq(chart.metadata(), charts[0].metadata()))
    );
}

#[tokio::test]
async fn what_is_missing_is_named_with_what_exists() {
    let charts = [web("1.0.0"), web("1.1.0"), web("1.0.0").named("postgresql")];
    let (machine, server) = (Machine::new(), Server::with(&charts));
    let named = |name: &str| ChartRef {
        chart: name.to_owned(),
        ..web_in(&server.url, "")
    };

    machine
        .refuses(&named("postgers"), "Did you mean postgresql?")
        .await;
    machine
        .refuses(&named("redis"), "has no chart named \"redis\". Check")
        .await;
    machine
        .refuses(&web_in(&server.url, "^2"), "that it has: 1.1.0, 1.0.0.")
        .await;
    machine
        .refuses(
            &web_in(&format!("{}/other", server.url), ""),
            "is not a chart repository",
        )
        .await;
    machine
        .refuses(
            &chart(format!("{}/web-3.tgz", server.url)),
            "web-3.tgz was not found",
        )
        .await;
}

#[tokio::test]
async fn an_archive_that_differs_from_its_listing_is_refused() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    server.put(
        "/web-1.0.0.tgz",
        web("1.0.0").values("message: swapped\n").archive(),
    );
    let error = machine
        .refuses(&web_in(&server.url, ""), "should have sha256:")
        .await;
    assert!(matches!(error, Error::StaleIndex { .. }));

    let message = error.to_string();
    let advised = message.split('"').nth(1).unwrap();
    assert_eq!(advised, format!("{}/web-1.0.0.tgz", server.url));
    assert_eq!(
        machine.version(&crate::machine::chart(advised)).await,
        "1.0.0"
    );
}

#[tokio::test]
async fn throttling_server_errors_and_cut_transfers_are_retried() {
    let (machine, server) = (Machine::new(), Server::with(&[web("1.0.0")]));
    let cut = futures::stream::iter([Ok("apiVersion"), Err(io::Error::other("cut"))]);
    let mut faults = vec![
        StatusCode::BAD_GATEWAY.into_response(),
        Body::from_stream(cut).into_response(),
        (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3")]).into_response(),
    ];
    server.rule(move |_| faults.pop());
    let started = Instant::now();

    assert_eq!(machine.version(&web_in(&server.url, "")).await, "1.0.0");

    assert!(started.elapsed() >= Duration::from_secs(4));
    assert_eq!(server.paths().len(), 5);
}

#[tokio::test]
async fn retries_and_redirects_come_to_an_end() {
    let (machine, server) = (Machine::new(), Server::start());
    server.redirect("/loop/index.yaml", "index.yaml".to_owned());
    machine
        .refuses(
            &web_in(&format!("{}/loop", server.url), ""),
            "redirects more than 10",
        )
        .await;
    server.seen();

    server.rule(|_| Some(StatusCode::SERVICE_UNAVAILABLE));
    machine
        .refuses(&web_in(&server.url, ""), "503 Service Unavailable")
        .await;
    assert_eq!(server.paths().len(), 5);
}

#[tokio::test]
async fn an_index_is_decoded_but_an_archive_marked_as_encoded_is_not() {
    let (machine, server) = (Machine::new(), Server::start());
    let mut index = GzEncoder::new(Vec::new(), Compression::fast());
    index
        .write_all(b"entries: {web: [{version: 1.0.0, urls: [web.tgz]}]}")
        .unwrap();
    let index = index.finish().unwrap();
    server.rule(move |seen| {
        let body = if seen.uri.path() == "/index.yaml" {
            index.clone()
        } else {
            web("1.0.0").archive()
        };
        Some(([("content-encoding", "gzip")], body))
    });
    assert_eq!(machine.version(&web_in(&server.url, "")).await, "1.0.0");
}

#[tokio::test]
async fn an_endless_download_is_cut_off() {
    static MEBIBYTE: [u8; 1 << 20] = [0; 1 << 20];
    let (machine, server) = (Machine::new(), Server::start());
    server.rule(|_| {
        Some(Body::from_stream(futures::stream::repeat_with(|| {
            io::Result::Ok(&MEBIBYTE[..])
        })))
    });
    machine
        .refuses(
            &chart(format!("{}/web.tgz", server.url)),
            "limit of 100 MiB",
        )
        .await;
}

#[tokio::test]
async fn a_proxy_carries_requests_with_its_own_login() {
    let (mut machine, proxy) = (Machine::new(), Server::with(&[web("1.0.0")]));
    machine.set("http_proxy", proxy.url.replace("://", "://user:secret@"));

    assert_eq!(
        machine.version(&web_in("http://charts.invalid", "")).await,
        "1.0.0"
    );

    let first = &proxy.seen()[0];
    assert_eq!(first.uri, "http://charts.invalid/index.yaml");
    assert_eq!(
        first.header("proxy-authorization"),
        Some("Basic dXNlcjpzZWNyZXQ=")
    );
}
