//! Exec plugins and the `oidc` auth-provider, beside kubectl.
#![cfg(unix)]

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{fs, os::unix::fs::PermissionsExt, sync::Arc};

use axum::http::{HeaderMap, StatusCode};
use axum::{Json, Router, routing::get, routing::post};
use base64::{Engine, prelude::BASE64_STANDARD, prelude::BASE64_URL_SAFE_NO_PAD};
use kube_client::{Freshness, Settings};
use serde_json::{Value, json};
use testbed::{Identity, Namespace, Server};

use crate::fixture::connect;
use crate::kubectl::{Files, kubeconfig, with_user};

const API_VERSION: &str = "client.authentication.k8s.io/v1beta1";

fn plugin(script: &str) -> Value {
    json!({"apiVersion": API_VERSION, "command": "sh", "args": ["-c", script], "interactiveMode": ""})
}

fn print_credential(status: &Value) -> String {
    format!(
        "echo '{}'",
        json!({"apiVersion": API_VERSION, "kind": "ExecCredential", "status": status})
    )
}

#[tokio::test]
async fn exec_credentials_are_read_as_in_kubectl() {
    let ns = Namespace::new("credential");
    let token = ns.token();
    let files = |status: Value| {
        Files::new(&[&with_user(
            &ns,
            &json!({"token": "", "exec": plugin(&print_credential(&status))}),
        )])
    };
    for status in [
        json!({"token": token, "clientCertificateData": "", "clientKeyData": ""}),
        json!({"token": token, "expirationTimestamp": "9999-12-31T23:59:59Z"}),
        json!({"token": token, "expirationTimestamp": "0001-01-01T00:00:00Z"}),
        json!({"token": token, "expirationTimestamp": "2001-01-01T00:00:00.5+02:00"}),
    ] {
        files(status.clone())
            .assert_both_accept(&status.to_string())
            .await;
    }
    for (status, reason) in [
        (json!({"token": ""}), "no ExecCredential"),
        (
            json!({"token": token, "clientKeyData": "key"}),
            "without its certificate",
        ),
        (
            json!({"token": token, "expirationTimestamp": "tomorrow"}),
            "RFC 3339",
        ),
    ] {
        files(status).assert_both_refuse(reason).await;
    }
    let failing = json!({"token": null, "exec": plugin("echo please log in >&2; exit 1")});
    Files::new(&[&with_user(&ns, &failing)])
        .assert_both_refuse("please log in")
        .await;
    let unneeded = json!({"exec": plugin("exit 1")});
    Files::new(&[&with_user(&ns, &unneeded)])
        .assert_both_accept("a token beside a plugin")
        .await;
    // The test cluster does not know this certificate, so without the plugin's token the user is anonymous.
    let identity = Identity::new(&["someone"]);
    let certified = json!({
        "token": null, "exec": plugin(&print_credential(&json!({"token": token}))),
        "client-certificate-data": BASE64_STANDARD.encode(identity.certificate_pem),
        "client-key-data": BASE64_STANDARD.encode(identity.key_pem),
    });
    Files::new(&[&with_user(&ns, &certified)])
        .assert_both_refuse("system:anonymous")
        .await;
}

#[tokio::test]
async fn the_timeout_bounds_a_plugin_but_what_it_leaves_running_does_not_count() {
    let ns = Namespace::new("slow-plugin");
    let files = |script: &str| {
        Files::new(&[&with_user(
            &ns,
            &json!({"token": null, "exec": plugin(script)}),
        )])
    };
    let (hanging, started) = (files("exec sleep 100"), Instant::now());
    let session = connect(hanging.settings()).with_timeout(Duration::from_secs(1));
    let error = session
        .discovery()
        .version(Freshness::Cached)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("`sh` did not finish in time"),
        "{error}"
    );
    assert!(started.elapsed() < Duration::from_secs(30));

    let credential = print_credential(&json!({"token": ns.token()}));
    let lingering = files(&format!("sleep 8 >/dev/null & {credential}"));
    let session = connect(lingering.settings()).with_timeout(Duration::from_secs(1));
    session
        .discovery()
        .version(Freshness::Cached)
        .await
        .unwrap();
}

fn id_token(expiry: u64) -> String {
    format!(
        "e30.{}.signature",
        BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string())
    )
}

/// An issuer that accepts each refresh token once, and on the same port a cluster that accepts only its ID tokens.
struct Issuer {
    server: Server,
    ca_data: String,
    refreshes: Arc<AtomicUsize>,
}

