use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use futures::future::try_join_all;
use helm_source::{ChartRef, Error, RegistryLogin, Sources};
use serde_json::json;

use crate::machine::{Machine, PASSWORD, USERNAME, chart, logged_in, web, web_in};
use crate::registry::{IDENTITY_TOKEN, Registry};
use crate::server::{Server, sha256};

fn plain(reference: ChartRef) -> ChartRef {
    ChartRef {
        plain_http: true,
        ..reference
    }
}

#[tokio::test]
async fn tags_ranges_and_digests_select_a_chart() {
    let (machine, registry) = (Machine::new(), Registry::open());
    for version in ["1.0.0", "1.1.0+build.1", "2.0.0-rc.1"] {
        registry.push(&web(version));
    }
    let digest = registry.manifest_digest("1.0.0");
    let at = |suffix: &str| plain(chart(format!("{}/web{suffix}", registry.url())));

    for (reference, version) in [
        (registry.web(""), "1.1.0+build.1"),
        (registry.web("1.1.0+build.1"), "1.1.0+build.1"),
        (registry.web("~1.0"), "1.0.0"),
        (registry.web("v1.0.0"), "1.0.0"),
        (
            ChartRef {
                devel: true,
                ..registry.web("")
            },
            "2.0.0-rc.1",
        ),
        (at(""), "1.1.0+build.1"),
        (at(":1.0.0"), "1.0.0"),
        (at(&format!("@{digest}")), "1.0.0"),
        (at(&format!(":1.0.0@{digest}")), "1.0.0"),
    ] {
        let pin = machine.resolve(&reference).await.pin;
        assert_eq!(pin.version, version);
        assert_eq!(
            Machine::new()
                .process()
                .pinned(&reference, &pin)
                .await
                .unwrap()
                .pin,
            pin
        );
    }
    machine
        .refuses(&registry.web("3.0.0"), "2.0.0-rc.1, 1.1.0+build.1, 1.0.0")
        .await;
    machine
        .refuses(&at(":latest"), "has no tag \"latest\"")
        .await;
    machine
        .refuses(&at("site"), "no chart named \"team/website\"")
        .await;
    machine
        .refuses(&at(&format!(":2.0.0-rc.1@{digest}")), "should have")
        .await;
    machine
        .refuses(
            &ChartRef {
                version: Some("^2".into()),
                ..at(":1.0.0")
            },
            "no version matching",
        )
        .await;
    machine
        .refuses(&web_in(&registry.url(), ""), "set `plain_http`")
        .await;

    let index = Server::start();
    index.list(
        "web",
        "1.0.0",
        &format!("{}/web:1.0.0", registry.url()),
        &digest,
    );
    assert_eq!(
        machine.version(&plain(web_in(&index.url, ""))).await,
        "1.0.0"
    );
    index.list(
        "web",
        "1.0.0",
        &format!("{}/web:1.1.0_build.1", registry.url()),
        &digest,
    );
    machine
        .refuses(&plain(web_in(&index.url, "")), "should have")
        .await;
}

#[tokio::test]
async fn a_password_comes_from_arguments_the_provider_or_helms_login() {
    let (machine, registry) = (Machine::new(), Registry::with_password());
    registry.push(&web("1.0.0"));
    let reference = registry.web("1.0.0");

    machine.refuses(&reference, "No login was found").await;
    machine
        .refuses(
            &ChartRef {
                username: Some("stranger".into()),
                ..logged_in(reference.clone())
            },
            "401",
        )
        .await;
    assert_eq!(
        machine.version(&logged_in(reference.clone())).await,
        "1.0.0"
    );

    let login = RegistryLogin {
        url: registry.url(),
        username: USERNAME.into(),
        password: PASSWORD.into(),
    };
    Sources::new(vec![login])
        .with_environment(machine.environment())
        .resolve(&reference)
        .await
        .unwrap();

    machine.helm(&[
        "registry",
        "login",
        &registry.host,
        "--plain-http",
        "-u",
        USERNAME,
        "-p",
        PASSWORD,
    ]);
    assert_eq!(machine.version(&reference).await, "1.0.0");
}

#[tokio::test]
async fn one_token_serves_every_release() {
    let (machine, service) = (Machine::new(), Server::start());
    let registry = Registry::with_tokens(&service);
    registry.push(&web("1.0.0"));
    service.seen();
    let (sources, reference) = (machine.process(), logged_in(registry.web("1.0.0")));

    try_join_all((0..10).map(|_| sources.resolve(&reference)))
        .await
        .unwrap();

    let grants = service.seen();
    assert_eq!(grants.len(), 1);
    assert_eq!(
        grants[0].uri.query(),
        Some("scope=repository%3Ateam%2Fweb%3Apull&service=registry")
    );
    // The challenge, the manifest and the archive.
    testbed::wait_until("the access log", || {
        registry
            .requests()
            .iter()
            .any(|path| path.contains("/blobs/"))
    });
    assert_eq!(registry.requests().len(), 3);

    machine
        .refuses(&registry.web("1.0.0"), "No login was found")
        .await;
    let auths = json!({"auths": {&registry.host: {"identitytoken": IDENTITY_TOKEN}}});
    machine.write("docker/config.json", auths.to_string());
    assert_eq!(machine.version(&registry.web("^1")).await, "1.0.0");
}

