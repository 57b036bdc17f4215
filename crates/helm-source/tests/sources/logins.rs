//! Tokens and stored logins, side by side with `helm`.

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::try_join_all;
use helm_source::{ChartRef, Sources};
use serde_json::{Value, json};

use crate::machine::{Machine, PASSWORD, USERNAME, logged_in, task, web, web_in};
use crate::registry::IDENTITY_TOKEN;
use crate::server::{Server, sha256};

/// A registry like Azure's, whose list of tags needs a scope of its own. A token names its scopes.
/// Anyone may have one, unless the registry is private.
fn scoped_registry(is_private: bool) -> Server {
    let registry = Server::start();
    let blob = |kind: &str, bytes: Vec<u8>| {
        let digest = format!("sha256:{}", sha256(&bytes));
        let descriptor = json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest, "size": bytes.len()});
        registry.put(&format!("/v2/web/blobs/{digest}"), bytes);
        descriptor
    };
    let manifest = json!({
        "schemaVersion": 2,
        "config": blob("config.v1+json", br#"{"name": "web", "version": "1.2.3"}"#.into()),
        "layers": [blob("chart.content.v1.tar+gzip", web("1.2.3").archive())],
    })
    .to_string();
    registry.put("/v2/web/tags/list", r#"{"tags": ["1.2.3"]}"#);
    registry.rule(move |seen| {
        let asked = format!("{} {}", seen.uri, String::from_utf8_lossy(&seen.body));
        let scopes: Vec<_> = ["pull", "metadata_read"]
            .into_iter()
            .filter(|scope| asked.contains(scope))
            .collect();
        let is_allowed = !is_private || seen.is_logged_in() || asked.contains(IDENTITY_TOKEN);
        let grant = json!({"access_token": scopes.join("+")}).to_string();
        (seen.uri.path() == "/token")
            .then(|| is_allowed.then_some(grant).ok_or(StatusCode::UNAUTHORIZED))
    });
    let realm = format!("{}/token", registry.url);
    registry.rule(move |seen| {
        let scope = if seen.uri.path().contains("/tags/") {
            "metadata_read"
        } else {
            "pull"
        };
        let challenge = format!(r#"Bearer realm="{realm}",scope="repository:web:{scope}""#);
        let is_allowed = seen
            .header("authorization")
            .is_some_and(|token| token.contains(scope));
        (!is_allowed).then_some((StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]))
    });
    registry.rule(move |seen| {
        let headers = [
            (
                "content-type",
                "application/vnd.oci.image.manifest.v1+json".to_owned(),
            ),
            (
                "docker-content-digest",
                format!("sha256:{}", sha256(manifest.as_bytes())),
            ),
        ];
        seen.uri
            .path()
            .contains("/manifests/")
            .then(|| (headers, manifest.clone()))
    });
    registry
}

fn web_at(host: &str, version: &str) -> ChartRef {
    ChartRef {
        plain_http: true,
        ..web_in(&format!("oci://{host}"), version)
    }
}

fn host_of(registry: &Server) -> &str {
    registry.url.trim_start_matches("http://")
}

#[tokio::test]
async fn each_scope_has_its_own_token() {
    let (machine, registry) = (Machine::new(), scoped_registry(true));
    let sources = machine.process();
    let references = ["1.2.3", "^1", "1.2.3", "~1.2"]
        .map(|version| logged_in(web_at(host_of(&registry), version)));

    let resolved = try_join_all(
        references
            .iter()
            .map(|reference| sources.resolve(reference)),
    )
    .await
    .unwrap();

    assert!(resolved.iter().all(|found| found.pin.version == "1.2.3"));
    assert_eq!(
        registry
            .paths()
            .iter()
            .filter(|path| *path == "/token")
            .count(),
        2
    );
}

fn machine_with_helpers() -> Machine {
    let mut machine = Machine::new();
    machine.set("PATH", machine.path("bin"));
    let answer = |username: &str, secret: &str| {
        format!("echo '{}'", json!({"Username": username, "Secret": secret}))
    };
    machine.script("bin/docker-credential-current", &answer(USERNAME, PASSWORD));
    machine.script("bin/docker-credential-stale", &answer(USERNAME, "old"));
    machine.script(
        "bin/docker-credential-token",
        &answer("<token>", IDENTITY_TOKEN),
    );
    machine.script(
        "bin/docker-credential-empty",
        "echo credentials not found in native keychain; exit 1",
    );
    machine
}

#[tokio::test]
async fn dockers_configuration_is_read_as_helm_reads_it() {
    if let Some(host) = task() {
        let outcome = Sources::new(Vec::new())
            .resolve(&web_at(&host, "1.2.3"))
            .await;
        return println!(
            "{}",
            outcome.map_or_else(|error| error.to_string(), |_| "pulled".to_owned())
        );
    }
    let machine = machine_with_helpers();
    let check = |registry: &Server, config: &Value, works: bool| {
        let host = host_of(registry);
        machine.write(
            "docker/config.json",
            config.to_string().replace("HOST", host),
        );
        let helm = machine.try_helm(&[
            "pull",
            &format!("oci://{host}/web"),
            "--version",
            "1.2.3",
            "--plain-http",
        ]);
        assert_eq!(
            helm.code == Some(0),
            works,
            "helm with {config}: {}",
            helm.stderr
        );
        let ours = machine.run_alone(host);
        assert_eq!(ours.contains("pulled"), works, "{config}: {ours}");
    };
    let auth = |password: &str| BASE64_STANDARD.encode(format!("{USERNAME}:{password}"));
    let (current, stale) = (
        json!({"HOST": {"auth": auth(PASSWORD)}}),
        json!({"HOST": {"auth": auth("old")}}),
    );

    let private = scoped_registry(true);
    for (config, works) in [
        (json!({"auths": current}), true),
        (json!({"auths": stale}), false),
        (json!({"auths": stale, "credsStore": "current"}), true),
        (
            json!({"auths": {"HOST": {}}, "credsStore": "current"}),
            true,
        ),
        (
            json!({"auths": {"HOST": {"auth": ""}}, "credsStore": "token"}),
            true,
        ),
        (json!({"auths": current, "credsStore": "stale"}), false),
        (json!({"auths": current, "credsStore": "empty"}), false),
        (
            json!({"auths": current, "credsStore": "", "credHelpers": {"HOST": ""}}),
            true,
        ),
        (
            json!({"credsStore": "stale", "credHelpers": {"HOST": "current"}}),
            true,
        ),
        (
            json!({"auths": {"HOST": {"auth": auth(PASSWORD), "identitytoken": ""}}}),
            true,
        ),
        (
            json!({"auths": {"HOST": {"auth": auth(""), "identitytoken": IDENTITY_TOKEN}}}),
            true,
        ),
        (
            json!({"auths": {"HOST": {"auth": auth("old"), "registrytoken": "pull+metadata_read"}}}),
            true,
        ),
        (
            json!({"auths": {"HOST": {"registrytoken": "expired"}}}),
            false,
        ),
        (
            json!({"auths": {"other": 1, "https://HOST/v2/": {"username": USERNAME, "password": PASSWORD}}}),
            true,
        ),
    ] {
        check(&private, &config, works);
    }
    check(
        &scoped_registry(false),
        &json!({"auths": stale, "credsStore": "empty"}),
        true,
    );
}