impl Issuer {
    fn start(wants_login_in_form: bool) -> Self {
        const FAR: u64 = 1 << 32;
        let refreshes = Arc::<AtomicUsize>::default();
        let count = refreshes.clone();
        let grant = move |headers: HeaderMap, form: String| async move {
            let has_login = if wants_login_in_form {
                form.contains("client_id=app&client_secret=s%26t")
            } else {
                headers.get("authorization").is_some_and(|login| {
                    *login == format!("Basic {}", BASE64_STANDARD.encode("app:s%26t"))
                })
            };
            if !has_login
                || !form.contains(&format!("refresh_token=refresh-{}", count.load(SeqCst)))
            {
                return (
                    StatusCode::BAD_REQUEST,
                    Json(json!({"error": "invalid_grant", "error_description": form})),
                );
            }
            let next = format!("refresh-{}", count.fetch_add(1, SeqCst) + 1);
            (
                StatusCode::OK,
                Json(
                    json!({"access_token": "a", "id_token": id_token(FAR), "refresh_token": next}),
                ),
            )
        };
        let metadata = |uri: axum::http::Uri| async move {
            Json(json!({"token_endpoint": format!("https://{}/token", uri.authority().unwrap())}))
        };
        let cluster = |headers: HeaderMap| async move {
            let is_known = headers["authorization"] == format!("Bearer {}", id_token(FAR));
            is_known
                .then(|| Json(json!({"kind": "Namespace"})))
                .ok_or(StatusCode::UNAUTHORIZED)
        };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(metadata))
            .route("/token", post(grant))
            .fallback(cluster);
        let identity = Identity::new(&["127.0.0.1"]);
        Self {
            server: Server::start(routes, Some(identity.acceptor())),
            ca_data: BASE64_STANDARD.encode(identity.ca_pem),
            refreshes,
        }
    }

    /// A kubeconfig whose ID token has expired.
    fn kubeconfig(&self, ns: &Namespace, refresh_token: &str) -> Value {
        let config = json!({
            "idp-issuer-url": self.server.url() + "/", "idp-certificate-authority-data": self.ca_data,
            "client-id": "app", "client-secret": "s&t", "id-token": id_token(1), "refresh-token": refresh_token,
        });
        let cluster =
            json!({"server": self.server.url(), "certificate-authority-data": self.ca_data});
        kubeconfig(
            ns,
            &cluster,
            &json!({"token": null, "auth-provider": {"name": "oidc", "config": config}}),
        )
    }
}

#[tokio::test]
async fn an_expired_oidc_token_is_refreshed_once_and_saved_for_kubectl() {
    let ns = Namespace::new("oidc");
    for wants_login_in_form in [false, true] {
        let issuer = Issuer::start(wants_login_in_form);
        let theirs = Files::new(&[&issuer.kubeconfig(&ns, "refresh-0")]);
        theirs.assert_both_accept("tokens that kubectl saved").await;

        let ours = Files::new(&[&json!({}), &issuer.kubeconfig(&ns, "refresh-1")]);
        fs::set_permissions(&ours.paths[1], PermissionsExt::from_mode(0o640)).unwrap();
        futures::future::try_join_all([ours.read(), ours.read(), ours.read()])
            .await
            .unwrap();
        ours.assert_both_accept("tokens that we saved").await;
        assert_eq!(issuer.refreshes.load(SeqCst), 2);
        assert!(
            fs::read_to_string(&ours.paths[1])
                .unwrap()
                .contains("refresh-token: refresh-2")
        );
        assert_eq!(
            fs::metadata(&ours.paths[1]).unwrap().permissions().mode() & 0o777,
            0o640
        );

        let text = Settings {
            config_raw: Some(issuer.kubeconfig(&ns, "refresh-2").to_string()),
            ..Settings::default()
        };
        assert!(
            connect(text).identity().await.is_ok(),
            "a kubeconfig that is no file is refreshed too"
        );
        assert_eq!(issuer.refreshes.load(SeqCst), 3);
    }
}

#[tokio::test]
async fn a_refused_refresh_says_to_log_in_and_quotes_no_token() {
    let (ns, issuer) = (Namespace::new("oidc-refused"), Issuer::start(false));
    let revoked = Files::new(&[&issuer.kubeconfig(&ns, "revoked-secret")]);
    revoked
        .assert_both_refuse("invalid_grant\n\nLog in again")
        .await;
    assert!(
        !revoked
            .read()
            .await
            .unwrap_err()
            .to_string()
            .contains("revoked-secret")
    );
    Files::new(&[&issuer.kubeconfig(&ns, "")])
        .assert_both_refuse("no refresh-token")
        .await;
}