#[cfg(unix)]
#[tokio::test]
async fn a_credential_helper_on_the_path_is_asked() {
    if let Some(url) = crate::machine::task() {
        let outcome = Sources::new(Vec::new())
            .resolve(&plain(web_in(&url, "")))
            .await;
        return println!(
            "{}",
            outcome.map_or_else(|error| error.to_string(), |found| found.pin.version)
        );
    }
    let (mut machine, registry) = (Machine::new(), Registry::with_password());
    registry.push(&web("1.2.3"));
    machine.set("PATH", machine.path("bin"));
    machine.write(
        "docker/config.json",
        json!({"credHelpers": {&registry.host: "test"}}).to_string(),
    );
    assert!(
        machine
            .run_alone(&registry.url())
            .contains("is it on the PATH?")
    );

    let answer = json!({"Username": USERNAME, "Secret": PASSWORD});
    let script = format!(
        "read host; test \"$host\" = {} && echo '{answer}'",
        registry.host
    );
    machine.script("bin/docker-credential-test", &script);
    assert!(machine.run_alone(&registry.url()).contains("1.2.3"));
}

/// What hosted registries do and `docker-registry` does not: pages of tags, an image index, blobs
/// on another host, and a token that expires.
#[tokio::test]
async fn a_hosted_registrys_habits_are_followed() {
    let (machine, registry, storage) = (Machine::new(), Server::start(), Server::start());
    let archive = web("2.0.0").archive();
    let descriptor = |kind: &str, bytes: &[u8]| json!({"mediaType": kind, "digest": format!("sha256:{}", sha256(bytes))});
    let manifest =
        json!({"layers": [descriptor("other", b""), descriptor("application/tar+gzip", &archive)]})
            .to_string();
    registry.put(
        "/v2/web/manifests/2.0.0",
        json!({"manifests": [descriptor("", manifest.as_bytes())]}).to_string(),
    );
    registry.put(
        &format!("/v2/web/manifests/sha256:{}", sha256(manifest.as_bytes())),
        manifest,
    );
    registry.put("/v2/web/tags/second", r#"{"tags": ["2.0.0", "latest"]}"#);
    storage.put("/blob", archive);

    let (issued, realm) = (
        Arc::new(AtomicUsize::new(0)),
        format!("Bearer realm=\"{}/token\"", registry.url),
    );
    let current = issued.clone();
    registry.rule(move |seen| {
        (seen.uri.path() == "/token").then(|| {
            json!({"token": (issued.fetch_add(1, Ordering::SeqCst) + 1).to_string()}).to_string()
        })
    });
    let mut expired_once = false;
    registry.rule(move |seen| {
        let expires =
            seen.uri.path().contains("/blobs/") && !std::mem::replace(&mut expired_once, true);
        let valid = seen.header("authorization")
            == Some(&format!("Bearer {}", current.load(Ordering::SeqCst)));
        (expires || !valid).then(|| {
            (
                StatusCode::UNAUTHORIZED,
                [("www-authenticate", realm.clone())],
            )
        })
    });
    registry.rule(|seen| {
        let next = [("link", "</v2/web/tags/second>; rel=\"next\"")];
        seen.uri
            .path()
            .ends_with("/list")
            .then_some((next, r#"{"tags": ["1.0.0"]}"#))
    });
    let blob = format!("{}/blob", storage.url);
    registry.rule(move |seen| {
        seen.uri
            .path()
            .contains("/blobs/")
            .then(|| (StatusCode::TEMPORARY_REDIRECT, [("location", blob.clone())]))
    });
    let reference = plain(logged_in(web_in(&registry.url.replace("http", "oci"), "")));

    assert_eq!(machine.version(&reference).await, "2.0.0");
    assert_eq!(
        registry
            .paths()
            .iter()
            .filter(|path| *path == "/token")
            .count(),
        2
    );
    assert_eq!(storage.seen()[0].header("authorization"), None);

    let challenge = format!("Bearer realm=\"{}/token\"", storage.url);
    storage.rule(move |_| {
        Some((
            StatusCode::UNAUTHORIZED,
            [("www-authenticate", challenge.clone())],
        ))
    });
    assert!(matches!(
        Machine::new().refuses(&reference, "401").await,
        Error::Denied { .. }
    ));
    assert_eq!(storage.paths(), ["/blob"]);
}
