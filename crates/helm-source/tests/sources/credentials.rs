use helm_source::ChartRef;

use crate::machine::{Machine, PASSWORD, USERNAME, chart, logged_in, web, web_in};
use crate::server::Server;

fn private_repository() -> Server {
    let server = Server::with(&[web("1.0.0")]);
    server.require_login();
    server
}

#[tokio::test]
async fn a_login_comes_from_the_arguments_or_the_url_and_is_never_shown() {
    let (machine, server) = (Machine::new(), private_repository());
    let mut url = url::Url::parse(&server.url).unwrap();
    url.set_username(USERNAME).unwrap();
    url.set_password(Some(PASSWORD)).unwrap();

    machine
        .refuses(&web_in(&server.url, ""), "Set `repository_username`")
        .await;
    assert_eq!(
        machine.version(&logged_in(web_in(&server.url, ""))).await,
        "1.0.0"
    );
    assert_eq!(machine.version(&web_in(url.as_str(), "")).await, "1.0.0");

    url.set_username("stranger").unwrap();
    url.set_query(Some("signature=w/rd"));
    let error = machine
        .refuses(&web_in(url.as_str(), ""), "Check `repository_username`")
        .await;
    assert!(
        error
            .to_string()
            .starts_with(&format!("{}/index.yaml refused", server.url))
    );
}

#[tokio::test]
async fn one_releases_login_opens_nothing_for_another() {
    let (machine, server) = (Machine::new(), private_repository());
    let sources = machine.process();
    sources
        .resolve(&logged_in(web_in(&server.url, "")))
        .await
        .unwrap();
    sources.resolve(&web_in(&server.url, "")).await.unwrap_err();
}

#[tokio::test]
async fn repositories_that_helm_added_are_known_by_name_and_by_url() {
    let (machine, server) = (Machine::new(), private_repository());
    machine.add_private_repository("team", &server.url);
    let archive = chart(format!("{}/web-1.0.0.tgz", server.url));
    for reference in [
        chart("team/web"),
        web_in("team", ""),
        web_in(&server.url, ""),
        archive,
    ] {
        assert_eq!(machine.version(&reference).await, "1.0.0");
    }
    machine
        .refuses(&web_in("taem", ""), "which has team.")
        .await;

    machine.write(
        "helm/repositories.yaml",
        format!("repositories:\n\t- password: {PASSWORD}"),
    );
    machine
        .refuses(&web_in("team", ""), "repositories.yaml: line 2")
        .await;
    assert_eq!(
        machine.version(&logged_in(web_in(&server.url, ""))).await,
        "1.0.0"
    );
}

#[tokio::test]
async fn another_host_in_the_index_gets_the_login_only_on_request() {
    let (machine, index, storage) = (Machine::new(), private_repository(), private_repository());
    index.list(
        "web",
        "1.0.0",
        &format!("{}/web-1.0.0.tgz", storage.url),
        "",
    );
    let reference = logged_in(web_in(&index.url, ""));

    machine.refuses(&reference, "set `pass_credentials`").await;
    assert_eq!(storage.seen()[0].header("authorization"), None);

    assert_eq!(
        machine
            .version(&ChartRef {
                pass_credentials: true,
                ..reference
            })
            .await,
        "1.0.0"
    );
}

#[tokio::test]
async fn a_login_follows_redirects_only_within_its_host() {
    let (machine, home, storage) = (Machine::new(), private_repository(), Server::start());
    home.redirect("/web-1.0.0.tgz", "/moved.tgz".to_owned());
    home.redirect("/moved.tgz", format!("{}/first", storage.url));
    storage.redirect("/first", "/second".to_owned());
    storage.put("/second", web("1.0.0").archive());

    let reference = ChartRef {
        pass_credentials: true,
        ..logged_in(web_in(&home.url, ""))
    };
    assert_eq!(machine.version(&reference).await, "1.0.0");

    let seen = storage.seen();
    assert_eq!(seen.len(), 2);
    assert!(seen.iter().all(|seen| {
        seen.header("authorization")
            .or(seen.header("referer"))
            .is_none()
    }));
}

#[tokio::test]
async fn another_host_cannot_send_the_login_back() {
    let (machine, home, other) = (Machine::new(), private_repository(), Server::start());
    home.redirect("/index.yaml", format!("{}/away", other.url));
    other.redirect("/away", format!("{}/chosen", home.url));

    machine
        .refuses(&logged_in(web_in(&home.url, "")), "/chosen refused access")
        .await;
}
